"""Work out how a PDF page must change: to lose some marks, or to show a new picture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pikepdf
from pikepdf import ContentStreamInstruction, Matrix, Name, Rectangle

from sealseg.io.formats import Page
from sealseg.io.pdf import edits, pictures
from sealseg.io.pdf.content import UNIT, Part, State, parts
from sealseg.io.pdf.edits import Drawing, PageEdit
from sealseg.io.pdf.pictures import Picture
from sealseg.types import Box, Rgb

GROWTH = 1.3  # of an image whose old compression cannot be repeated
UNCHANGED = Picture("", b"")  # in place of a new picture
DPI = 300  # of a page whose file gives none
DEEPEST = 12  # forms within forms; a damaged file may nest them without end


def repainted(page: pikepdf.Page, picture: Rgb) -> PageEdit:
    """Return the edit that shows a picture in place of the page's images. Its text stays, under it."""
    edits.name_inline_images(page)
    stripper = _Stripper()
    drawing = stripper.revise(page, page.resources, State(Matrix())).drawing or Drawing(
        pikepdf.unparse_content_stream(pikepdf.parse_content_stream(page))
    )
    image = pictures.simplest(picture)
    size = GROWTH * stripper.size if stripper.size else float("inf")
    name = _new_name(page.resources, drawing)
    few_colors = image.getcolors(16)
    drawing.added[name] = None, pictures.lossless(image) if few_colors else pictures.jpeg_within(image, size)
    place = (Matrix(1, 0, 0, -1, 0, 1) @ edits.to_pixels(page, (1, 1)).inverse()).encode()
    drawing.content = b"q\n%s\nQ q %s cm %s Do Q" % (drawing.content, place, name.encode())
    return PageEdit(drawing, hidden=[index for index, _ in edits.shown_annotations(page)])


def new_page(page: Page, picture: Rgb) -> PageEdit:
    """Return a PDF page for a page of an image file."""
    width, height = (72 * pixels / dpi for pixels, dpi in zip(page.size, page.dpi or (DPI, DPI), strict=True))
    image = pictures.simplest(picture)
    scan = pictures.jpeg(image, page.jpeg) if page.jpeg else pictures.lossless(image)
    drawing = Drawing(f"{width:f} 0 0 {height:f} 0 0 cm /Scan Do".encode(), {"/Scan": (None, scan)})
    return PageEdit(drawing, size=(width, height))


@dataclass
class Revised:
    drawing: Drawing | None  # None if nothing changes
    boxes: list[Box]  # of all that is still drawn
    has_images: bool = False


class Reviser(ABC):
    """Goes through a page and its forms. A subclass says what becomes of images, paths and text."""

    depth = 0

    def revise(self, holder: Any, resources: Any, state: State) -> Revised:
        instructions: list[Any] = list(pikepdf.parse_content_stream(holder))
        objects = resources.get("/XObject", {})
        drawing, result, used = Drawing(), Revised(None, []), set()
        for part in list(parts(instructions, state)):
            new: Picture | Drawing | None
            name = str(next(iter(instructions[part.steps[0]].operands), "")) if part.kind == "object" else ""
            if not name:
                boxes = [rectangle_box(part.bounds)] if part.points else []
                new = None if boxes and self.drops(part, boxes[0], resources) else UNCHANGED
            elif not isinstance(thing := objects.get(name), pikepdf.Stream):
                continue
            elif thing.get("/Subtype") == Name.Image:
                boxes = [rectangle_box(part.state.matrix.transform(UNIT))]
                new, result.has_images = self.image(thing, part.state, boxes[0], resources), True
            else:
                form = self.revise_form(thing, resources, part.state)
                boxes, result.has_images = form.boxes, result.has_images or form.has_images
                new = UNCHANGED if form.drawing is None else form.drawing if boxes else None

            result.boxes += boxes if new else []
            if new is UNCHANGED:
                used.add(name)
                continue
            result.drawing = drawing
            drawing.unused.add(name)
            for step in part.steps:
                # Two of the ways to show text also start a new line, on which later text depends.
                instructions[step] = _instruction("T*") if str(instructions[step].operator) in "'\"" else None
            if new:
                drawing.added[fresh := _new_name(resources, drawing)] = name, new
                instructions[part.steps[0]] = _instruction("Do", Name(fresh))
        if result.drawing:
            drawing.unused -= used
            drawing.content = pikepdf.unparse_content_stream(
                [step for step in instructions if step is not None]
            )
        return result

    def revise_form(self, form: Any, resources: Any, state: State) -> Revised:
        if self.depth == DEEPEST:
            return Revised(None, [])
        self.depth += 1
        inner = replace(state, matrix=_matrix_of(form) @ state.matrix)
        revised = self.revise(form, form.get("/Resources", resources), inner)
        self.depth -= 1
        return revised

    @abstractmethod
    def image(self, image: Any, state: State, box: Box, resources: Any) -> Picture | None:
        """Return what takes an image's place: UNCHANGED, a new picture or nothing."""

    def drops(self, part: Part, box: Box, resources: Any) -> bool:
        return False


class _Stripper(Reviser):
    size = 0  # of the images that went, in bytes

    def image(self, image: Any, state: State, box: Box, resources: Any) -> None:
        self.size += len(image.read_raw_bytes())


def _matrix_of(form: Any) -> Matrix:
    return Matrix(*map(float, form.get("/Matrix", [])))


def fitted(form: Any, place: Rectangle) -> Matrix:
    """Return the matrix that stretches an annotation's form over its rectangle (ISO 32000-1, 12.5.5)."""
    drawn = _matrix_of(form).transform(Rectangle(form.BBox)) if "/BBox" in form else place
    across, down = place.width / (drawn.width or 1), place.height / (drawn.height or 1)
    return Matrix(across, 0, 0, down, place.llx - across * drawn.llx, place.lly - down * drawn.lly)


def _new_name(resources: Any, drawing: Drawing) -> str:
    name = f"/Sealseg{len(drawing.added)}"
    while name in resources.get("/XObject", {}):
        name += "a"
    return name


def _instruction(operator: str, *operands: Any) -> ContentStreamInstruction:
    return ContentStreamInstruction(list(operands), pikepdf.Operator(operator))


def around(boxes: Sequence[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


def rectangle_box(rectangle: Rectangle) -> Box:
    return Box(
        *map(int, np.floor([rectangle.llx, rectangle.lly])),
        *map(int, np.ceil([rectangle.urx, rectangle.ury])),
    )
