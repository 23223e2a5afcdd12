// The picked mark, or a box that is being drawn: where its edges are, and which of them are being moved.

const GRIP = 7; // screen pixels from an edge within which it is taken hold of
const CORNERS = [[0, 1], [2, 3]]; // the edges that the arrow keys move: top left, then bottom right

const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);

export class Selection {
  edges = CORNERS[0];

  // `mark` is null for a new box.
  constructor(mark, box = mark.box) {
    Object.assign(this, { mark, raw: [...box] });
  }

  static drawnFrom([x, y]) {
    return Object.assign(new Selection(null, [x, y, x, y]), { edges: CORNERS[1] });
  }

  // The smallest mark under a place, since a signature often lies within a seal's box.
  static at([x, y], marks) {
    const under = marks.filter(({ box: [x0, y0, x1, y1] }) => x0 <= x && x <= x1 && y0 <= y && y <= y1);
    return under.length ? new Selection(under.toSorted((a, b) => area(a.box) - area(b.box))[0]) : null;
  }

  // The mark that comes so many places after the picked one.
  static after(selection, marks, step) {
    const at = marks.findIndex((mark) => selection?.isOf(mark));
    return marks.length ? new Selection(marks.at((at < 0 ? Math.min(step, 0) : at + step) % marks.length)) : null;
  }

  // An edge may have been dragged past the opposite one.
  get box() {
    const [x0, y0, x1, y1] = this.raw.map(Math.round);
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  }

  get isMoved() {
    return String(this.box) !== String(this.mark?.box);
  }

  get isEmpty() {
    return !area(this.box);
  }

  isOf({ kind, box }) {
    return this.mark?.kind === kind && String(this.mark.box) === String(box);
  }

  // Take hold of the edges at a place, and return whether there are any.
  grip([x, y], scale) {
    const [reach, [x0, y0, x1, y1]] = [GRIP / scale, (this.raw = this.box)];
    if (x < x0 - reach || x > x1 + reach || y < y0 - reach || y > y1 + reach) return false;
    const nearer = (value, low) => (Math.abs(value - this.raw[low]) < Math.abs(value - this.raw[low + 2]) ? low : low + 2);
    const edges = [nearer(x, 0), nearer(y, 1)].filter((edge) => Math.abs([x, y][edge % 2] - this.raw[edge]) <= reach);
    if (edges.length) this.edges = edges;
    return edges.length > 0;
  }

  dragTo(place) {
    for (const edge of this.edges) this.raw[edge] = place[edge % 2];
  }

  nudge(steps) {
    if (this.edges.length < 2) this.edges = CORNERS[0];
    for (const edge of this.edges) this.raw[edge] += steps[edge % 2];
  }

  nextCorner() {
    this.edges = CORNERS[Number(String(this.edges) === String(CORNERS[0]))];
  }

  // What the server needs to make this a mark of a kind, to dismiss it for null, or to leave it to the model.
  edit(kind, resets = false) {
    const old = this.mark && { [this.mark.dismissed ? "not" : "kind"]: this.mark.kind, box: this.mark.box };
    return { old, new: kind && { kind, box: this.box }, resets };
  }
}
