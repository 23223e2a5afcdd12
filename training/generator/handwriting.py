"""Pen strokes: signatures, initials and filled-in words."""

import math
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from training.generator.lettering import LATIN
from training.generator.rng import Rng

Stroke = NDArray[np.float64]  # points x, y, where a small letter is about one unit tall
# Single-line fonts by A. V. Hershey, US National Bureau of Standards.
HERSHEY_FOLDER = Path("/usr/share/hershey-fonts")


@cache
def _alphabet(name: str) -> list[tuple[float, list[Stroke]]]:
    """Return each glyph's width and strokes, from the space onward."""
    glyphs = []
    for line in (HERSHEY_FOLDER / f"{name}.jhf").read_text("ascii").splitlines():
        (left, right), *points = (np.frombuffer(line[8:].encode(), np.uint8) - 82.0).reshape(-1, 2)
        path = np.reshape(points, (-1, 2))
        parts = np.split(path, np.flatnonzero(path[:, 0] == -50))  # a space lifts the pen
        strokes = [(part[part[:, 0] != -50] - (left, 9)) / 9 for part in parts]
        glyphs.append(((right - left) / 9, [stroke for stroke in strokes if len(stroke) > 1]))
    return glyphs


def lettered(rng: Rng, text: str, font: str, haste: float) -> list[Stroke]:
    """Write text. With more haste, up to 1, letters vary more, lose their corners and run together."""
    strokes: list[Stroke] = []
    x, capital = 0.0, 1 + rng.random() * haste * 1.3
    spacing = rng.choice([rng.uniform(0.85, 1.2)] * 5 + [1.8]) if font == "futural" else 1
    for letter in text:
        width, parts = _alphabet(font)[ord(letter) - 32]
        size = np.exp(rng.normals(2) * (0.08 + 0.2 * haste)) * (capital if letter.isupper() else 1)
        shear, lift = rng.gauss(0, 0.12), rng.gauss(0, 0.08)
        for part in parts:
            stroke = _evenly(part * size, 0.12)
            stroke += _wander(rng, len(stroke), 8) * (0.04 + 0.1 * haste)
            stroke += np.column_stack([x - shear * stroke[:, 1], np.full(len(stroke), lift)])
            if strokes and math.dist(strokes[-1][-1], stroke[0]) < 0.3 + 1.2 * haste * rng.random():
                strokes[-1] = np.vstack([strokes[-1], stroke])
            else:
                strokes.append(stroke)
        x += width * size[0] * rng.uniform(1 - 0.4 * haste, 1.1) * spacing
    return [gaussian_filter1d(stroke, 0.7 + 2.2 * haste, axis=0, mode="nearest") for stroke in strokes]


def scrawl(rng: Rng) -> list[Stroke]:
    """Swing the pen up and down as the hand moves right, which is all that is left of a practiced name."""
    swings = rng.randint(5, 16)
    heights = np.exp(rng.normals(swings) * rng.uniform(0.2, 0.7)) * np.linspace(
        rng.uniform(1, 2.2), 0.7, swings
    )
    y = heights * np.resize([0.35, -0.8], swings) + rng.normals(swings) * rng.uniform(0, 0.5)
    x = np.cumsum(rng.uniform(0.25, 0.9) + rng.normals(swings) * rng.uniform(0.15, 0.8))
    return [_through(np.column_stack([x, y]))]


def flourish(rng: Rng, strokes: list[Stroke]) -> Stroke:
    """Return a tail, an underline, or a great loop for what is written."""
    points = np.vstack(strokes)
    left, right, end = points[:, 0].min(), points[:, 0].max(), strokes[-1][-1]
    width, style = right - left + 1, rng.random()
    if style < 0.3:
        tail = np.array([rng.uniform(0.3, 1.5), rng.uniform(-0.7, 0.15)]) * width
        return _through(np.array([end, end + tail * 0.4 + (0, rng.gauss(0, 0.03) * width), end + tail]))
    if style < 0.6:
        y, start = rng.uniform(0, 1.8), left - width * rng.uniform(-0.2, 0.4)
        stop = (right + width * rng.uniform(-0.1, 0.9), y - rng.uniform(0, 0.2) * width)
        line = [
            (start, y + rng.uniform(0, 1)),
            ((start + stop[0]) / 2, (y + stop[1]) / 2 + rng.gauss(0, 0.3)),
            stop,
        ]
        return _through(np.array([end, *line] if rng.chance(0.4) else line))
    angles = rng.uniform(0, 6.3) + np.arange(rng.randint(4, 9)) * rng.choice([-1.3, 1.3])
    radii = np.array([rng.uniform(0.15, 0.6) * width, rng.uniform(1, 3.2)])
    loop = (
        np.column_stack([np.cos(angles), np.sin(angles)]) * radii * np.exp(rng.normals(len(angles), 2) * 0.2)
    )
    return _through(loop + np.array([left + width * rng.uniform(0, 0.6), -0.7]))


def signature(rng: Rng, lettering: bool = True) -> list[Stroke]:
    style = rng.random() if lettering else 0
    if style < 0.35:
        strokes = scrawl(rng)
    elif style < 0.39:
        kanji = [chr(32 + index) for index, (_, parts) in enumerate(_alphabet("japanese")) if len(parts) > 4]
        name = "".join(rng.choices(kanji, k=rng.randint(2, 3)))
        return _slanted(rng, lettered(rng, name, "japanese", rng.uniform(0.2, 0.6)))
    else:
        name = _word(rng, 1, 8).title()
        if rng.chance(0.3):
            name = rng.choice([_word(rng, 1, 1).upper() + ".", _word(rng, 3, 6).title() + " "]) + name
        strokes = lettered(
            rng, name, rng.choice(["cursive", "scripts", "cursive", "futural"]), rng.uniform(0.3, 1)
        )
    for _ in range(rng.choice([0, 1, 1, 2, 2, 3])):
        strokes.append(flourish(rng, strokes))
    return _slanted(rng, strokes)


def entry(rng: Rng, text: str, haste: float) -> list[Stroke]:
    """Write what people fill in, with no flourish."""
    font = rng.choice(["cursive", "futural", "scripts"]) if text[-1].islower() else "futural"
    return _slanted(rng, lettered(rng, text, font, haste))


def squiggle(rng: Rng) -> list[Stroke]:
    """Draw a tick, a ring around a word, or the wavy line that closes a column."""
    shapes = (
        [(0, 0), (0.7, 1), (0.9, 0.9), (3.5, -2)],
        [(0, 0), (4, -1.6), (8, 0), (4, 1.6), (-0.4, 0.3), (2, -1.5)],
        [(0, 0), (-1, 6), (1, 12), (0, 19)],
        [(0, 0), (5, -6), (10, -13)],
    )
    points = np.array(rng.choice(shapes))
    return [_through(points + rng.normals(*points.shape) * np.ptp(points) * 0.05)]


def draw(rng: Rng, strokes: list[Stroke], zoom: float, nib: float) -> Image.Image:
    """Return the strokes' coverage at `zoom` pixels a unit, under a pen `nib` pixels wide."""
    fine = 3 if nib < 2.5 else 2
    corner = np.vstack(strokes).min(axis=0)
    paths = [((stroke - corner) * zoom + nib + 2) * fine for stroke in strokes]
    width, height = np.vstack(paths).max(axis=0) + (nib + 2) * fine
    canvas = Image.new("L", (int(width), int(height)))
    pen, unevenness = ImageDraw.Draw(canvas), rng.uniform(0, 0.28)
    for path in paths:
        path = _evenly(path, 2.0 * fine)
        pressure = 1 + unevenness * _wander(rng, len(path), 14)[:, 0]
        pressure[-6:] *= np.linspace(1, 1 - 2 * unevenness, 6)[-len(path) :]  # the pen lifts
        for (start, stop), force in zip(pairwise(path.tolist()), pressure.clip(0.4, 1.6), strict=False):
            shade, radius = round(255 * min(force, 1)), max(nib * fine * force**0.7, 1) / 2
            pen.line([*start, *stop], shade, round(2 * radius))
            if radius > 1.5:
                pen.circle(stop, radius - 0.6, shade)
    return canvas.reduce(fine)


def _word(rng: Rng, shortest: int, longest: int) -> str:
    return "".join(rng.choices(LATIN, k=rng.randint(shortest, longest)))


def _slanted(rng: Rng, strokes: list[Stroke]) -> list[Stroke]:
    hand = np.array([[rng.scale(0.7, 1.4), 0], [-rng.gauss(0.3, 0.35), 1]])
    return [stroke @ hand for stroke in strokes]


def _through(points: Stroke) -> Stroke:
    steps = np.arange(len(points))
    return np.asarray(
        CubicSpline(steps, points, bc_type="natural")(np.linspace(0, steps[-1], 16 * len(steps)))
    )


def _evenly(points: Stroke, step: float) -> Stroke:
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    stops = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.column_stack([np.interp(stops, along, axis) for axis in points.T])


def _wander(rng: Rng, count: int, period: int) -> Stroke:
    """Return `count` smoothly drifting pairs of about unit spread."""
    knots = rng.normals(2, count // period + 2)
    return np.column_stack([np.interp(np.arange(count) / period, np.arange(len(row)), row) for row in knots])
