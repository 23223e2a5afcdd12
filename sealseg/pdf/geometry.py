"""Where a PDF page and its annotations lie, in the pixels that a viewer shows."""

import math
from collections.abc import Iterator
from typing import Any

from pikepdf import Array, Dictionary, Matrix, Name, Page, Rectangle, Stream

from sealseg.pdf.resources import entries
from sealseg.types import Box

HIDDEN, PRINT, NO_ROTATE, NO_VIEW = 2, 4, 16, 32  # annotation flags


def to_pixels(page: Page, size: tuple[int, int]) -> Matrix:
    """Return the map from a page's points to its pixels."""
    crop, media = Rectangle(page.cropbox), Rectangle(page.mediabox)
    shown = crop & media
    shown = shown if shown.width > 0 and shown.height > 0 else media  # as viewers take an empty CropBox
    left, bottom, width, height = shown.llx, shown.lly, shown.width, shown.height
    matrix = Matrix(1 / width, 0, 0, -1 / height, -left / width, 1 + bottom / height)
    for _ in range(_turns(page)):
        matrix = matrix @ Matrix(0, 1, -1, 0, 1, 0)
    return matrix @ Matrix(size[0], 0, 0, size[1], 0, 0)


def box_of(rectangle: Rectangle) -> Box:
    """Return the pixels that a rectangle touches."""
    return Box(*map(math.floor, rectangle.lower_left), *map(math.ceil, rectangle.upper_right))


def annotations(page: Page) -> list[tuple[int, Any]]:
    """Return a page's annotations with their indices. Files also list things that are none."""
    listed: Any = page.obj.get("/Annots")
    return [
        it for it in enumerate(listed if isinstance(listed, Array) else ()) if isinstance(it[1], Dictionary)
    ]


def shown_annotations(page: Page) -> Iterator[tuple[int, Any]]:
    """Yield the annotations that show on a screen or in print, with their indices."""
    for index, annotation in annotations(page):
        flags = int(annotation.get("/F", 0))
        shown = "/Rect" in annotation and not flags & HIDDEN and flags & (NO_VIEW | PRINT) != NO_VIEW
        if shown and annotation.get("/Subtype") not in (Name.Link, Name.Popup):
            yield index, annotation


def appearance(annotation: Any) -> Stream | None:
    """Return the form that draws an annotation."""
    normal = entries(annotation, "/AP").get("/N")
    if isinstance(normal, Dictionary):
        normal = normal.get(str(annotation.get("/AS", "/Off")))
    return normal if isinstance(normal, Stream) else None


def lend_resources(page: Page) -> None:
    """Give the page's resources to the appearances that rely on them, before its own are pruned."""
    for _, annotation in annotations(page):
        if (form := appearance(annotation)) is not None and "/Resources" not in form:
            form.Resources = Dictionary(dict(page.resources.items()))


def placement(page: Page, annotation: Any, form: Any) -> Matrix:
    """Return the matrix that stretches an annotation's form over its rectangle (ISO 32000-1, 12.5.5)."""
    place = Rectangle(annotation.Rect)
    drawn = Matrix(*map(float, form.get("/Matrix", []))).transform(
        Rectangle(form.get("/BBox", annotation.Rect))
    )
    across, down = place.width / (drawn.width or 1), place.height / (drawn.height or 1)
    matrix = Matrix(across, 0, 0, down, -across * drawn.llx, -down * drawn.ury)
    if int(annotation.get("/F", 0)) & NO_ROTATE:  # it turns back about its top left corner
        matrix = matrix @ Matrix().rotated(90 * _turns(page))
    return matrix @ Matrix(1, 0, 0, 1, place.llx, place.ury)


def _turns(page: Page) -> int:
    return int(page.obj.get("/Rotate", 0)) // 90 % 4
