"""Find a page's inks, show them, and turn the ones that the user names into labels."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sealseg.color.clusters import PAPER, Inks, P, Q
from sealseg.color.samples import scattered
from sealseg.errors import InputError
from sealseg.io.labels.points import Points
from sealseg.types import Ink, Label, Rgb

POINTS_PER_INK = 40
CAPTION_PX, GAP_PX, COLUMNS = 44, 8, 3


def find_inks(rgb: Rgb, q: float = Q, p: float = P) -> Inks:
    """Return the distinct inks of an H x W x 3 page. A larger `q` tells closer hues apart."""
    return Inks.of(rgb, q, p)


def captions(inks: Inks) -> list[str]:
    return [f"{n:<3} #{bytes(ink.color).hex()} {ink.share:7.1%}" for n, ink in enumerate(inks.found, 1)]


def draw_sheet(inks: Inks) -> Rgb:
    """Return a picture of the page, and beside it each ink alone on white."""
    height, width = inks.layers.shape
    across, down = max(width, 320) + GAP_PX, height + CAPTION_PX + GAP_PX
    panels = ["page", *captions(inks)]
    columns = 2 if len(panels) == 4 else min(len(panels), COLUMNS)
    size = (columns * across + GAP_PX, -(-len(panels) // columns) * down)
    sheet, picture = Image.new("RGB", size, (225, 225, 225)), Image.fromarray(inks.picture)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(26)
    for place, caption in enumerate(panels):
        x, y = place % columns * across + GAP_PX, place // columns * down + CAPTION_PX
        draw.text((x, y - 10), caption, "black", font, "ls")
        sheet.paste("white", (x, y, x + width, y + height))
        sheet.paste(picture, (x, y), Image.fromarray(inks.layers == place - 1) if place else None)
    return np.asarray(sheet)


def points_of(rgb: Rgb, inks: Inks, names: Mapping[int, Ink]) -> Points:
    """Label some pixels of each ink. `names` goes by their numbers, from 1; the rest is background."""
    if unknown := [number for number in names if not 1 <= number <= len(inks.found)]:
        raise InputError(
            f"there is no ink {unknown[0]}, only {len(inks.found)}. Take a number from the sheet."
        )
    points: Points = {}
    for index in [*range(len(inks.found)), PAPER]:
        places = inks.sure_places(rgb, index)
        for place in places[scattered(len(places), POINTS_PER_INK)].tolist():
            y, x = divmod(place, rgb.shape[1])
            points[x, y] = Label(names.get(index + 1, Ink.BACKGROUND))
    return points
