// The list of pages: a thumbnail of each, with the marks and doubts that the server has found so far.

import { $, counted, element } from "./panel.js";

const SVG = "http://www.w3.org/2000/svg";

export function showStrip(pages, open) {
  if (!$("thumbnails").children.length) {
    const button = (page, index) =>
      element(
        "button",
        { onclick: () => open(index) },
        element("img", { loading: "lazy", alt: "" }),
        document.createElementNS(SVG, "svg"),
        element("b", {}),
        element("span", {}, page.count > 1 ? `${page.number} · ${page.name}` : page.name),
      );
    $("thumbnails").replaceChildren(...pages.map(button));
  }
  pages.forEach((page, index) => showThumbnail($("thumbnails").children[index], page, index));
  const [checked, doubtful] = [pages.filter((page) => page.summary).length, pages.filter(isDoubtful).length];
  $("checked").textContent = checked < pages.length ? `Checked ${checked} of ${pages.length}` : "";
  $("next-doubt").firstChild.textContent = `${doubtful} doubtful`;
  $("next-doubt").disabled = !doubtful;
  $("strip").hidden = pages.length < 2;
}

export const isDoubtful = (page) => page.summary?.doubts > 0;

function showThumbnail(button, { title, labeled, version, summary }, index) {
  const [image, outlines, badge] = button.children;
  const source = `pages/${index}/thumbnail?${new URLSearchParams({ version })}`;
  if (image.getAttribute("src") !== source) image.src = source;
  button.classList.toggle("labeled", labeled);
  const { marks = [], doubts = 0, size = [1, 1], error } = summary ?? {};
  const counts = ["seal", "signature"].map((kind) => counted(marks.filter((mark) => mark.kind === kind).length, kind));
  button.title = summary ? `${title}: ${error ?? [...counts, counted(doubts, "doubt")].join(", ")}` : title;
  badge.textContent = error ? "!" : doubts ? "?" : "";
  outlines.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  outlines.replaceChildren(...marks.map(outline));
}

function outline({ kind, box: [x, y, x1, y1] }) {
  const rectangle = document.createElementNS(SVG, "rect");
  for (const [name, value] of Object.entries({ class: kind, x, y, width: x1 - x, height: y1 - y })) rectangle.setAttribute(name, value);
  return rectangle;
}
