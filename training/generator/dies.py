"""The engraved faces of rubber stamps, as coverage pictures."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from sealseg.types import Shape
from training.generator.lettering import Face, number, picture, put, stretched
from training.generator.rng import Rng

SIZE = 480  # dies are drawn this wide, and scaled afterwards


@dataclass(frozen=True)
class Die:
    face: Image.Image  # the coverage of a drawn die, or the RGB darkness of a real impression
    shape: Shape | None  # unknown for a real one
    width_mm: float


def round_die(rng: Rng) -> Die:
    return Die(ring(rng, SIZE), "round", rng.uniform(28, 48) if rng.chance(0.7) else rng.uniform(13, 28))


def oval_die(rng: Rng) -> Die:
    return Die(ring(rng, round(SIZE * rng.uniform(0.55, 0.8))), "oval", rng.uniform(26, 55))


def ring(rng: Rng, height: int) -> Image.Image:
    """Draw rims, one or two bands of text that follow them, and something in the middle."""
    canvas, face = Image.new("L", (SIZE, height)), Face.pick(rng)
    open_band = rng.chance(0.85 if face.script == "chinese" else 0.1)  # no rim inside the text
    inset = rim(canvas, 0, rng.uniform(6, 16) if open_band else rng.scale(2.5, 18))
    if not open_band and rng.chance(0.12):  # a toothed or dotted rim
        draw, pitch = ImageDraw.Draw(canvas), rng.choice([3, 4, 6, 10])
        for start in range(0, 360, pitch):
            edges = (0, 0, SIZE - 1, height - 1)
            draw.arc(edges, start, start + pitch / 2.5, 0, round(inset * rng.uniform(0.6, 1.2)) + 1)
    if rng.chance(0.1 if open_band else 0.5):
        inset = rim(canvas, inset + rng.uniform(3, 8), rng.uniform(2, 5))
    bands = 1 if open_band or rng.chance(0.5) else rng.choice([1, 2, 2, 3])
    for _ in range(bands):
        tall = height * (rng.uniform(0.11, 0.19) if open_band else rng.uniform(0.06, 0.145) / bands**0.6)
        gap = rng.uniform(4, 12) / bands**0.5
        knocked_out = not open_band and rng.chance(0.04 * bands)
        if knocked_out:
            rim(canvas, inset, tall + 2 * gap)
        band(rng, canvas, face, inset + gap + tall / 2, tall, 0 if knocked_out else 255)
        inset += tall + 2 * gap
        for _ in range(0 if open_band else rng.choice([0, 1, 1, 1, 1, 2])):
            inset = rim(canvas, inset, rng.uniform(2, 6)) + 4
    room_x, room_y, style = SIZE - 2 * inset, height - 2 * inset, rng.random()
    if style < (0.6 if open_band else 0.05):
        put(canvas, star(height * rng.uniform(0.25, 0.36)), SIZE / 2, height / 2)
        if rng.chance(0.5):
            put(canvas, text_block(rng, face, 1, SIZE * 0.45, height * 0.11), SIZE / 2, height * 0.76)
    elif style < 0.7:
        block = text_block(rng, face, rng.randint(1, 5), room_x * 0.8, room_y * 0.72)
        put(canvas, block, SIZE / 2, height / 2)
    elif style < 0.96:
        put(canvas, emblem(rng, room_y * rng.uniform(0.65, 0.98)), SIZE / 2, height / 2)
    if rng.chance(0.08):  # a bar across the middle, as on a date stamp
        tall, reach = height * rng.uniform(0.08, 0.13), rng.uniform(8, inset)
        bar = (reach, height / 2 - tall, SIZE - reach, height / 2 + tall)
        ImageDraw.Draw(canvas).rectangle(bar, 0, 255, 4)
        put(canvas, text_block(rng, face, 1, (SIZE - 2 * reach) * 0.85, tall * 1.4), SIZE / 2, height / 2)
    return canvas


def emblem_die(rng: Rng) -> Die:
    """Draw a coat of arms with no rim, and lines of text under it or beside it."""
    face, arms = Face.pick(rng), Image.new("L", (SIZE, SIZE))
    put(arms, emblem(rng, SIZE * rng.uniform(0.6, 0.75)), SIZE / 2, SIZE / 2)
    if rng.chance(0.5):  # engraved in lines
        arms = ImageChops.lighter(arms.filter(ImageFilter.FIND_EDGES), arms.point(lambda level: level // 3))
        arms = arms.filter(ImageFilter.MaxFilter(3))
    if rng.chance(0.7):
        span = rng.uniform(3, 4.6) * rng.choice([1, 1, -1])
        arc(arms, face, face.words(rng, rng.randint(18, 30), True), 26, 42, span, 255, 1)
    arms, lines = arms.crop(arms.getbbox()), rng.randint(2, 5)
    if rng.chance(0.6):
        side, tall = rng.uniform(220, 360), lines * rng.uniform(42, 58)
        canvas = Image.new("L", (SIZE, round(side + tall)))
        put(canvas, stretched(arms, side, side), SIZE / 2, side / 2)
        put(canvas, text_block(rng, face, lines, SIZE * rng.uniform(0.8, 1), tall), SIZE / 2, side + tall / 2)
        return Die(canvas, "text", rng.uniform(30, 52))
    side = rng.uniform(110, 190)
    canvas = Image.new("L", (SIZE, round(side)))
    put(canvas, stretched(arms, side, side), side / 2, side / 2)
    block = text_block(rng, face, lines, SIZE - side - 10, side * rng.uniform(0.6, 1))
    put(canvas, block, (SIZE + side + 10) / 2, side / 2)
    return Die(canvas, "text", rng.uniform(45, 72))


def rim(canvas: Image.Image, inset: float, width: float) -> float:
    """Draw an ellipse, and return the inset of its inner edge."""
    inset = min(inset, canvas.height / 2 - 2)
    box = (inset, inset, canvas.width - 1 - inset, canvas.height - 1 - inset)
    ImageDraw.Draw(canvas).ellipse(box, outline=255, width=round(width))
    return inset + width


def band(rng: Rng, canvas: Image.Image, face: Face, inset: float, tall: float, fill: int) -> None:
    """Write along the ellipse: over the top, and mostly along the bottom too."""
    radius, span = canvas.width / 2 - inset, rng.uniform(3.2, 5.6)
    count = round(span * radius / tall / rng.uniform(0.6, 0.95) * (2 if face.script == "chinese" else 1))
    arc(canvas, face, face.words(rng, count, rng.chance(0.9)), inset, tall, span, fill, rng.uniform(0, 1.6))
    if rng.chance(0.75):
        rest = (2 * math.pi - span) * 0.75
        text = face.words(rng, round(rest * radius / tall * 1.2) + 1, True)
        if face.script == "chinese":
            text, tall = f"{rng.getrandbits(40)}", tall * 0.4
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


def emblem(rng: Rng, size: float) -> Image.Image:
    """Draw a coat of arms: a picture, or a mirrored heap of them, often in a wreath."""
    size = max(size, 20)
    if rng.chance(0.35):
        return picture(rng, size)
    canvas = Image.new("L", (round(size),) * 2)
    if rng.chance(0.4):
        ImageDraw.Draw(canvas).ellipse((size * 0.15, size * 0.1, size * 0.85, size * 0.8), 255)
        put(canvas, star(size * 0.3), size / 2, size * 0.35, 0)
    leaf = picture(rng, size * rng.uniform(0.13, 0.22))
    for angle in np.arange(0.2, 3.1, rng.uniform(0.2, 0.4)) if rng.chance(0.7) else ():
        x, y = size * (0.5 - 0.4 * math.sin(angle)), size * (0.5 - 0.4 * math.cos(angle))
        put(canvas, leaf.rotate(math.degrees(angle), expand=True), x, y)
    for _ in range(rng.randint(2, 4)):
        part = picture(rng, size * rng.uniform(0.3, 0.55))
        put(
            canvas,
            part,
            size * rng.uniform(0.3, 0.5),
            size * rng.uniform(0.3, 0.75),
            rng.choice([255, 255, 0]),
        )
    pixels = np.asarray(canvas)
    left = pixels[:, : canvas.width // 2]
    return Image.fromarray(np.hstack([left, left[:, ::-1]]))


def text_block(rng: Rng, face: Face, lines: int, width: float, height: float) -> Image.Image:
    """Draw centered lines of uneven size and length."""
    canvas = Image.new("L", (max(round(width), 8), max(round(height), 8)))
    pitch = min(canvas.height / lines, canvas.width / 3)
    for row in range(lines):
        tall = pitch * rng.uniform(0.55, 0.85)
        length = canvas.width * (1 if row == 0 else rng.uniform(0.55, 1))
        font = Face.pick(rng, "calligraphy") if rng.chance(0.1) else face
        text = font.words(rng, min(round(length / tall * rng.uniform(1.1, 1.8)) + 1, 40), rng.chance(0.6))
        line = stretched(font.set(text, 40, rng.uniform(0, 1.2)), length, tall)
        put(canvas, line, canvas.width / 2, canvas.height / 2 + (row - (lines - 1) / 2) * pitch)
    return canvas


def framed_die(rng: Rng) -> Die:
    square = rng.chance(0.2)
    height = SIZE if square else round(SIZE * rng.uniform(0.25, 0.7))
    canvas, inset, corner = Image.new("L", (SIZE, height)), 0, rng.choice([0, 0, 15, 35])
    draw = ImageDraw.Draw(canvas)
    for _ in range(rng.choice([1, 1, 1, 2])):
        width = round(rng.scale(3, 22 if square else 11))
        draw.rounded_rectangle((inset, inset, SIZE - 1 - inset, height - 1 - inset), corner, None, 255, width)
        inset += width + rng.randint(4, 9)
    face = Face.pick(rng, "chinese" if square and rng.chance(0.7) else None)
    lines = rng.randint(2, 4) if square else rng.randint(1, 1 + height // 65)
    put(canvas, text_block(rng, face, lines, SIZE - 2 * inset - 16, height - 2 * inset), SIZE / 2, height / 2)
    for row in range(1, lines if rng.chance(0.25) else 0):
        y = inset + row * (height - 2 * inset) / lines
        draw.line((0, y, SIZE, y), 255, 3)
    return Die(canvas, "rectangle", rng.uniform(12, 32) if square else rng.uniform(28, 68))


def name_die(rng: Rng) -> Die:
    """Draw a name, with a title over or under it."""
    canvas, face, above = Image.new("L", (SIZE, 125)), Face.pick(rng, "calligraphy"), rng.chance(0.5)
    name = face.set(face.words(rng, rng.randint(12, 20)).title(), 60)
    put(canvas, stretched(name, SIZE, rng.uniform(50, 70)), SIZE / 2, 88 if above else 36)
    title = text_block(rng, Face.pick(rng, "latin"), 1, rng.uniform(200, 380), 48)
    put(canvas, title, rng.uniform(200, 280), 25 if above else 100)
    return Die(canvas, "text", rng.uniform(40, 62))


def text_die(rng: Rng) -> Die:
    lines = rng.choice([2, 2, 2, 3, 3, 4, 5])
    block = text_block(rng, Face.pick(rng), lines, SIZE, lines * rng.uniform(38, 75))
    return Die(block, "text", rng.uniform(34, 66))


def line_die(rng: Rng) -> Die:
    face = Face.pick(rng, rng.choice(["latin", "latin", "latin", "calligraphy", "chinese"]))
    text = face.words(rng, rng.randint(8, 20), face.script == "latin" and rng.chance(0.7))
    if face.script != "calligraphy" and rng.chance(0.5):
        text = rng.choice(["", "", " "]).join(number(rng)) + (text[:2] if face.script == "chinese" else "")
    line = face.set(text, 60, rng.uniform(0, 1.8))
    line = stretched(line, line.width * rng.uniform(0.65, 1.1), line.height)
    return Die(line, "line", min(rng.scale(3, 8) * line.width / line.height, 80))


def seal_script_die(rng: Rng) -> Die:
    """Draw an office's square seal, whose folded strokes fill each character's cell like a maze."""
    canvas, border, cells = Image.new("L", (SIZE, SIZE)), rng.randint(12, 30), rng.choice([2, 3, 3, 4])
    draw, side, lines = ImageDraw.Draw(canvas), (SIZE - 3 * border) / cells, rng.randint(3, 14 // cells + 1)
    draw.rounded_rectangle((0, 0, SIZE - 1, SIZE - 1), rng.choice([0, 20, 45]), 0, 255, border)
    pitch = side / lines
    width = round(pitch * rng.uniform(0.25, 0.5))
    for corner in np.ndindex(cells, cells):
        for node in np.ndindex(lines, lines):
            for step in ((1, 0), (0, 1)):
                if max(np.add(node, step)) < lines and rng.chance(0.62 if step[0] else 0.42):
                    start = 1.5 * border + np.multiply(corner, side) + np.add(node, 0.5) * pitch
                    stroke = [*start - width / 2, *start + np.multiply(step, pitch) + width / 2]
                    draw.rounded_rectangle(stroke, width / 3, 255)
    return Die(canvas, "rectangle", rng.uniform(16, 34))


def personal_die(rng: Rng) -> Die:
    """Draw an East Asian name seal: two to nine characters in a circle or a square, or cut out of one."""
    canvas, face = Image.new("L", (SIZE, SIZE)), Face.pick(rng, rng.choice(["chinese", "kanji"]))
    circle, solid, border = rng.chance(0.5), rng.chance(0.12), rng.randint(10, 34)
    outline = (0, 0, SIZE - 1, SIZE - 1)
    ImageDraw.Draw(canvas).rounded_rectangle(
        outline, SIZE / 2 - 1 if circle else rng.choice([0, 0, 40]), 255 * solid, 255, border
    )
    rows, columns = rng.choice([(2, 1), (2, 1), (2, 2)] if circle else [(2, 2), (2, 2), (3, 2), (3, 3)])
    room = (SIZE - 2 * border) * (0.74 if circle else 0.92)
    for row, column in np.ndindex(rows, columns):
        glyph = face.set(face.words(rng, 2), 90, rng.uniform(0, 2))
        glyph = stretched(glyph, room / max(columns, 1.5) * 0.92, room / rows * 0.92)
        x, y = (column + 0.5) / columns - 0.5, (row + 0.5) / rows - 0.5
        put(canvas, glyph, SIZE / 2 + x * room, SIZE / 2 + y * room, 255 * (not solid))
    return Die(canvas, "round" if circle else "rectangle", rng.scale(5.5, 16 if circle else 26))


def picture_die(rng: Rng) -> Die:
    """Draw a teacher's or a shop's stamp: a picture, in a frame or beside a few words."""
    canvas = Image.new("L", (SIZE, SIZE))
    if rng.chance(0.25):
        corner = rng.choice([SIZE / 2 - 1, SIZE / 2 - 1, 30])
        edges = (0, 0, SIZE - 1, SIZE - 1)
        ImageDraw.Draw(canvas).rounded_rectangle(edges, corner, None, 255, rng.randint(5, 18))
        letters = text_block(rng, Face.pick(rng), 1, 120, 100)
        middle = picture(rng, rng.uniform(240, 360)) if rng.chance(0.7) else stretched(letters, 370, 420)
        put(canvas, middle, SIZE / 2, SIZE / 2)
        return Die(canvas, "round" if corner > 30 else "rectangle", rng.uniform(12, 28))
    if rng.chance(0.6):
        put(canvas, picture(rng, rng.uniform(260, 400), "pictures"), rng.uniform(200, 280), 190)
        if rng.chance(0.4):
            canvas = canvas.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3))
    else:
        doodle(rng, canvas, rng.randint(18, 45))
    doodle(rng, canvas, rng.randint(0, 7))
    tall, above = rng.uniform(70, 150), rng.chance(0.35)
    canvas = canvas.rotate(0, translate=(0, 135 * above))
    words = text_block(rng, Face.pick(rng, "hand"), 1 + (tall > 105), rng.uniform(170, 380), tall)
    words = words.rotate(rng.gauss(0, 10), expand=True)
    put(canvas, words, rng.uniform(170, 310), words.height / 2 if above else SIZE - words.height / 2)
    canvas = canvas.crop(canvas.getbbox())
    return Die(canvas.rotate(rng.choice([0, 0, 0, 90]), expand=True), "text", rng.uniform(17, 38))


def doodle(rng: Rng, canvas: Image.Image, count: int) -> None:
    """Draw the short curves of a cartoon, each starting near where another ended."""
    draw, width, ends = ImageDraw.Draw(canvas), rng.randint(3, 8), [np.array([SIZE / 2, 170.0])]
    for _ in range(count):
        heading = rng.uniform(0, 6.3) + np.cumsum(rng.clouds((1, 30), 10)[0]) * rng.uniform(0.04, 0.35)
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * rng.scale(1.5, 8)
        curve = rng.choice(ends) + rng.normals(2) * 25 + np.cumsum(steps, axis=0)
        curve = curve[np.cumprod((curve > 5) & (curve < (SIZE - 5, 340)), axis=0).all(axis=1)]
        if len(curve) > 1:
            draw.line(curve.ravel().tolist(), 255, width)
            ends.append(rng.choice(list(curve)))
