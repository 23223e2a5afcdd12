"""Stage 5: keep the likely candidates, join the pieces of one mark, and draw the mask."""

from collections.abc import Iterable, Iterator

import numpy as np

from sealseg.detect.grouping import mark_of
from sealseg.detect.tracing import FRAMED
from sealseg.types import INKS, Box, Color, Mark, Mask, Rgb

LIKELY = 0.5
POSSIBLE = 0.1  # a candidate this likely may still be a piece of a sure one


def joined(rgb: Rgb, candidates: Iterable[Mark]) -> list[Mark]:
    """Return the marks among some scored candidates, the topmost first."""
    marks: list[Mark] = []
    for piece in sorted(candidates, key=lambda mark: -mark.score):
        whole = next((mark for mark in marks if piece.score >= POSSIBLE and _belongs(piece, mark)), None)
        if whole:
            marks[marks.index(whole)] = _union(rgb, whole, piece)
        elif piece.score >= LIKELY:
            marks.append(piece)
    return sorted(marks, key=lambda mark: (mark.box.y0, mark.box.x0))


def _belongs(piece: Mark, mark: Mark) -> bool:
    if mark.shape in FRAMED or piece.shape in FRAMED or not same_ink(piece.color, mark.color):
        return False
    shared = (piece.box & mark.box).area / min(piece.box.area, mark.box.area)
    if piece.kind != mark.kind:  # the long lines of a stamped drawing look like pen strokes
        return mark.shape == "text" and piece.score < LIKELY and shared > 0.5
    if mark.kind == "seal":
        return shared > 0.3
    # Words on one line are one piece of handwriting, and signatures one above the other are two.
    low = min(piece.box.height, mark.box.height)
    beside = mark.box._replace(x0=mark.box.x0 - low // 3, x1=mark.box.x1 + low // 3) & piece.box
    return shared > 0.6 or (piece.score >= LIKELY and beside.area > 0 and beside.height > 0.7 * low)


def _union(rgb: Rgb, mark: Mark, piece: Mark) -> Mark:
    box = mark.box | piece.box
    ink = np.zeros((box.height, box.width), bool)
    for part in (mark, piece):
        ink[part.box.inside(box).slices] |= part.ink
    return mark_of(rgb, mark.kind, box, ink, mark.score, mark.shape) or mark


def same_ink(one: Color, other: Color) -> bool:
    """Tell whether two colors have one hue. How dark they are depends on the pressure, and counts less."""
    difference = np.subtract(one, other)
    return bool(np.ptp(difference) < 40 and abs(difference.mean()) < 60)


def cut(rgb: Rgb, marks: Iterable[Mark], region: Box) -> Iterator[Mark]:
    """Yield the parts inside a region, except a tail that only strays in from outside."""
    for mark in marks:
        area = mark.box & region
        part = mark_of(rgb, mark.kind, area, mark.ink[area.inside(mark.box).slices], mark.score, mark.shape)
        if part and (3 * part.pixels >= mark.pixels or 2 * part.box.area >= region.area):
            yield part


def mask_of(marks: Iterable[Mark], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, np.uint8)
    for mark in marks:
        mask[mark.box.slices] |= mark.ink * np.uint8(INKS[mark.kind])
    return mask
