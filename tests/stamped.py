"""Pages whose every layer is known, so that no test here depends on how marks are found."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from sealseg.types import Box, Mark, Segmentation

SIZE = (720, 560)
RING = (200, 130, 480, 410)
RED, BLUE, VIOLET, GREEN, NAVY = (215, 45, 55), (50, 85, 200), (130, 60, 180), (30, 140, 110), (50, 55, 110)
BLACK = (25, 25, 25)


def layer(draw_on):
    """Return how much of each pixel a drawing covers."""
    image = Image.new("L", SIZE)
    draw_on(ImageDraw.Draw(image))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))) / 255


@cache
def text(rows=range(30, 540, 42)):
    font = ImageFont.load_default(26)
    line = "Pay 41,907.25 against the order of 12 March, invoice 88231"
    return layer(lambda draw: [draw.text((15 - y % 9, y), line, 255, font) for y in rows])


@cache
def seal(box=RING):
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2

    def draw_on(draw):
        draw.ellipse(box, outline=255, width=9)
        draw.regular_polygon((x, y, 40), 5, fill=255)
        draw.text((x, y - 75), "NORTH BANK", 255, ImageFont.load_default(28), "mm", stroke_width=1)

    uneven = np.linspace(0.6, 1, SIZE[0])
    return layer(draw_on) * uneven * np.random.default_rng(0).uniform(0.9, 1, SIZE[::-1])


@cache
def pen():
    x = np.arange(120, 600)
    return layer(lambda draw: draw.line([*zip(x, 340 + 45 * np.sin(x / 17), strict=True)], 255, 4))


def page(*inks, paper=(250, 248, 240), quality=None):
    """Return paper under some inks, each a layer and a color."""
    light = np.full((*SIZE[::-1], 3), paper, float)
    for cover, color in inks:
        light *= 1 - cover[..., None] * (1 - np.array(color) / 255)
    rgb = light.round().astype(np.uint8)
    return np.array(Image.open(io.BytesIO(encoded(rgb, "JPEG", quality=quality)))) if quality else rgb


def encoded(rgb, format, **settings):
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, format, **settings)
    return file.getvalue()


def mark(rgb, ink, kind="seal", shape="round"):
    box = Box.around(ink)
    color = tuple(int(channel) for channel in np.median(rgb[ink], axis=0))
    return Mark(kind, box, 1.0, color, ink[box.slices], shape if kind == "seal" else None)


def found(rgb, *marks):
    return Segmentation(np.zeros(rgb.shape[:2], np.uint8), marks)


@dataclass
class Stamped:
    rgb: np.ndarray
    twin: np.ndarray  # without the seal
    found: Segmentation


def stamped(color=RED, under=None, **settings):
    under = [(text(), BLACK)] if under is None else under
    rgb = page(*under, (seal(), color), **settings)
    return Stamped(rgb, page(*under, **settings), found(rgb, mark(rgb, seal() > 0.3)))


def psnr(one, other, box=RING):
    error = (one.astype(float) - other)[Box(*box).slices]
    return 10 * np.log10(255**2 / max((error**2).mean(), 1e-6))


def reddish(rgb):
    return rgb[..., 0].astype(int) - rgb[..., 1] > 50
