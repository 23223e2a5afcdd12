"""How much of a mark's ink lies on each place, judged by color.

Inks multiply. Gray print darkens a color but does not change its ratio of color to light, so that ratio
tells the amount of the mark's ink whatever lies under it.
"""

from dataclasses import dataclass

import numpy as np

from sealseg.imaging.filters import blur, quantile, spread
from sealseg.separate.tones import Tones, to_bytes
from sealseg.types import Bits, Box, Floats

HUE_SLACK = 0.35  # the tangent of the angle by which one ink's hue wanders, from thin to dense


@dataclass(frozen=True)
class Dye:
    taken: Floats  # the share of the light that the mark's ink takes
    nearby: Floats  # the most that it takes on a place and its neighbors
    most: float  # what it takes where it is densest
    cast: float  # the mark's hue in the print, per darkness
    rest: Floats  # the color that is neither the mark's nor that cast: planes of along and across
    foreign: Bits  # where ink of another hue lies

    @classmethod
    def of(cls, tones: Tones) -> "Dye":
        cast = _cast_of_print(tones)
        along = tones.along - (1 - tones.light).clip(0) * np.float32(cast)
        own = _own_color(along, tones)
        taken, most = _taken(own, tones)
        slack = HUE_SLACK * spread(np.maximum(along, 0), 1)
        rest = np.stack([along - own, tones.across])
        rest -= np.minimum(np.maximum(rest, -slack), slack)
        return cls(taken, spread(taken, 1), most, cast, rest, abs(rest).max(axis=0) > 0.04)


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
    slack = HUE_SLACK * np.maximum(along, 0) + 0.02
    for side in (tones.across, -tones.across):
        # Another hue has a part along the mark's. How large is learned where that hue stands alone.
        foreign = np.maximum(side - slack, 0)
        seen = foreign * tones.far
        own -= np.clip(np.vdot(along, seen) / (np.vdot(seen, seen) + 0.05), -1, 5) * foreign
    return np.maximum(own, 0)


def _taken(own: Floats, tones: Tones) -> tuple[Floats, float]:
    """Dense ink saturates, so its darkness per color is a curve, which is read off the mark itself."""
    ratio = own / tones.light
    darkness = blur(1 - tones.light)
    printed = (darkness > 0.15) & (blur(own) < 0.4 * tones.purity * darkness)
    clear = tones.core & ~spread(printed, 2, 4)
    places = np.flatnonzero(clear if 5 * clear.sum() > tones.core.sum() else tones.core)
    places = places[:: len(places) // 4096 + 1]
    places = places[np.argsort(ratio.take(places))]
    ratios = ratio.take(places)
    slopes = (1 - tones.light.take(places)).clip(0) / np.maximum(own.take(places), 1e-3)
    groups = np.array_split(np.arange(len(places)), min(8, len(places)))
    knots, curve = np.array([(quantile(ratios[each], 0.5), quantile(slopes[each], 0.6)) for each in groups]).T
    curve = np.minimum(curve, 1.8 * curve[-1])  # the least colored may be print, which is no dark ink

    steps = np.linspace(0, max(quantile(ratios, 0.985), 1e-3), 256)
    table = 1 - 1 / (1 + np.interp(steps, knots, curve) * steps)
    table = np.minimum.accumulate(table[::-1])[::-1].clip(0, 0.97)
    return table.astype(np.float32).take(to_bytes(ratio * np.float32(255 / steps[-1]))), float(table[-1])
