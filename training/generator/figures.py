"""Printed drawings whose curves and rings could pass for a pen's or a seal's."""

import numpy as np
from PIL import Image

from sealseg.types import Box
from training.generator.dies import SIZE, doodle
from training.generator.forms import Form
from training.generator.lettering import Face, put, stretched


def chart(form: Form, box: Box) -> None:
    rng, mm, style = form.rng, form.mm, form.rng.random()
    box = box._replace(x1=min(box.x1, box.x0 + round(box.height * rng.uniform(1, 2))))
    if style < 0.2:
        disc = (box.x0, box.y0, box.x0 + box.height, box.y1)
        for start in sorted(rng.uniform(0, 360) for _ in range(5)):
            form.draw.pieslice(disc, start, 360, rng.choice([None, form.any_color()]), form.black)
        return
    level = rng.choice([box.y1, box.y1, (box.y0 + box.y1) / 2])
    upright = rng.choice([box.x0, box.x0, (box.x0 + box.x1) / 2])
    form.rule(box.x0, level, box.x1, level, form.black)
    form.rule(upright, box.y0, upright, box.y1, form.black)
    for x in np.linspace(box.x0, box.x1, rng.randint(2, 7)):
        form.caption(x, level + mm, 2, 2.4 * mm, "ma")
    for y in np.linspace(box.y0, box.y1, rng.choice([0, 4, 8])):
        form.caption(box.x0 - mm, y, 3, 2.4 * mm, "rm")
    along = np.linspace(0, 1, rng.choice([4, 8, 25, 60, 200]))
    for _ in range(rng.randint(1, 4)):
        wave = np.sin(along * rng.scale(2, 25) + rng.uniform(0, 6)) * np.exp(-along * rng.uniform(0, 3))
        curve = wave if rng.chance(0.35) else np.cumsum(rng.normals(len(along))) / len(along) ** 0.5
        curve = curve + rng.normals(len(along)) ** 3 * rng.choice([0, 0, 0.03])  # a measurement's spikes
        points = np.column_stack([along * box.width, (0.5 + curve.clip(-1, 1) / 2) * box.height]) + box[:2]
        color, width = form.color(0.6), max(round(mm * rng.scale(0.15, 0.8)), 1)
        if style > 0.75:  # a scatter plot, with its trend
            points = np.linspace(points[0], points[-1], rng.randint(10, 60))
            for point in points + rng.normals(*points.shape) * box.height * rng.uniform(0.02, 0.1):
                form.draw.circle(tuple(point), width + 0.5, color)
        form.draw.line(points.ravel().tolist(), color, width)
    if rng.chance(0.4):
        form.draw.rectangle(box, None, form.black)


def diagram(form: Form, box: Box) -> None:
    """Print a flow chart or a geometric figure: labeled rings and boxes, joined by lines."""
    rng, mm = form.rng, form.mm
    x, last, width = box.x0, None, max(round(mm * rng.scale(0.15, 1)), 1)
    shape, stretch = rng.random(), rng.choice([1, 1, rng.uniform(1, 2)])
    while x < box.x1:
        radius, color = box.height * rng.uniform(0.2, 0.5), form.color(0.65)
        y = rng.uniform(box.y0 + radius, box.y1 - radius)
        edges, middle = (x, y - radius, x + 2 * radius * stretch, y + radius), x + radius * stretch
        ground = rng.choice([None, None, tuple(215 + channel // 7 for channel in color)])
        if shape < 0.65:
            form.draw.ellipse(edges, ground, color, width)
        else:
            form.draw.rounded_rectangle(edges, rng.choice([0, 2 * mm]), ground, color, width)
        if rng.chance(0.8):
            size = min(mm * rng.uniform(2.5, 5), radius * 0.7)
            text = form.face.words(rng, round(radius * stretch / size * rng.uniform(1, 3)) + 1)
            form.draw.text((middle, y), text, rng.choice([color, form.black]), form.face.font(size), "mm")
        else:
            form.draw.regular_polygon((middle, y, radius), rng.randint(3, 6), rng.randint(0, 90), None, color)
        if last:
            form.draw.line((*last, x, y), color, width)
        last, x = (edges[2], y), edges[2] + mm * rng.uniform(4, 25)


def geometry(form: Form, box: Box) -> None:
    """Print a textbook's figure: axes, a conic, and lines between lettered points."""
    rng, color, width = form.rng, form.color(0.4), max(round(form.mm * 0.25), 1)
    half = min(box.width, box.height) / 2
    center, along = np.add(box[:2], half), np.linspace(-1, 1, 40)
    arcs = rng.choice([(np.cos(along * np.pi), np.sin(along * np.pi)), (0.3 + along**2 * 0.6, along)])
    curve = np.column_stack(arcs)[:, :: rng.choice([1, -1])] * (0.9, rng.uniform(0.5, 0.9))
    corners = rng.choices(list(curve), k=rng.randint(3, 7))
    for path in rng.sample([curve, -curve, [(-1, 0), (1, 0)], [(0, -1), (0, 1)], corners, corners], 4):
        form.draw.line((center + np.multiply(path, half)).ravel().tolist(), color, width)
    for corner in corners:
        form.caption(*center + corner * half, 1, 3 * form.mm)


def sketch(form: Form, box: Box) -> None:
    """Print a line drawing: wires and coils, or contours."""
    rng, color, width = form.rng, form.color(0.3), max(round(form.mm * form.rng.uniform(0.15, 0.5)), 1)
    side = min(box.width, box.height)
    if rng.chance(0.4):
        canvas = Image.new("L", (SIZE, 340))
        doodle(rng, canvas, rng.randint(15, 70))
        put(form.image, stretched(canvas, side * 1.4, side), box.x0 + side * 0.7, box.y0 + side / 2, color)
        return
    x, y = box.x0 + side / 2, box.y0 + side / 2
    for step in range(rng.randint(6, 22)):
        to = (rng.uniform(box.x0, box.x0 + 1.5 * side), y) if step % 2 else (x, rng.uniform(box.y0, box.y1))
        points = np.linspace((x, y), to, 60)
        if rng.chance(0.2):
            points[:, step % 2] += np.abs(np.sin(np.linspace(0, np.pi * rng.randint(3, 7), 60))) * 2 * form.mm
        form.draw.line((*points.ravel().tolist(), *to), color, width)
        x, y = to
        if rng.chance(0.3):
            form.caption(x + form.mm, y, 2, 3.5 * form.mm)


def formulas(form: Form, box: Box) -> None:
    rng, face, color = form.rng, Face.pick(form.rng, "mathematics"), form.color(0.25)
    size = form.mm * rng.uniform(2.8, 6)
    for y in np.arange(box.y0 + size, box.y1, size * 3.2):
        x = box.x0
        while x < box.x1 - 3 * size:
            large = rng.chance(0.3)
            term = face.set(rng.choice("∑∫()√{}") if large else face.words(rng, 4), size * (1 + large))
            stacked = not large and rng.chance(0.35)
            for lift in (-0.65, 0.65) if stacked else (0,):
                put(form.image, term, x + term.width / 2, y + lift * size, color)
            if stacked:
                form.rule(x, y, x + term.width, y, color, 0.15)
            x += term.width + size * 0.3
