"""Dies, each with a forger's copy: one with another character, or the same text carved again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image, ImageDraw

from training.generator import dies
from training.generator.dies import SIZE, Die
from training.generator.lettering import Face, put, stretched
from training.generator.rng import Rng

Layout = Callable[[Rng, Face, str], Die]


@dataclass(frozen=True)
class Design:
    """What a die is cut from. The seed settles all but the text and its font."""

    layout: Layout
    seed: int
    face: Face
    text: str

    @classmethod
    def pick(cls, rng: Rng, layout: Layout | None = None) -> Design:
        layout = layout or rng.choices([ring, square, stamp], (4, 2, 4))[0]
        chinese = layout is square or rng.chance(0.6 if layout is ring else 0.05)
        face = Face.pick(rng, "chinese" if chinese else rng.choice(["latin", "latin", "cyrillic"]))
        length = {ring: rng.randint(16, 30), square: rng.choice([6, 8]), stamp: round(rng.scale(6, 40))}
        return cls(
            layout,
            rng.getrandbits(32),
            face,
            face.words(rng, length[layout], layout is ring or rng.chance(0.5)),
        )

    def cut(self) -> Die:
        return self.layout(Rng(self.seed), self.face, self.text)

    def misspelled(self, rng: Rng) -> Design:
        place = rng.choice([index for index, letter in enumerate(self.text) if letter.isalnum()])
        old = new = self.text[place]
        while new == old:
            new = self.face.words(rng, 1, old.isupper())
        return replace(self, text=self.text[:place] + new + self.text[place + 1 :])

    def in_another_font(self, rng: Rng) -> Design:
        """Return the design in the least alike of a few fonts. Many are copies of one another."""
        faces = [Face.pick(rng, self.face.script) for _ in range(8)]
        return replace(self, face=min(faces, key=lambda face: _likeness(face, self.face, self.text[:5])))


def _likeness(one: Face, other: Face, text: str) -> float:
    shapes = [
        np.ravel(stretched(face.set(letter, 40), 10, 10))
        for face in (one, other)
        for letter in text
        if letter.isalnum()
    ]
    return float(np.corrcoef(np.reshape(shapes, (2, -1)))[0, 1])


def ring(rng: Rng, face: Face, text: str) -> Die:
    chinese = face.script == "chinese"
    canvas = Image.new("L", (SIZE, SIZE if rng.chance(0.7) else round(SIZE * rng.uniform(0.62, 0.8))))
    tall = canvas.height * (rng.uniform(0.12, 0.18) if chinese else rng.uniform(0.07, 0.12))
    inset = dies.rim(canvas, 0, rng.uniform(5, 14)) + rng.uniform(6, 14)
    dies.arc(canvas, face, text, inset + tall / 2, tall, rng.uniform(3.6, 5), 255, rng.uniform(0, 1))
    if not chinese:
        dies.rim(canvas, inset + tall + 10, rng.uniform(2, 6))
    digits = Face.pick(rng, "latin").set(str(rng.getrandbits(13)), 60)
    put(canvas, dies.star(canvas.height * 0.28) if rng.chance(0.6) else digits, SIZE / 2, canvas.height / 2)
    return Die(canvas, "round", rng.uniform(36, 46))


def square(rng: Rng, face: Face, text: str) -> Die:
    """Draw a name in two columns, of which the first may be one tall character."""
    canvas, frame, bold = Image.new("L", (SIZE, SIZE)), rng.randint(12, 32), rng.uniform(0, 2.5)
    ImageDraw.Draw(canvas).rounded_rectangle((0, 0, SIZE - 1, SIZE - 1), rng.randint(0, 30), 0, 255, frame)
    inset = frame + rng.uniform(8, 25)
    room = SIZE - 2 * inset
    for x, column in ((0.75, text[:-2]), (0.25, text[-2:])):
        for row, letter in enumerate(column):
            glyph = stretched(face.set(letter, 120, bold), 0.47 * room, 0.94 * room / len(column))
            put(canvas, glyph, inset + x * room, inset + (row + 0.5) * room / len(column))
    return Die(canvas, "rectangle", rng.uniform(22, 36))  # smaller ones are of stone or horn, and wear less


def stamp(rng: Rng, face: Face, text: str) -> Die:
    """Draw lines of text, bare or framed. Each letter has its own cell, so another one moves no others."""
    count = rng.randint(1 + len(text) // 30, 1 + len(text) // 13)
    across, bold, leading = -(-len(text) // count), rng.uniform(0, 1.5), rng.uniform(66, 100)
    pitch = 62 if face.script == "chinese" else rng.uniform(30, 44)
    canvas = Image.new("L", (round(across * pitch) + 50, round(count * leading) + 40))
    for index, letter in enumerate(text):
        row, column = divmod(index, across)
        glyph = Image.new("L", (round(face.font(60).getlength(letter)) + 6, 90))
        ImageDraw.Draw(glyph).text((3, 65), letter, 255, face.font(60), "ls", stroke_width=bold)
        glyph = stretched(glyph, min(glyph.width, pitch + 4), 90)
        put(canvas, glyph, 25 + (column + 0.5) * pitch, 20 + (row + 0.5) * leading)
    if rng.chance(0.3):
        ImageDraw.Draw(canvas).rectangle(
            (0, 0, canvas.width - 1, canvas.height - 1), None, 255, rng.randint(3, 8)
        )
    return Die(canvas, "text", min(canvas.width * rng.uniform(0.07, 0.13), 75))


def carved_again(rng: Rng, die: Die) -> Die:
    """Return a die as another hand would cut it: each stroke a little out of place."""
    side, mm = np.sqrt(die.face.width * die.face.height), die.face.width / die.width_mm
    cover = np.asarray(die.face)
    hull = cv2.fillConvexPoly(np.zeros_like(cover), cv2.convexHull(cv2.findNonZero(cover)), 1)
    # A rim is machined.
    inside = (cv2.distanceTransform(np.pad(hull, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] / (0.06 * side) - 0.5).clip(
        0, 1
    )
    pixels = mm * rng.uniform(0.33, 0.7) * inside
    return replace(die, face=Image.fromarray(bent(rng, cover, mm * rng.uniform(2, 5), pixels)))


def blotted(rng: Rng, die: Die) -> Die:
    """Return a blot of a die's size. It has ink wherever the die has, so that nothing is missing."""
    reach = round(min(die.face.size) * rng.uniform(0.25, 0.6))
    cover = cv2.morphologyEx(np.asarray(die.face), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    return replace(die, face=Image.fromarray(cover))


def bent(rng: Rng, plane: np.ndarray, reach: float, pixels: float | np.ndarray) -> np.ndarray:
    """Return a picture with its parts, each about `reach` across, moved by about so many pixels."""
    y, x = (each + pixels * rng.clouds(plane.shape, reach) for each in np.indices(plane.shape, np.float32))
    return cv2.remap(plane, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
