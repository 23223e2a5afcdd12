"""Finished pieces of handwriting, as coverage pictures at `MM` pixels a millimeter."""

import cv2
import numpy as np
from PIL import Image
from skimage.morphology import skeletonize

from sealseg.types import Bits
from training.generator import handwriting
from training.generator.chance import Dice
from training.generator.lettering import Face, english, number, stretched

MM = 10


def signature(dice: Dice) -> Image.Image:
    if dice.chance(0.1):
        face = Face.pick(dice, dice.choice(["kanji", "kanji", "devanagari"]))
        return _copied(dice, face, face.words(dice, dice.randint(4, 7)), dice.uniform(7, 14))
    strokes = handwriting.signature(dice)
    length = dice.uniform(7, 18) if dice.chance(0.15) else dice.uniform(18, 65)
    zoom = MM * min((length, dice.uniform(14, 36)) / np.maximum(np.ptp(np.vstack(strokes), axis=0), 1))
    return handwriting.draw(dice, strokes, zoom, max(min(_nib(dice), zoom / 2), 1.5))


def name(dice: Dice) -> Image.Image:
    """Write a name legibly. Only its place tells whether it is a signature."""
    parts = [english(dice).title() for _ in range(dice.choice([1, 2, 2]))]
    return _written(dice, dice.choice(["", "", f"{english(dice)[0].upper()}. "]) + " ".join(parts))


def words(dice: Dice) -> Image.Image:
    if dice.chance(0.18):
        face = Face.pick(dice, dice.choice(["kanji", "kanji", "devanagari"]))
        return _copied(dice, face, face.words(dice, dice.randint(4, 20)), dice.uniform(5, 8))
    text = " ".join(english(dice) for _ in range(dice.choice([1, 1, 2, 2, 3, 4, 5])))
    return _written(dice, dice.choice([text, text.title(), text.capitalize(), text.upper()]))


def figures(dice: Dice) -> Image.Image:
    if dice.chance(0.3):  # a date, dashed off beside a signature
        date = dice.choice("///-").join(str(dice.randint(1, most)) for most in (12, 31, 99))
        strokes = handwriting.entry(dice, date, dice.uniform(0.4, 0.9))
        return handwriting.draw(dice, strokes, MM * dice.uniform(1.8, 3.2), _nib(dice))
    text = number(dice)[: dice.randint(1, 14)].strip() + dice.choice(["", "", "/-", "=00"])
    return _written(dice, dice.choice([text, text.replace(".", "/"), " ".join(text)]))


def squiggle(dice: Dice) -> Image.Image:
    return handwriting.draw(dice, handwriting.squiggle(dice), MM * dice.uniform(1, 3), _nib(dice))


def retraced(dice: Dice, strokes: Bits) -> Image.Image:
    """Return strokes drawn again along their middle, with another pen."""
    distance = cv2.distanceTransform(np.uint8(~skeletonize(np.pad(strokes, 6))), cv2.DIST_L2, 5)
    pressure = 1 + dice.clouds(distance.shape, 25) * dice.uniform(0, 0.25)
    cover = np.clip(_nib(dice) / 2 * pressure + 0.3 - distance, 0, 1) * pressure.clip(0.3, 1)
    return Image.fromarray(np.uint8(255 * cv2.GaussianBlur(cover, (0, 0), 0.6)))


def _written(dice: Dice, text: str) -> Image.Image:
    if dice.chance(0.5):
        return _copied(dice, Face.pick(dice, "hand"), text, dice.uniform(6, 9))
    strokes = handwriting.entry(dice, text, dice.uniform(0.15, 0.6))
    return handwriting.draw(dice, strokes, MM * dice.uniform(1.8, 3), _nib(dice) * 0.85)


def _copied(dice: Dice, face: Face, text: str, size_mm: float) -> Image.Image:
    """Write in a font made from someone's hand, bent and slanted so that no two letters match."""
    line = face.set(text, size_mm * MM, 0.5)
    line = np.pad(np.asarray(stretched(line, line.width * dice.scale(0.85, 1.4), line.height)), (14, 20))
    y, x = np.indices(line.shape, np.float32)
    x += dice.clouds(line.shape, 22) * 2.8 + (y - len(line) / 2) * np.float32(dice.gauss(0.12, 0.16))
    y += dice.clouds(line.shape, 22) * 2.4 + dice.clouds(line.shape, 90) * 3
    return retraced(dice, cv2.remap(line, x, y, cv2.INTER_LINEAR) > 90)


def _nib(dice: Dice) -> float:
    return MM * dice.scale(0.2, 0.62)
