"""Which pixels a person means by a rough outline or brush stroke over a mark."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sealseg.color.samples import Colors, is_ink, pool, scattered
from sealseg.imaging.hue import chroma, has_hue
from sealseg.imaging.paper import Paper
from sealseg.types import Bits, Box, Ink, Rgb

Chromas = NDArray[np.complex128]
Hue = int | None  # in degrees, with red at 30; None is gray

WARM = (330, 0, 30, 60, 90)  # from magenta to yellow
MIN_SHARE = 0.2  # of the area's ink; less of a hue than this is something that crosses the mark
DEEPEST_SHADOW = 0.6  # what is darker than this share of the usual paper is a solid patch of ink
VOTERS, STOPS, ROWS = 4000, 40, 64  # ink pixels that choose the hue, places on a path, rows at a time


def marks_own(
    kind: Ink, rgb: Rgb, paper: Paper, box: Box, area: Bits, path: Sequence[tuple[int, int]] = ()
) -> Bits:
    """Tell one mark's ink from paper, print and other inks, in an area of a box of the page.

    The mark has the commonest color, or else is black. A stroke's `path` says more: it is the ink followed.
    """
    crop, ground = (
        rgb[box.slices],
        np.maximum(paper.under(box), (DEEPEST_SHADOW * paper.color).astype(np.uint8)),
    )
    ink = area & is_ink(crop, ground)
    y, x = np.divmod(pool(ink, VOTERS), box.width)
    chromas = _chromas(crop[y, x], ground[y, x])
    hue, *others = hues = _likely_hues(chromas, kind)
    if path and others:
        places, stops = (
            x + box.x0 + 1j * (y + box.y0),
            (np.array(path) @ [1, 1j])[scattered(len(path), STOPS)],
        )
        gaps = np.abs(stops[:, None] - places)
        distances = np.array([gaps[:, _have(chromas, hue)].min(axis=1).mean() for hue in hues])
        if 1.5 * distances.min() + 1 < distances[0]:  # a near tie goes to the likeliest
            hue = hues[distances.argmin()]
    for rows in (slice(top, top + ROWS) for top in range(0, box.height, ROWS)):
        band = ink[rows]
        band[band] = _have(_chromas(crop[rows][band], ground[rows][band]), hue)
    return ink


def _likely_hues(chromas: Chromas, kind: Ink) -> list[Hue]:
    counts = {hue: np.count_nonzero(_have(chromas, hue)) for hue in (*range(0, 360, 30), None)}
    common = [hue for hue, count in counts.items() if count > MIN_SHARE * len(chromas)]
    # Pens are seldom red, and the seals that they cross often are.
    unlikely = WARM if kind == Ink.SIGNATURE else ()
    return sorted(common, key=lambda hue: (hue in unlikely, hue is None, -counts[hue])) or [None]


def _chromas(colors: Colors, ground: Colors) -> Chromas:
    return chroma(colors / np.maximum(ground, 1))


def _have(chromas: Chromas, hue: Hue) -> Bits:
    return has_hue(chromas, 0 if hue is None else np.exp(1j * np.radians(hue)))
