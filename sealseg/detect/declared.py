"""What a PDF's own structure says of its seals, which is surer than what they look like."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sealseg.detect.instances import ink_in, usual_color
from sealseg.types import MIN_TEXT_SCORE, Mark, Pasted, Rgb, Shape, StampAnnotation

MIN_INSIDE = 0.8  # of a seal's box, in a signature field
MIN_IOU, MIN_SCORE = 0.6, 0.5  # of a seal that is a picture of its own
MAX_LIGHT = 140  # its darkest channel: a paler picture across the text may be a watermark


def with_annotations(rgb: Rgb, marks: Sequence[Mark], stamps: Sequence[StampAnnotation]) -> list[Mark]:
    """Return the marks with a sure seal for each stamp annotation, in place of any that was seen in it."""
    for stamp in stamps:
        seen = [
            mark
            for mark in marks
            if mark.kind == "seal" and not mark.annotation
            if 2 * np.count_nonzero(ink_in(stamp.box, mark) & stamp.ink) > mark.pixels
        ]
        shape: Shape | None = next((mark.shape for mark in seen if mark.shape != "line"), "rectangle")
        color = usual_color(rgb[stamp.box.slices], stamp.ink)
        seal = Mark("seal", stamp.box, 1.0, color, stamp.ink, shape, annotation=stamp)
        others = [mark for mark in marks if mark not in seen]
        marks = sorted([*others, seal], key=lambda mark: (mark.box.y0, mark.box.x0))
    return list(marks)


def with_pasted(marks: Iterable[Mark], pasted: Sequence[Pasted]) -> Iterator[Mark]:
    """Yield the marks, with a seal that was pasted on as a sure one, since a printed emblem never is.

    Bare text in a signature field mostly says who signed and when, and is left out unless it is a sure stamp.
    """
    for mark in marks:
        places = [each for each in pasted if mark.kind == "seal" and mark.score and _holds(each, mark)]
        is_caption = mark.shape == "text" and any(each.is_field for each in places)
        if not is_caption or mark.score >= MIN_TEXT_SCORE:
            yield replace(mark, score=1.0) if places else mark


def _holds(place: Pasted, mark: Mark) -> bool:
    if place.is_field:
        return (place.box & mark.box).area > MIN_INSIDE * mark.box.area
    return place.box.iou(mark.box) > MIN_IOU and mark.score > MIN_SCORE and min(mark.color) < MAX_LIGHT
