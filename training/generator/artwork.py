"""The parts of a page that a designer made: titles, logos, pictures and borders."""

import numpy as np
from PIL import Image, ImageFilter

from sealseg.types import Box
from training.generator.forms import Form
from training.generator.lettering import Face, picture, put, stretched
from training.generator.logos import any_logo
from training.generator.photos import photograph


def masthead(form: Form, box: Box) -> None:
    """Print a firm's name in heavy letters, over close lines of its trade and address."""
    rng, mm, color, y = form.rng, form.mm, form.color(0.6), float(box.y0)
    script = rng.weighted({form.face.script: 6, "devanagari": 2, "latin": 2})
    tall, align = min(mm * rng.uniform(6, 16), box.height * 0.55), rng.choice([0, 0.5, 0.5, 0.5, 1])
    face = Face.pick(rng, "calligraphy" if rng.chance(0.12) else script)
    while y + tall < box.y1:
        length = box.width * rng.uniform(0.55, 1)
        text = face.words(rng, round(length / tall * rng.uniform(1.4, 2.4)) + 1, rng.chance(0.3))
        line = stretched(face.set(text, 44, rng.uniform(0, 2)), length, tall)
        solid = rng.chance(0.12)
        if solid:
            form.draw.rectangle((box.x0, y - mm / 2, box.x1, y + tall + mm / 2), color)
        x = box.x0 + (box.width - length) * align + length / 2
        put(form.image, line, x, y + tall / 2, (255, 255, 255) if solid else color)
        y += tall + mm * rng.uniform(0.4, 2.2)
        tall, face = mm * rng.uniform(2.6, 5.5), Face.pick(rng, script)
        color = color if rng.chance(0.8) else form.color(0.3)


def panel(form: Form, box: Box) -> None:
    """Print a few lines in a frame, such as a bank account's details."""
    rng, mm = form.rng, form.mm
    box = box._replace(x1=min(box.x1, box.x0 + round(mm * rng.uniform(45, 110))))
    masthead(form, box.grown(-round(1.5 * mm))) if rng.chance(0.4) else form.paragraph(box.grown(-round(mm)))
    form.draw.rounded_rectangle(box, rng.choice([0, 0, 2 * mm]), None, form.color(0.1), rng.randint(1, 2))


def margin_note(form: Form, box: Box) -> None:
    """Print a line that runs up the page."""
    rng = form.rng
    face = Face.pick(rng, rng.choice(["latin", "calligraphy"]))
    line = face.set(face.words(rng, rng.randint(8, 36)), form.mm * rng.uniform(3, 7))
    put(form.image, line.rotate(rng.choice([90, 270]), expand=True), box.x0, box.y1, form.color(0.2))


def banner(form: Form, box: Box) -> None:
    """Print a bold title in a frame, or left out of a band of color."""
    rng, face, color = form.rng, Face.pick(form.rng), form.color(0.7)
    tall = min(form.mm * rng.uniform(5, 16), box.height)
    wide = min(tall * rng.uniform(2.5, 12), box.width)
    x, y, solid = (box.x0 + box.x1) / 2, box.y0 + tall / 2, rng.chance(0.55)
    edges = (x - wide / 2, box.y0, x + wide / 2, box.y0 + tall)
    if rng.chance(0.8):
        corner, width = tall * rng.choice([0, 0.15, 0.45]), rng.randint(1, 3)
        form.draw.rounded_rectangle(edges, corner, color if solid else None, color, width)
    title = face.set(face.words(rng, round(wide / tall * 1.7) + 1, rng.chance(0.7)), 48, rng.uniform(0, 2.5))
    title = stretched(title, wide * 0.88, tall * 0.7)
    if rng.chance(0.3):  # a drop shadow
        put(form.image, title, x + form.mm / 3, y + form.mm / 3, form.black)
    put(form.image, title, x, y, (255, 255, 255) if solid else color)


def illustration(form: Form, box: Box) -> None:
    """Print a product or a scene, as a heap of drawings in one ink or several."""
    rng, side, color = form.rng, min(box.width, box.height), form.color(0.7)
    for _ in range(rng.randint(2, 6)):
        x, y = np.add(box[:2], side * (0.5 + rng.normals(2) * 0.12))
        ink = rng.choice([color, color, color, (255, 255, 255), form.color(0.6)])
        put(form.image, picture(rng, side * rng.uniform(0.4, 0.9)), x, y, ink)


def logo(form: Form, box: Box) -> None:
    rng = form.rng
    size = min(form.mm * rng.uniform(10, 36), box.height, box.width)
    x, y = box.x0 + rng.uniform(size / 2, box.width - size / 2), box.y0 + size / 2
    logo = any_logo(rng, form.color)
    logo = stretched(logo, size * logo.width / logo.height, size)
    if rng.chance(0.3):  # halftone printing softens it
        logo = logo.filter(ImageFilter.GaussianBlur(form.mm * rng.uniform(0.05, 0.14)))
    form.image.paste(logo, (round(x - logo.width / 2), box.y0), logo)
    if rng.chance(0.7):
        left, top = (
            (x + logo.width * 0.6, y - size * 0.3) if rng.chance(0.5) else (x - size * 0.7, y + size * 0.52)
        )
        tall, face = max(size * rng.uniform(0.12, 0.4), 2 * form.mm), Face.pick(rng)
        form.write(left, top, tall * rng.uniform(3, 9), tall, form.color(0.6), face, capitals=rng.chance(0.5))


def code(form: Form, box: Box) -> None:
    """Print a QR code or a bar code."""
    side, cells = round(min(form.mm * form.rng.uniform(12, 28), box.height)), form.rng.randint(21, 45)
    if form.rng.chance(0.5):
        modules = form.rng.normals(cells, cells) > 0
        eye = np.abs(np.mgrid[-3:4, -3:4]).max(axis=0) != 2
        modules[:7, :7] = modules[:7, -7:] = modules[-7:, :7] = eye
        size = (side, side)
    else:
        modules, size = form.rng.normals(1, 2 * cells) > 0, (2 * side, side // 2)
    code = Image.fromarray(modules).convert("L").resize(size, Image.Resampling.BOX)
    form.image.paste(form.color(0.1), box[:2], code.rotate(form.rng.choice([0, 0, 90]), expand=True))


def photo(form: Form, box: Box) -> None:
    rng = form.rng
    shape = (box.height, min(box.width, round(box.height * rng.uniform(0.7, 2.2))))
    photo = photograph(rng, shape)
    if rng.chance(0.4):
        put(photo, picture(rng, min(shape) * 0.8), shape[1] / 2, shape[0] / 2, form.any_color())
    form.image.paste(photo, box[:2])


def ornament(form: Form, box: Box) -> None:
    """Print a certificate's border, a chart or a technical drawing."""
    rng, color = form.rng, form.color(0.6)
    if rng.chance(0.6):
        motif, across = picture(rng, form.mm * rng.uniform(3, 9)), rng.chance(0.5)
        if rng.chance(0.5):
            x, y, half = box.x0, box.y0, max(motif.size) / 2
            form.rule(
                *((0, y, form.image.width, y) if across else (x, 0, x, form.image.height)),
                color,
                2 * half / form.mm,
            )
            color = (235, 235, 235)
        for step in range(0, max(form.image.size), max(max(motif.size) - 1, 2)):
            put(form.image, motif, *((step, box.y0) if across else (box.x0, step)), color)
        return
    for _ in range(rng.randint(2, 6)):
        x, y, radius = (
            rng.uniform(box.x0, box.x1),
            rng.uniform(box.y0, box.y1),
            form.mm * rng.uniform(2, 12),
        )
        form.rule(box.x0, y, x, y, color)
        form.rule(x, box.y0, x, box.y1, color)
        form.draw.circle((x, y), radius, None, color, round(form.mm / 4 + 0.3))
