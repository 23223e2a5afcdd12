"""Take one mark's ink out of a picture, and leave what lies under it.

Inks multiply. Gray print darkens a color but does not change its ratio of color to light, so that ratio
tells how much of the mark's ink lies on a place, and dividing it out leaves the print. Color is blurred on
real scans, so this is solved coarsely, and the light's fine detail is then shared between mark and print.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from sealseg.ink.planes import blur, quantile, spread
from sealseg.ink.tones import Tones, to_bytes
from sealseg.ink.types import Bits, Box, Floats, Rgb

Removed = Literal["full", "partial", "no"]

HUE_SLACK = 0.35  # the tangent of the angle by which one ink's hue wanders, from thin to dense
SOLID = 0.85  # the share of the light that solid print takes
GHOST = 0.12  # a mark that keeps more of its darkness than this can still be seen


def unmix(rgb: Rgb, ink: Bits) -> tuple[Rgb, Removed]:
    """Return a picture without the mark at `ink`, and whether all of it went. The mark needs a margin."""
    tones = Tones.of(rgb, ink)
    if not tones.colored:
        return _wipe(tones)
    cast = _cast_of_print(tones)
    along = tones.along - (1 - tones.light).clip(0) * np.float32(cast)
    own = _own_color(along, tones)
    dye = _Dye.measure(own, tones)
    under = 1 - tones.light / (1 - dye.taken)
    printed = _near_print(tones, dye, under)
    under = np.maximum(under, 0) * printed

    slack = HUE_SLACK * spread(own, 1)
    along, across = (
        _shrunk(color, slack) * printed / (1 - dye.taken) for color in (along - own, tones.across)
    )
    shade = np.stack([1 - under, along + cast * under, across])
    where = (dye.nearby / 0.03 - 0.5).clip(0, 1) * spread(tones.near, 2)
    cleaned = tones.repaint(where, _sharpen(tones, dye, under, printed), shade)
    return cleaned, "partial" if _ghost(tones, dye, under, where) > GHOST else "full"


@dataclass(frozen=True)
class _Dye:
    """The share of the light that the mark's ink takes."""

    taken: Floats  # at each place
    nearby: Floats  # at most, at each place and its neighbors
    most: float  # where it is densest

    @classmethod
    def measure(cls, own: Floats, tones: Tones) -> "_Dye":
        """Dense ink saturates, so its darkness per color is a curve, which is read off the mark itself."""
        ratio = own / tones.light
        places = np.flatnonzero(tones.core)
        places = places[:: len(places) // 4096 + 1]
        places = places[np.argsort(ratio.take(places))]
        slopes = (1 - tones.light.take(places)).clip(0) / np.maximum(own.take(places), 1e-3)
        ratios = ratio.take(places)
        groups = np.array_split(np.arange(len(places)), min(8, len(places)))
        groups = groups[len(groups) // 8 :]  # the least colored are print
        curve = np.array([(quantile(ratios[group], 0.5), quantile(slopes[group], 0.55)) for group in groups])

        steps = np.linspace(0, max(quantile(ratios, 0.985), 1e-3), 256)
        table = np.maximum.accumulate(1 - 1 / (1 + np.interp(steps, *curve.T) * steps)).astype(np.float32)
        taken = table.take(to_bytes(ratio * np.float32(255 / steps[-1])))
        return cls(taken, spread(taken, 1), float(table[-1]))


def _cast_of_print(tones: Tones) -> float:
    """Return how much of the mark's hue the print beside it has, as brown print has of red."""
    darkness = 1 - tones.light
    beside = (darkness > 0.3) & (abs(tones.across) < HUE_SLACK * tones.along + 0.03)
    beside[Box.around(tones.near).slices] = False
    if np.count_nonzero(beside) < 0.02 * np.count_nonzero(tones.core):
        return 0
    cast = quantile(tones.along[beside] / darkness[beside], 0.3)
    return cast if 0 < cast < 0.6 * tones.purity else 0


def _own_color(along: Floats, tones: Tones) -> Floats:
    """Return the color that is the mark's, without what print and pens of other hues add to it."""
    own = along.copy()
    # Another hue has a part along the mark's. How large is learned where that hue stands alone.
    alone = ~spread(tones.near, 2)
    slack = HUE_SLACK * np.maximum(along, 0) + 0.02
    for side in (tones.across, -tones.across):
        foreign = np.maximum(side - slack, 0)
        seen = foreign * alone
        own -= np.clip(np.vdot(along, seen) / (np.vdot(seen, seen) + 0.05), -1, 5) * foreign
    return np.maximum(own, 0)


def _near_print(tones: Tones, dye: _Dye, under: Floats) -> Floats:
    """Return 1 near print and pens, and 0 where the darkness left is only the error of unmixing."""
    smooth = blur(under)
    scale = blur(dye.nearby) * (1 - smooth) + 0.01
    # Print only darkens, so the places that came out too light show how large this mark's errors are.
    error = scale * min(max(-quantile(smooth[tones.core] / scale[tones.core], 0.1), 0.07), 0.25)
    foreign = abs(tones.across) - HUE_SLACK * spread(np.maximum(tones.along, 0), 1) > 0.03
    found = foreign | (smooth > 3 * error + 0.06)
    likely = found | (np.maximum(smooth, under - error) > error + 0.03)
    for _ in range(6):  # follow strokes from where they are plain to where the mark hides them
        found = spread(found, 1, 2) & likely
    found = ~spread(~spread(found, 1, 9), 0, 8)  # a gap in a line may hold a faint letter
    return blur(found.astype(np.float32))


def _sharpen(tones: Tones, dye: _Dye, under: Floats, printed: Floats) -> Image.Image:
    """Return every pixel's brightness without the mark.

    A Wiener filter: fine detail goes to print and mark in proportion to their variances, and an ink varies
    most where it covers half of a place.
    """
    passed, left = 1 - dye.taken, 1 - under
    of_print = under * np.maximum(SOLID - under, 0.05) + 0.002
    of_mark = 0.8 * dye.taken * np.maximum(dye.most - dye.taken, 0.05) + 0.02 * dye.nearby**2
    gain = printed * of_print * passed / (of_print * passed**2 + of_mark * left**2)
    contrast = 1 + 0.8 * dye.taken  # the filter pales what it is unsure of, but print is dark or absent
    offset = 1 - contrast * (under + gain * tones.light - 0.09 * dye.taken * printed)
    luma = tones.sharp(gain * contrast) * tones.luma
    luma += tones.sharp(offset * tones.paper_luma)
    # Taking ink away darkens no pixel, and makes none lighter than paper.
    paper = np.asarray(tones.band(tones.paper_luma))
    return Image.fromarray(np.minimum(np.maximum(to_bytes(luma), tones.luma), paper))


def _ghost(tones: Tones, dye: _Dye, under: Floats, where: Floats) -> float:
    """Return the share of the mark's darkness that is left, on its strokes and in those it misses."""
    beside = spread(tones.near, 1) & ~tones.core
    ghost = under[tones.core].mean() - (under[beside].mean() if beside.any() else 0)
    inside = Box.around(tones.core).slices
    missed = (dye.taken * (1 - where) * (dye.taken > 0.4 * dye.most))[inside].sum() / tones.core.sum()
    return float((max(ghost, 0) + missed) / max(dye.taken[tones.core].mean(), 1e-3))


def _wipe(tones: Tones) -> tuple[Rgb, Removed]:
    """Remove black or gray ink where no print is near it. Elsewhere the two cannot be told apart."""
    darkness = 1 - tones.light
    usual = quantile(darkness[tones.core], 0.75)
    other = (~tones.near & (darkness > max(0.5 * usual, 0.15))) | (darkness > 1.5 * usual)
    size = min(Box.around(tones.core).width, Box.around(tones.core).height)
    kept = spread(other, size // 24 + 2, size // 4 + 2)  # a line of text runs on under the mark
    where = (spread(tones.near, 1) & ~kept).astype(np.float32)
    blank = np.zeros_like(tones.paper)
    blank[0] = 1
    cleaned = tones.repaint(where, tones.band(tones.paper_luma), blank)
    return cleaned, "partial" if (kept & tones.core).any() else "full"


def _shrunk(values: Floats, by: Floats) -> Floats:
    return values - np.minimum(np.maximum(values, -by), by)
