"""Changes to one PDF page as plain data, so that one process can work them out and another apply them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pikepdf import Dictionary, Matrix, Name, Object, Page, Rectangle, Stream

from sealseg.io.pdf.pictures import Picture

HIDDEN, NO_VIEW = 2, 32  # annotation flags


@dataclass
class Drawing:
    """New content for a page or a form."""

    content: bytes = b""
    # Each new object by its name, with the name of the one that it was made from, if any.
    added: "dict[str, tuple[str | None, Picture | Drawing]]" = field(default_factory=dict)
    unused: set[str] = field(default_factory=set)

    def pictures(self) -> Iterator[Picture]:
        for _, new in self.added.values():
            if isinstance(new, Drawing):
                yield from new.pictures()
            else:
                yield from filter(None, (new, new.alpha))


@dataclass
class PageEdit:
    drawing: Drawing | None = None
    annotations: dict[int, Drawing | None] = field(default_factory=dict)  # by index; None takes one away
    hidden: list[int] = field(default_factory=list)  # annotations that the new drawing already shows
    size: tuple[float, float] | None = None  # in points, for a page that is new

    def pictures(self) -> Iterator[Picture]:
        for drawing in filter(None, (self.drawing, *self.annotations.values())):
            yield from drawing.pictures()


def name_inline_images(page: Page) -> None:
    """Make every image an object. The names depend only on the page, so all processes give the same."""
    page.externalize_inline_images(0)


def to_pixels(page: Page, size: tuple[int, int]) -> Matrix:
    """Return the map from a page's points to the pixels that a viewer shows."""
    crop, media = Rectangle(page.cropbox), Rectangle(page.mediabox)
    left, bottom = max(crop.llx, media.llx), max(crop.lly, media.lly)
    width, height = min(crop.urx, media.urx) - left, min(crop.ury, media.ury) - bottom
    matrix = Matrix(1 / width, 0, 0, -1 / height, -left / width, 1 + bottom / height)
    for _ in range(int(page.obj.get("/Rotate", 0)) // 90 % 4):
        matrix = matrix @ Matrix(0, 1, -1, 0, 1, 0)
    return matrix @ Matrix(size[0], 0, 0, size[1], 0, 0)


def shown_annotations(page: Page) -> Iterator[tuple[int, Any]]:
    annotations: Any = page.obj.get("/Annots", [])
    for index, annotation in enumerate(annotations):
        if (
            isinstance(annotation, Dictionary)
            and "/Rect" in annotation
            and annotation.get("/Subtype") not in (Name.Link, Name.Popup)
            and not int(annotation.get("/F", 0)) & (HIDDEN | NO_VIEW)
        ):
            yield index, annotation


def appearance(annotation: Any) -> Object | None:
    """Return the form that draws an annotation."""
    normal = annotation.get("/AP", {}).get("/N")
    if isinstance(normal, Dictionary):
        normal = normal.get(str(annotation.get("/AS", "/Off")))
    return normal if isinstance(normal, Stream) else None
