"""Finished pieces of handwriting, as coverage pictures at `MM` pixels a millimeter."""

import cv2
import numpy as np
from PIL import Image
from skimage.morphology import skeletonize

from sealseg.types import Bits
from training.generator import handwriting
from training.generator.lettering import Face, english, number, stretched
from training.generator.rng import Rng

MM = 10


def signature(rng: Rng) -> Image.Image:
    if rng.chance(0.1):
        face = Face.pick(rng, rng.choice(["kanji", "kanji", "devanagari"]))
        return _copied(rng, face, face.words(rng, rng.randint(4, 7)), rng.uniform(7, 14))
    strokes = handwriting.signature(rng)
    length = rng.uniform(7, 18) if rng.chance(0.15) else rng.uniform(18, 65)
    zoom = MM * min((length, rng.uniform(14, 36)) / np.maximum(np.ptp(np.vstack(strokes), axis=0), 1))
    return handwriting.draw(rng, strokes, zoom, max(min(_nib(rng), zoom / 2), 1.5))


def initials(rng: Rng) -> Image.Image:
    """Write one to three hasty capitals, often with a loop or a stroke around them."""
    letters = "".join(english(rng)[0].upper() for _ in range(rng.randint(2, 3)))
    font = rng.choice(["cursive", "scripts", "futural"])
    strokes = handwriting.lettered(rng, letters, font, rng.uniform(0.5, 1))
    strokes += [handwriting.flourish(rng, strokes) for _ in range(rng.choice([0, 1, 1, 2]))]
    zoom = MM * rng.uniform(9, 24) / np.ptp(np.vstack(strokes), axis=0).max()
    return handwriting.draw(rng, strokes, zoom, _nib(rng))


def name(rng: Rng) -> Image.Image:
    """Write a name legibly. Only its place tells whether it is a signature."""
    parts = [english(rng).title() for _ in range(rng.choice([1, 2, 2]))]
    return _written(rng, rng.choice(["", "", f"{english(rng)[0].upper()}. "]) + " ".join(parts))


def words(rng: Rng) -> Image.Image:
    if rng.chance(0.18):
        face = Face.pick(rng, rng.choice(["kanji", "kanji", "devanagari"]))
        return _copied(rng, face, face.words(rng, rng.randint(4, 20)), rng.uniform(5, 8))
    text = " ".join(english(rng) for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 5])))
    return _written(rng, rng.choice([text, text.title(), text.capitalize(), text.upper()]))


def figures(rng: Rng) -> Image.Image:
    if rng.chance(0.3):  # a date, dashed off beside a signature
        date = rng.choice("///-").join(str(rng.randint(1, most)) for most in (12, 31, 99))
        strokes = handwriting.entry(rng, date, rng.uniform(0.4, 0.9))
        return handwriting.draw(rng, strokes, MM * rng.uniform(1.8, 3.2), _nib(rng))
    text = number(rng)[: rng.randint(1, 14)].strip() + rng.choice(["", "", "/-", "=00"])
    return _written(rng, rng.choice([text, text.replace(".", "/"), " ".join(text)]))


def squiggle(rng: Rng) -> Image.Image:
    return handwriting.draw(rng, handwriting.squiggle(rng), MM * rng.uniform(1, 3), _nib(rng))


def retraced(rng: Rng, strokes: Bits) -> Image.Image:
    """Return strokes drawn again along their middle, with another pen."""
    distance = cv2.distanceTransform(np.uint8(~skeletonize(np.pad(strokes, 6))), cv2.DIST_L2, 5)
    pressure = 1 + rng.clouds(distance.shape, 25) * rng.uniform(0, 0.25)
    cover = np.clip(_nib(rng) / 2 * pressure + 0.3 - distance, 0, 1) * pressure.clip(0.3, 1)
    return Image.fromarray(np.uint8(255 * cv2.GaussianBlur(cover, (0, 0), 0.6)))


def _written(rng: Rng, text: str) -> Image.Image:
    if rng.chance(0.5):
        return _copied(rng, Face.pick(rng, "hand"), text, rng.uniform(6, 9))
    strokes = handwriting.entry(rng, text, rng.uniform(0.15, 0.6))
    return handwriting.draw(rng, strokes, MM * rng.uniform(1.8, 3), _nib(rng) * 0.85)


def _copied(rng: Rng, face: Face, text: str, size_mm: float) -> Image.Image:
    """Write in a font made from someone's hand, bent and slanted so that no two letters match."""
    line = face.set(text, size_mm * MM, 0.5)
    line = np.pad(np.asarray(stretched(line, line.width * rng.scale(0.85, 1.4), line.height)), (14, 20))
    y, x = np.indices(line.shape, np.float32)
    x += rng.clouds(line.shape, 22) * 2.8 + (y - len(line) / 2) * np.float32(rng.gauss(0.12, 0.16))
    y += rng.clouds(line.shape, 22) * 2.4 + rng.clouds(line.shape, 90) * 3
    return retraced(rng, cv2.remap(line, x, y, cv2.INTER_LINEAR) > 90)


def _nib(rng: Rng) -> float:
    return MM * rng.scale(0.2, 0.62)
