"""What must stay of a stamp of bare text, beside a signature of its color."""

from collections.abc import Sequence

import cv2
import numpy as np

from sealseg.detect.instances import ink_in
from sealseg.imaging.filters import components, dilate
from sealseg.types import Bits, Box, Mark

TOUCHING, NEAR, BLUR = 3, 20, 2  # pixels
# In sizes of the stamp's usual piece of ink. Letters that ran together are long too, but thicker.
MIN_STROKE_LENGTH, MAX_STROKE_WIDTH = 2.5, 0.3


def strokes_of(pens: Sequence[Mark], area: Box, stamp: Bits) -> Bits:
    """Return the pieces of a stamp's ink that touch these pens, or lie near them as an underline does."""
    written, near = np.zeros_like(stamp), np.zeros_like(stamp)
    if not pens:
        return written
    for pen in pens:
        written |= ink_in(area, pen)
        near[(pen.box.grown(NEAR) & area).inside(area).slices] = True
    numbers, stats, _ = components(stamp)
    lengths = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    widths, usual = stats[:, cv2.CC_STAT_AREA] / lengths.clip(1), np.median(lengths[1:])
    is_stroke = (lengths > MIN_STROKE_LENGTH * usual) & (widths < MAX_STROKE_WIDTH * usual)
    theirs = stamp & (dilate(written, TOUCHING) | near & is_stroke[numbers])
    return dilate(np.isin(numbers, numbers[theirs]), BLUR)
