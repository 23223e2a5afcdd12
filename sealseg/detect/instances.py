"""Marks made of ink, cut to a region, and drawn as a mask."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from sealseg.detect.shapes import shape_of
from sealseg.imaging.filters import placed, rotate
from sealseg.types import KINDS, Bits, Box, Color, Kind, Mark, Mask, Rgb, Shape, Taught

# Of the smaller one's ink: two marks that share more are one. Two seals may overlap far.
MAX_SHARED: dict[Kind, float] = {"seal": 0.7, "signature": 0.3, "handwriting": 0.5}
MAX_STROKE_SPREAD = 0.04  # of a straight stroke's ink across it, as a share of that along it


def mark_of(
    rgb: Rgb, kind: Kind, area: Box, ink: Bits, score: float, shape: Shape | None = None
) -> Mark | None:
    """Return the mark that is some ink in an area of the page, if there is any ink."""
    if not ink.any():
        return None
    tight = Box.around(ink)
    ink, box = ink[tight.slices], tight.moved(area.x0, area.y0)
    color = usual_color(rgb[box.slices], ink)
    return Mark(kind, box, score, color, ink, shape_of(ink, shape) if kind == "seal" else None)


def usual_color(rgb: Rgb, ink: Bits) -> Color:
    """Return the median color of some pixels. There must be one."""
    places = np.flatnonzero(ink)
    colors = np.sort(rgb[np.divmod(places[:: len(places) // 1000 + 1], ink.shape[1])], axis=0)
    red, green, blue = colors[len(colors) // 2].tolist()
    return red, green, blue


def merged(rgb: Rgb, marks: Iterable[Mark]) -> list[Mark]:
    """Return the marks, with two made one where their boxes led to the same strokes."""
    kept: list[Mark] = []
    for mark in marks:
        for number, other in enumerate(kept):
            if KINDS[mark.kind] == KINDS[other.kind] and (mark.box & other.box).area:
                area = mark.box | other.box
                ours, theirs = ink_in(area, mark), ink_in(area, other)
                if np.count_nonzero(ours & theirs) > MAX_SHARED[mark.kind] * min(mark.pixels, other.pixels):
                    shape = max(mark, other, key=lambda each: each.pixels).shape
                    kept[number] = mark_of(rgb, other.kind, area, ours | theirs, other.score, shape) or other
                    break
        else:
            kept.append(mark)
    return kept


def is_lettering(mark: Mark, marks: Sequence[Mark]) -> bool:
    """Return whether handwriting is likelier false than true, and most of its ink is a seal's."""
    if mark.kind != "handwriting" or mark.score >= 0.5:
        return False
    sealed = (ink_in(mark.box, other) & mark.ink for other in marks if other.kind == "seal")
    return any(2 * np.count_nonzero(shared) > mark.pixels for shared in sealed)


def unless_a_stroke(mark: Mark) -> Mark:
    """Return a mark, but as handwriting if it is a signature of one straight stroke, which voids a blank."""
    if mark.kind != "signature":
        return mark
    moments = cv2.moments(mark.ink.astype(np.uint8))
    across, along = np.linalg.eigvalsh(
        [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    )
    return replace(mark, kind="handwriting") if across < MAX_STROKE_SPREAD**2 * along else mark


def ink_in(box: Box, mark: Mark) -> Bits:
    """Return a mark's pixels within a box of the page."""
    return placed(mark.ink, mark.box, box)


def turned(mark: Mark, turn: int, size: tuple[int, ...]) -> Mark:
    """Return a mark as it lies once its page, of this width and height, is turned anticlockwise."""
    whole = mark.whole and mark.whole.turned(turn, size)
    taught = mark.taught and Taught(
        mark.taught.box.turned(turn, size), *(rotate(bits, turn) for bits in mark.taught[1:])
    )
    return replace(
        mark, box=mark.box.turned(turn, size), ink=rotate(mark.ink, turn), whole=whole, taught=taught
    )


def as_stored(marks: Iterable[Mark], upright: Rgb, turn: int, stretch: tuple[int, int]) -> list[Mark]:
    """Return an upright page's marks as they lie on the turned and unstretched page, the topmost first."""
    ordered = sorted(marks, key=lambda mark: (mark.box.y0, mark.box.x0))
    return [_squeezed(turned(mark, turn, upright.shape[1::-1]), stretch) for mark in ordered]


def _squeezed(mark: Mark, stretch: tuple[int, int]) -> Mark:
    """Return a mark of a page that was stretched by these factors, as it lies on the page itself."""
    if stretch == (1, 1):
        return mark
    across, down = stretch

    def squeezed(at: Box, *planes: Bits) -> tuple[Any, ...]:
        box = Box(at.x0 // across, at.y0 // down, -(-at.x1 // across), -(-at.y1 // down))
        whole = Box(box.x0 * across, box.y0 * down, box.x1 * across, box.y1 * down)
        cells = (placed(bits, at, whole).reshape(box.height, down, box.width, across) for bits in planes)
        return box, *(each.any(axis=(1, 3)) for each in cells)

    box, ink = squeezed(mark.box, mark.ink)
    return replace(mark, box=box, ink=ink, taught=mark.taught and Taught(*squeezed(*mark.taught)))


def cut(marks: Iterable[Mark], region: Box) -> Iterator[Mark]:
    """Yield the marks' parts inside a region, except a tail that only strays in from outside."""
    for mark in marks:
        area = mark.box & region
        if area == mark.box:
            yield mark
        elif (ink := mark.ink[area.inside(mark.box).slices]).any():
            tight = Box.around(ink)
            if 3 * np.count_nonzero(ink) >= mark.pixels or 2 * tight.area >= region.area:
                yield replace(mark, box=tight.moved(*area[:2]), ink=ink[tight.slices], whole=mark.box)


def mask_of(marks: Iterable[Mark], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, np.uint8)
    for mark in marks:
        mask[mark.box.slices] |= mark.ink * np.uint8(KINDS[mark.kind])
    return mask
