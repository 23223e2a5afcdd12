// Ties the stage, the panel and the keyboard to the server, which does all of the learning.

import * as api from "./api.js";
import * as panel from "./panel.js";
import { $ } from "./panel.js";
import { drawPlot } from "./plot.js";
import { Selection } from "./selection.js";
import { Stage } from "./stage.js";
import { isDoubtful, showStrip } from "./strip.js";

const HEARTBEAT = 1000; // milliseconds between asking whether the server is there, and has news
const TOOLS = Object.fromEntries([...$("tools").children].map((button) => [button.lastChild.textContent.toLowerCase(), button.dataset.tool]));
const KINDS = { 1: "seal", 2: "signature", h: "handwriting", 3: "nothing", Delete: "nothing", Backspace: "nothing", r: "reset" };
const VIEWS = [...$("views").children].map((button) => button.dataset.view);

const state = { pages: [], page: 0, view: "overlay", axes: [], revision: null, overview: null, version: null };
let warnedOfPictures = false;
const unsaved = new Map(); // why, for each page whose labels are not on disk
const stage = new Stage($("stage"), {
  onStroke: (stroke) => edit("stroke", stroke),
  onEdges: confirmEdges,
  onMove: () => {
    panel.showPixel(stage.pixel(), stage.scale);
    panel.showSelection(stage.selection);
  },
});

// Jobs run one at a time, in order. A preview is fetched whenever none waits, and is shown only if none
// has come since: so fast strokes cost one preview, and the last one shown is never stale.
const jobs = [];
let working = false;

async function enqueue(job = () => {}) {
  jobs.push(job);
  if (working) return;
  document.body.ariaBusy = working = true;
  panel.showNotice("error", "");
  while (jobs.length) {
    await attempt(jobs.shift());
    if (!jobs.length) await attempt(refresh);
  }
  document.body.ariaBusy = working = false;
}

async function attempt(job) {
  try {
    await job();
  } catch (error) {
    panel.showNotice("error", error.message);
    if (error instanceof api.Gone) {
      panel.showFailure("Not connected");
      state.revision = null;
    } else if (job === refresh) {
      panel.showFailure(stage.page ? "No preview" : "This page cannot be opened");
      stage.update({ preview: null });
    }
  }
}

async function refresh() {
  const { page } = state;
  if (!stage.page) {
    const [pixels, labels] = await Promise.all([api.pixels(page), api.get(`pages/${page}/labels`)]);
    if (page !== state.page) return;
    [stage.page, state.version] = [pixels, labels.version];
    stage.fit();
    takeLabels(page, labels);
  }
  const preview = await api.preview(page, state.view, state.axes);
  if (jobs.length) return;
  if (preview.labels.version !== state.version) return open(page); // the image was replaced
  if (preview.change) panel.showNotice("change", preview.change);
  state.revision = preview.revision;
  // A mark whose edges were just moved stays picked, as it is now.
  const moved = preview.marks.find((mark) => stage.selection?.isOf(mark));
  if (moved) stage.selection.mark = moved;
  stage.preview?.tiles.forEach((tile) => tile.image.close());
  stage.update({ preview });
  takeLabels(page, preview.labels);
  panel.showPreview(preview);
}

async function listen() {
  if (working || document.hidden) return;
  await attempt(async () => {
    const { page } = state;
    const { revision, overview, version } = await api.get(`revision?page=${page}`);
    if (working || page !== state.page) return;
    const isReplaced = version !== (state.version ?? version);
    state.version = version;
    if (isReplaced) open(page);
    else if (stage.preview && revision !== state.revision) enqueue();
    if (overview !== state.overview) await listPages(overview);
  });
}

async function listPages(overview) {
  Object.assign(state, { overview, pages: await api.get("pages") });
  showStrip(state.pages, open);
}

function takeLabels(page, labels) {
  if (labels.saveError) unsaved.set(page, labels.saveError);
  else unsaved.delete(page);
  panel.showUnsaved([...unsaved.values()]);
  if (page !== state.page) return;
  stage.update({ points: labels.points });
  panel.showLabels(page, labels);
}

function edit(action, stroke, page = state.page) {
  $("saved").textContent = "";
  panel.showNotice("change", "");
  enqueue(async () => {
    try {
      takeLabels(page, await api.post(`pages/${page}/${action}`, stroke));
    } finally {
      stage.strokes.delete(stroke);
      stage.update();
    }
  });
}

// Say what the picked mark or the new box is.
function chooseKind(choice) {
  const { selection } = stage;
  const kind = ["nothing", "reset"].includes(choice) ? null : choice;
  if (kind ? !selection.isEmpty : selection.mark) edit("box", selection.edit(kind, choice === "reset"));
  stage.update({ selection: null });
}

function confirmEdges() {
  const { selection } = stage;
  if (!selection?.mark || selection.mark.dismissed || !selection.isMoved || selection.isEmpty) return;
  edit("box", selection.edit(selection.mark.kind));
  selection.mark = { ...selection.mark, box: selection.box };
}

function pickNext(step) {
  const selection = Selection.after(stage.selection, stage.preview?.marks ?? [], step);
  chooseTool("box");
  stage.update({ selection });
}

function openDoubtful(step) {
  const { page, pages } = state;
  const others = pages.map((_, at) => (page + step * (at + 1) + pages.length) % pages.length);
  open(others.find((other) => isDoubtful(pages[other])));
}

function open(page) {
  if (!state.pages[page]) return;
  Object.assign(state, { page, version: null });
  history.replaceState(null, "", `#${page + 1}`);
  panel.showPage(state.pages, page);
  stage.page?.close();
  stage.update({ page: null, preview: null, points: {}, cursor: null, selection: null });
  enqueue();
}

function saveModel() {
  enqueue(async () => {
    const { saved, note } = await api.post("model");
    $("saved").textContent = `Saved ${saved}${warnedOfPictures ? "" : `. ${note}`}`;
    warnedOfPictures = true;
  });
}

function chooseTool(tool) {
  stage.update({ tool, selection: null });
  panel.showChoice("tools", "tool", tool);
}

function chooseView(view) {
  panel.showChoice("views", "view", view);
  state.view = view;
  enqueue();
}

function chooseAxes() {
  const axes = [$("axis-x").value, $("axis-y").value];
  // Choosing the other one's axis swaps the two.
  state.axes = axes[0] === axes[1] ? stage.preview.plot.chosen.toReversed() : axes;
  enqueue();
}

function resizeBrush(change) {
  $("brush").valueAsNumber += change;
  stage.update({ brush: $("brush").valueAsNumber });
}

function chooseLayers() {
  stage.update({ showsTags: $("show-tags").checked, showsPoints: $("show-points").checked });
}

function hold(panning) {
  $("stage").classList.toggle("panning", panning);
  stage.update({ panning });
}

function actionOf({ key, shiftKey, ctrlKey, metaKey, altKey, target }) {
  if ($("keys").open) return key === "?" ? () => $("keys").close() : undefined;
  if ((ctrlKey || metaKey) && !altKey) {
    return { z: () => edit(shiftKey ? "redo" : "undo"), y: () => edit("redo"), s: saveModel }[key.toLowerCase()];
  }
  const step = shiftKey ? 20 : 1;
  const nudge = (dx, dy) => () => {
    $("stage").focus();
    stage.nudge(dx * step, dy * step);
  };
  // A control that has the focus keeps its own keys.
  const arrows = { ArrowLeft: nudge(-1, 0), ArrowRight: nudge(1, 0), ArrowUp: nudge(0, -1), ArrowDown: nudge(0, 1) };
  const presses = { Enter: () => stage.labelCursor(), " ": () => hold(true) };
  return {
    ...(target.matches("input, select") || altKey ? {} : arrows),
    ...(target.matches("button, select, [type=checkbox]") ? {} : presses),
    ...Object.fromEntries(Object.entries(TOOLS).map(([own, tool]) => [own, () => chooseTool(tool)])),
    ...Object.fromEntries(Object.entries(stage.selection ? KINDS : {}).map(([own, kind]) => [own, () => chooseKind(kind)])),
    m: () => pickNext(shiftKey ? -1 : 1),
    n: () => openDoubtful(shiftKey ? -1 : 1),
    e: () => {
      stage.selection?.nextCorner();
      stage.update();
    },
    Escape: () => stage.update({ selection: null }),
    t: () => $("show-tags").click(),
    p: () => $("show-points").click(),
    v: () => chooseView(VIEWS.at((VIEWS.indexOf(state.view) + (shiftKey ? -1 : 1)) % VIEWS.length)),
    "[": () => resizeBrush(-2),
    "]": () => resizeBrush(2),
    "+": () => stage.zoom(1.5),
    "=": () => stage.zoom(1.5),
    "-": () => stage.zoom(1 / 1.5),
    0: () => stage.fit(),
    PageUp: () => open(state.page - 1),
    PageDown: () => open(state.page + 1),
    "?": () => $("keys").showModal(),
  }[key.length === 1 ? key.toLowerCase() : key];
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (action) event.preventDefault();
  action?.();
});
addEventListener("keyup", (event) => event.key === " " && hold(false));
addEventListener("blur", () => hold(false));
addEventListener("resize", () => stage.preview && drawPlot($("plot"), stage.preview.plot));
addEventListener("beforeunload", (event) => (unsaved.size || jobs.length) && event.preventDefault());
// After a mouse click on a button, Space should pan and not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button, .show") && $("stage").focus({ focusVisible: false }));

for (const button of $("tools").children) button.onclick = () => chooseTool(button.dataset.tool);
for (const button of $("views").children) button.onclick = () => chooseView(button.dataset.view);
for (const button of $("kinds").querySelectorAll("button")) button.onclick = () => chooseKind(button.dataset.kind);
$("next-doubt").onclick = () => openDoubtful(1);
$("brush").oninput = () => resizeBrush(0);
$("undo").onclick = () => edit("undo");
$("redo").onclick = () => edit("redo");
$("retry").onclick = () => [...unsaved.keys()].forEach((page) => edit("save", {}, page));
$("save").onclick = saveModel;
$("help").onclick = () => $("keys").showModal();
$("keys").onclick = () => $("keys").close(); // its backdrop takes the click, so the page gets no label
$("show-tags").onchange = $("show-points").onchange = chooseLayers;
$("axis-x").onchange = $("axis-y").onchange = chooseAxes;
$("zoom-in").onclick = () => stage.zoom(1.5);
$("zoom-out").onclick = () => stage.zoom(1 / 1.5);
$("fit").onclick = () => stage.fit();

setInterval(listen, HEARTBEAT);
chooseTool("seal");
panel.showChoice("views", "view", state.view);
enqueue(async () => {
  await listPages(null);
  const asked = Number(location.hash.slice(1)) - 1;
  open(state.pages[asked] ? asked : 0);
});
