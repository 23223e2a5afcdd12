// What to say when a click or a stroke has had no effect.

const outline = ({ marks }) => JSON.stringify(marks.map(({ kind, box }) => [kind, box]));

// Return a hint, or "", from a stroke and the previews before and after it.
export function hintAfter({ tool, path, changed }, before, after) {
  if (tool === "erase" || !before || after.view === "colors" || outline(before) !== outline(after)) return "";
  const under = after.marks.filter(({ box: [x0, y0, x1, y1] }) => path.some(([x, y]) => x0 <= x && x < x1 && y0 <= y && y < y1));
  const agrees = tool === "background" ? !under.length : under.some(({ kind }) => kind === tool);
  if (agrees) return "";
  if (tool === "signature" && !after.labels.knowsHandwriting && under.some(({ kind }) => kind === "handwriting")) {
    return "In this page's labels, Signature means any pen's ink. Use the Handwriting brush once to tell the two apart.";
  }
  if (path.length === 1) return "That click changed no mark: one or two points could be slips. Brush along the ink instead.";
  if (tool === "background") return ""; // print often crosses a mark that should stay
  return changed
    ? "That stroke changed no mark. Zoom in, and brush along more of its ink."
    : "That stroke added no points. Zoom in and brush along the ink, or click on it three times or more.";
}
