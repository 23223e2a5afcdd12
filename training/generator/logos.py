"""Printed logos and crests: the decoys that look most like seals."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy import ndimage

from sealseg.types import Color
from training.generator.dies import arc, emblem, star, text_block
from training.generator.lettering import Face, english, picture, put, stretched
from training.generator.photos import photograph
from training.generator.rng import Rng

SIZE = 200
MIDDLE = SIZE / 2
WHITE = (255, 255, 255)
Palette = Callable[[float], Color]  # gives a color, or with the remaining chance the page's black


def any_logo(rng: Rng, palette: Palette) -> Image.Image:
    """Return an RGBA logo."""
    canvas = Image.new("RGBA", (SIZE, SIZE), (*WHITE, 0))
    style = rng.weighted(
        {badge: 13, crest: 32, label: 15, wordmark: 7, swooshes: 10, monogram: 7, mascot: 12, outline: 5}
    )
    style(rng, canvas, palette)
    return canvas if rng.chance(0.8) else stretched(canvas, SIZE * rng.uniform(0.8, 1.6), SIZE)


def badge(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """A solid ground with a figure or a name left out."""
    ground, face = Image.new("L", canvas.size), Face.pick(rng)
    if rng.chance(0.65):
        ImageDraw.Draw(ground).rounded_rectangle((0, 0, SIZE - 1, SIZE - 1), rng.choice([0, 30, 99, 99]), 255)
    else:
        ground = star(SIZE - 1, rng.choice([3, 6, 16, 30]), rng.uniform(0.8, 0.92))
    if rng.chance(0.4):
        arc(ground, face, face.words(rng, 20, True), 28, 20, 5, 0, 0.5)
    put(canvas, ground, MIDDLE, MIDDLE, palette(0.7))
    figure = picture(rng, SIZE * 0.55) if rng.chance(0.6) else text_block(rng, face, 1, 140, 60)
    put(canvas, figure, MIDDLE, MIDDLE, rng.choice([WHITE, palette(1)]))


def crest(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """An office's upright coat of arms, in a shield or a cogwheel, with a motto."""
    lines, face, style = Image.new("L", canvas.size), Face.pick(rng), rng.random()
    draw = ImageDraw.Draw(lines)
    if style < 0.35:
        shield = np.array([(0, -98), (40, -85), (80, -88), (84, 0), (60, 60), (0, 98)])
        shield = np.vstack([shield, shield[::-1] * (-1, 1)])
        for inset in (1, 0.9)[: rng.randint(1, 2)]:
            draw.line((shield * inset + MIDDLE).ravel().tolist(), 255, rng.randint(2, 7))
    elif style < 0.6:
        lines.paste(star(SIZE - 1, rng.randint(12, 36), rng.uniform(0.78, 0.9)))
        hole = rng.uniform(62, 78)
        draw.circle((MIDDLE, MIDDLE), hole, 0)
        draw.circle((MIDDLE, MIDDLE), hole - rng.uniform(18, 26), None, 255, rng.randint(0, 4))
    if style < 0.6 and rng.chance(0.8):
        arc(lines, face, face.words(rng, 24, True), rng.uniform(36, 48), 13, rng.uniform(3, 6), 255, 0.8)
    put(
        lines,
        emblem(rng, rng.uniform(85, 125) if style < 0.6 else rng.uniform(150, 195)),
        MIDDLE,
        MIDDLE - 8,
    )
    if rng.chance(0.5):
        draw.rounded_rectangle((20, 160, 180, 186), 8, 0, 255, 3)
        put(lines, text_block(rng, face, 1, 145, 24), MIDDLE, 173)
    if rng.chance(0.55):
        _color_in(rng, canvas, lines, palette if rng.chance(0.5) else lambda _: (rng.randint(60, 230),) * 3)
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.3))
    else:
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.15))


def swooshes(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    draw = ImageDraw.Draw(canvas)
    for _ in range(rng.randint(2, 7)):
        half, start = MIDDLE * rng.uniform(0.4, 1), rng.uniform(0, 360)
        oval = (0, MIDDLE - half, SIZE, MIDDLE + half)
        if rng.chance(0.6):
            draw.arc(oval, start, start + rng.uniform(80, 360), palette(0.9), round(rng.scale(4, 36)))
        else:
            draw.pieslice(oval, start, start + rng.uniform(8, 40), palette(0.9))
    if rng.chance(0.6):
        put(
            canvas,
            _initials(rng, rng.uniform(130, 195), rng.uniform(40, 75)),
            MIDDLE,
            rng.choice([MIDDLE, 160]),
            palette(0.7),
        )


def monogram(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    put(canvas, _initials(rng, SIZE, rng.uniform(80, 170)), MIDDLE, MIDDLE, palette(0.7))


def mascot(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """An icon, or a drawing that is colored in."""
    lines, drawn = Image.new("L", canvas.size), rng.chance(0.6)
    put(lines, picture(rng, SIZE - 4, "pictures" if drawn else "icons"), MIDDLE, MIDDLE)
    if drawn:
        _color_in(rng, canvas, lines, palette)
    if not drawn and rng.chance(0.3):
        canvas.paste(photograph(rng, (SIZE, SIZE)), (0, 0), lines)
    else:
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.3 if drawn else 0.7))


def outline(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """A plain figure in a ring, in hard thin lines."""
    draw, color, width = ImageDraw.Draw(canvas), palette(0.5), rng.randint(3, 12)
    draw.circle((MIDDLE, MIDDLE), MIDDLE - 1, None, color, width)
    if rng.chance(0.6):
        corners = (MIDDLE, MIDDLE, rng.uniform(55, 85))
        draw.regular_polygon(
            corners, rng.randint(3, 8), rng.choice([0, 45]), rng.choice([None, color]), color, width
        )
    else:
        put(canvas, picture(rng, 130, "icons"), MIDDLE, MIDDLE, palette(0.8))


def label(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """A brand in one ink: a picture or a name over a motto, in a frame or an oval."""
    lines, face = Image.new("L", canvas.size), Face.pick(rng, "latin")
    draw, top, width = ImageDraw.Draw(lines), rng.choice([0, 0, 25, 45]), rng.randint(3, 14)
    edges = (0, top, SIZE - 1, SIZE - 1 - top)
    if rng.chance(0.3):
        draw.ellipse(edges, None, 255, width)
    elif rng.chance(0.75):
        draw.rounded_rectangle(edges, rng.choice([0, 12, 30]), None, 255, width)
    room, motto = SIZE - 2 * top - 2 * width, rng.chance(0.7)
    figure = emblem(rng, room * 0.62) if rng.chance(0.65) else _initials(rng, 140, room * 0.45)
    put(lines, figure, MIDDLE, MIDDLE - room * 0.13 * motto)
    if motto:
        words = face.set(face.words(rng, rng.randint(5, 12), True), 40, rng.uniform(0.5, 2.5))
        put(lines, stretched(words, 150, room * 0.16), MIDDLE, MIDDLE + room * 0.32)
    put(canvas, lines, MIDDLE, MIDDLE, palette(0.6))


def wordmark(rng: Rng, canvas: Image.Image, palette: Palette) -> None:
    """A name in script or heavy letters, over one to three lines."""
    face, color = Face.pick(rng, rng.choice(["calligraphy", "latin"])), palette(0.5)
    rows = rng.randint(1, 3)
    for row in range(rows):
        word = face.set(english(rng).title() + english(rng), 70, rng.uniform(0, 2.5))
        word = stretched(word, SIZE * rng.uniform(0.6, 1), rng.uniform(40, 64))
        put(canvas, word, MIDDLE, MIDDLE + (row - (rows - 1) / 2) * 60, color)


def _initials(rng: Rng, width: float, height: float) -> Image.Image:
    face = Face.pick(rng, rng.choice(["latin", "latin", "latin", "calligraphy"]))
    return stretched(face.set(face.words(rng, rng.randint(2, 5), True), 80, rng.uniform(0, 4)), width, height)


def _color_in(rng: Rng, canvas: Image.Image, lines: Image.Image, palette: Palette) -> None:
    """Give each area that the lines enclose one of a few colors."""
    areas, count = ndimage.label(np.asarray(ImageChops.invert(lines.filter(ImageFilter.MaxFilter(3)))) > 128)
    colors = np.array(rng.choices([WHITE, palette(1), palette(1), palette(0.7)], k=count + 1), np.uint8)
    inside = ndimage.binary_fill_holes(areas == 0)
    canvas.paste(Image.fromarray(colors[areas]), (0, 0), Image.fromarray(inside))
