"""Which pixels a person means by a rough outline or brush stroke over a mark."""

import numpy as np

from sealseg.ink.samples import Colors, is_ink
from sealseg.ink.types import Bits, Floats

COLORED = 0.07  # distance from gray, in shares of the paper's light; black print's color fringes stay below
SMALLEST_SHARE = 0.2  # of the area's ink; less color than this is something else crossing a black mark
SAME_HUE = np.cos(np.radians(35))
HUES = 12


def marks_own(colors: Colors, paper: Floats) -> Bits:
    """Tell the mark's ink, among an area's n x 3 colors, from paper, print and other inks that cross it."""
    ink = is_ink(colors, paper)
    light = colors[ink] / paper
    tint = (light[:, 0] - light[:, 1]) / 2**0.5 + 1j * (light[:, 0] + light[:, 1] - 2 * light[:, 2]) / 6**0.5
    colored = np.abs(tint) > COLORED
    hues = np.exp(2j * np.pi * np.arange(HUES) / HUES)
    near = [colored & ((tint / hue).real > SAME_HUE * np.abs(tint)) for hue in hues]
    commonest = max(near, key=np.count_nonzero)
    if np.count_nonzero(commonest) > SMALLEST_SHARE * len(tint):
        ink[ink] = commonest
    return ink
