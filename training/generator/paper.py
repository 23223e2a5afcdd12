"""What lies under a page's print, and what time does to it."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from sealseg.types import Box
from training.generator.forms import Form
from training.generator.lettering import Face, picture, put
from training.generator.rng import hsv


def ground(form: Form, patterned: float) -> None:
    rng = form.rng
    if rng.chance(patterned):
        if rng.chance(0.4):
            tint = hsv(rng.uniform(0, 360), rng.uniform(0.03, 0.25), rng.uniform(0.88, 1))
            form.draw.rectangle(Box(0, 0, *form.image.size), tint)
        _security_pattern(form)
    if rng.chance(0.1):
        _watermark(form)


def age(form: Form) -> None:
    if form.rng.chance(0.1):
        form.wear(form.at(0, 0, 1, 1))
    if form.rng.chance(0.08):  # the back shows through
        back = ImageOps.mirror(form.image).rotate(
            form.rng.gauss(0, 1), translate=(0, form.rng.randint(5, 200)), fillcolor="white"
        )
        back = Image.blend(
            Image.new("RGB", back.size, "white"),
            back.filter(ImageFilter.GaussianBlur(1)),
            form.rng.uniform(0.08, 0.3),
        )
        form.image.paste(ImageChops.multiply(form.image, back))
    for _ in range(form.rng.choice([0, 0, 0, 1, 2, 6])):
        _blemish(form)


def _security_pattern(form: Form) -> None:
    rng, (width, height), style = form.rng, form.image.size, form.rng.random()
    color = hsv(rng.uniform(0, 360), rng.uniform(0.05, 0.35), rng.uniform(0.72, 0.98))
    curves = []
    if rng.chance(0.3):
        tints = 245 + rng.normals(2, 3, 3) * 22
        form.image.paste(Image.fromarray(tints.clip(170, 255).astype(np.uint8)).resize((width, height)))
    if style < 0.15:
        size, face = form.mm * rng.uniform(1, 3), Face.pick(rng, "latin")
        tile = face.set(face.words(rng, 12, True), size)
        for y in range(0, height, round(size * 1.2) + 1):
            for x in range(-y % (tile.width + 3) - tile.width, width, tile.width + 3):
                form.image.paste(color, (x, y), tile)
    elif style < 0.4:  # a ribbon of curves that fan out and cross
        x, ends = np.linspace(-0.1, 1.1, 80), rng.normals(2, 4)
        lines = rng.randint(12, 50)
        for share in np.linspace(0, 1, lines):
            a, b, c, d = ends[0] + share * ends[1] * 0.5
            y = 0.5 + 0.2 * a + 0.3 * b * np.sin((3 + c) * x + 2 * d)
            curves.append(np.column_stack([x * width, y * height]))
    elif style < 0.65:
        turn, radius = np.linspace(0, 14 * math.pi, 2500), form.mm * rng.uniform(15, 45)
        reach = radius * (1 + rng.uniform(0.2, 0.8) * np.sin(turn * rng.randint(20, 90) / 7))
        center = (rng.uniform(0, width), rng.uniform(0, height))
        curves.append(np.column_stack([np.cos(turn), np.sin(turn)]) * reach[:, None] + center)
    else:
        y, x = np.ogrid[:height, :width]
        wave = np.sin(x / form.mm / rng.uniform(0.8, 6)) * rng.uniform(0.3, 4) + y / form.mm
        lines = np.clip(np.sin(wave * rng.uniform(2.5, 7)) * 2 - rng.uniform(0, 1), 0, 1)
        form.image.paste(color, (0, 0), Image.fromarray((lines * 255).astype(np.uint8)))
    fine = Image.new("L", (2 * width, 2 * height))
    for curve in curves:
        ImageDraw.Draw(fine).line((2 * curve).ravel().tolist(), 255, 1 + int(form.mm / 4))
    form.image.paste(
        hsv(rng.uniform(0, 360), rng.uniform(0.1, 0.5), rng.uniform(0.5, 0.9)), (0, 0), fine.reduce(2)
    )


def _watermark(form: Form) -> None:
    rng, size = form.rng, form.mm * form.rng.uniform(30, 90)
    words = form.face.set(form.face.words(rng, rng.randint(6, 18), rng.chance(0.5)), size / 5, 1)
    figure = rng.choice([picture(rng, size), words.rotate(rng.uniform(20, 50), expand=True)])
    color = hsv(rng.uniform(0, 360), rng.uniform(0, 0.45), rng.uniform(0.6, 0.95))
    put(form.image, figure, rng.uniform(0, form.image.width), rng.uniform(0, form.image.height), color)


def _blemish(form: Form) -> None:
    """Add a punched hole, a staple, a fold, dust, or a field that is blotted or blurred out."""
    rng, mm = form.rng, form.mm
    x, y, style = rng.uniform(0, form.image.width), rng.uniform(0, form.image.height), rng.random()
    gray = (rng.randint(0, 200),) * 3
    if style < 0.2:
        radius, start = mm * rng.uniform(1.5, 4), rng.uniform(0, 360)
        hole = (x - radius, y - radius, x + radius, y + radius)
        form.draw.arc(
            hole, start, start + rng.choice([360, rng.uniform(90, 300)]), gray, rng.choice([1, 2, 3, 20])
        )
    elif style < 0.35:
        form.rule(x, y, x + mm * rng.uniform(-8, 8), y + mm * rng.uniform(-8, 8), gray, rng.scale(0.3, 1.5))
    elif style < 0.45:
        form.rule(0, y, form.image.width, y + mm * rng.gauss(0, 3), (rng.randint(150, 230),) * 3)
    elif style < 0.8:
        spread = np.array([rng.scale(1, 25), rng.scale(0.5, 15)]) * mm
        for speck in rng.normals(round(rng.scale(3, 400)), 2) * spread + (x, y):
            form.draw.circle(speck.tolist(), mm * rng.scale(0.05, 0.4), gray)
    elif style < 0.93:
        form.draw.rectangle((x, y, x + mm * rng.uniform(20, 150), y + mm * rng.uniform(5, 25)), gray)
    else:
        field = (
            round(x),
            round(y),
            round(x + mm * rng.uniform(15, 60)),
            round(y + mm * rng.uniform(4, 12)),
        )
        form.image.paste(form.image.crop(field).filter(ImageFilter.GaussianBlur(mm)), field)
