"""Fill in, sign and stamp a printed page. Marks are planned, and drawn only where they are seen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from sealseg.types import Box, Color, Kind
from training.generator import pens
from training.generator.chance import Dice, hsv
from training.generator.dies import Die
from training.generator.forms import Blank
from training.generator.pressing import Layer, impression, stroke

# The share of each ink, by the ranges of its hue, saturation and value.
SEAL_INKS = {
    ((-18, 14), (0.6, 1), (0.65, 1)): 32,  # red
    ((200, 245), (0.45, 1), (0.4, 0.95)): 32,  # blue
    ((245, 335), (0.35, 0.85), (0.35, 0.85)): 14,  # violet
    ((140, 205), (0.6, 1), (0.4, 0.85)): 5,  # green and teal
    ((0, 360), (0, 0.25), (0.05, 0.4)): 17,  # black
}
PEN_INKS = {
    ((212, 262), (0.4, 0.97), (0.25, 0.88)): 55,
    ((180, 340), (0, 0.4), (0.03, 0.3)): 39,
    ((-15, 10), (0.7, 1), (0.6, 0.9)): 4,
    ((130, 200), (0.6, 1), (0.3, 0.6)): 2,
}
BARE = ("text", "line")  # only tilt, color and wear tell such stamps from print


@dataclass(frozen=True)
class Stock:
    """Dies and handwriting, drawn once and used in many scenes."""

    dies: Sequence[Die]
    writing: Mapping[str, Sequence[Image.Image]]  # by the function of `pens` that drew it


class Plan(NamedTuple):
    kind: Kind
    box: Box  # about where it will lie
    draw: Callable[[], Layer]


def ink_color(dice: Dice, inks: Mapping[tuple[tuple[float, float], ...], float]) -> Color:
    return hsv(*(dice.uniform(*bounds) for bounds in dice.weighted(inks)))


class Scene:
    """The marks on one page of this size, at `mm` pixels a millimeter."""

    def __init__(self, dice: Dice, stock: Stock, size: tuple[int, int], mm: float, skew: float = 0) -> None:
        self.dice, self.stock, self.size, self.mm, self.skew = dice, stock, size, mm, skew
        self.pad, self.pen = ink_color(dice, SEAL_INKS), ink_color(dice, PEN_INKS)
        self.plans: list[Plan] = []

    def layers(self, window: Box) -> list[Layer]:
        return [plan.draw() for plan in self.plans if (plan.box.grown(8) & window).area]

    def fill_in(self, blanks: Sequence[Blank]) -> None:
        dice, filled = self.dice, self.dice.choice([0, 0.6, 0.95, 0.95])
        for use, box in blanks:
            if use == "signature":
                self.sign_off(box)
            elif use == "countersignature":
                self.sign(box, *_middle(box), 0.85, 0.3)
            elif use == "figures" and box.width > 25 * self.mm and dice.chance(0.05):  # a date or a number
                self.stamp(*_middle(box), self.die(lambda die: die.shape == "line"))
            elif use == "squiggle" and filled:
                writing = max(
                    dice.choices(self.stock.writing[use], k=4), key=lambda each: each.height / each.width
                )
                zoom = min(box.height / writing.height / self._pen_zoom, 2)
                self.write("handwriting", writing, zoom, *_middle(box), 0)
            elif dice.chance(filled):
                self.enter(use, box)
        for _ in range(dice.choice([0, 0, 1, 1, 2])):
            self.stamp(*self.anywhere())
        if (entries := [box for use, box in blanks if use == "words"]) and dice.chance(0.3):
            entry = dice.choice(entries)
            self.stamp(dice.uniform(entry.x0, entry.x1), dice.uniform(entry.y0, entry.y1))
        if dice.chance(0.12):  # a name seal on a correction in the text
            die = self.die(lambda die: die.width_mm < 14)
            self.stamp(*self.anywhere(), replace(die, width_mm=dice.scale(5.5, 10)))
        if dice.chance(0.25):
            self.note()
        if dice.chance(0.06):  # a signature or initials at the foot, with nothing printed near
            (x, y), writing = self.anywhere(), self.writing("signature")
            zoom = dice.choice([1, min(dice.uniform(6, 14) * pens.MM / max(writing.size), 1)])
            self.write("signature", writing, zoom, x, 0.3 * y + 0.68 * self.size[1], dice.gauss(8, 14))
        if dice.chance(0.09):  # a small electronic seal, as a registry adds
            x, y = self.anywhere()
            die = replace(self.die(lambda die: die.shape == "round"), width_mm=dice.uniform(9, 22))
            self.stamp(x, dice.choice([y, dice.uniform(8, 25) * self.mm]), die, electronic=1)
        if dice.chance(0.1):  # a row of small name seals, as those who approve a paper leave
            (x, y), pitch = self.anywhere(), dice.uniform(14, 22) * self.mm
            for step in range(dice.randint(2, 4)):
                self.stamp(x + step * pitch, y, self.die(lambda die: die.width_mm < 14))
        if dice.chance(0.16):
            self.stamp_edge()

    def stamp_edge(self) -> None:
        """Plan a strip of a seal that was stamped across the fanned edges of several sheets."""
        dice, die = self.dice, self.die(lambda die: die.shape == "round" and die.width_mm > 30)
        share, side = dice.scale(0.13, 0.6), die.face.width
        left = dice.choice([0, 1 - share, dice.uniform(0, 1 - share), dice.uniform(0, 1 - share)])
        strip = die.face.rotate(dice.gauss(0, 30)).crop((left * side, 0, (left + share) * side, side))
        x = self.size[0] - share * die.width_mm * self.mm * dice.uniform(0.4, 0.55)
        if dice.chance(0.25):
            strip, x = strip.rotate(180), self.size[0] - x
        self.stamp(x, self.anywhere()[1], Die(strip, "round", share * die.width_mm), electronic=0.5)

    def anywhere(self) -> tuple[float, float]:
        return self.dice.uniform(0.07, 0.93) * self.size[0], self.dice.uniform(0.05, 0.95) * self.size[1]

    def die(self, suits: Callable[[Die], bool]) -> Die:
        return max(self.dice.choices(self.stock.dies, k=60), key=suits)

    def writing(self, style: str) -> Image.Image:
        return self.dice.choice(self.stock.writing[style])

    def enter(self, use: str, box: Box) -> None:
        dice = self.dice
        # Signatures' own strokes serve as entries too, so that the place must decide.
        style = dice.weighted({"words": 68, "name": 22, "signature": 5}) if use == "words" else use
        writing = self.writing(style)
        tall = min(box.height * dice.uniform(0.9, 1.5), 11 * self.mm) / writing.height
        zoom = min(
            dice.uniform(0.75, 1.25), box.width / writing.width / self._pen_zoom, tall / self._pen_zoom
        )
        width, height = (side * zoom * self._pen_zoom for side in writing.size)
        x = box.x0 + width / 2 + (box.width - width) * dice.random() ** 2 * 0.6
        if zoom > 0.4:
            self.write(
                "handwriting", writing, zoom, x, box.y1 - height * dice.uniform(0.25, 0.5), dice.gauss(0, 1.5)
            )

    def note(self) -> None:
        """Write in a margin, or fill a part of the page with lines of handwriting."""
        dice, (x, y), angle = self.dice, self.anywhere(), self.dice.gauss(5, self.dice.choice([6, 20]))
        pitch, color = dice.uniform(6, 11) * self.mm, self.pad if dice.chance(0.2) else None
        for row in range(dice.choice([1, 1, 1, 2, 3, 5, 9])):
            style = dice.weighted({"words": 6, "figures": 2, "squiggle": 0 if row else 2})
            self.write(
                "handwriting", self.writing(style), dice.uniform(0.7, 1.1), x, y + row * pitch, angle, color
            )

    def sign_off(self, box: Box) -> None:
        dice, mm = self.dice, self.mm
        x, y = _middle(box) + dice.normals(2) * (4 * mm, 2 * mm)
        stamped = dice.chance(0.62 if self.size[0] < 1.9 * self.size[1] else 0.15)  # cheques seldom are
        if stamped:
            shift = dice.choice([3, 3, 16, 20]) * mm
            die = self.die(lambda die: die.shape == "round") if dice.chance(0.25) else None
            seal = self.stamp(x + dice.gauss(0, shift), y + dice.gauss(2 * mm, 5 * mm), die)
            if seal and dice.chance(0.15):  # a second seal beside it
                turn = dice.uniform(0, 2 * math.pi)
                reach = dice.uniform(0.55, 1.2) * np.array([seal.width, seal.height * 0.8])
                self.stamp(x + math.cos(turn) * reach[0], y + math.sin(turn) * reach[1])
            elif seal and dice.chance(0.6 if die else 0.2):  # the signer's name, or the date
                die = self.die(lambda die: die.shape in BARE and die.face.width > 3.5 * die.face.height)
                down = dice.choice([1, 1, 1, -1]) * dice.uniform(9, 24) * mm
                self.stamp(x + dice.gauss(0, 20 * mm), y + down, die)
        self.sign(box, x, y, 0.75 if stamped else 0.7, 0.4 * stamped)

    def sign(self, box: Box, x: float, y: float, chance: float, alike: float) -> None:
        """Perhaps sign a blank, and with the chance `alike` in the color of the seals."""
        dice = self.dice
        if dice.chance(chance):
            writing = self.writing("signature" if dice.chance(0.85) else "name")
            room = box.width * dice.uniform(0.45, 1.3) / writing.width / self._pen_zoom
            zoom = min(dice.uniform(0.7, 1.6), max(room * dice.choice([1, 1.6]), 0.45))
            self.write(
                "signature", writing, zoom, x, y, dice.gauss(7, 11), self.pad if dice.chance(alike) else None
            )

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
        dice, zoom, angle = Dice(self.dice.random()), zoom * self._pen_zoom, angle + self.skew
        color = color or (self.pen if dice.chance(0.8) else ink_color(dice, PEN_INKS))

        def draw() -> Layer:
            return Layer(kind, stroke(dice, writing, zoom, angle) * dice.scale(0.36, 1.6), color, (x, y))

        self._plan(kind, writing, zoom, angle, x, y, draw)

    def stamp(self, x: float, y: float, die: Die | None = None, electronic: float = 0.18) -> Box | None:
        """Plan a seal, and return its box unless other seals leave no room."""
        dice = Dice(self.dice.random())
        die = die or dice.choice(self.stock.dies)
        bare, mm = die.shape in BARE, self.mm * dice.uniform(0.85, 1.15)
        color = self.pad if dice.chance(0.7) else ink_color(dice, SEAL_INKS)
        careless = dice.chance({"round": 0.5, "oval": 0.2}.get(die.shape, 0.08))
        angle = dice.uniform(-180, 180) if careless else dice.gauss(self.skew, dice.choice([2, 4, 12]))
        wear = 0 if dice.chance(electronic / (6 if bare else 1)) else dice.uniform(0.15, 1.1)
        # Strips lie along the edge, and programs mostly set their seals upright.
        if die.face.height > 1.5 * die.face.width or (not wear and dice.chance(0.6)):
            angle = self.skew
        strength = dice.uniform(0.85, 1.3) if not wear or dice.chance(0.6) else dice.uniform(0.35, 0.9)
        opacity = dice.uniform(0.2, 0.7 if wear else 1) if dice.chance(0.2 if wear else 0.5) else 0
        edge = dice.uniform(0.3, 0.9) if not wear and dice.chance(0.25) else 0

        def draw() -> Layer:
            amount = impression(dice, die, mm, angle, wear) * strength
            return Layer("seal", amount, color, (x, y), die.shape, opacity, edge)

        zoom = die.width_mm * mm / die.face.width
        return self._plan("seal", die.face, zoom, angle * (die.shape != "round"), x, y, draw)

    @property
    def _pen_zoom(self) -> float:
        return self.mm / pens.MM

    def _plan(
        self,
        kind: Kind,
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
        rivals = [plan.box for plan in self.plans if (plan.kind == "seal") == (kind == "seal")]
        if any(
            (box & rival).area
            > (0.55 if kind == "seal" else 0.45 if kind == "signature" else 0.3) * min(box.area, rival.area)
            for rival in rivals
        ):
            return None
        self.plans.append(Plan(kind, box, draw))
        return box


def _middle(box: Box) -> tuple[float, float]:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
