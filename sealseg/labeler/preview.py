"""What the browser is told of a page: its labels, its marks, the model, and the tiles of a view."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from sealseg.api.removing import clean
from sealseg.detect.suspects import is_covered, suspects
from sealseg.documents.redacting import covering
from sealseg.io.labels.points import by_class
from sealseg.labeler.changes import why_kept
from sealseg.labeler.history import History
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.plot import plot
from sealseg.labeler.tiles import Tile, black_tiles, cleaned_tiles, mark_tiles, overlay_tiles
from sealseg.labeler.workspace import Workspace
from sealseg.types import INKS, KINDS, Mark, MarkBox

Json = dict[str, Any]

MAX_MARKS = 200  # outlined on the page


def labels_json(file: LabelFile, history: History) -> Json:
    return {
        "points": by_class(file.points),
        "canUndo": bool(history.past),
        "canRedo": bool(history.future),
        "file": file.path.name,
        "labeled": bool(file.source()),
        "saved": file.source() == file.path and not file.locked,
        "note": file.note,
        "saveError": file.save_error,
        "version": str(file.version()),
    }


def model_json(workspace: Workspace, file: LabelFile, axes: list[str]) -> Json:
    trained = workspace.trained()
    of_a_point = re.compile(rf"{re.escape(file.title)}: the point (\[\d+, \d+\])")
    return {
        "machines": [
            {
                "name": one.name,
                "margin": one.margin,
                "vectors": len(one.machine.vectors),
                "errors": one.errors,
            }
            for one in trained.summaries
        ],
        "lack": trained.lack,
        "canSave": trained.can_be_saved,
        "doubts": trained.doubts,
        "doubted": [json.loads(match[1]) for match in map(of_a_point.match, trained.doubts) if match],
        "kept": trained.kept and {"marks": len(trained.kept.exemplars), "colors": len(trained.kept.samples)},
        "losesColors": workspace.inherited.loses_colors,
        "command": workspace.command(),
        "plot": plot(trained.model, axes),
    }


def view_of(workspace: Workspace, file: LabelFile, view: str) -> tuple[Json, list[Tile]]:
    """Return the marks of a view with its remarks, and the tiles to lay over the page."""
    cache, found, model = workspace.cache(file), workspace.found(file), workspace.trained().model
    marks, remarks, tiles = found.marks, list[str](), list[Tile]()
    match view:
        case "overlay":
            tiles += overlay_tiles(cache.rgb, found.mask)
        case "colors":
            tiles += overlay_tiles(cache.rgb, model.classify_colors(cache.rgb, cache.paper))
        case "cleaned":
            cleaned = clean(cache.rgb, found)
            tiles += cleaned_tiles(cache.rgb, cleaned.rgb)
            remarks += why_kept(found, cleaned)
        case "marks":
            tiles += mark_tiles(cache.rgb, found)
        case "redacted":
            marks = [
                each for each in suspects(model.detector, cache, INKS).marks if is_covered(each, cache.rgb)
            ]
            tiles += black_tiles(covering(mark.box, workspace.page(file)) for mark in marks)
    return {"marks": list(_outlines(marks[:MAX_MARKS], file.boxes)), "remarks": remarks}, tiles


def _outlines(marks: Sequence[Mark], boxes: Sequence[MarkBox]) -> Iterator[Json]:
    """Yield what can be picked. A mark that the user boxed has that box, so that its edges can be moved."""
    unused = list(boxes)
    for mark in marks:
        around = (
            each
            for each in unused
            if each.present and KINDS[each.kind] == KINDS[mark.kind]
            if 2 * (each.box & mark.box).area > min(mark.box.area, each.box.area)
        )
        if own := max(around, key=lambda each: each.box.iou(mark.box), default=None):
            unused.remove(own)
        box = list(map(int, own.box if own else mark.box))
        yield {"kind": mark.kind, "box": box, "score": float(mark.score), "boxed": bool(own)}
    for kind, edges, present in unused:
        yield {"kind": kind, "box": list(edges), "score": None, "boxed": True, "dismissed": not present}
