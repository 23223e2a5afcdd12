"""Things on a page that only look like marks: printed crests, the back showing through, and stains."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from sealseg.types import Color, Floats
from training.generator import handwriting, pens
from training.generator.pressing import Layer
from training.generator.rng import Rng, hsv

Center = tuple[float, float]
Press = Callable[[Rng, Floats, Color, Center], Layer]  # turns a picture, at the page's scale, into a layer


def crest(rng: Rng, darkness: Floats, color: Color, center: Center) -> Layer:
    """Print a real emblem in its own colors, in others, or in one ink."""
    amount = darkness.mean(axis=2)
    if rng.chance(0.35):
        return Layer(None, amount / max(amount.max(), 0.1), color, center)
    channels = rng.sample(range(3), 3) if rng.chance(0.3) else [0, 1, 2]
    return Layer(None, amount, color, center, darkness=darkness[..., channels])


def emblem(rng: Rng, face: Floats, color: Color, center: Center) -> Layer:
    """Print a die's face as a letterhead does: level, even, and mostly in a deep color."""
    deep = hsv(
        rng.choice([rng.uniform(200, 245), rng.uniform(0, 360)]), rng.uniform(0.5, 1), rng.uniform(0.25, 0.65)
    )
    return Layer(None, face * rng.uniform(0.95, 1.2), rng.choice([deep, deep, deep, (25, 25, 25)]), center)


def show_through(rng: Rng, ink: Floats, color: Color, center: Center) -> Layer:
    """Show a mark on the back of the sheet: mirrored, soft and faint."""
    amount = np.ascontiguousarray((ink.max(axis=2) if ink.ndim == 3 else ink)[:, ::-1])
    amount = cv2.GaussianBlur(amount, (0, 0), rng.uniform(0.6, 1.5))
    return Layer(None, amount * rng.uniform(0.06, 0.24), color, center)


def stain(rng: Rng, amount: Floats, color: Color, center: Center) -> Layer:
    brown = hsv(rng.uniform(20, 42), rng.uniform(0.3, 0.8), rng.uniform(0.35, 0.85))
    return Layer(None, amount * rng.uniform(0.4, 1.1), brown if rng.chance(0.7) else color, center)


def cup_ring(rng: Rng) -> Image.Image:
    """Return the coverage of the ring that a cup leaves."""
    radius = np.hypot(*np.ogrid[-1:1:240j, -1:1:240j]) + rng.clouds((240, 240), 70) * rng.uniform(0, 0.012)
    width = rng.scale(0.012, 0.06) * np.exp(rng.clouds(radius.shape, 120) * 0.4)
    ring = np.exp(-(((radius - 0.88) / width) ** 2)) * (0.8 + 0.25 * rng.clouds(radius.shape, 100))
    return _coverage(ring + (radius < 0.88) * rng.uniform(0, 0.15))


def smudge(rng: Rng) -> Image.Image:
    """Return the coverage of a thumb's smear, or of what an eraser left."""
    shape = (rng.randint(25, 80), 120)
    falloff = 1 - np.hypot(*np.ogrid[-1 : 1 : shape[0] * 1j, -1:1:120j])
    return _coverage(falloff.clip(0) * (rng.uniform(0, 1) + rng.clouds(shape, rng.scale(3, 20))))


def strike(rng: Rng) -> Image.Image:
    """Return the coverage of the straight stroke, or the cross, with which a pen voids a blank."""
    size, strokes = np.array([rng.uniform(25, 65), rng.uniform(2, 16)]), []
    for slope in rng.choice([[-1], [-1], [1], [1, -1]]):
        along = np.linspace(-0.5, 0.5, 24)
        strokes.append(np.column_stack([along, slope * along + rng.gauss(0, 0.25) * along**2]) * size)
    return handwriting.draw(rng, strokes, pens.MM, pens.MM * rng.scale(0.2, 0.6))


def _coverage(amount: np.ndarray) -> Image.Image:
    return Image.fromarray(np.uint8(255 * amount.clip(0, 1)))
