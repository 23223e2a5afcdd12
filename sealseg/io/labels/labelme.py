"""Drawings from labelme, whose areas are rough: inside one, only the mark's own ink takes the class."""

import base64
import io
from dataclasses import replace
from math import dist, floor
from typing import Any, NamedTuple, cast

import numpy as np
from PIL import Image, ImageDraw

from sealseg.color.areas import marks_own
from sealseg.color.samples import pool
from sealseg.errors import InputError
from sealseg.imaging.paper import Paper
from sealseg.io.labels.points import (
    Points,
    add_point,
    class_named,
    coordinates,
    labels_of,
    name_of,
    paint_points,
)
from sealseg.io.small import shown
from sealseg.types import Bits, Box, Ink, Kind, Label, Labels, Rgb

FEWEST_POINTS = {
    "polygon": 3,
    "oriented_rectangle": 3,
    "rectangle": 2,
    "circle": 2,
    "line": 2,
    "linestrip": 2,
    "mask": 2,
}
LINE_WIDTH = 10  # as labelme itself draws lines into masks
LINE_POINTS = 200  # that stand for a line, when marks are taught
MAX_COVER = 20  # times over that the shapes' boxes may cover the page, which bounds the work
AGAIN = "Save the file again from labelme."


class Area(NamedTuple):
    label: Label
    kind: str
    corners: list[tuple[float, float]]
    picture: Any  # a mask shape's PNG, in base 64

    @property
    def box(self) -> Box:
        corners, reach = self.corners, LINE_WIDTH if self.kind.startswith("line") else 0
        if self.kind == "circle":
            corners, reach = corners[:1], int(dist(corners[0], corners[1])) + 1
        xs, ys = zip(*corners, strict=True)
        return Box(floor(min(xs)), floor(min(ys)), floor(max(xs)) + 1, floor(max(ys)) + 1).grown(reach)


def draw_shapes(document: dict[str, Any], rgb: Rgb) -> Labels:
    """Return a labelme file's labels. If it names no background, that is all outside its areas."""
    page = Box.whole(rgb)
    size = (document.get("imageWidth") or page.width, document.get("imageHeight") or page.height)
    if coordinates(size) != (page.width, page.height):
        raise InputError(
            f"it was drawn on {size[0]}x{size[1]} pixels, but the page is {page.width}x{page.height}. "
            "Label the page at its own size."
        )
    areas, points = _parse(document["shapes"], page)
    complete = Label.BACKGROUND not in {*points.values(), *(area.label for area in areas)} and bool(
        areas or not points
    )
    mask = np.full(rgb.shape[:2], Ink.BACKGROUND if complete and areas else Ink.UNLABELED, np.uint8)
    paper, boxes, strokes = Paper.of(rgb), list[tuple[Kind | None, Box]](), dict(points)
    # Marks go on top of background, and seals first: a signature's area often takes in part of one.
    for area in sorted(areas, key=lambda area: area.label):
        box = area.box & page
        inside, window = _inside(area, box), mask[box.slices]
        if area.label:
            inside &= (window == Ink.BACKGROUND) | (window == Ink.UNLABELED)
            window[inside] = Ink.UNLABELED
            inside = marks_own(area.label.ink, rgb, paper, box, inside)
        window[inside] = area.label.ink
        if area.kind.startswith("line"):  # it runs along a mark, and does not outline it
            y, x = np.divmod(pool(inside, LINE_POINTS), box.width)
            strokes |= dict.fromkeys(
                zip((x + box.x0).tolist(), (y + box.y0).tolist(), strict=True), area.label
            )
        else:
            boxes.append((cast(Kind, name_of(area.label)) if area.label else None, box))
    by_pixels = (
        labels_of(strokes, mask.shape, Label.HANDWRITING in strokes.values()) if strokes else Labels(mask)
    )
    return replace(by_pixels, mask=paint_points(points, mask), areas=boxes, complete=complete)


def _parse(shapes: object, page: Box) -> tuple[list[Area], Points]:
    if not isinstance(shapes, list):
        raise InputError(f'"shapes" is not a list. {AGAIN}')
    areas: list[Area] = []
    points: Points = {}
    near = page.grown(max(page.width, page.height))
    for number, shape in enumerate(shapes, 1):
        if not isinstance(shape, dict) or not isinstance(shape.get("points"), list):
            raise InputError(f"shape {number} has no list of points. {AGAIN}")
        label, kind = (
            class_named(shape.get("label")),
            str(shape.get("shape_type") or "polygon").strip().lower(),
        )
        if kind in ("point", "points"):
            for pair in shape["points"]:
                add_point(points, pair, label, (page.height, page.width))
            continue
        if kind not in FEWEST_POINTS:
            raise InputError(f"shape {number} is of the unknown type {shown(kind)}. Draw it as a polygon.")
        area = Area(label, kind, [coordinates(pair) for pair in shape["points"]], shape.get("mask"))
        if len(area.corners) < FEWEST_POINTS[kind]:
            raise InputError(f"shape {number} has too few points for a {kind}. Draw it again.")
        strays = any(not (near.x0 <= x <= near.x1 and near.y0 <= y <= near.y1) for x, y in area.corners)
        if strays or not (area.box & page).area:
            raise InputError(
                f"shape {number} is outside the page of {page.width}x{page.height} pixels. Draw it again."
            )
        areas.append(area)
    if sum((area.box & page).area for area in areas) > MAX_COVER * page.area:
        raise InputError(f"its shapes cover the page more than {MAX_COVER} times. Remove the repeated ones.")
    return areas, points


def _inside(area: Area, box: Box) -> Bits:
    canvas = Image.new("1", (box.width, box.height))
    draw = ImageDraw.Draw(canvas)
    corners = [(x - box.x0, y - box.y0) for x, y in area.corners]
    if area.kind in ("polygon", "oriented_rectangle"):
        draw.polygon(corners, fill=1, outline=1)
    elif area.kind == "rectangle":
        canvas.paste(1, (0, 0, *canvas.size))
    elif area.kind == "circle":
        draw.circle(corners[0], dist(corners[0], corners[1]), fill=1)
    elif area.kind == "mask":
        canvas.paste(_decode(area), area.box.inside(box)[:2])
    else:
        draw.line(corners, fill=1, width=LINE_WIDTH)
    return np.array(canvas)


def _decode(area: Area) -> Image.Image:
    try:
        with Image.open(io.BytesIO(base64.b64decode(area.picture)), formats=["PNG"]) as picture:
            if picture.width * picture.height > area.box.grown(1).area:
                raise ValueError("larger than its box")
            return Image.fromarray(np.asarray(picture.convert("L")) > 0)
    except Exception as error:  # on damaged data, Pillow raises nearly every built-in exception
        raise InputError(f"the picture of a mask shape is damaged. {AGAIN}") from error
