// Draws the samples and the classes' regions, as the server worked them out.

import { begin, circles, color } from "./canvas.js";

const CLASSES = ["background", "seal", "signature"]; // by their value in a mask
const LEFT = 34;
const BOTTOM = 16;

// Take the grid's steps out of a line of dots.
function smoothed(dots, reach) {
  return dots.map(([x, y]) => {
    const near = dots.filter((dot) => Math.abs(dot[0] - x) < reach && Math.abs(dot[1] - y) < reach);
    return [0, 1].map((axis) => near.reduce((sum, dot) => sum + dot[axis], 0) / near.length);
  });
}

export function drawPlot(canvas, { regions, cells, samples, vectors, ranges }) {
  const context = begin(canvas);
  const width = canvas.clientWidth - LEFT - 1;
  const height = canvas.clientHeight - BOTTOM - 1;
  const place = ([x, y]) => [LEFT + x * width, 1 + (1 - y) * height];
  const corner = (column, row) => place([column / cells, row / cells]);

  const areas = CLASSES.map(() => new Path2D());
  const boundary = [];
  for (let row = 0; row < cells; row++) {
    for (let column = 0, start = 0; column < cells; column++) {
      const at = row * cells + column;
      const ends = column === cells - 1;
      if (ends || regions[at] !== regions[at + 1]) {
        areas[regions[at]].rect(...corner(start, row + 1), ((column + 1 - start) * width) / cells, height / cells);
        start = column + 1;
        if (!ends) boundary.push(corner(column + 1, row + 0.5));
      }
      if (row && regions[at] !== regions[at - cells]) boundary.push(corner(column + 0.5, row));
    }
  }
  context.globalAlpha = 0.16;
  CLASSES.forEach((name, value) => {
    context.fillStyle = color(name);
    context.fill(areas[value]);
  });
  context.globalAlpha = 1;
  circles(context, smoothed(boundary, (3.5 * width) / cells), 1.1, { fill: color("text") });

  const radius = samples.length > 150 ? 2 : 3;
  circles(context, vectors.map(place), radius + 2.5, { stroke: color("text"), width: vectors.length > 60 ? 0.3 : 0.8 });
  CLASSES.forEach((name, value) => {
    const own = samples.filter((sample) => sample[2] === value);
    circles(context, own.map(place), radius, { fill: color(name), stroke: "#fff", width: 0.5 });
  });

  const [[left, right], [low, high]] = ranges.map((range) => {
    const digits = range[1] - range[0] > 3 ? 0 : 2;
    return range.map((value) => value.toFixed(digits));
  });
  Object.assign(context, { fillStyle: color("muted"), font: "10px system-ui" });
  context.fillText(left, LEFT, height + 13);
  context.textAlign = "right";
  context.fillText(right, LEFT + width, height + 13);
  context.fillText(low, LEFT - 4, height);
  context.fillText(high, LEFT - 4, 10);
}
