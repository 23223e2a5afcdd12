"""From a corrected mask back to marks. Ink joins the mark that it touches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sealseg.detect.brush import spreading
from sealseg.detect.brush.canvas import KNOWN, Canvas, apart
from sealseg.detect.brush.spreading import Points
from sealseg.detect.exemplars import LABELED_SCORE
from sealseg.detect.instances import ink_in, mark_of
from sealseg.imaging.filters import clusters, dilate, placed
from sealseg.types import INKS, KINDS, Bits, Box, Ink, Kind, Label, Mark, Taught

MAX_GAP = 7  # coarse pixels between two pieces of one mark
MIN_LEFT = 0.15  # of a mark's ink: if brushing leaves less, that was overlooked, and goes too
# Brushed ink that touches no mark is a new one if it has so many points, over so many coarse pixels.
MIN_POINTS, MIN_STROKE = 8, 30
TAUGHT_MARGIN = 20  # pixels around a mark: as far as erasing it reaches


def joined(canvas: Canvas, points: Points) -> list[Mark]:
    """Return the marks as the canvas has them now. Ink that is too little for a mark has a score of 0."""
    if not canvas.windows:
        return list(canvas.marks)
    marks = [rest for mark in canvas.marks if (rest := _remaining(canvas, mark))]
    gap = canvas.length(MAX_GAP)
    for window in apart([each.grown(gap) & canvas.page for each in canvas.windows]):
        for ink in INKS.values():
            free = canvas.taught[window.slices] & ink.value > 0
            for mark in (mark for mark in marks if KINDS[mark.kind] == ink):
                free &= ~ink_in(window, mark)
            for box, bits in clusters(free, gap) if free.any() else ():
                _give(canvas, marks, ink, box.moved(*window[:2]), bits, points)
    return [_with_taught(canvas, mark) for mark in marks]


def _remaining(canvas: Canvas, mark: Mark) -> Mark | None:
    ink = mark.ink & (canvas.mask[mark.box.slices] & KINDS[mark.kind].value > 0)
    if np.count_nonzero(ink) == mark.pixels:
        return mark
    if np.count_nonzero(ink) < MIN_LEFT * mark.pixels:
        return None
    return mark_of(canvas.rgb, mark.kind, mark.box, ink, mark.score, mark.shape)


def _give(canvas: Canvas, marks: list[Mark], ink: Ink, box: Box, bits: Bits, points: Points) -> None:
    """Add some ink to the mark that it has the most contact with, or else as a mark of its own."""
    area = box.grown(gap := canvas.length(MAX_GAP))
    near = dilate(placed(bits, box, area), gap)

    def contact(mark: Mark) -> int:
        holds = 2 * (mark.box & box).area > box.area
        return int(np.count_nonzero(ink_in(area, mark) & near)) + holds

    mark = max((each for each in marks if KINDS[each.kind] == ink and each.score), key=contact, default=None)
    if mark and contact(mark):
        both = mark.box | box
        grown = mark_of(
            canvas.rgb, mark.kind, both, ink_in(both, mark) | placed(bits, box, both), mark.score, mark.shape
        )
        marks[marks.index(mark)] = grown or mark
    else:
        marks.extend(_brushed(canvas, ink, box, bits, spreading.within(points, box)))


def _brushed(canvas: Canvas, ink: Ink, box: Box, bits: Bits, points: Points) -> Iterator[Mark]:
    points = points[bits[points[:, 1], points[:, 0]]]
    meant = len(points) >= MIN_POINTS and np.ptp(points[:, :2], axis=0).max() >= canvas.length(MIN_STROKE)
    written = 2 * np.count_nonzero(points[:, 2] & Label.HANDWRITING) > len(points)
    kind: Kind = "seal" if ink == Ink.SEAL else "handwriting" if written else "signature"
    if mark := mark_of(canvas.rgb, kind, box, bits, LABELED_SCORE if meant else 0):
        # The segmenter did not find it, so it has no say in what else belongs to it.
        area = box.grown(TAUGHT_MARGIN) & canvas.page
        taught = canvas.taught[area.slices]
        others = (taught == 0) & ~dilate(placed(bits, box, area), canvas.length(1.5))
        yield replace(mark, taught=Taught(area, placed(bits, box, area), others))


def _with_taught(canvas: Canvas, mark: Mark) -> Mark:
    """Return a mark with all that the lessons decided around it, so that erasing it follows them."""
    area = mark.box.grown(TAUGHT_MARGIN) & canvas.page
    decided, own = canvas.taught[area.slices], KNOWN | KINDS[mark.kind].value
    if not decided.any():
        return mark
    others = (decided > 0) & (decided & own != own) & canvas.inked(area)
    others |= placed(mark.taught.others, mark.taught.box, area) if mark.taught else False
    return replace(mark, taught=Taught(area, (decided == own) & ink_in(area, mark), others))
