"""Which pixels of an upright page are the ink of the mark in a proposed box."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.detect.instances import usual_color
from sealseg.detect.network import Network
from sealseg.detect.proposals import coarse_zoom
from sealseg.detect.segmenter import INK, trace
from sealseg.imaging.filters import clusters, dilate, placed
from sealseg.types import Bits, Box, Color, Floats, Kind, Rgb

CLOSENESS = 2  # times the coarse pass's resolution, at which a mark's ink is traced
GLANCE = 1  # and its color found
SLACK, LEAST_SLACK = 0.08, 5  # of its size, and in coarse pixels: how far ink may reach past a proposed box
GROWTH, MAX_GROWTH = 20, 3  # coarse pixels by which a box follows a stroke, and how many times
SPECK = 0.04  # of a mark's ink: less, lying apart and outside its box, is something else's
FEWEST_PIXELS = 12  # coarse ones
MOSTLY = 0.5  # of a pen's ink
DENSE = 8  # the percentile of a seal's brightness: a darker pixel may have a pen's ink on it too


class Strokes(NamedTuple):
    area: Box
    ink: Bits
    logits: Floats

    def within(self, box: Box) -> Bits:
        return placed(self.ink, self.area, box)


def strokes_in(segmenter: Network, rgb: Rgb, kind: Kind, box: Box, seals: Sequence[Strokes] = ()) -> Strokes:
    """Return a mark's ink, in an area around its box. A pen's leaves out what the `seals` explain better."""
    page, zoom = Box.whole(rgb), coarse_zoom(Box.whole(rgb))
    for _ in range(1 + MAX_GROWTH):
        area = box.grown(round(SLACK * box.area**0.5 + LEAST_SLACK / zoom)) & page
        color = _color(segmenter, rgb, box, area) if kind == "seal" else None
        logits = trace(segmenter, rgb, kind, box, area, CLOSENESS, color).plane(INK)
        own = Strokes(area, logits > 0, logits)
        for seal in seals:
            _yield_to(seal, own, rgb)
        _drop_specks(own.ink, box.inside(area), zoom)
        if kind == "seal" or seals or not own.ink.any():  # at a seal, it would follow another's rim
            break
        # A pen's tail runs far past any proposed box, so the box follows it while it reaches the edge.
        reached = Box.around(own.ink).moved(*area[:2])
        edges = zip(reached, area, page, (-1, -1, 1, 1), strict=True)
        growth = [sign * round(GROWTH / zoom) * (ink == edge != end) for ink, edge, end, sign in edges]
        if not any(growth):
            break
        box = Box(*np.add(reached, growth).tolist()) & page
    return own


def _color(segmenter: Network, rgb: Rgb, box: Box, area: Box) -> Color | None:
    """Return the color of a seal's ink, by a glance at it. Knowing that, the segmenter does much better."""
    ink = trace(segmenter, rgb, "seal", box, area, GLANCE).plane(INK) > 0
    return usual_color(rgb[area.slices], ink) if ink.any() else None


def _yield_to(seal: Strokes, pen: Strokes, rgb: Rgb) -> None:
    """Take from a pen the pixels that are too light for two inks, where the seal's claim is the stronger."""
    shared = seal.area & pen.area
    if shared.area and seal.ink.any():
        gray = cv2.cvtColor(rgb[seal.area.slices], cv2.COLOR_RGB2GRAY)
        theirs, ours = shared.inside(seal.area).slices, shared.inside(pen.area).slices
        single = gray[theirs] > np.percentile(gray[seal.ink], DENSE)
        pen.ink[ours] &= ~(single & (seal.logits[theirs] > pen.logits[ours]))
        # Where the two are mostly told apart, a piece that lies wholly on the seal is a dense spot of it.
        clear = pen.ink & ~dilate(seal.within(pen.area), 1)
        if np.count_nonzero(clear) > MOSTLY * np.count_nonzero(pen.ink):
            _, pieces = cv2.connectedComponents(pen.ink.view(np.uint8))
            pen.ink[:] &= np.isin(pieces, pieces[clear])


def _drop_specks(ink: Bits, box: Box, zoom: float) -> None:
    total = np.count_nonzero(ink)
    if total * zoom**2 < FEWEST_PIXELS:
        ink[:] = False
    for place, members in list(clusters(ink, max(round(2 / zoom), 1))):
        if not (place & box).area and np.count_nonzero(members) < SPECK * total:
            ink[place.slices] &= ~members
