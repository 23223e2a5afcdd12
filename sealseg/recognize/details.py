"""Differences between two dies that are too small, or too like wear, for the SVM to see."""

from typing import NamedTuple

import cv2
import numpy as np

from sealseg.imaging.filters import components, dilate
from sealseg.recognize.comparison import Comparison, outlines
from sealseg.recognize.impression import blur
from sealseg.types import Floats

SOLID = 0.5  # the ink from which a pixel is part of a stroke
MAX_TRACE = 0.12  # of a piece: with less of it in the other impression, it has left no trace
MIN_SEEN = 0.8  # of a piece: with more under print, nothing can be said of it
# A side of a frame, or the edge of the stamp's block, prints or not as the hand rocks. It is no word.
MIN_EDGE_ASPECT, MIN_EDGE = 5, 0.2  # its length in widths, and as a share of the seal's shorter side
WORD_GAP = 9  # pixels: pieces that lie closer are of one word
LETTER = 2.5  # the Gaussian width, in pixels, of a part of a small letter
CLEARANCE = 5  # pixels from print or a pen, within which separation itself changes letters
MAX_SMALL = 0.075  # of a seal's side: the SVM notices a larger letter by itself
MIN_ADDED = 0.25  # the ink of a stroke that the specimen lacks
MIN_UNLIKE, MIN_CONTRAST = 0.1, 12  # an odd letter's lack of correlation: at least, and times the usual
MAX_CRISP_UNLIKE = 0.03  # the usual lack of correlation between crisp impressions
MIN_DIFFERENCE = 0.02  # of a specimen's ink: two impressions of one die differ in less
MAX_RESAMPLING_ERROR = 0.05  # of the ink's full strength
MIN_SHOWN = 0.3  # of the places in which two specimens differ


class Omission(NamedTuple):
    """Whole pieces, side by side, that one impression has and of which the other shows no trace."""

    size: float  # as a share of the outlines of the impression that has them
    wear: float  # the share of its other outlines that the other impression lacks


def omission(full: Floats, other: Floats, seen: Floats) -> Omission:
    """Return the largest omission. Wear is patchy and leaves traces, while a missing word is clean."""
    labels, stats, _ = components(full > SOLID)
    nearby = cv2.dilate(other, np.ones((3, 3), np.uint8))
    areas, traces, shown = (np.bincount(labels.ravel(), np.ravel(each)) for each in (full, nearby, seen))
    absent = (traces < MAX_TRACE * areas) & (shown > MIN_SEEN * np.bincount(labels.ravel()))
    short, long = np.sort(stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]], axis=1).T
    absent &= long < np.maximum(MIN_EDGE_ASPECT * short, MIN_EDGE * min(full.shape))
    absent[0] = False
    edges = outlines(full) * seen
    words, _, _ = components(dilate(absent[labels], WORD_GAP // 2))
    sizes = np.bincount(words.ravel(), (edges * absent[labels]).ravel())[1:] * 2  # half an edge lies outside
    rest = edges * (full > SOLID) * (words == 0)
    wear = (rest * (nearby < SOLID)).sum() / (rest.sum() + 1)
    return Omission(float(sizes.max(initial=0) / (edges.sum() + 1)), float(wear))


def are_one_picture(comparison: Comparison) -> bool:
    """Tell whether a seal is the very impression that its specimen was cut from: alike even under print."""
    ours, theirs, _ = comparison.planes
    return bool(np.abs(blur(ours - theirs, 1)).max() < MAX_RESAMPLING_ERROR)


def has_odd_letter(comparison: Comparison) -> bool:
    """Tell whether two crisp impressions agree all over, except where a small letter has one more stroke.

    A stroke that it lacks may be wear, and so may any difference between impressions that are not crisp.
    """
    ours, theirs, seen = comparison.planes
    own, other = (blur(ink, 0.7) - blur(ink, 2) for ink in (ours, theirs))
    mine, its, shared = (blur(each, LETTER) for each in (own * own, other * other, own * other))
    both = np.sqrt(mine * its)
    clear = (both > both.max() / 6) & ~dilate(seen < MIN_SEEN, CLEARANCE)
    if not clear.any():
        return False
    unlike = 1 - shared[clear] / both[clear]
    labels, stats, _ = components(theirs > SOLID)
    small = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < MAX_SMALL * max(theirs.shape)
    added = (dilate(blur(ours - theirs, 0.7) > MIN_ADDED, 2) & dilate(small[labels], 2))[clear]
    usual = float(np.quantile(unlike, 0.9))
    return bool(
        usual < MAX_CRISP_UNLIKE and unlike[added].max(initial=0) > max(MIN_UNLIKE, MIN_CONTRAST * usual)
    )


def preference(one: Comparison, rival: Comparison) -> float | None:
    """Return the share of the places where two specimens differ at which a seal sides with the first.

    It is None if too little of those places shows, and 1 if the two are of one die.
    """
    ours, theirs, seen = one.planes
    other = one.seen_alike(rival)
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    first, second = (
        (a > SOLID) & (cv2.dilate(b, disk) < SOLID) for a, b in ((theirs, other), (other, theirs))
    )
    places = first | second
    if np.count_nonzero(places) < MIN_DIFFERENCE * np.count_nonzero(theirs > SOLID):
        return 1.0
    if seen[places].mean() < MIN_SHOWN:
        return None
    inked = cv2.dilate(ours, np.ones((3, 3), np.uint8)) > SOLID
    return float(np.average((inked == first)[places], weights=seen[places]))
