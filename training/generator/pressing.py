"""Ink on paper: what a die or a pen leaves, and how that darkens the page."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from sealseg.types import Bits, Box, Color, Floats, Kind, Shape
from training.generator.dies import Die
from training.generator.rng import Rng


def impression(rng: Rng, die: Die, mm: float, angle: float, wear: float) -> Floats:
    """Return the ink that a die leaves: even at a `wear` of 0, as in an electronic seal, and patchy at 1."""
    face, width = np.asarray(die.face), die.width_mm * mm
    fine = face.shape[1] / die.width_mm  # the face's own pixels a millimeter
    if wear and rng.chance(0.35):  # wet ink spreads
        face = cv2.convertScaleAbs(_blurred(face, fine * rng.scale(0.08, 0.33)), alpha=rng.uniform(1.2, 3))
    if wear and rng.chance(0.1):  # the rubber's edge touched the paper too
        edge = cv2.rectangle(np.zeros_like(face), (0, 0), face.shape[::-1], 255, rng.randint(4, 14))
        face = np.maximum(face, np.uint8(edge * (rng.clouds(face.shape, 130) * 0.4).clip(0, 0.7)))
    cover = turned(face, width / face.shape[1], angle)
    if not wear:
        return cover
    if rng.chance(0.3):  # the rubber squeezes ink out to the edges of its strokes
        cover = cover * (1.15 - rng.uniform(0.3, 0.7) * _blurred(cover, mm * 0.35) ** 2)
    if rng.chance(0.06):  # the stamp slipped
        cover = np.maximum(cover, 0.5 * np.roll(cover, (rng.randint(-3, 3), rng.randint(-3, 3)), (0, 1)))
    pressure = 1 + wear * 0.3 * rng.clouds(cover.shape, width * rng.uniform(0.15, 0.8))
    if rng.chance(0.3):  # it was rocked, so one side is faint
        y, x = np.ogrid[-1 : 1 : len(cover) * 1j, -1 : 1 : cover.shape[1] * 1j]
        pressure -= wear * (rng.gauss(0, 0.45) * x + rng.gauss(0, 0.3) * y).clip(0, 0.65)
    grain = rng.clouds(cover.shape, max(mm * rng.uniform(0.12, 0.5), 1)) * wear * rng.uniform(0.1, 0.6)
    return cover * np.clip(pressure + grain, 0, 1.35)


def stroke(rng: Rng, writing: Image.Image, zoom: float, angle: float) -> Floats:
    """Return the ink that a pen leaves, with its skips."""
    cover = turned(np.asarray(writing), zoom, angle)
    return cover * np.clip(1 + rng.clouds(cover.shape, 1.5) * rng.uniform(0, 0.2), 0, 2)


def turned(face: np.ndarray, zoom: float, angle: float) -> Floats:
    """Return a coverage picture from 0 to 1, scaled and turned anticlockwise, with a little margin."""
    # Turning blurs, so it is done at twice the size where the face has the pixels for that.
    fine = 2 if zoom < 0.55 else 1
    size = [max(round(side * zoom * fine), 1) for side in face.shape[1::-1]]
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

    kind: Kind | None  # None for a decoy, which only looks like a mark
    amount: Floats  # 1 gives `color`
    color: Color
    center: tuple[float, float]
    shape: Shape | None = None
    opacity: float = 0  # paste and electronic seals hide some of what lies under them
    edge: float = 0  # how dark an electronic seal's outline is, where it was blended with black
    darkness: Floats | None = None  # H x W x 3: the light that it absorbs, if one color does not tell that

    @cached_property
    def place(self) -> Box:
        height, width = self.amount.shape
        return Box(0, 0, width, height).moved(
            round(self.center[0] - width / 2), round(self.center[1] - height / 2)
        )

    @cached_property
    def ink(self) -> Bits:
        """What a person would trace: a good part of the mark's usual strength, however faint that is."""
        inked = self.amount[::2, ::2][self.amount[::2, ::2] > max(0.15 * self.amount.max(), 0.02)]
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
        part, under = seen.inside(self.place).slices, reflectance[seen.inside(window).slices]
        if self.opacity:
            under += (1 - under) * (self.opacity * np.minimum(self.amount[part], 1))[..., None]
        under *= self.transmittance(part)

    def transmittance(self, part: tuple[slice, slice] = np.s_[:, :]) -> Floats:
        """Return the share of each channel's light that passes the ink."""
        if self.darkness is not None:
            return 1 - self.darkness[part]
        amounts = np.arange(256, dtype=np.float32)[:, None] / 128
        color, covered = np.maximum(self.color, 12).astype(np.float32) / 255, np.minimum(amounts, 1)
        # A partly covered pixel and a thin film of ink differ in color, and real marks are something of both.
        film = (1 - covered * (1 - color) + color**amounts) / 2
        film *= 1 - self.edge * 4 * covered * (1 - covered)
        return film.take(cv2.convertScaleAbs(self.amount[part], alpha=128), axis=0)

    def with_middle_in(self, color: Color) -> Layer:
        """Return the layer with its middle in a second color, as a dater's date is."""
        middle = tuple(
            slice(round(side * a), round(side * (1 - a)))
            for side, a in zip(self.amount.shape, (0.38, 0.14), strict=True)
        )
        film = self.transmittance()
        film[middle] = replace(self, color=color).transmittance(middle)
        return replace(self, darkness=1 - film)

    def pooled(self, rng: Rng) -> Layer:
        """Return the layer with patches in which its ink is so thick that it scans almost black."""
        patches = rng.clouds(self.amount.shape, rng.scale(4, 60)) * 0.35 + rng.uniform(-0.2, 0.3)
        thick = (2 * _blurred(self.amount.clip(0, 1), 1) - 0.6).clip(0, 1) * patches.clip(0, 0.7)
        return replace(self, darkness=1 - self.transmittance() * (1 - thick[..., None]))

    def bled(self, sigma: float) -> Layer:
        """Return the layer with its hue blurred, as scanners store color at a lower resolution."""
        darkness = 1 - self.transmittance()
        gray = darkness.mean(axis=2, keepdims=True)
        return replace(self, darkness=(gray + _blurred(darkness - gray, sigma)).clip(0, 1))


def real_layer(
    kind: Kind | None, darkness: Floats, color: Color | None, strength: float, center: tuple[float, float]
) -> Layer:
    """Return the layer of some real ink, in its own color or in another.

    The ink's own color is the axis along which its darkness varies. A new color replaces that axis, and
    keeps what lies off it: the grain and fringes that the real scanner left.
    """
    depth = darkness.sum(axis=2)
    usual = darkness[depth >= np.percentile(depth[depth >= depth.max() / 4], 60)].mean(axis=0) + 1e-3
    amount = darkness @ (usual / (usual @ usual))
    own = (1 - usual) * 255
    if color:
        darkness = darkness + amount[..., None] * ((own - np.float32(color)) / 255)
    darkness = 1 - cv2.pow((1 - darkness).clip(0.02, 1), strength)
    red, green, blue = color or own.round().astype(int).tolist()
    return Layer(kind, amount.clip(0), (red, green, blue), center, darkness=darkness)


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)
