"""Which pixels of an upright page are the ink of the mark in a proposed box."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.detect.color_checks import MIN_CHROMA
from sealseg.detect.instances import usual_color
from sealseg.detect.proposals import coarse_zoom
from sealseg.detect.segmenter import INK, Segmenter, segment
from sealseg.imaging.filters import clusters, dilate, outline, placed
from sealseg.types import Bits, Box, Floats, Kind, Rgb

MASK_ZOOM = 2  # times the coarse pass's resolution: about 190 dpi for A4
BOX_MARGIN, MIN_BOX_MARGIN = 0.08, 5  # of its size, and in coarse pixels: how far ink may pass a proposed box
GROWTH, MAX_GROWTHS = 20, 3  # coarse pixels by which a box follows a pen's stroke, and how many times
MAX_OVERHANG = 0.03  # of its size: a ring that passes its box by more is segmented again, in a larger box
RING_FILL = (0.72, 0.84)  # the share of its rectangle that the hull of most of a ring fills
MAX_SPECK = 0.04  # of a mark's ink: less, lying apart and outside its box, is something else's
MIN_PIXELS = 12  # coarse ones, in a mark
MIN_CLEAR = 0.5  # of a pen's ink: with so much clear of a seal, the two are mostly told apart
MIN_SURE_LOGIT = 2  # of a seal's pixel: from this, no pen's claim outweighs it
DENSE_PERCENTILE = 8  # of a seal's brightness: a darker pixel may have a pen's ink on it too


class Instance(NamedTuple):
    area: Box
    ink: Bits
    logits: Floats


def instance_in(
    segmenter: Segmenter, rgb: Rgb, kind: Kind, box: Box, seals: Sequence[Instance] = ()
) -> Instance:
    """Return a mark's ink, in an area around its box. A pen's leaves out what the `seals` explain better."""
    page, zoom = Box.whole(rgb), coarse_zoom(Box.whole(rgb))
    for _ in range(1 + MAX_GROWTHS):
        area = box.grown(round(BOX_MARGIN * box.area**0.5 + MIN_BOX_MARGIN / zoom)) & page
        logits = segment(segmenter, rgb, kind, box, area, MASK_ZOOM).plane(INK)
        found = Instance(area, ink := logits > 0, logits)
        for seal in seals:
            _yield_to(seal, found, rgb)
        _drop_specks(ink, box.inside(area), zoom)
        if seals or not ink.any():
            break
        larger = _around_ring(found, box, rgb) if kind == "seal" else _along_tail(found, page, zoom)
        if not larger:
            break
        box = larger
    return found


def _around_ring(seal: Instance, box: Box, rgb: Rgb) -> Box | None:
    """Return a larger box for a colored ring that overhangs its own. Other seals would grow into print."""
    reached = box | Box.around(seal.ink).moved(*seal.area[:2])
    if reached & box.grown(round(MAX_OVERHANG * box.area**0.5)) == reached:
        return None
    hull = outline(seal.ink)
    _, (width, height), _ = cv2.minAreaRect(hull)
    is_ring = RING_FILL[0] * width * height < cv2.contourArea(hull) < RING_FILL[1] * width * height
    is_colored = np.ptp(usual_color(rgb[seal.area.slices], seal.ink)) >= 255 * MIN_CHROMA
    return reached if is_ring and is_colored else None


def _along_tail(pen: Instance, page: Box, zoom: float) -> Box | None:
    """Return a larger box for a pen whose ink reaches the edge of its area. A tail runs far past any box."""
    reached = Box.around(pen.ink).moved(*pen.area[:2])
    edges = zip(reached, pen.area, page, (-1, -1, 1, 1), strict=True)
    growth = [sign * round(GROWTH / zoom) * (inked == edge != end) for inked, edge, end, sign in edges]
    return Box(*np.add(reached, growth).tolist()) & page if any(growth) else None


def _yield_to(seal: Instance, pen: Instance, rgb: Rgb) -> None:
    """Take from a pen the pixels that are too light for two inks, where the seal's claim is strong."""
    shared = seal.area & pen.area
    if shared.area and seal.ink.any():
        gray = cv2.cvtColor(rgb[seal.area.slices], cv2.COLOR_RGB2GRAY)
        theirs, ours = shared.inside(seal.area).slices, shared.inside(pen.area).slices
        single = gray[theirs] > np.percentile(gray[seal.ink], DENSE_PERCENTILE)
        pen.ink[ours] &= ~(single & (seal.logits[theirs] > np.minimum(pen.logits[ours], MIN_SURE_LOGIT)))
        # Where the two are mostly told apart, a piece that lies wholly on the seal is a dense spot of it.
        clear = pen.ink & ~dilate(placed(seal.ink, seal.area, pen.area), 1)
        if np.count_nonzero(clear) > MIN_CLEAR * np.count_nonzero(pen.ink):
            _, pieces = cv2.connectedComponents(pen.ink.view(np.uint8))
            pen.ink[:] &= np.isin(pieces, pieces[clear])


def _drop_specks(ink: Bits, box: Box, zoom: float) -> None:
    total = np.count_nonzero(ink)
    if total * zoom**2 < MIN_PIXELS:
        ink[:] = False
    for place, members in list(clusters(ink, max(round(2 / zoom), 1))):
        if not (place & box).area and np.count_nonzero(members) < MAX_SPECK * total:
            ink[place.slices] &= ~members
