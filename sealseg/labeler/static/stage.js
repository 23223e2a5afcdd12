// The page on its canvas: zoom, pan, the cursor, and the strokes and boxes being drawn.

import { begin } from "./canvas.js";
import { Selection } from "./selection.js";
import { drawCursor, drawDoubts, drawPoints, drawSelection, drawStroke, drawTag } from "./symbols.js";

const MAX_SCALE = 64;
const MAX_RADIUS = 1000; // the server's limit
const SLIP = 8; // screen pixels that a click may slip before it is a drag
const STEP = 2; // and those between two points of a stroke
const A4_MILLIMETERS = 250; // the side of a square of its area

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  page = null; // an ImageBitmap
  preview = null;
  points = {};
  strokes = new Set(); // shown until the server has turned them into points
  tool = "seal";
  brush = 4; // its radius in quarters of a millimeter, if the page is A4; the zoom does not change what it covers
  selection = null;
  showsTags = true;
  showsPoints = true;
  panning = false;
  cursor = null; // a position on the page
  scale = 1;
  #origin = [0, 0]; // of the page, on the canvas
  #fitted = true;
  #frame = 0;
  #drag = null;
  #pointers = new Map(); // where each one that is down is
  #probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  constructor(canvas, { onStroke, onEdges, onMove }) {
    Object.assign(this, { canvas, onStroke, onEdges, onMove });
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointercancel", () => this.#abandon());
    canvas.addEventListener("lostpointercapture", (event) => this.#release(event));
    canvas.addEventListener("pointerleave", () => this.update({ cursor: null }));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.update())).observe(canvas);
  }

  // Change some fields, and draw again on the next frame.
  update(fields = {}) {
    Object.assign(this, fields);
    if (!this.page && this.#drag) return this.#abandon(); // a stroke does not go on to the next page
    this.onMove();
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  fit() {
    if (!this.page) return;
    const room = [this.canvas.clientWidth, this.canvas.clientHeight - 44]; // the views lie at the bottom
    const scale = clamp(Math.min((room[0] - 40) / this.page.width, (room[1] - 40) / this.page.height), 0.005, 8);
    this.#origin = [(room[0] - this.page.width * scale) / 2, (room[1] - this.page.height * scale) / 2];
    this.#fitted = true;
    this.update({ scale });
  }

  // Zoom about the cursor, or else about the middle.
  zoom(factor) {
    if (!this.page) return;
    const anchor = this.cursor ?? this.#middle();
    const smallest = Math.min(100 / Math.max(this.page.width, this.page.height), this.scale);
    const scale = clamp(this.scale * factor, smallest, MAX_SCALE);
    this.#pan(anchor.map((value) => value * (this.scale - scale)));
    this.update({ scale });
  }

  // Move the cursor by whole pixels, as many as one on the screen covers, and keep it in view.
  nudge(dx, dy) {
    if (!this.page) return;
    const step = Math.ceil(1 / this.scale);
    if (this.selection) {
      this.selection.nudge([dx * step, dy * step]);
      return this.update();
    }
    const [x, y] = (this.cursor ?? this.#middle()).map(Math.floor);
    const cursor = [clamp(x + dx * step, 0, this.page.width - 1) + 0.5, clamp(y + dy * step, 0, this.page.height - 1) + 0.5];
    const [left, top] = this.#toScreen(cursor);
    this.#pan([clamp(left, 20, this.canvas.clientWidth - 20) - left, clamp(top, 20, this.canvas.clientHeight - 60) - top]);
    this.update({ cursor });
  }

  labelCursor() {
    if (this.selection) this.onEdges();
    else if (this.pixel() && this.tool === "box") this.update({ selection: Selection.drawnFrom(this.cursor) });
    else if (this.pixel()) this.onStroke(this.#startStroke());
  }

  // The pixel under the cursor, if that is on the page.
  pixel() {
    if (!this.page || !this.cursor) return null;
    const [x, y] = this.cursor.map(Math.floor);
    if (x < 0 || y < 0 || x >= this.page.width || y >= this.page.height) return null;
    this.#probe.drawImage(this.page, x, y, 1, 1, 0, 0, 1, 1);
    return { x, y, rgb: [...this.#probe.getImageData(0, 0, 1, 1).data.subarray(0, 3)] };
  }

  #toScreen([x, y]) {
    return [this.#origin[0] + x * this.scale, this.#origin[1] + y * this.scale];
  }

  #toPage([x, y]) {
    return [(x - this.#origin[0]) / this.scale, (y - this.#origin[1]) / this.scale];
  }

  #middle() {
    return this.#toPage([this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]);
  }

  #at(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #pan([dx, dy]) {
    this.#origin = [this.#origin[0] + dx, this.#origin[1] + dy];
    this.#fitted &&= !dx && !dy;
  }

  // The pixels of the page that the brush reaches beyond the one under the cursor.
  #radius() {
    const millimeter = Math.max(Math.sqrt(this.page.width * this.page.height) / A4_MILLIMETERS, 3);
    return Math.min(Math.round((this.brush * millimeter) / 4), MAX_RADIUS);
  }

  #startStroke() {
    const stroke = { tool: this.tool, path: [this.cursor], radius: this.#radius() };
    this.strokes.add(stroke);
    return stroke;
  }

  #press(event) {
    if (!this.page) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#at(event));
    if (this.#pointers.size > 1) return this.#abandon(); // the first finger began a pinch, not a stroke
    this.update({ cursor: this.#toPage(this.#at(event)) });
    const pans = this.panning || event.button !== 0;
    this.#drag = { pans, last: this.#at(event), start: this.cursor, moved: false };
    if (pans) return;
    if (this.tool === "box") this.#drag.grips = this.selection?.grip(this.cursor, this.scale);
    else this.#drag.stroke = this.#startStroke();
  }

  #move(event) {
    const [at, drag, from] = [this.#at(event), this.#drag, this.#pointers.get(event.pointerId)];
    if (from) this.#pointers.set(event.pointerId, at);
    if (from && this.#pointers.size > 1) return this.#pinch(from, at);
    const moved = from && drag && [at[0] - drag.last[0], at[1] - drag.last[1]];
    if (moved && (drag.pans || Math.hypot(...moved) > (drag.moved || drag.grips ? STEP : SLIP))) {
      if (drag.pans) this.#pan(moved);
      else if (drag.stroke) drag.stroke.path.push(this.#toPage(at));
      else this.#dragBox(drag, this.#toPage(at));
      Object.assign(drag, { last: at, moved: true });
    }
    this.update({ cursor: this.#toPage(at) });
  }

  #dragBox({ moved, grips, start }, place) {
    if (!moved && !grips) this.selection = Selection.drawnFrom(start);
    this.selection?.dragTo(place);
  }

  // One finger has moved: zoom about the point between it and another, and follow that point.
  #pinch(from, to) {
    const other = [...this.#pointers.values()].find((place) => place !== to);
    const [before, after] = [from, to].map(([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1));
    this.cursor = this.#toPage([(from[0] + other[0]) / 2, (from[1] + other[1]) / 2]);
    this.zoom(after / before);
    this.#pan([(to[0] - from[0]) / 2, (to[1] - from[1]) / 2]);
    this.update({ cursor: null });
  }

  #abandon() {
    this.strokes.delete(this.#drag?.stroke);
    this.#drag = null;
    this.update({ cursor: null });
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    const { stroke, pans = true, moved, start } = this.#drag ?? {};
    this.#drag = null;
    if (stroke) this.onStroke(stroke);
    else if (!pans && moved) this.onEdges();
    else if (!pans) this.update({ selection: Selection.at(start, this.preview?.marks ?? []) });
  }

  #wheel(event) {
    event.preventDefault();
    this.cursor = this.#toPage(this.#at(event));
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.zoom(Math.exp(-clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.5, 0.5))); // a pinch comes with Ctrl
  }

  #draw() {
    const context = begin(this.canvas);
    if (!this.page) return;
    context.save();
    context.translate(...this.#origin);
    context.scale(this.scale, this.scale);
    this.#drawPage(context);
    this.strokes.forEach((stroke) => drawStroke(context, stroke));
    context.restore();
    if (this.showsTags && this.preview && (this.tool === "box" || this.preview.view === "overlay")) {
      for (const mark of this.preview.marks) drawTag(context, mark, this.#toScreen(mark.box), this.#toScreen(mark.box.slice(2)));
    }
    const centers = (points) => points.map(([x, y]) => this.#toScreen([x + 0.5, y + 0.5]));
    if (this.showsPoints) {
      for (const [name, points] of Object.entries(this.points)) drawPoints(context, name, centers(points), this.scale);
      drawDoubts(context, centers(this.preview?.doubted ?? []));
    }
    if (this.selection) {
      const { box, raw, edges } = this.selection;
      const corner = edges.length === 2 && this.#toScreen(edges.map((edge) => raw[edge]));
      drawSelection(context, this.#toScreen(box), this.#toScreen(box.slice(2)), corner);
    }
    if (this.cursor && !this.panning) {
      const [center] = centers([this.cursor.map(Math.floor)]);
      drawCursor(context, this.tool, center, this.tool === "box" ? 3 : (this.#radius() + 0.5) * this.scale, this.scale);
    }
  }

  #drawPage(context) {
    Object.assign(context, { imageSmoothingEnabled: this.scale < 2, imageSmoothingQuality: "medium", fillStyle: "#fff" });
    if (this.preview?.view === "marks") context.fillRect(0, 0, this.page.width, this.page.height);
    else context.drawImage(this.page, 0, 0);
    for (const { image, x, y } of this.preview?.tiles ?? []) context.drawImage(image, x, y);
  }
}
