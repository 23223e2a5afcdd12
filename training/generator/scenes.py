"""The marks of one page, each in its own ink. They are planned, and drawn only where they are seen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from sealseg.types import KINDS, Box, Color, Kind
from training.generator import decoys, pens
from training.generator.dies import Die
from training.generator.pressing import Layer, impression, real_layer, stroke, turned
from training.generator.rng import Rng, hsv

# The share of each ink, by the ranges of its hue, saturation and value.
SEAL_INKS = {
    ((-18, 14), (0.6, 1), (0.65, 1)): 32,  # red
    ((200, 245), (0.45, 1), (0.4, 0.95)): 32,  # blue
    ((245, 335), (0.35, 0.85), (0.35, 0.85)): 14,  # violet
    ((140, 205), (0.6, 1), (0.4, 0.85)): 5,  # green and teal
    ((0, 360), (0, 0.25), (0.05, 0.4)): 19,  # black
    ((0, 360), (0, 0.1), (0.35, 0.6)): 6,  # gray
    ((185, 215), (0.25, 0.7), (0.75, 0.95)): 6,  # pale blue
    ((10, 40), (0.5, 0.9), (0.45, 0.95)): 2,  # brown and orange
}
PEN_INKS = {
    ((212, 262), (0.4, 0.97), (0.25, 0.88)): 55,
    ((180, 340), (0, 0.4), (0.03, 0.3)): 39,
    ((-15, 10), (0.7, 1), (0.6, 0.9)): 4,
    ((130, 200), (0.6, 1), (0.3, 0.6)): 5,
}
BARE = ("text", "line")  # only tilt, color and wear tell such stamps from print
LETTERHEAD_MM = 42  # from the top of the page
OWN_COLOR = 0.4  # the share of real inks that are not recolored


@dataclass(frozen=True)
class Stock:
    """Dies and handwriting, drawn once and used in many scenes."""

    dies: Sequence[Die]
    writing: Mapping[str, Sequence[Image.Image]]  # by the function of `pens` that drew it
    crests: Sequence[Image.Image] = ()  # the RGB darkness of real printed emblems


class Plan(NamedTuple):
    kind: Kind | None
    box: Box  # about where it will lie
    draw: Callable[[], Layer]


def ink_color(rng: Rng, inks: Mapping[tuple[tuple[float, float], ...], float]) -> Color:
    return hsv(*(rng.uniform(*bounds) for bounds in rng.weighted(inks)))


class Scene:
    """The marks on one page of this size, at `mm` pixels a millimeter."""

    def __init__(self, rng: Rng, stock: Stock, size: tuple[int, int], mm: float, skew: float = 0) -> None:
        self.rng, self.stock, self.size, self.mm, self.skew = rng, stock, size, mm, skew
        self.pad, self.pen = ink_color(rng, SEAL_INKS), ink_color(rng, PEN_INKS)
        self.plans: list[Plan] = []
        self._taken: list[tuple[Kind, Box]] = []

    def reserve(self, kind: Kind, box: Box) -> None:
        """Keep later marks of the same ink from covering a box."""
        self._taken.append((kind, box))

    def layers(self, window: Box) -> list[Layer]:
        return [plan.draw() for plan in self.plans if (plan.box.grown(8) & window).area]

    def decoy(self, press: decoys.Press, face: Image.Image, width_mm: float, x: float, y: float) -> None:
        rng, zoom = Rng(self.rng.random()), width_mm * self.mm / face.width
        color = ink_color(rng, SEAL_INKS)

        def draw() -> Layer:
            return press(rng, turned(np.asarray(face), zoom, self.skew), color, (x, y))

        self._plan(None, face, zoom, self.skew, x, y, draw)

    def anywhere(self) -> tuple[float, float]:
        return self.rng.uniform(0.07, 0.93) * self.size[0], self.rng.uniform(0.05, 0.95) * self.size[1]

    def die(self, suits: Callable[[Die], bool]) -> Die:
        return max(self.rng.choices(self.stock.dies, k=60), key=suits)

    def writing(self, style: str) -> Image.Image:
        return self.rng.choice(self.stock.writing[style])

    def write(
        self,
        kind: Kind,
        writing: Image.Image,
        zoom: float,
        x: float,
        y: float,
        angle: float,
        color: Color | None = None,
    ) -> None:
        rng, zoom, angle = Rng(self.rng.random()), zoom * self.pen_zoom, angle + self.skew
        own_color = not color and rng.chance(OWN_COLOR)
        color = color or (self.pen if rng.chance(0.8) else ink_color(rng, PEN_INKS))

        def draw() -> Layer:
            if writing.mode == "RGB":
                darkness = turned(np.asarray(writing), zoom, angle)
                return real_layer(kind, darkness, None if own_color else color, rng.scale(0.6, 1.5), (x, y))
            return Layer(kind, stroke(rng, writing, zoom, angle) * rng.scale(0.36, 1.6), color, (x, y))

        self._plan(kind, writing, zoom, angle, x, y, draw)

    def stamp(
        self,
        x: float,
        y: float,
        die: Die | None = None,
        electronic: float = 0.15,
        tilt: float | None = None,
        ink: Color | None = None,
    ) -> Box | None:
        """Plan a seal, and return its box unless other seals leave no room."""
        rng = Rng(self.rng.random())
        die = die or rng.choice(self.stock.dies)
        bare, mm = die.shape in BARE, self.mm * rng.uniform(0.85, 1.15)
        color = ink or (self.pad if rng.chance(0.7) else ink_color(rng, SEAL_INKS))
        careless = rng.chance({"round": 0.5, "oval": 0.2}.get(die.shape, 0.09))
        angle = rng.uniform(-180, 180) if careless else rng.gauss(self.skew, rng.choice([1.5, 4, 12]))
        wear = 0 if rng.chance(electronic / (6 if bare else 1)) else rng.uniform(0.15, 1.1)
        if y < LETTERHEAD_MM * self.mm and die.width_mm > 22 and color[0] < 1.5 * color[2]:
            wear = wear or rng.uniform(0.3, 1.1)  # up there, a flawless ring that is not red is an emblem
        # Strips lie along the edge, and programs mostly set their seals upright.
        if die.face.height > 1.5 * die.face.width or (not wear and rng.chance(0.6)):
            angle = self.skew
        angle = angle if tilt is None else tilt
        strength = rng.uniform(0.85, 1.3) if not wear or rng.chance(0.6) else rng.uniform(0.35, 0.9)
        opacity = rng.uniform(0.2, 0.7 if wear else 1) if rng.chance(0.2 if wear else 0.5) else 0
        edge = rng.uniform(0.3, 0.9) if not wear and rng.chance(0.25) else 0

        def draw() -> Layer:
            if die.face.mode == "RGB":
                darkness = turned(np.asarray(die.face), zoom, angle)
                recolored = None if rng.chance(OWN_COLOR) else color
                return real_layer("seal", darkness, recolored, strength * 1.1, (x, y))
            amount = impression(rng, die, mm, angle, wear) * strength
            layer = Layer("seal", amount, color, (x, y), die.shape, opacity, edge)
            two_colors = rng.chance(0.15 if die.shape == "rectangle" else 0.02)
            return layer.with_middle_in(ink_color(rng, SEAL_INKS)) if two_colors else layer

        zoom = die.width_mm * mm / die.face.width
        return self._plan("seal", die.face, zoom, angle * (die.shape != "round"), x, y, draw)

    @property
    def pen_zoom(self) -> float:
        return self.mm / pens.MM

    def _plan(
        self,
        kind: Kind | None,
        face: Image.Image,
        zoom: float,
        angle: float,
        x: float,
        y: float,
        draw: Callable[[], Layer],
    ) -> Box | None:
        cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
        width, height = (round(zoom * (a * cos + b * sin)) + 1 for a, b in (face.size, face.size[::-1]))
        box = Box(0, 0, width, height).moved(round(x - width / 2), round(y - height / 2))
        rivals = [taken for other, taken in self._taken if KINDS[other] == KINDS.get(kind)]
        if any(
            (box & rival).area
            > (0.55 if kind == "seal" else 0.45 if kind == "signature" else 0.3) * min(box.area, rival.area)
            for rival in rivals
        ):
            return None
        self.plans.append(Plan(kind, box, draw))
        if kind:
            self.reserve(kind, box)
        return box
