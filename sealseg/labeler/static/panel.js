// Puts the server's answers on the page. Always as text: file names may hold anything.

import { drawPlot } from "./plot.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function showPage(pages, index) {
  $("title").textContent = pages[index].title;
  document.title = `${pages[index].title} · sealseg`;
  $("place").textContent = `${index + 1} of ${pages.length}`;
  [...$("thumbnails").children].forEach((button, at) => (button.ariaCurrent = at === index));
  $("thumbnails").children[index].scrollIntoView({ block: "nearest" });
  for (const cell of $("counts").querySelectorAll("td")) cell.textContent = "";
  $("undo").disabled = $("redo").disabled = true;
  $("status").textContent = "";
  for (const id of ["note", "change", "remarks"]) showNotice(id, "");
}

// What was found may no longer be true, so it goes.
export function showFailure(status) {
  for (const cell of $("counts").querySelectorAll("[id^=found]")) cell.textContent = "";
  $("status").textContent = status;
  $("saved").textContent = "";
}

export function showNotice(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

export function showUnsaved(errors) {
  $("unsaved").hidden = !errors.length;
  $("unsaved").firstChild.textContent = `Your labels are not saved. ${errors[0]}`;
}

export function showLabels(index, { points, canUndo, canRedo, file, labeled, saved, note, saveError }) {
  for (const [name, own] of Object.entries(points)) $(`points-${name}`).textContent = own.length;
  $("undo").disabled = !canUndo;
  $("redo").disabled = !canRedo;
  $("status").textContent = saveError ? "Not saved" : saved ? `Labels saved in ${file}` : "";
  $("thumbnails").children[index].classList.toggle("labeled", labeled);
  showNotice("note", note);
}

export function showPreview({ marks, remarks, machines, lack, canSave, doubts, kept, losesColors, command, plot }) {
  for (const kind of ["seal", "signature", "handwriting"]) {
    $(`found-${kind}`).textContent = marks.filter((mark) => mark.kind === kind && mark.score).length;
  }
  showNotice("remarks", remarks.join(" "));
  const rows = machines.map(({ name, margin, vectors, errors }) => {
    const heading = element("th", { title: name }, name.replace(/ against \w+ and \w+/, " / rest").replace("against", "/"));
    return element("tr", {}, heading, ...[margin, vectors, errors].map((value) => element("td", {}, value)));
  });
  $("machines").replaceChildren(...rows);
  $("lack").textContent = lack;
  $("doubts").replaceChildren(...doubts.map((doubt) => element("li", {}, doubt)));
  $("doubting").hidden = !doubts.length;
  $("save").disabled = !canSave;
  showNotice("command", canSave ? command : "");
  showNotice("kept", [
    kept && `Keeps ${counted(kept.marks, "mark")} and ${counted(kept.colors, "color sample")} that the earlier model learned elsewhere.`,
    losesColors && "The earlier model's color samples are for another --rgb, and are left out.",
  ].filter(Boolean).join(" "));
  showNotice("misplaced", plot.misplaced
    ? `Colors have a third dimension, so this plane shows ${counted(plot.misplaced, "sample")} in the wrong region.`
    : "");
  ["axis-x", "axis-y"].forEach((id, at) => {
    const options = plot.axes.map((axis) => element("option", {}, axis));
    if ($(id).textContent !== plot.axes.join("")) $(id).replaceChildren(...options);
    $(id).value = plot.chosen[at];
  });
  drawPlot($("plot"), plot);
}

export function showPixel(pixel, scale) {
  const [r, g, b] = pixel?.rgb ?? [];
  $("pixel").textContent = pixel ? `x ${pixel.x}  y ${pixel.y}     R ${r}  G ${g}  B ${b}` : "";
  $("swatch").style.background = pixel ? `rgb(${r} ${g} ${b})` : "none";
  $("zoom").textContent = `${Math.round(scale * 100)}%`;
}

// Offer the kinds for a picked mark or a new box.
export function showSelection(selection) {
  $("kinds").hidden = !selection || selection.isEmpty;
  if (!selection) return;
  const { mark } = selection;
  const words = !mark ? "The new box is" : selection.isMoved ? "Enter confirms the edges of this" : "This is";
  if ($("picked").textContent !== words) $("picked").textContent = words;
  showChoice("kinds", "kind", mark?.dismissed ? "nothing" : mark?.kind);
  $("kinds").lastElementChild.disabled = !mark?.boxed;
}

// Mark one button of a group as chosen.
export function showChoice(group, key, value) {
  for (const button of $(group).querySelectorAll("button")) button.ariaPressed = button.dataset[key] === value;
}
