"""Which pixels a person means by a rough outline or brush stroke over a mark."""

from collections.abc import Sequence

import numpy as np

from sealseg.ink.paper import Paper
from sealseg.ink.samples import is_ink, spread
from sealseg.ink.types import Bits, Box, Floats, Ink, Rgb

COLORED = 0.07  # distance from gray, in shares of the paper's light; black print's color fringes stay below
SMALLEST_SHARE = 0.2  # of the area's ink; less of a color than this is something that crosses the mark
SAME_HUE = np.cos(np.radians(35))
HUES = np.exp(2j * np.pi * np.arange(12) / 12)
WARM = {11, 0, 1, 2, 3}  # the HUES from magenta over red to yellow
DEEPEST_SHADOW = 0.6  # what is darker than this share of the usual paper is a solid patch of ink


def marks_own(
    kind: Ink, rgb: Rgb, paper: Paper, box: Box, area: Bits, path: Sequence[tuple[int, int]] = ()
) -> Bits:
    """Tell one mark's ink from paper, print and other inks, in an area of a box of the page.

    The mark has the commonest color, or else is black. A stroke's `path` says more: it is the ink followed.
    """
    ground = np.maximum(paper.under(box), (DEEPEST_SHADOW * paper.color).astype(np.uint8))
    ink = area & is_ink(rgb[box.slices], ground)
    inks = _inks(np.divide(rgb[box.slices][ink], ground[ink], dtype=np.float32), kind)
    own = inks[0]
    if path and len(inks) > 1:
        y, x = np.nonzero(ink)
        places, stops = x + box.x0 + 1j * (y + box.y0), (np.array(path) @ [1, 1j])[spread(len(path), 40)]
        near = (places[chosen][spread(int(chosen.sum()), 3000)] for chosen in inks)
        distances = np.array([np.abs(stops[:, None] - some).min(axis=1).mean() for some in near])
        if 1.5 * distances.min() + 1 < distances[0]:  # a near tie goes to the likeliest
            own = inks[distances.argmin()]
    ink[ink] = own
    return ink


def _inks(light: Floats, kind: Ink) -> list[Bits]:
    """Group ink pixels by hue, gray being one, and return the large groups with the likeliest first."""
    red, green, blue = light.T
    tint = (red - green) / 2**0.5 + 1j * (red + green - 2 * blue) / 6**0.5
    colored, along = np.abs(tint) > COLORED, SAME_HUE * np.abs(tint)
    hues = [colored & ((tint / hue).real > along) for hue in HUES]
    order = sorted(range(len(hues)), key=lambda hue: -np.count_nonzero(hues[hue]))
    # Pens are seldom red, and the seals that they cross often are.
    unlikely = WARM if kind == Ink.SIGNATURE else set()
    ranked = (
        [hues[h] for h in order if h not in unlikely] + [~colored] + [hues[h] for h in order if h in unlikely]
    )
    return [group for group in ranked if np.count_nonzero(group) > SMALLEST_SHARE * len(tint)] or [~colored]
