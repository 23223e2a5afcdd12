"""The engraved faces of rubber stamps, as coverage pictures."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sealseg.types import Shape
from training.generator.chance import Dice
from training.generator.lettering import Face, number, picture, put, stretched

SIZE = 480  # dies are drawn this wide, and scaled afterwards


@dataclass(frozen=True)
class Die:
    face: Image.Image
    shape: Shape
    width_mm: float


def round_die(dice: Dice) -> Die:
    return Die(ring(dice, SIZE), "round", dice.uniform(28, 48) if dice.chance(0.7) else dice.uniform(13, 28))


def oval_die(dice: Dice) -> Die:
    return Die(ring(dice, round(SIZE * dice.uniform(0.55, 0.8))), "oval", dice.uniform(26, 55))


def ring(dice: Dice, height: int) -> Image.Image:
    """Draw rims, one or two bands of text that follow them, and something in the middle."""
    canvas, face = Image.new("L", (SIZE, height)), Face.pick(dice)
    open_band = dice.chance(0.85 if face.script == "chinese" else 0.1)  # no rim inside the text
    inset = rim(canvas, 0, dice.uniform(6, 16) if open_band else dice.scale(2.5, 18))
    if dice.chance(0.1 if open_band else 0.5):
        inset = rim(canvas, inset + dice.uniform(3, 8), dice.uniform(2, 5))
    bands = 1 if open_band or dice.chance(0.5) else dice.choice([1, 2, 2, 3])
    for _ in range(bands):
        tall = height * (dice.uniform(0.11, 0.19) if open_band else dice.uniform(0.06, 0.145) / bands**0.6)
        gap = dice.uniform(4, 12) / bands**0.5
        knocked_out = not open_band and dice.chance(0.04 * bands)
        if knocked_out:
            rim(canvas, inset, tall + 2 * gap)
        band(dice, canvas, face, inset + gap + tall / 2, tall, 0 if knocked_out else 255)
        inset += tall + 2 * gap
        for _ in range(0 if open_band else dice.choice([0, 1, 1, 1, 1, 2])):
            inset = rim(canvas, inset, dice.uniform(2, 6)) + 4
    room_x, room_y, style = SIZE - 2 * inset, height - 2 * inset, dice.random()
    if style < (0.6 if open_band else 0.05):
        put(canvas, star(height * dice.uniform(0.25, 0.36)), SIZE / 2, height / 2)
        if dice.chance(0.5):
            put(canvas, text_block(dice, face, 1, SIZE * 0.45, height * 0.11), SIZE / 2, height * 0.76)
    elif style < 0.7:
        block = text_block(dice, face, dice.randint(1, 5), room_x * 0.8, room_y * 0.72)
        put(canvas, block, SIZE / 2, height / 2)
    elif style < 0.96:
        put(canvas, emblem(dice, room_y * dice.uniform(0.65, 0.98)), SIZE / 2, height / 2)
    if dice.chance(0.08):  # a bar across the middle, as on a date stamp
        tall, reach = height * dice.uniform(0.08, 0.13), dice.uniform(8, inset)
        bar = (reach, height / 2 - tall, SIZE - reach, height / 2 + tall)
        ImageDraw.Draw(canvas).rectangle(bar, 0, 255, 4)
        put(canvas, text_block(dice, face, 1, (SIZE - 2 * reach) * 0.85, tall * 1.4), SIZE / 2, height / 2)
    return canvas


def rim(canvas: Image.Image, inset: float, width: float) -> float:
    """Draw an ellipse, and return the inset of its inner edge."""
    inset = min(inset, canvas.height / 2 - 2)
    box = (inset, inset, canvas.width - 1 - inset, canvas.height - 1 - inset)
    ImageDraw.Draw(canvas).ellipse(box, outline=255, width=round(width))
    return inset + width


def band(dice: Dice, canvas: Image.Image, face: Face, inset: float, tall: float, fill: int) -> None:
    """Write along the ellipse: over the top, and mostly along the bottom too."""
    radius, span = canvas.width / 2 - inset, dice.uniform(3.2, 5.6)
    count = round(span * radius / tall / dice.uniform(0.6, 0.95) * (2 if face.script == "chinese" else 1))
    arc(
        canvas, face, face.words(dice, count, dice.chance(0.9)), inset, tall, span, fill, dice.uniform(0, 1.6)
    )
    if dice.chance(0.75):
        rest = (2 * math.pi - span) * 0.75
        text = face.words(dice, round(rest * radius / tall * 1.2) + 1, True)
        if face.script == "chinese":
            text, tall = f"{dice.getrandbits(40)}", tall * 0.4
        arc(canvas, face, text, inset, tall, -rest, fill, 0.5)


def arc(
    canvas: Image.Image, face: Face, text: str, inset: float, tall: float, span: float, fill: int, bold: float
) -> None:
    """Spread text over `span` radians: upright at the top, or at the bottom for a negative span."""
    a, b = canvas.width / 2 - inset, max(canvas.height / 2 - inset, 1)
    pitch = abs(span) * (a + b) / 2 / max(len(text), 1)
    for index, letter in enumerate(text):
        angle = span * ((index + 0.5) / len(text) - 0.5) + (math.pi if span < 0 else 0)
        glyph = face.set(letter, 40, bold)
        zoom = tall / (38 if face.script == "chinese" else 31)
        glyph = stretched(glyph, min(glyph.width * zoom, pitch * 0.88), min(glyph.height * zoom, tall))
        turn = math.degrees(math.atan2(b * math.sin(angle), a * math.cos(angle))) + (180 if span < 0 else 0)
        x, y = canvas.width / 2 + a * math.sin(angle), canvas.height / 2 - b * math.cos(angle)
        put(canvas, glyph.rotate(-turn, Image.Resampling.BILINEAR, expand=True), x, y, fill)


def star(size: float, points: int = 5, depth: float = 0.38) -> Image.Image:
    canvas = Image.new("L", (round(size) + 1,) * 2)
    angles = np.arange(2 * points) * math.pi / points
    radii = np.tile([1, depth], points) * size / 2
    corners = np.column_stack([np.sin(angles), -np.cos(angles)]) * radii[:, None] + size / 2
    ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), 255)
    return canvas


def emblem(dice: Dice, size: float) -> Image.Image:
    """Draw a coat of arms: a picture, or a mirrored heap of them, often in a wreath."""
    size = max(size, 20)
    if dice.chance(0.35):
        return picture(dice, size)
    canvas = Image.new("L", (round(size),) * 2)
    if dice.chance(0.4):
        ImageDraw.Draw(canvas).ellipse((size * 0.15, size * 0.1, size * 0.85, size * 0.8), 255)
        put(canvas, star(size * 0.3), size / 2, size * 0.35, 0)
    leaf = picture(dice, size * dice.uniform(0.13, 0.22))
    for angle in np.arange(0.2, 3.1, dice.uniform(0.2, 0.4)) if dice.chance(0.7) else ():
        x, y = size * (0.5 - 0.4 * math.sin(angle)), size * (0.5 - 0.4 * math.cos(angle))
        put(canvas, leaf.rotate(math.degrees(angle), expand=True), x, y)
    for _ in range(dice.randint(2, 4)):
        part = picture(dice, size * dice.uniform(0.3, 0.55))
        put(
            canvas,
            part,
            size * dice.uniform(0.3, 0.5),
            size * dice.uniform(0.3, 0.75),
            dice.choice([255, 255, 0]),
        )
    pixels = np.asarray(canvas)
    left = pixels[:, : canvas.width // 2]
    return Image.fromarray(np.hstack([left, left[:, ::-1]]))


def text_block(dice: Dice, face: Face, lines: int, width: float, height: float) -> Image.Image:
    """Draw centered lines of uneven size and length."""
    canvas = Image.new("L", (max(round(width), 8), max(round(height), 8)))
    pitch = min(canvas.height / lines, canvas.width / 3)
    for row in range(lines):
        tall = pitch * dice.uniform(0.55, 0.85)
        length = canvas.width * (1 if row == 0 else dice.uniform(0.55, 1))
        font = Face.pick(dice, "calligraphy") if dice.chance(0.1) else face
        text = font.words(dice, min(round(length / tall * dice.uniform(1.1, 1.8)) + 1, 40), dice.chance(0.6))
        line = stretched(font.set(text, 40, dice.uniform(0, 1.2)), length, tall)
        put(canvas, line, canvas.width / 2, canvas.height / 2 + (row - (lines - 1) / 2) * pitch)
    return canvas


def framed_die(dice: Dice) -> Die:
    square = dice.chance(0.2)
    height = SIZE if square else round(SIZE * dice.uniform(0.25, 0.7))
    canvas, inset, corner = Image.new("L", (SIZE, height)), 0, dice.choice([0, 0, 15, 35])
    draw = ImageDraw.Draw(canvas)
    for _ in range(dice.choice([1, 1, 1, 2])):
        width = round(dice.scale(3, 22 if square else 11))
        draw.rounded_rectangle((inset, inset, SIZE - 1 - inset, height - 1 - inset), corner, None, 255, width)
        inset += width + dice.randint(4, 9)
    face = Face.pick(dice, "chinese" if square and dice.chance(0.7) else None)
    lines = dice.randint(2, 4) if square else dice.randint(1, 1 + height // 65)
    put(
        canvas, text_block(dice, face, lines, SIZE - 2 * inset - 16, height - 2 * inset), SIZE / 2, height / 2
    )
    for row in range(1, lines if dice.chance(0.25) else 0):
        y = inset + row * (height - 2 * inset) / lines
        draw.line((0, y, SIZE, y), 255, 3)
    return Die(canvas, "rectangle", dice.uniform(12, 32) if square else dice.uniform(28, 68))


def name_die(dice: Dice) -> Die:
    """Draw a name, with a title over or under it."""
    canvas, face, above = Image.new("L", (SIZE, 125)), Face.pick(dice, "calligraphy"), dice.chance(0.5)
    name = face.set(face.words(dice, dice.randint(12, 20)).title(), 60)
    put(canvas, stretched(name, SIZE, dice.uniform(50, 70)), SIZE / 2, 88 if above else 36)
    title = text_block(dice, Face.pick(dice, "latin"), 1, dice.uniform(200, 380), 48)
    put(canvas, title, dice.uniform(200, 280), 25 if above else 100)
    return Die(canvas, "text", dice.uniform(40, 62))


def text_die(dice: Dice) -> Die:
    lines = dice.choice([2, 2, 2, 3, 3, 4, 5])
    block = text_block(dice, Face.pick(dice), lines, SIZE, lines * dice.uniform(38, 75))
    return Die(block, "text", dice.uniform(34, 66))


def line_die(dice: Dice) -> Die:
    face = Face.pick(dice, dice.choice(["latin", "latin", "latin", "calligraphy", "chinese"]))
    text = face.words(dice, dice.randint(8, 20), face.script == "latin" and dice.chance(0.7))
    if face.script != "calligraphy" and dice.chance(0.5):
        text = dice.choice(["", "", " "]).join(number(dice)) + (text[:2] if face.script == "chinese" else "")
    line = face.set(text, 60, dice.uniform(0, 1.8))
    line = stretched(line, line.width * dice.uniform(0.65, 1.1), line.height)
    return Die(line, "line", min(dice.scale(3, 8) * line.width / line.height, 80))


def personal_die(dice: Dice) -> Die:
    """Draw an East Asian name seal: two to nine characters in a circle or a square, or cut out of one."""
    canvas, face = Image.new("L", (SIZE, SIZE)), Face.pick(dice, dice.choice(["chinese", "kanji"]))
    circle, solid, border = dice.chance(0.5), dice.chance(0.12), dice.randint(10, 34)
    outline = (0, 0, SIZE - 1, SIZE - 1)
    ImageDraw.Draw(canvas).rounded_rectangle(
        outline, SIZE / 2 - 1 if circle else dice.choice([0, 0, 40]), 255 * solid, 255, border
    )
    rows, columns = dice.choice([(2, 1), (2, 1), (2, 2)] if circle else [(2, 2), (2, 2), (3, 2), (3, 3)])
    room = (SIZE - 2 * border) * (0.74 if circle else 0.92)
    for row, column in np.ndindex(rows, columns):
        glyph = face.set(face.words(dice, 2), 90, dice.uniform(0, 2))
        glyph = stretched(glyph, room / max(columns, 1.5) * 0.92, room / rows * 0.92)
        x, y = (column + 0.5) / columns - 0.5, (row + 0.5) / rows - 0.5
        put(canvas, glyph, SIZE / 2 + x * room, SIZE / 2 + y * room, 255 * (not solid))
    return Die(canvas, "round" if circle else "rectangle", dice.scale(5.5, 16 if circle else 26))


def picture_die(dice: Dice) -> Die:
    """Draw a teacher's or a shop's stamp: a picture, in a frame or beside a few words."""
    canvas = Image.new("L", (SIZE, SIZE))
    if dice.chance(0.25):
        corner = dice.choice([SIZE / 2 - 1, SIZE / 2 - 1, 30])
        edges = (0, 0, SIZE - 1, SIZE - 1)
        ImageDraw.Draw(canvas).rounded_rectangle(edges, corner, None, 255, dice.randint(5, 18))
        letters = text_block(dice, Face.pick(dice), 1, 120, 100)
        middle = picture(dice, dice.uniform(240, 360)) if dice.chance(0.7) else stretched(letters, 370, 420)
        put(canvas, middle, SIZE / 2, SIZE / 2)
        return Die(canvas, "round" if corner > 30 else "rectangle", dice.uniform(12, 28))
    if dice.chance(0.6):
        put(canvas, picture(dice, dice.uniform(260, 400), "pictures"), dice.uniform(200, 280), 190)
        if dice.chance(0.4):
            canvas = canvas.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3))
    else:
        doodle(dice, canvas, dice.randint(18, 45))
    doodle(dice, canvas, dice.randint(0, 7))
    tall, above = dice.uniform(70, 150), dice.chance(0.35)
    canvas = canvas.rotate(0, translate=(0, 135 * above))
    words = text_block(dice, Face.pick(dice, "hand"), 1 + (tall > 105), dice.uniform(170, 380), tall)
    words = words.rotate(dice.gauss(0, 10), expand=True)
    put(canvas, words, dice.uniform(170, 310), words.height / 2 if above else SIZE - words.height / 2)
    canvas = canvas.crop(canvas.getbbox())
    return Die(canvas.rotate(dice.choice([0, 0, 0, 90]), expand=True), "text", dice.uniform(17, 38))


def doodle(dice: Dice, canvas: Image.Image, count: int) -> None:
    """Draw the short curves of a cartoon, each starting near where another ended."""
    draw, width, ends = ImageDraw.Draw(canvas), dice.randint(3, 8), [np.array([SIZE / 2, 170.0])]
    for _ in range(count):
        heading = dice.uniform(0, 6.3) + np.cumsum(dice.clouds((1, 30), 10)[0]) * dice.uniform(0.04, 0.35)
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * dice.scale(1.5, 8)
        curve = dice.choice(ends) + dice.normals(2) * 25 + np.cumsum(steps, axis=0)
        curve = curve[np.cumprod((curve > 5) & (curve < (SIZE - 5, 340)), axis=0).all(axis=1)]
        if len(curve) > 1:
            draw.line(curve.ravel().tolist(), 255, width)
            ends.append(dice.choice(list(curve)))
