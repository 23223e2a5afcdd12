"""The one definition of hue: a color's direction from gray, in the opponent plane."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.types import Bits, Color, Floats

# Red against green, and yellow against blue. They are orthonormal, and at right angles to gray.
OPPONENTS = np.array([[1, -1, 0], [1, 1, -2]]).T / np.sqrt([2, 6])
COLORED = 0.07  # the chroma that the color fringes of black print stay below
SAME_HUE = np.cos(np.radians(35))  # one ink's hue wanders this far, from thin to dense


def chroma(reflectance: ArrayLike) -> NDArray[np.complex128]:
    """Return the chroma of ... x 3 shares of the paper's light: its angle is the hue, with red at 30°."""
    return np.asarray(np.asarray(reflectance) @ (OPPONENTS @ [1, 1j]))


def has_hue(chromas: NDArray[np.complex128], hue: complex) -> Bits:
    """Return which chromas are of the same hue as `hue`. Gray counts as a hue."""
    strength = np.abs(chromas)
    if abs(hue) <= COLORED:
        return np.asarray(strength <= COLORED)
    return np.asarray((strength > COLORED) & ((chromas / hue).real * abs(hue) > SAME_HUE * strength))


def same_hue(one: Color | Floats, other: Color | Floats) -> bool:
    """Return whether two sRGB colors, from 0 to 255, could be one ink. Two grays could."""
    first, second = chroma(np.array([one, other]) / 255)
    return bool(has_hue(first, second))
