"""Seeded choices, textures and colors."""

import colorsys
import math
import random
from collections.abc import Mapping

import cv2
import numpy as np

from sealseg.types import Color, Floats


def hsv(hue: float, saturation: float, value: float) -> Color:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value))
    return red, green, blue


class Rng(random.Random):
    """A seeded random number generator, from which a whole page follows."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """Draw a size, so that doubling is equally likely anywhere in the range."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def weighted[Option](self, weights: Mapping[Option, float]) -> Option:
        return self.choices(list(weights), list(weights.values()))[0]

    def normals(self, *shape: int) -> Floats:
        return np.random.default_rng(self.getrandbits(32)).standard_normal(shape, np.float32)

    def clouds(self, shape: tuple[int, ...], size: float) -> Floats:
        """Return smooth noise of about unit spread, with blobs `size` pixels across."""
        height, width = shape[:2]
        coarse = self.normals(int(height / size) + 2, int(width / size) + 2)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
