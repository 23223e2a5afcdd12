"""Which pixels of an upright page are the ink of the mark in a proposed box."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.detect.proposals import coarse_zoom
from sealseg.detect.segmenter import INK, Segmenter, segment
from sealseg.imaging.filters import clusters, dilate, placed, within
from sealseg.types import Bits, Box, Floats, Kind, Rgb

MASK_ZOOM = 2  # times the coarse pass's resolution: about 190 dpi for A4
BOX_MARGIN, MIN_BOX_MARGIN = 0.08, 5  # of its size, and in coarse pixels: how far ink may pass a proposed box
GROWTH, MAX_GROWTHS = 20, 3  # coarse pixels by which a box follows a pen's stroke, and how many times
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
    segmenter: Segmenter,
    rgb: Rgb,
    kind: Kind,
    box: Box,
    seals: Sequence[Instance] = (),
    rivals: Sequence[Box] = (),
) -> Instance:
    """Return a mark's ink, in an area around its box.

    A pen's leaves out what the `seals` explain better, and what lies in the boxes of `rivals` alone.
    """
    page, zoom, proposed = Box.whole(rgb), coarse_zoom(Box.whole(rgb)), box
    for _ in range(1 + MAX_GROWTHS):
        area = box.grown(round(BOX_MARGIN * box.area**0.5 + MIN_BOX_MARGIN / zoom)) & page
        logits = segment(segmenter, rgb, kind, box, area, MASK_ZOOM).plane(INK)
        pen = Instance(area, ink := logits > 0, logits)
        for seal in seals:
            _yield_to(seal, pen, rgb)
        for rival in rivals:
            ink &= within(proposed.inside(area), ink.shape) | ~within(rival.inside(area), ink.shape)
        _drop_specks(ink, box.inside(area), zoom)
        if kind == "seal" or seals or not ink.any():  # a seal's box would follow print of its color
            break
        # A pen's tail runs far past any proposed box, so the box follows it while it reaches the edge.
        reached = Box.around(ink).moved(*area[:2])
        edges = zip(reached, area, page, (-1, -1, 1, 1), strict=True)
        growth = [sign * round(GROWTH / zoom) * (inked == edge != end) for inked, edge, end, sign in edges]
        if not any(growth):
            break
        box = Box(*np.add(reached, growth).tolist()) & page
    return Instance(area, ink, logits)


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
