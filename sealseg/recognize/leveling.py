"""A seal's cut-out turned level and upright, for a person to use."""

from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from sealseg.imaging.filters import components
from sealseg.recognize.impression import INKED, Impression, tilt
from sealseg.recognize.rectify import Rim, find_bands, find_rim, runs
from sealseg.types import Box, Floats, Rgb

ROWS = 32  # of an unrolled band of text
MIN_GAP = 0.7  # of the widest gap in a ring: a shorter gap is a space between words
MIN_LETTERS = 3  # that make a line in the middle of a ring


def leveled(rgba: Rgb) -> Rgb:
    """Return a cut-out with its lines level. A ring's title goes to the top.

    Only reading could tell whether a stamp of straight lines is upside down, so it takes the smallest turn.
    """
    ink = np.asarray(rgba[..., 3] / 255, np.float32)
    if not len(points := Impression.of(ink, 0 * ink).points()):
        return rgba
    rim = find_rim(ink)
    angle = _up(ink, rim) if rim else tilt(points)
    turned = np.asarray(
        Image.fromarray(rgba).rotate(np.degrees(angle), Image.Resampling.BICUBIC, expand=True)
    )
    return turned[(Box.around(turned[..., 3] > 0).grown(2) & Box.whole(turned)).slices]


def _up(ink: Floats, rim: Rim) -> float:
    """Return the direction of a ring's top, in radians clockwise from the picture's."""
    outer, inner = next(find_bands(ink, rim), (0.1, 0.3))
    up = _middle_of_title(ink, rim, outer, inner)
    labels, stats, centers = components(ink > INKED)
    sides = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) / rim.radius
    letters = (rim.depth(centers) > inner) & (sides > 0.04) & (sides < 0.45)
    if np.ptp(rim.radii) > 0.15 * rim.radius:  # an oval lies on its long axis
        level = rim.angle + np.pi / 2 * int(rim.radii.argmax())
    elif letters.sum() >= MIN_LETTERS:
        level = tilt(np.argwhere(letters[labels])[:, ::-1].astype(np.float64))
    else:
        return up
    return float(level + np.pi * round((up - level) / np.pi))


def _middle_of_title(ink: Floats, rim: Rim, outer: float, inner: float) -> float:
    """Return the direction of the middle of a band's longest run of tall letters, or 0 if it has no gap."""
    strip = rim.unroll(ink, outer, inner, ROWS)
    around = strip.shape[1]
    inked = (strip[ROWS // 2 : -3] > INKED).sum(axis=0) >= 2
    solid = cv2.erode((strip > INKED).view(np.uint8), np.ones((ROWS // 3,) * 2)).any(axis=0)  # stars
    parted = ~inked | (np.convolve(solid, np.ones(ROWS), "same") > 0)
    gaps = [(a, b) for a, b in runs(np.tile(parted, 3)) if a and b - a > ROWS]
    gaps = [(a, b) for a, b in gaps if b - a > MIN_GAP * max(map(np.ptp, gaps))]
    spans = [(before[1], after[0]) for before, after in pairwise(gaps)]
    if not spans:
        return 0.0
    _, inward = rim.path((outer + inner) / 2, (inner - outer) * rim.radius / ROWS)
    x, y = inward[sum(max(spans, key=lambda span: span[1] - span[0])) // 2 % around]
    return float(np.arctan2(-x, y))
