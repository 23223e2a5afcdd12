"""Which objects of a PDF page draw a mark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pikepdf
from pikepdf import Rectangle

from sealseg.imaging.hue import is_gray, same_hue
from sealseg.io.pdf import edits, scratch
from sealseg.io.pdf.content import Paint, Part, State
from sealseg.io.pdf.edits import Drawing, PageEdit
from sealseg.io.pdf.pictures import Picture
from sealseg.io.pdf.revise import UNCHANGED, Revised, Reviser, around, fitted, rectangle_box
from sealseg.pipeline.documents.images import Placed, clean_image
from sealseg.types import Box, Color, Mark, Removed, Rgb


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
            revised = cleaner.revise_form(form, page.resources, State(fitted(form, place) @ matrix))
            if revised.drawing:
                edit.annotations[index] = revised.drawing if revised.boxes else None
    return edit if edit.drawing or edit.annotations else None, cleaner.removed()


@dataclass
class _Cleaner(Reviser):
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
            if (
                not is_gray(mark.color)
                and _within(box, mark)
                and any(same_hue(mark.color, color) for color in colors)
            ):
                if any(_within(box, other) and same_hue(mark.color, other.color) for other in self.spared):
                    self.results.append((number, "no"))
                    return False
                self.results.append((number, "full"))
                return True
        return False

    def revise_form(self, form: Any, resources: Any, state: State) -> Revised:
        revised = super().revise_form(form, resources, state)
        if not revised.drawing and not revised.has_images and self.takes_whole(revised.boxes):
            return Revised(Drawing(), [])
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
