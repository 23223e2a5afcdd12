"""Fill in, sign and stamp a printed page. Marks are planned, and drawn only where they are seen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from sealseg.types import KINDS, Box, Color, Kind
from training.generator import decoys, pens
from training.generator.dies import Die
from training.generator.forms import Blank
from training.generator.lettering import stretched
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

    def fill_in(self, blanks: Sequence[Blank]) -> None:
        rng, filled = self.rng, self.rng.choice([0, 0.6, 0.95, 0.95])
        for use, box in blanks:
            if use == "signature":
                self.sign_off(box)
            elif use == "countersignature":
                self.sign(box, *_middle(box), 0.85, 0.3)
            elif use == "figures" and box.width > 25 * self.mm and rng.chance(0.05):  # a date or a number
                self.stamp(*_middle(box), self.die(lambda die: die.shape == "line"))
            elif use == "figures" and box.width > 14 * self.mm and filled and rng.chance(0.04):
                self.initial(*_middle(box), rng.uniform(7, 14))  # in a table's column for the signer
            elif use == "squiggle" and filled:
                writing = max(
                    rng.choices(self.stock.writing[use], k=4), key=lambda each: each.height / each.width
                )
                zoom = min(box.height / writing.height / self._pen_zoom, 2)
                self.write("handwriting", writing, zoom, *_middle(box), 0)
            elif rng.chance(filled):
                self.enter(use, box)
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            self.stamp(*self.anywhere())
        if (entries := [box for use, box in blanks if use == "words"]) and rng.chance(0.3):
            entry = rng.choice(entries)
            self.stamp(rng.uniform(entry.x0, entry.x1), rng.uniform(entry.y0, entry.y1))
        if rng.chance(0.12):  # a name seal on a correction in the text
            die = self.die(lambda die: die.width_mm < 14)
            self.stamp(*self.anywhere(), replace(die, width_mm=rng.scale(5.5, 10)))
        if rng.chance(0.25):
            self.note()
        if rng.chance(0.12):  # initials at the foot, with nothing printed near
            x, y = self.anywhere()
            for step in range(rng.choice([1, 1, 2, 3])):
                self.initial(x + step * 22 * self.mm, 0.2 * y + 0.78 * self.size[1], rng.scale(8, 28))
        if rng.chance(0.09):  # a small electronic seal, as a registry adds
            x, y = self.anywhere()
            die = replace(self.die(lambda die: die.shape == "round"), width_mm=rng.uniform(9, 22))
            self.stamp(x, rng.choice([y, rng.uniform(8, 25) * self.mm]), die, electronic=1)
        if rng.chance(0.07):  # the flawless ring that an electronic invoice has across its title
            die = self.die(lambda die: die.shape in ("oval", "round") and die.face.mode == "L")
            x, y = rng.gauss(0.5, 0.03) * self.size[0], rng.uniform(12, 30) * self.mm
            red = hsv(rng.uniform(-8, 8), rng.uniform(0.8, 1), rng.uniform(0.8, 1))
            self.stamp(
                x, y, replace(die, width_mm=rng.uniform(26, 42)), electronic=1, tilt=self.skew, ink=red
            )
        if rng.chance(0.1):  # a row of small name seals, as those who approve a paper leave
            (x, y), pitch = self.anywhere(), rng.uniform(14, 22) * self.mm
            for step in range(rng.randint(2, 4)):
                self.stamp(x + step * pitch, y, self.die(lambda die: die.width_mm < 14))
        if rng.chance(0.16):
            self.stamp_edge()
        if rng.chance(0.08):
            self.stamp_margin()
        self.add_decoys()

    def add_decoys(self) -> None:
        """Perhaps plan things that only look like marks."""
        rng = self.rng
        if self.stock.crests and rng.chance(0.3):
            x, y = self.anywhere()
            crest, width = rng.choice(self.stock.crests), rng.uniform(13, 38)
            self.decoy(decoys.crest, crest, width, x, rng.uniform(14, 45) * self.mm if rng.chance(0.7) else y)
        elif rng.chance(0.25):  # a letterhead's round emblem, which has the design of a seal
            die = self.die(lambda die: die.shape == "round" and die.face.mode == "L")
            x = rng.choice([0.13, 0.13, 0.5, 0.87]) * self.size[0] + rng.gauss(0, 4 * self.mm)
            self.decoy(decoys.emblem, die.face, rng.uniform(20, 36), x, rng.uniform(20, 36) * self.mm)
        if rng.chance(0.2):  # a signed and stamped back
            x, y = self.anywhere()
            die, writing = rng.choice(self.stock.dies), self.writing("signature")
            self.decoy(decoys.show_through, die.face, die.width_mm, x, y)
            self.decoy(decoys.show_through, writing, writing.width / pens.MM, *rng.normals(2) * 60 + (x, y))
        if rng.chance(0.04):
            self.decoy(decoys.stain, decoys.cup_ring(rng), rng.uniform(35, 85), *self.anywhere())

    def decoy(self, press: decoys.Press, face: Image.Image, width_mm: float, x: float, y: float) -> None:
        rng, zoom = Rng(self.rng.random()), width_mm * self.mm / face.width
        color = ink_color(rng, SEAL_INKS)

        def draw() -> Layer:
            return press(rng, turned(np.asarray(face), zoom, self.skew), color, (x, y))

        self._plan(None, face, zoom, self.skew, x, y, draw)

    def stamp_margin(self) -> None:
        """Plan a column of small seals, each with its officer's initials in it."""
        rng, x = self.rng, self.rng.choice([0.08, 0.08, 0.92]) * self.size[0]
        for y in rng.uniform(0.15, 0.6) * self.size[1] + np.arange(rng.randint(1, 4)) * 30 * self.mm:
            die = replace(self.die(lambda die: die.shape == "round"), width_mm=rng.uniform(18, 30))
            if seal := self.stamp(x + rng.gauss(0, 3 * self.mm), y, die):
                self.initial(*_middle(seal) + rng.normals(2) * 2 * self.mm, rng.uniform(12, 30))

    def stamp_across(self) -> None:
        """Plan a word or a seal that spans much of the page."""
        rng, x, y = self.rng, *np.multiply(self.size, 0.5 + self.rng.normals(2) * 0.08)
        die = self.die(lambda die: die.face.width > 3 * die.face.height and die.shape != "line")
        die = rng.choice([die, rng.choice(self.stock.dies)])
        side = min(self.size) * rng.uniform(0.45, 0.95) * min(die.face.width / die.face.height, 1)
        self.stamp(x, y, replace(die, width_mm=side / self.mm), 0.5, rng.choice([None, rng.uniform(10, 50)]))

    def initial(self, x: float, y: float, side_mm: float, alike: float = 0.2) -> None:
        writing = self.writing("initials" if self.rng.chance(0.6) else "signature")
        color = self.pad if self.rng.chance(alike) else None
        self.write(
            "signature", writing, side_mm * pens.MM / max(writing.size), x, y, self.rng.gauss(10, 18), color
        )

    def stamp_edge(self) -> None:
        """Plan a strip of a seal that was stamped across the fanned edges of several sheets."""
        rng, die = self.rng, self.die(lambda die: die.shape == "round" and die.width_mm > 30)
        share, side = rng.scale(0.13, 0.6), die.face.width
        left = rng.choice([0, 1 - share, rng.uniform(0, 1 - share), rng.uniform(0, 1 - share)])
        strip = die.face.rotate(rng.gauss(0, 30)).crop((left * side, 0, (left + share) * side, side))
        x = self.size[0] - share * die.width_mm * self.mm * rng.uniform(0.4, 0.55)
        if rng.chance(0.25):
            strip, x = strip.rotate(180), self.size[0] - x
        self.stamp(x, self.anywhere()[1], Die(strip, "round", share * die.width_mm), electronic=0.5)

    def anywhere(self) -> tuple[float, float]:
        return self.rng.uniform(0.07, 0.93) * self.size[0], self.rng.uniform(0.05, 0.95) * self.size[1]

    def die(self, suits: Callable[[Die], bool]) -> Die:
        return max(self.rng.choices(self.stock.dies, k=60), key=suits)

    def writing(self, style: str) -> Image.Image:
        return self.rng.choice(self.stock.writing[style])

    def enter(self, use: str, box: Box) -> None:
        rng = self.rng
        # Signatures' own strokes serve as entries too, so that the place must decide.
        style = rng.weighted({"words": 68, "name": 22, "signature": 5}) if use == "words" else use
        writing = self.writing(style)
        tall = min(box.height * rng.uniform(0.9, 1.5), 11 * self.mm) / writing.height
        zoom = min(rng.uniform(0.75, 1.25), box.width / writing.width / self._pen_zoom, tall / self._pen_zoom)
        width, height = (side * zoom * self._pen_zoom for side in writing.size)
        x = box.x0 + width / 2 + (box.width - width) * rng.random() ** 2 * 0.6
        if zoom > 0.4:
            self.write(
                "handwriting", writing, zoom, x, box.y1 - height * rng.uniform(0.25, 0.5), rng.gauss(0, 1.5)
            )

    def note(self) -> None:
        """Write in a margin, or fill a part of the page with lines of handwriting."""
        rng, (x, y), angle = self.rng, self.anywhere(), self.rng.gauss(5, self.rng.choice([6, 20]))
        angle = rng.uniform(20, 60) if rng.chance(0.2) else angle
        pitch, color = rng.uniform(6, 11) * self.mm, self.pad if rng.chance(0.2) else None
        zoom = rng.uniform(0.7, 1.1) * rng.choice([1, 1, 1.5])
        across, down = (zoom * pitch * part(math.radians(angle)) for part in (math.sin, math.cos))
        for row in range(rng.choice([1, 1, 1, 2, 3, 5, 9])):
            style = rng.weighted({"words": 6, "figures": 2, "squiggle": 0 if row else 2})
            self.write(
                "handwriting", self.writing(style), zoom, x + row * across, y + row * down, angle, color
            )

    def sign_off(self, box: Box) -> None:
        rng, mm = self.rng, self.mm
        x, y = _middle(box) + rng.normals(2) * (4 * mm, 2 * mm)
        if self.size[0] < 1.9 * self.size[1] and rng.chance(0.25):
            self.sign_over_title(x, y)
            return
        if rng.chance(0.1):
            self.sign_in_ring(x, y)
            return
        stamped = rng.chance(0.55 if self.size[0] < 1.9 * self.size[1] else 0.15)  # cheques seldom are
        if stamped:
            shift = rng.choice([3, 3, 16, 20]) * mm
            die = self.die(lambda die: die.shape == "round") if rng.chance(0.25) else None
            seal = self.stamp(x + rng.gauss(0, shift), y + rng.gauss(2 * mm, 5 * mm), die)
            if seal and rng.chance(0.15):  # a second seal beside it
                turn = rng.uniform(0, 2 * math.pi)
                reach = rng.uniform(0.55, 1.2) * np.array([seal.width, seal.height * 0.8])
                self.stamp(x + math.cos(turn) * reach[0], y + math.sin(turn) * reach[1])
            elif seal and rng.chance(0.6 if die else 0.2):  # the signer's name, or the date
                die = self.die(lambda die: die.shape in BARE and die.face.width > 3.5 * die.face.height)
                down = rng.choice([1, 1, 1, -1]) * rng.uniform(9, 24) * mm
                self.stamp(x + rng.gauss(0, 20 * mm), y + down, die)
        self.sign(box, x, y, 0.75 if stamped else 0.7, 0.4 * stamped)

    def sign_over_title(self, x: float, y: float) -> None:
        """Plan a stamp of an official's name and title, with a signature above it or through it."""
        rng = self.rng
        die = self.die(lambda die: die.shape in ("text", None) and die.face.width > 1.7 * die.face.height)
        if not (seal := self.stamp(x, y + rng.uniform(0, 10) * self.mm, die)):
            return
        x, y = _middle(seal)
        if rng.chance(0.3):
            side = rng.choice([-1, -1, 1]) * (seal.width / 2 + rng.uniform(10, 40) * self.mm)
            self.stamp(x + side, y + rng.gauss(0, 8 * self.mm), self.die(lambda die: die.shape == "round"))
        y -= rng.choice([rng.random(), 1]) * (seal.height / 2 + rng.uniform(0, 6) * self.mm)
        self.sign(seal, x + rng.gauss(0, seal.width / 6), y, 0.9, 0.25)

    def sign_in_ring(self, x: float, y: float) -> None:
        """Plan a dealer's round stamp with a small signature inside it, often of the same color."""
        rng, die = self.rng, self.die(lambda die: die.shape == "round" and die.width_mm > 22)
        if (seal := self.stamp(x, y, die, electronic=0)) and rng.chance(0.8):
            x, y = _middle(seal) + rng.normals(2) * seal.width / 10
            self.initial(x, y, rng.uniform(0.4, 1) * seal.width / self.mm, alike=0.6)

    def sign(self, box: Box, x: float, y: float, chance: float, alike: float) -> None:
        """Perhaps sign a blank, and with the chance `alike` in the color of the seals."""
        rng = self.rng
        if rng.chance(chance):
            writing = self.writing(rng.weighted({"signature": 80, "name": 10, "initials": 10}))
            if rng.chance(0.25):  # a tall hand
                writing = stretched(writing, writing.width, min(writing.height * rng.scale(1, 2.5), 600))
            room = box.width * rng.uniform(0.45, 1.3) / writing.width / self._pen_zoom
            zoom = min(rng.uniform(0.7, 1.6), max(room * rng.choice([1, 1.6]), 0.45))
            angle = rng.gauss(7, 11) if rng.chance(0.85) else rng.uniform(15, 60)
            self.write("signature", writing, zoom, x, y, angle, self.pad if rng.chance(alike) else None)
        elif rng.chance(0.3):  # the blank is struck out, or ticked
            writing = self.writing("squiggle") if rng.chance(0.5) else decoys.strike(rng)
            zoom = min(rng.scale(0.7, 3), box.width / writing.width / self._pen_zoom)
            self.write("handwriting", writing, zoom, x, y, rng.gauss(0, 15))
        elif rng.chance(0.1):
            self.decoy(decoys.stain, decoys.smudge(rng), rng.uniform(8, 30), x, y)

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
        rng, zoom, angle = Rng(self.rng.random()), zoom * self._pen_zoom, angle + self.skew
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
    def _pen_zoom(self) -> float:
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


def _middle(box: Box) -> tuple[float, float]:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
