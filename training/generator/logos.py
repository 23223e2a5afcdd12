"""Printed logos and crests: the decoys that look most like seals."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy import ndimage

from sealseg.types import Color
from training.generator.chance import Dice
from training.generator.dies import arc, emblem, star, text_block
from training.generator.lettering import Face, english, picture, put, stretched
from training.generator.photos import photograph

SIZE = 200
MIDDLE = SIZE / 2
WHITE = (255, 255, 255)
Palette = Callable[[float], Color]  # gives a color, or with the remaining chance the page's black


def any_logo(dice: Dice, palette: Palette) -> Image.Image:
    """Return an RGBA logo."""
    canvas = Image.new("RGBA", (SIZE, SIZE), (*WHITE, 0))
    style = dice.weighted(
        {badge: 13, crest: 32, label: 15, wordmark: 7, swooshes: 10, monogram: 7, mascot: 12, outline: 5}
    )
    style(dice, canvas, palette)
    return canvas if dice.chance(0.8) else stretched(canvas, SIZE * dice.uniform(0.8, 1.6), SIZE)


def badge(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """A solid ground with a figure or a name left out."""
    ground, face = Image.new("L", canvas.size), Face.pick(dice)
    if dice.chance(0.65):
        ImageDraw.Draw(ground).rounded_rectangle(
            (0, 0, SIZE - 1, SIZE - 1), dice.choice([0, 30, 99, 99]), 255
        )
    else:
        ground = star(SIZE - 1, dice.choice([3, 6, 16, 30]), dice.uniform(0.8, 0.92))
    if dice.chance(0.4):
        arc(ground, face, face.words(dice, 20, True), 28, 20, 5, 0, 0.5)
    put(canvas, ground, MIDDLE, MIDDLE, palette(0.7))
    figure = picture(dice, SIZE * 0.55) if dice.chance(0.6) else text_block(dice, face, 1, 140, 60)
    put(canvas, figure, MIDDLE, MIDDLE, dice.choice([WHITE, palette(1)]))


def crest(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """An office's upright coat of arms, in a shield or a cogwheel, with a motto."""
    lines, face, style = Image.new("L", canvas.size), Face.pick(dice), dice.random()
    draw = ImageDraw.Draw(lines)
    if style < 0.35:
        shield = np.array([(0, -98), (40, -85), (80, -88), (84, 0), (60, 60), (0, 98)])
        shield = np.vstack([shield, shield[::-1] * (-1, 1)])
        for inset in (1, 0.9)[: dice.randint(1, 2)]:
            draw.line((shield * inset + MIDDLE).ravel().tolist(), 255, dice.randint(2, 7))
    elif style < 0.6:
        lines.paste(star(SIZE - 1, dice.randint(12, 36), dice.uniform(0.78, 0.9)))
        hole = dice.uniform(62, 78)
        draw.circle((MIDDLE, MIDDLE), hole, 0)
        draw.circle((MIDDLE, MIDDLE), hole - dice.uniform(18, 26), None, 255, dice.randint(0, 4))
    if style < 0.6 and dice.chance(0.8):
        arc(lines, face, face.words(dice, 24, True), dice.uniform(36, 48), 13, dice.uniform(3, 6), 255, 0.8)
    put(
        lines,
        emblem(dice, dice.uniform(85, 125) if style < 0.6 else dice.uniform(150, 195)),
        MIDDLE,
        MIDDLE - 8,
    )
    if dice.chance(0.5):
        draw.rounded_rectangle((20, 160, 180, 186), 8, 0, 255, 3)
        put(lines, text_block(dice, face, 1, 145, 24), MIDDLE, 173)
    if dice.chance(0.55):
        _color_in(
            dice, canvas, lines, palette if dice.chance(0.5) else lambda _: (dice.randint(60, 230),) * 3
        )
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.3))
    else:
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.15))


def swooshes(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    draw = ImageDraw.Draw(canvas)
    for _ in range(dice.randint(2, 7)):
        half, start = MIDDLE * dice.uniform(0.4, 1), dice.uniform(0, 360)
        oval = (0, MIDDLE - half, SIZE, MIDDLE + half)
        if dice.chance(0.6):
            draw.arc(oval, start, start + dice.uniform(80, 360), palette(0.9), round(dice.scale(4, 36)))
        else:
            draw.pieslice(oval, start, start + dice.uniform(8, 40), palette(0.9))
    if dice.chance(0.6):
        put(
            canvas,
            _initials(dice, dice.uniform(130, 195), dice.uniform(40, 75)),
            MIDDLE,
            dice.choice([MIDDLE, 160]),
            palette(0.7),
        )


def monogram(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    put(canvas, _initials(dice, SIZE, dice.uniform(80, 170)), MIDDLE, MIDDLE, palette(0.7))


def mascot(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """An icon, or a drawing that is colored in."""
    lines, drawn = Image.new("L", canvas.size), dice.chance(0.6)
    put(lines, picture(dice, SIZE - 4, "pictures" if drawn else "icons"), MIDDLE, MIDDLE)
    if drawn:
        _color_in(dice, canvas, lines, palette)
    if not drawn and dice.chance(0.3):
        canvas.paste(photograph(dice, (SIZE, SIZE)), (0, 0), lines)
    else:
        put(canvas, lines, MIDDLE, MIDDLE, palette(0.3 if drawn else 0.7))


def outline(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """A plain figure in a ring, in hard thin lines."""
    draw, color, width = ImageDraw.Draw(canvas), palette(0.5), dice.randint(3, 12)
    draw.circle((MIDDLE, MIDDLE), MIDDLE - 1, None, color, width)
    if dice.chance(0.6):
        corners = (MIDDLE, MIDDLE, dice.uniform(55, 85))
        draw.regular_polygon(
            corners, dice.randint(3, 8), dice.choice([0, 45]), dice.choice([None, color]), color, width
        )
    else:
        put(canvas, picture(dice, 130, "icons"), MIDDLE, MIDDLE, palette(0.8))


def label(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """A brand in one ink: a picture or a name over a motto, in a frame or an oval."""
    lines, face = Image.new("L", canvas.size), Face.pick(dice, "latin")
    draw, top, width = ImageDraw.Draw(lines), dice.choice([0, 0, 25, 45]), dice.randint(3, 14)
    edges = (0, top, SIZE - 1, SIZE - 1 - top)
    if dice.chance(0.3):
        draw.ellipse(edges, None, 255, width)
    elif dice.chance(0.75):
        draw.rounded_rectangle(edges, dice.choice([0, 12, 30]), None, 255, width)
    room, motto = SIZE - 2 * top - 2 * width, dice.chance(0.7)
    figure = emblem(dice, room * 0.62) if dice.chance(0.65) else _initials(dice, 140, room * 0.45)
    put(lines, figure, MIDDLE, MIDDLE - room * 0.13 * motto)
    if motto:
        words = face.set(face.words(dice, dice.randint(5, 12), True), 40, dice.uniform(0.5, 2.5))
        put(lines, stretched(words, 150, room * 0.16), MIDDLE, MIDDLE + room * 0.32)
    put(canvas, lines, MIDDLE, MIDDLE, palette(0.6))


def wordmark(dice: Dice, canvas: Image.Image, palette: Palette) -> None:
    """A name in script or heavy letters, over one to three lines."""
    face, color = Face.pick(dice, dice.choice(["calligraphy", "latin"])), palette(0.5)
    rows = dice.randint(1, 3)
    for row in range(rows):
        word = face.set(english(dice).title() + english(dice), 70, dice.uniform(0, 2.5))
        word = stretched(word, SIZE * dice.uniform(0.6, 1), dice.uniform(40, 64))
        put(canvas, word, MIDDLE, MIDDLE + (row - (rows - 1) / 2) * 60, color)


def _initials(dice: Dice, width: float, height: float) -> Image.Image:
    face = Face.pick(dice, dice.choice(["latin", "latin", "latin", "calligraphy"]))
    return stretched(
        face.set(face.words(dice, dice.randint(2, 5), True), 80, dice.uniform(0, 4)), width, height
    )


def _color_in(dice: Dice, canvas: Image.Image, lines: Image.Image, palette: Palette) -> None:
    """Give each area that the lines enclose one of a few colors."""
    areas, count = ndimage.label(np.asarray(ImageChops.invert(lines.filter(ImageFilter.MaxFilter(3)))) > 128)
    colors = np.array(dice.choices([WHITE, palette(1), palette(1), palette(0.7)], k=count + 1), np.uint8)
    inside = ndimage.binary_fill_holes(areas == 0)
    canvas.paste(Image.fromarray(colors[areas]), (0, 0), Image.fromarray(inside))
