// What the page's canvas and the plot's share.

// A color from the style sheet: a class's name, or "text", "muted" and so on.
export function color(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// Clear a canvas, and return a context that draws sharply in CSS pixels.
export function begin(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(size[0] / width, size[1] / height);
  return context;
}

export function circles(context, centers, radius, { fill, stroke, width = 1 }) {
  Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
  for (const [x, y] of centers) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    if (fill) context.fill();
    if (stroke) context.stroke();
  }
}
