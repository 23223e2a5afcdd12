// What is drawn over the page. Strokes are in the page's pixels, and all else in the screen's.

import { circles, color } from "./canvas.js";

const colorOf = (tool) => color({ erase: "danger", box: "accent" }[tool] ?? tool);

export function drawStroke(context, { tool, path, radius }) {
  Object.assign(context, { strokeStyle: colorOf(tool), globalAlpha: 0.45, lineWidth: 2 * radius + 1, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  path.forEach((point) => context.lineTo(...point));
  context.stroke();
}

export function drawTag(context, { kind, score, boxed, dismissed }, [x0, y0], [x1, y1]) {
  const text = dismissed ? `no ${kind}` : !score ? `${kind}, no ink` : `${kind} ${boxed ? "✓" : `${Math.round(score * 100)}%`}`;
  const own = color(dismissed ? "line" : kind);
  Object.assign(context, { strokeStyle: dismissed ? color("muted") : own, fillStyle: own, lineWidth: 1.5, font: "600 11px system-ui" });
  context.setLineDash(score ? [] : [4, 3]);
  context.strokeRect(x0 - 1, y0 - 1, x1 - x0 + 2, y1 - y0 + 2);
  context.setLineDash([]);
  context.fillRect(x0 - 1.75, y0 - 17, context.measureText(text).width + 10, 16);
  context.fillStyle = color("text");
  context.fillText(text, x0 + 3, y0 - 5);
}

// The dot is on the corner that the arrow keys move.
export function drawSelection(context, [x0, y0], [x1, y1], corner) {
  for (const [strokeStyle, lineWidth] of [["#fff", 5], [color("accent"), 2.5]]) {
    Object.assign(context, { strokeStyle, lineWidth }).strokeRect(x0, y0, x1 - x0, y1 - y0);
  }
  circles(context, corner ? [corner] : [], 5, { fill: color("accent"), stroke: "#fff", width: 2 });
}

export function drawPoints(context, name, centers, scale) {
  // Many must not hide the mark.
  if (centers.length > 40) return circles(context, centers, Math.min(Math.max(scale / 2, 0.7), 4), { fill: color(name), stroke: "#000a", width: 0.5 });
  const radius = Math.min(Math.max(scale * 2, centers.length > 12 ? 2 : 3.5), 6);
  circles(context, centers, radius * 1.45, { fill: "#000a" });
  circles(context, centers, radius, { fill: color(name), stroke: "#fff", width: radius * 0.3 });
}

export function drawDoubts(context, centers) {
  circles(context, centers, 12, { stroke: "#fff", width: 5 });
  circles(context, centers, 12, { stroke: color("danger"), width: 2.5 });
}

// The ring is what a stroke covers, and the square is the pixel that a click labels.
export function drawCursor(context, tool, [x, y], radius, side) {
  for (const [stroke, width] of [["#fff", 3.5], [colorOf(tool), 1.5]]) {
    circles(context, [[x, y]], radius, { stroke, width });
    context.strokeRect(x - side / 2, y - side / 2, side, side);
  }
}
