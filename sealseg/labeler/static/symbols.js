// What is drawn over the page. Strokes are in the page's pixels, and all else in the screen's.

import { circles, color } from "./canvas.js";

const colorOf = (tool) => color(tool === "erase" ? "danger" : tool);

export function drawStroke(context, { tool, path, radius }) {
  Object.assign(context, { strokeStyle: colorOf(tool), globalAlpha: 0.45, lineWidth: 2 * radius + 1, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  path.forEach((point) => context.lineTo(...point));
  context.stroke();
}

export function drawTag(context, { kind, score }, [x0, y0], [x1, y1]) {
  const text = `${kind} ${Math.round(score * 100)}%`;
  Object.assign(context, { strokeStyle: color(kind), fillStyle: color(kind), lineWidth: 1.5, font: "600 11px system-ui" });
  context.strokeRect(x0 - 3, y0 - 3, x1 - x0 + 6, y1 - y0 + 6);
  context.fillRect(x0 - 3.75, y0 - 19, context.measureText(text).width + 10, 16);
  context.fillStyle = color("text");
  context.fillText(text, x0 + 1, y0 - 7);
}

export function drawPoints(context, name, centers, scale) {
  const radius = Math.min(Math.max(scale * 2, centers.length > 12 ? 2 : 3.5), 6); // many must not hide the mark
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
