"""Dies with known text, and pages stamped with them, whose marks are given and not found."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sealseg.recognize.impression import Impression
from sealseg.types import Box, Mark, Segmentation
from training.generator import dies
from training.generator.lettering import Face, put

FONT = Face("latin", Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf"))
RED, BLUE = (205, 40, 50), (50, 60, 190)


def ring(top="HARBOR SUPPLIES LTD", bottom="", middle="", inner="", height=480):
    face = Image.new("L", (480, height))
    dies.rim(face, 0, 9)
    dies.arc(face, FONT, top, 46, 44, min(0.22 * len(top), 4.4), 255, 0)
    dies.arc(face, FONT, bottom, 46, 38, -0.17 * len(bottom), 255, 0)
    dies.rim(face, 82, 4)
    dies.arc(face, FONT, inner, 116, 34, 4.8, 255, 0)
    put(face, FONT.set(middle, 44) if middle else dies.star(110), 240, height / 2)
    return face


def stamp(*lines, framed=False):
    face = Image.new("L", (520, 30 + 70 * len(lines)))
    for row, line in enumerate(lines):
        put(face, FONT.set(line, 46), 260, 50 + 70 * row)
    if framed:
        ImageDraw.Draw(face).rectangle((0, 0, 519, face.height - 1), None, 255, 6)
    return face


def pressed(face, angle=0, zoom=0.7, weight=0):
    """Return ink from 0 to 1. A `weight` of 1 or -1 makes every stroke thicker or thinner."""
    face = face.crop((-30, -30, face.width + 30, face.height + 30))
    if weight:
        face = face.filter(ImageFilter.MaxFilter(3) if weight > 0 else ImageFilter.MinFilter(3))
    face = face.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    face = face.resize([round(side * zoom) for side in face.size], Image.Resampling.LANCZOS)
    return np.asarray(face, np.float32) / 255


def impression(face, **how):
    ink = pressed(face, **how)
    return Impression.of(ink, 0 * ink)


def on_paper(ink, color=RED, printed=""):
    """Return a page with this ink, perhaps over a line of print, and what a perfect finder would say."""
    paper = Image.new("RGB", ink.shape[::-1], (250, 249, 245))
    ImageDraw.Draw(paper).text((0, 0.3 * len(ink)), printed, (20, 20, 20), FONT.font(16))
    rgb = (np.asarray(paper) * (1 - ink[..., None] * (1 - np.divide(color, 255)))).astype(np.uint8)
    box = Box.around(ink > 0.4)
    mark = Mark("seal", box, 1.0, color, (ink > 0.4)[box.slices], "round")
    return rgb, Segmentation((ink > 0.4).astype(np.uint8), [mark])
