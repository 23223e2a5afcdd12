"""Work out how a PDF page must change: to lose some marks, or to show a new picture."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pikepdf
from pikepdf import ContentStreamInstruction, Matrix, Name, Rectangle

from sealseg.io.formats import Page
from sealseg.io.rewrite import edits, pictures, scratch
from sealseg.io.rewrite.content import UNIT, Paint, Part, State, parts
from sealseg.io.rewrite.edits import Drawing, PageEdit
from sealseg.io.rewrite.images import GROWTH, UNCHANGED, Placed, around, clean_image, rectangle_box
from sealseg.io.rewrite.pictures import Picture
from sealseg.separate.erase import same_hue
from sealseg.types import Box, Color, Mark, Removed, Rgb

DPI = 300  # of a page whose file gives none
DEEPEST = 12  # forms within forms; a damaged file may nest them without end


def without_marks(
    page: pikepdf.Page, rgb: Rgb, chosen: Mapping[int, Mark], spared: Sequence[Mark]
) -> tuple[PageEdit | None, dict[int, Removed]]:
    """Return the edit that takes marks out of whatever draws them, and how much of each it takes."""
    edits.name_inline_images(page)
    cleaner = _Cleaner(rgb, chosen, spared)
    matrix = edits.to_pixels(page, (rgb.shape[1], rgb.shape[0]))
    edit = PageEdit(cleaner.revise(page, page.resources, State(matrix)).drawing)
    cleaner.in_annotations = True
    for index, annotation in edits.shown_annotations(page):
        place, form = Rectangle(annotation.Rect), edits.appearance(annotation)
        if form is None:
            if cleaner.takes_whole([rectangle_box(matrix.transform(place))]):
                edit.annotations[index] = None
        elif cleaner.marks_at(rectangle_box(matrix.transform(place))):
            revised = cleaner.revise_form(form, page.resources, State(_fitted(form, place) @ matrix))
            if revised.drawing:
                edit.annotations[index] = revised.drawing if revised.boxes else None
    return edit if edit.drawing or edit.annotations else None, cleaner.removed()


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
class _Revised:
    drawing: Drawing | None  # None if nothing changes
    boxes: list[Box]  # of all that is still drawn
    has_images: bool = False


class _Reviser(ABC):
    """Goes through a page and its forms. A subclass says what becomes of images, paths and text."""

    depth = 0

    def revise(self, holder: Any, resources: Any, state: State) -> _Revised:
        instructions: list[Any] = list(pikepdf.parse_content_stream(holder))
        objects = resources.get("/XObject", {})
        drawing, result, used = Drawing(), _Revised(None, []), set()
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

    def revise_form(self, form: Any, resources: Any, state: State) -> _Revised:
        if self.depth == DEEPEST:
            return _Revised(None, [])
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


class _Stripper(_Reviser):
    size = 0  # of the images that went, in bytes

    def image(self, image: Any, state: State, box: Box, resources: Any) -> None:
        self.size += len(image.read_raw_bytes())


@dataclass
class _Cleaner(_Reviser):
    rgb: Rgb
    chosen: Mapping[int, Mark]
    spared: Sequence[Mark]
    in_annotations: bool = False
    results: list[tuple[int, Removed]] = field(default_factory=list)  # one for each part of a mark
    colors: dict[tuple[Paint, int], Color] = field(default_factory=dict)

    def removed(self) -> dict[int, Removed]:
        """A mark went fully if every part of it did."""
        removed: dict[int, Removed] = {}
        for number, result in self.results:
            removed[number] = result if removed.get(number, result) == result else "partial"
        return removed

    def marks_at(self, box: Box) -> dict[int, Mark]:
        return {number: mark for number, mark in self.chosen.items() if (mark.box & box.grown(1)).area}

    def image(self, image: Any, state: State, box: Box, resources: Any) -> Picture | None:
        marks, matrix = self.marks_at(box), state.matrix
        if not marks or abs(matrix.a * matrix.d - matrix.b * matrix.c) < 1:
            return UNCHANGED
        color = self._color(state.fill, resources) if image.get("/ImageMask", False) else (0, 0, 0)
        outcome = clean_image(Placed(image, matrix, color, self.in_annotations), self.rgb, marks, self.spared)
        self.results += outcome.removed.items()
        return outcome.picture if outcome.removed else UNCHANGED

    def drops(self, part: Part, box: Box, resources: Any) -> bool:
        """A path or a run of text is a mark's if it has the mark's hue and lies within it."""
        for number, mark in self.marks_at(box).items():
            colors = (self._color(paint, resources) for paint in part.paints)
            if _within(box, mark) and any(same_hue(mark.color, color) for color in colors):
                if any(_within(box, other) and same_hue(mark.color, other.color) for other in self.spared):
                    self.results.append((number, "no"))
                    return False
                self.results.append((number, "full"))
                return True
        return False

    def revise_form(self, form: Any, resources: Any, state: State) -> _Revised:
        revised = super().revise_form(form, resources, state)
        if not revised.drawing and not revised.has_images and self.takes_whole(revised.boxes):
            return _Revised(Drawing(), [])
        return revised

    def takes_whole(self, boxes: list[Box]) -> bool:
        """Tell whether a group of lines is a mark and nothing more. That finds black marks too."""
        if not boxes:
            return False
        box = around(boxes)
        for number, mark in self.marks_at(box).items():
            if _within(box, mark) and (box & mark.box).area > 0.8 * mark.box.area:
                self.results.append((number, "full"))
                return True
        return False

    def _color(self, paint: Paint, resources: Any) -> Color:
        key = paint, hash(repr(resources.get("/ColorSpace", {}).get(paint[0])))
        if key not in self.colors:
            self.colors[key] = scratch.draw_color(paint, resources)
        return self.colors[key]


def _within(box: Box, mark: Mark) -> bool:
    """The slack is for a curve's control points, which lie outside it."""
    return (box & mark.box.grown(max(mark.box.width, mark.box.height) // 8 + 2)) == box


def _matrix_of(form: Any) -> Matrix:
    return Matrix(*map(float, form.get("/Matrix", [])))


def _fitted(form: Any, place: Rectangle) -> Matrix:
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
