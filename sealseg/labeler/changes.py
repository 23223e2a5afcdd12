"""Sentences for the screen: what an action changed, why it changed nothing, and why Cleaned keeps a mark."""

from collections.abc import Iterator

import numpy as np

from sealseg.detect.instances import ink_in
from sealseg.detect.proposals import MIN_MATCHING_IOU
from sealseg.io.labels.points import name_of
from sealseg.labeler.boxes import BoxEdit
from sealseg.labeler.strokes import Stroke
from sealseg.separate.cleaning import Cleaned
from sealseg.separate.policy import may_be_print
from sealseg.types import KINDS, Ink, Label, Mark, Segmentation

Action = Stroke | BoxEdit | None  # None is an undo or a redo


def what_changed(before: Segmentation, after: Segmentation, action: Action, labeled: bool) -> str:
    """Describe the effect of an action. `labeled` says whether it changed any label."""
    sentences, unmatched = [], list(before.marks)
    for mark in after.marks:
        earlier = max(unmatched, key=lambda each: _likeness(each, mark), default=None)
        if earlier is None or not _likeness(earlier, mark):
            sentences.append(f"Added {_a(mark)}.")
        else:
            unmatched = [each for each in unmatched if each is not earlier]
            sentences += _differences(earlier, mark, action)
    sentences += [f"Dropped {_a(mark)}." for mark in unmatched]
    if not sentences and (count := np.count_nonzero(before.mask != after.mask)):
        sentences.append(f"{_pixels(count)} changed, outside any mark.")
        if isinstance(action, Stroke) and action.label:
            sentences.append("To add a mark, brush along more of it, or drag a box around it (B).")
    return " ".join(sentences) or f"Nothing changed{_why_not(action, labeled)}."


def why_kept(found: Segmentation, cleaned: Cleaned) -> Iterator[str]:
    """Yield a sentence for each seal that `remove` does not take away cleanly."""
    for number, mark in enumerate(found.marks):
        name = f"The seal at {mark.box.x0}, {mark.box.y0}"
        if mark.shape == "line":
            yield f"{name} is one line of text, which counts as content. `--kind seal,line` removes it."
        elif may_be_print(mark):
            yield f"{name} scores only {mark.score:.0%} and stays. Pick it (B) and choose Seal to confirm it."
        elif troubles := cleaned.troubles.get(number):
            extent = "stays" if cleaned.removed[number] == "no" else "did not go cleanly"
            yield f"{name} {extent}. {' '.join(troubles.values())}"


def _likeness(one: Mark, other: Mark) -> float:
    shared = (one.box & other.box).area
    holds = shared > 0.8 * min(one.box.area, other.box.area) or one.box.iou(other.box) >= MIN_MATCHING_IOU
    return one.box.iou(other.box) * holds * (KINDS[one.kind] == KINDS[other.kind])


def _differences(before: Mark, after: Mark, action: Action) -> Iterator[str]:
    shared = np.count_nonzero(ink_in(after.box, before) & after.ink)
    if before.kind != after.kind:
        yield f"The {before.kind} is now {_a(after)}."
    elif before.is_doubtful != after.is_doubtful:
        yield f"The {after.kind} is now {'doubtful' if after.is_doubtful else 'sure'}."
    if after.pixels > shared:
        yield f"The {after.kind} gained {_pixels(after.pixels - shared)}."
    if before.pixels > shared:
        yield f"The {after.kind} lost {_pixels(before.pixels - shared)}."
        if isinstance(action, Stroke) and action.label == Label.BACKGROUND:
            yield "To drop all of it, pick it (B) and choose Nothing."


def _why_not(action: Action, labeled: bool) -> str:
    match action:
        case Stroke(label=None):
            return " in the result" if labeled else ": there are no points under the eraser"
        case Stroke(label=Label() as label) if labeled:
            other = " To change what a mark is, pick it (B)." if label.ink == Ink.SIGNATURE else ""
            return f": those pixels were {'pen' if other else name_of(label)} already.{other}".rstrip(".")
        case Stroke():
            return ": the brush met no new ink. Very faint ink needs clicks"
        case BoxEdit(new=new) if new:
            return ": the box holds no ink but what was marked. Brush any ink that is missed"
    return " in the result"


def _a(mark: Mark) -> str:
    return "some handwriting" if mark.kind == "handwriting" else f"a {mark.kind}"


def _pixels(count: int | np.intp) -> str:
    return f"{count:,} pixel{'' if count == 1 else 's'}"
