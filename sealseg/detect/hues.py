"""A colored mark's own hue, which mends the network's tracing where shape alone leaves it unsure."""

import numpy as np

from sealseg.imaging.filters import spread
from sealseg.types import Bits, Floats

COLORED = 0.09  # how far from gray an ink is whose hue outlasts JPEG and the cast of black print


def colored_ink(darkness: Floats, traced: Bits) -> Floats | None:
    """Return the mean darkness of some ink's R, G and B, unless it is black or gray."""
    ink: Floats = darkness[traced].sum(axis=0) / max(int(traced.sum()), 1)
    return ink if np.linalg.norm(ink - ink.mean()) > COLORED else None


def near_hue(darkness: Floats, ink: Floats) -> Bits:
    """Return the pixels at or beside some of an ink's hue. Print hides a hue, but close by it shows."""
    tint = ink - ink.mean()
    return spread(darkness @ tint > 0.4 * (tint @ tint), 2)


def like(darkness: Floats, ink: Floats) -> Bits:
    """Return the pixels that have an ink's hue, and at least half of its strength."""
    tint = ink - ink.mean()
    along, tinted, square = darkness @ ink, darkness @ tint, np.einsum("yxc,yxc->yx", darkness, darkness)
    strong = (along > 0.5 * (ink @ ink)) & (tinted >= 0.55 * along * (tint @ tint) / (ink @ ink) - 0.002)
    return np.asarray(strong & (along**2 > 0.97 * square * (ink @ ink)))
