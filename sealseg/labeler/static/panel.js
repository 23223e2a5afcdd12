// Puts the server's answers on the page. Always as text: file names may hold anything.

import { drawPlot } from "./plot.js";

export const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function showStrip(pages, open) {
  const buttons = pages.map((page, index) =>
    element(
      "button",
      { title: page.title, className: page.labeled ? "labeled" : "", onclick: () => open(index) },
      element("img", { loading: "lazy", alt: "", src: `pages/${index}/thumbnail` }),
      element("span", {}, page.count > 1 ? `${page.number} · ${page.name}` : page.name),
    ),
  );
  $("strip").replaceChildren(...buttons);
  $("strip").hidden = pages.length < 2;
}

export function showPage(pages, index) {
  $("title").textContent = pages[index].title;
  document.title = `${pages[index].title} · sealseg`;
  [...$("strip").children].forEach((button, at) => (button.ariaCurrent = at === index));
  $("strip").children[index].scrollIntoView({ block: "nearest" });
  for (const cell of $("counts").querySelectorAll("td")) cell.textContent = "";
  $("undo").disabled = $("redo").disabled = true;
  $("status").textContent = "";
  showNotice("note", "");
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
  $("strip").children[index].classList.toggle("labeled", labeled);
  showNotice("note", note);
}

export function showPreview({ marks, machines, lack, doubts, kept, losesColors, command, plot }) {
  for (const kind of ["seal", "signature", "handwriting"]) {
    $(`found-${kind}`).textContent = marks.filter((mark) => mark.kind === kind).length;
  }
  const rows = machines.map(({ name, margin, vectors, errors }) => {
    const heading = element("th", { title: name }, name.replace(/ against \w+ and \w+/, " / rest").replace("against", "/"));
    return element("tr", {}, heading, ...[margin, vectors, errors].map((value) => element("td", {}, value)));
  });
  $("machines").replaceChildren(...rows);
  $("lack").textContent = lack;
  $("doubts").replaceChildren(...doubts.map((doubt) => element("li", {}, doubt)));
  $("doubting").hidden = !doubts.length;
  $("save").disabled = Boolean(lack);
  showNotice("command", lack ? "" : command);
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

// Mark one button of a group as chosen.
export function showChoice(group, key, value) {
  for (const button of $(group).children) button.ariaPressed = button.dataset[key] === value;
}
