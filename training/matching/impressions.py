"""Impressions as separation hands them on: pressed badly, scanned, and partly hidden."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from sealseg.recognize.impression import Impression, blur
from sealseg.types import Floats
from training.generator.dies import Die
from training.generator.lettering import Face, put, stretched
from training.generator.rng import Rng
from training.matching.lookalikes import bent


def press(rng: Rng, die: Die, wear: float, crossed: bool) -> Impression:
    """Return an impression of a die: perfect at a `wear` of 0, and barely usable at 1."""
    face, side = die.face, rng.scale(130, 320)
    zoom = side / np.sqrt(face.width * face.height)
    face = stretched(face, face.width * zoom * rng.gauss(1, 0.004), face.height * zoom)
    margin = round(side / 12)
    face = face.crop((-margin, -margin, face.width + margin, face.height + margin))
    if rng.chance(0.4 * wear):
        _block_edge(rng, face, side)
    tilt = rng.uniform(0, 360) if face.width < 2 * face.height else rng.gauss(0, 8)
    cover = np.asarray(face.rotate(tilt, Image.Resampling.BICUBIC, expand=True), np.float32) / 255
    ink = _inked(rng, cover, zoom * die.face.width / die.width_mm, wear)
    if rng.chance(0.4 * wear + 0.05):  # a one-bit copy
        ink = (blur(ink, 0.6) > rng.uniform(0.15, 0.55) * ink.max()).astype(np.float32)
    else:
        ink = blur(ink, rng.uniform(0.4, 0.9))
    ink /= max(np.quantile(ink[ink > 0.2 * ink.max()], 0.9) if ink.any() else 0, 0.05)
    return _crossed(rng, ink, side) if crossed else Impression.of(ink, 0 * ink)


def _inked(rng: Rng, cover: Floats, mm: float, wear: float) -> Floats:
    """Return the ink on the paper. Strokes swell where the die is pressed hard, and break up where not."""

    def clouds(smallest: float, largest: float) -> Floats:
        return rng.clouds(cover.shape, max(mm * rng.scale(smallest, largest), 1))

    for reach, shift in ((14, 0.25), (2.5, 0.1)):  # rubber gives, as a whole and letter by letter
        cover = bent(rng, cover, mm * reach, mm * shift * wear * rng.random())
    pressure = wear * (rng.gauss(0.1, 0.7) + 0.45 * clouds(10, 40) + 0.8 * rng.random() * clouds(0.5, 3))
    soft = blur(cover, mm * (0.06 + 0.3 * wear * rng.random()))
    swollen = np.maximum(cover, (soft * (1 + 5 * pressure.clip(0)) - 0.3).clip(0, 1) * (pressure > 0))
    grain, starved = clouds(0.15, 0.5) * rng.uniform(0.05, 0.2 + 0.2 * wear), (-pressure).clip(0)
    ink = swollen * (1 + grain * (0.4 + 2 * starved) - starved * (1.6 - soft)).clip(0, 1.1)
    if rng.chance(0.4 * wear):  # the stamp slipped
        ghost = np.roll(ink, [round(rng.gauss(0, 0.4 * mm)) for _ in "xy"], (0, 1))
        ink = np.maximum(ink, ghost * (0.2 + 0.5 * clouds(5, 20)).clip(0, 1))
    if rng.chance(0.3):  # a part did not touch the paper, or was not separated
        ink = ink * (3 * (rng.uniform(0.9, 2) - clouds(2.5, 20))).clip(0, 1)
    return np.asarray(ink, np.float32)


def _block_edge(rng: Rng, face: Image.Image, side: float) -> None:
    """Add the marks that the edge of a rocked stamp's block leaves."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (np.array(face.size) - 9) + 4
    for edge in rng.sample(range(4), rng.randint(1, 2)):
        start, stop = corners[edge : edge + 2][:: rng.choice([1, -1])]
        ends = [*start, *(start + (stop - start) * rng.scale(0.05, 0.8))]
        ImageDraw.Draw(face).line(ends, 255, round(side * rng.scale(0.01, 0.08)))


def _crossed(rng: Rng, ink: Floats, side: float) -> Impression:
    """Lay print over the ink, where separation can only guess, and perhaps a pen that it takes for ink."""
    height, width = ink.shape
    printed, pen = Image.new("L", (width, height)), Image.new("L", (width, height))
    for _ in range(rng.randint(1, 4)):
        face, y = Face.pick(rng, "latin"), rng.uniform(0, height)
        line = face.set(face.words(rng, rng.randint(5, 25)), side * rng.scale(0.04, 0.14))
        put(printed, line, rng.uniform(0, width), y)
        if rng.chance(0.4):
            ImageDraw.Draw(printed).line((0, y + line.height, width, y + line.height), 255, rng.randint(1, 3))
    if rng.chance(0.2):
        face = Face.pick(rng, "hand")
        put(
            pen,
            face.set(face.words(rng, 8), side * rng.uniform(0.12, 0.25)),
            *(rng.uniform(0, end) for end in pen.size),
        )
    covered = (np.asarray(printed) > 100).astype(np.float32)
    hidden = np.asarray(cv2.dilate(covered, np.ones((3, 3), np.uint8)), np.float32)
    guess = blur(ink * (1 - covered), 2) / (blur(1 - covered, 2) + 0.05)
    doubt = np.maximum(covered, blur(hidden, 1) * rng.random())
    return Impression.of(np.maximum(ink + doubt * (guess - ink), np.asarray(pen, np.float32) / 255), hidden)
