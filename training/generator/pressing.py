"""Ink on paper: what a die or a pen leaves, and how that darkens the page."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from sealseg.types import Bits, Box, Color, Floats, Kind, Shape
from training.generator.chance import Dice
from training.generator.dies import Die


def impression(dice: Dice, die: Die, mm: float, angle: float, wear: float) -> Floats:
    """Return the ink that a die leaves: even at a `wear` of 0, as in an electronic seal, and patchy at 1."""
    face, width = np.asarray(die.face), die.width_mm * mm
    fine = face.shape[1] / die.width_mm  # the face's own pixels a millimeter
    if wear and dice.chance(0.35):  # wet ink spreads
        face = cv2.convertScaleAbs(_blurred(face, fine * dice.scale(0.08, 0.33)), alpha=dice.uniform(1.2, 3))
    if wear and dice.chance(0.1):  # the rubber's edge touched the paper too
        edge = cv2.rectangle(np.zeros_like(face), (0, 0), face.shape[::-1], 255, dice.randint(4, 14))
        face = np.maximum(face, np.uint8(edge * (dice.clouds(face.shape, 130) * 0.4).clip(0, 0.7)))
    cover = turned(face, width / face.shape[1], angle)
    if not wear:
        return cover
    if dice.chance(0.3):  # the rubber squeezes ink out to the edges of its strokes
        cover = cover * (1.15 - dice.uniform(0.3, 0.7) * _blurred(cover, mm * 0.35) ** 2)
    if dice.chance(0.06):  # the stamp slipped
        cover = np.maximum(cover, 0.5 * np.roll(cover, (dice.randint(-3, 3), dice.randint(-3, 3)), (0, 1)))
    pressure = 1 + wear * 0.3 * dice.clouds(cover.shape, width * dice.uniform(0.15, 0.8))
    if dice.chance(0.3):  # it was rocked, so one side is faint
        y, x = np.ogrid[-1 : 1 : len(cover) * 1j, -1 : 1 : cover.shape[1] * 1j]
        pressure -= wear * (dice.gauss(0, 0.45) * x + dice.gauss(0, 0.3) * y).clip(0, 0.65)
    grain = dice.clouds(cover.shape, max(mm * dice.uniform(0.12, 0.5), 1)) * wear * dice.uniform(0.1, 0.6)
    return cover * np.clip(pressure + grain, 0, 1.35)


def stroke(dice: Dice, writing: Image.Image, zoom: float, angle: float) -> Floats:
    """Return the ink that a pen leaves, with its skips."""
    cover = turned(np.asarray(writing), zoom, angle)
    return cover * np.clip(1 + dice.clouds(cover.shape, 1.5) * dice.uniform(0, 0.2), 0, 2)


def turned(face: np.ndarray, zoom: float, angle: float) -> Floats:
    """Return a coverage picture from 0 to 1, scaled and turned anticlockwise, with a little margin."""
    # Turning blurs, so it is done at twice the size where the face has the pixels for that.
    fine = 2 if zoom < 0.55 else 1
    size = [max(round(side * zoom * fine), 1) for side in face.shape[::-1]]
    face = cv2.resize(face, size, interpolation=cv2.INTER_AREA if zoom * fine < 0.6 else cv2.INTER_LINEAR)
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    width, height = (round((a * cos + b * sin) / fine) + 8 for a, b in (size, size[::-1]))
    matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle, 1)
    matrix[:, 2] += (width * fine - size[0]) / 2, (height * fine - size[1]) / 2
    face = cv2.warpAffine(face, matrix, (width * fine, height * fine))
    return cv2.resize(face, (width, height), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


@dataclass(frozen=True)
class Layer:
    """One mark's ink, centered on a point of the page."""

    kind: Kind
    amount: Floats  # 1 gives `color`
    color: Color
    center: tuple[float, float]
    shape: Shape | None = None
    opacity: float = 0  # paste and electronic seals hide some of what lies under them
    edge: float = 0  # how dark an electronic seal's outline is, where it was blended with black

    @cached_property
    def place(self) -> Box:
        height, width = self.amount.shape
        return Box(0, 0, width, height).moved(
            round(self.center[0] - width / 2), round(self.center[1] - height / 2)
        )

    @cached_property
    def ink(self) -> Bits:
        """What a person would trace: a good part of the mark's usual strength, however faint that is."""
        inked = self.amount[::2, ::2][self.amount[::2, ::2] > 0.02]
        return self.amount > max(0.36 * np.percentile(inked, 75) if len(inked) else 1, 0.07)

    def box_in(self, window: Box) -> Box | None:
        """Return the box of the ink that lies in a window of the page, if any does."""
        seen = self.place & window
        ink = self.ink[seen.inside(self.place).slices] if seen.area else None
        return Box.around(ink).moved(seen.x0, seen.y0) if ink is not None and ink.any() else None

    def cut(self, plane: np.ndarray, window: Box) -> np.ndarray:
        """Return one of this layer's planes as it lies in a window of the page."""
        seen, cut = self.place & window, np.zeros((window.height, window.width), plane.dtype)
        if seen.area:
            cut[seen.inside(window).slices] = plane[seen.inside(self.place).slices]
        return cut

    def press(self, reflectance: Floats, window: Box) -> None:
        """Lay the ink on a window of the page. Inks are filters, so they multiply the light."""
        if not (seen := self.place & window).area:
            return
        levels = cv2.convertScaleAbs(self.amount[seen.inside(self.place).slices], alpha=128)
        amounts = np.arange(256, dtype=np.float32)[:, None] / 128
        color, covered = np.maximum(self.color, 12).astype(np.float32) / 255, np.minimum(amounts, 1)
        # A partly covered pixel and a thin film of ink differ in color, and real marks are something of both.
        film = (
            (1 - covered * (1 - color) + color**amounts) / 2 * (1 - self.edge * 4 * covered * (1 - covered))
        )
        hidden = self.opacity * covered
        under = reflectance[seen.inside(window).slices]
        under *= (film * (1 - hidden)).take(levels, axis=0)
        if self.opacity:
            under += (film * hidden).take(levels, axis=0)


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)
