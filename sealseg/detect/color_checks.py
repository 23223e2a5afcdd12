"""What the colors of pixels settle, whatever the segmenter makes of their shapes."""

import numpy as np

from sealseg.imaging.filters import dilate
from sealseg.types import Bits, Floats

MIN_CHROMA, MIN_COLORED = 0.15, 0.6  # a mark is colored if its channels differ so much, in this share of it
BLEED = 3  # pixels: print hides the color of ink on it, but this close by it shows
NOISE = 0.1  # of a mark's usual darkness, in its faintest pixels
MIN_COSINE = 0.992  # between two darknesses that are one ink's
MAX_BESIDE = 0.005  # of a mark's ink: more of its color beside it is print or a pen


def foreign(seen: Floats, ink: Bits, is_seal: bool) -> Bits:
    """Return the pixels that a mark did not cross, given those that the segmenter takes for its ink."""
    colors = np.ptp(seen, axis=0)
    if is_seal and np.mean(colors[ink] > MIN_CHROMA) > MIN_COLORED:
        return ~dilate(colors > np.median(colors[ink]) / 3, BLEED)  # the seal itself may be of several colors
    # Some channel passes light that the mark's ink would take.
    usual = np.maximum(np.median(seen[:, ink], axis=1), 0.01)
    amounts = seen / usual[:, None, None]
    least = amounts[usual > MIN_CHROMA].min(axis=0, initial=1)
    return np.asarray((least < 0.5) & (seen.max(axis=0) / usual.max() > 2 * least + NOISE))


def own_color(seen: Floats, ink: Bits) -> Bits:
    """Return a colored mark's pixels that have its very color, or none if that color is beside it too."""
    usual = np.median(seen[:, ink], axis=1) if ink.any() else np.zeros(3, np.float32)
    if np.ptp(usual) < MIN_CHROMA:
        return np.zeros_like(ink)
    along = np.tensordot(usual / np.linalg.norm(usual), seen, 1)
    alike = (along > MIN_COSINE * np.linalg.norm(seen, axis=0)) & (along > np.median(along[ink]) / 3)
    near = dilate(ink, BLEED)
    return np.asarray(alike & near & (np.count_nonzero(alike & ~near) < MAX_BESIDE * np.count_nonzero(ink)))
