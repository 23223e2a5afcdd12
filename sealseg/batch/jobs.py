"""What each command does with one page. A job's repr names all that its results depend on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sealseg.batch.tasks import Result
from sealseg.errors import InputError
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE, write_mask, write_picture
from sealseg.io.models import encode_model, load_model
from sealseg.model import Model
from sealseg.pipeline.classifying import classify
from sealseg.report.lines import MarkFields, fields_of, noun_of
from sealseg.report.overlay import paint
from sealseg.types import Box, Mark, Segmentation


@dataclass(frozen=True, repr=False)
class Search:
    """How marks are looked for, and how much is reported of them."""

    model: Model | None = None  # None is the built-in one, which workers have and need not be sent
    region: Box | None = None
    color_only: bool = False
    thumbnails: bool = False

    def find(self, page: Page, result: Result) -> Segmentation:
        if self.region and not (self.region & Box.whole(page.rgb)).area:
            raise InputError(
                f"{result.report.title}: the region lies outside the page, which is "
                f"{page.size[0]}x{page.size[1]} pixels. Give a --region within that."
            )
        if self.model and (warning := self.model.warning(page.rgb)):
            result.report.warnings.append(warning)
        return classify(page.rgb, self.model, color_only=self.color_only, region=self.region)

    def report(self, page: Page, marks: Sequence[Mark], result: Result) -> list[MarkFields]:
        if self.thumbnails:
            from sealseg.report.html import thumbnails

            result.report.thumbnails = thumbnails(page.rgb, [mark.box for mark in marks])
        result.report.marks = [fields_of(mark) for mark in marks]
        return result.report.marks

    def __repr__(self) -> str:
        return repr(vars(self) | {"model": encode_model(self.model or load_model("builtin"))})


@dataclass(frozen=True)
class Classify:
    search: Search
    reports_marks: bool = True  # by color alone, grouping the marks costs more than all the rest

    def __call__(self, page: Page, result: Result) -> None:
        found = self.search.find(page, result)
        if self.reports_marks:
            self.search.report(page, found.marks, result)
        if "overlay" in result.task.targets:
            # The page is ours to paint on, except that a document's writer compares the picture with it.
            picture = page.rgb.copy() if result.task.targets["overlay"].is_document else page.rgb
            paint(picture, found.mask)
            result.save("overlay", page, picture)
        if "mask" in result.task.targets:
            with result.open("mask") as file:
                write_mask(file, found.mask, page.dpi)


@dataclass(frozen=True)
class Remove:
    search: Search
    kinds: tuple[str, ...]

    def __call__(self, page: Page, result: Result) -> None:
        found = self.search.find(page, result)
        marks = self.search.report(page, found.marks, result)
        for mark, removed in zip(marks, self._clean(page, found, result), strict=True):
            mark["removed"] = removed
            if warning := self._warning(mark):
                result.report.warnings.append(warning)

    def _clean(self, page: Page, found: Segmentation, result: Result) -> Sequence[str]:
        from sealseg.pipeline import documents, removing

        source, target = Path(result.task.file.path), result.task.targets["clean"]
        if target.is_document:
            result.sheet, removed = documents.clean_sheet(source, page, found, self.kinds, target.format)
            return removed
        cleaned = removing.clean(page.rgb, found, self.kinds)
        if cleaned.rgb is not page.rgb:
            result.save("clean", page, cleaned.rgb, CLEANED_NOTE)
        elif target.format == page.format and page.count == 1:
            with result.open("clean") as file:
                file.write(source.read_bytes())  # nothing to remove, so not a byte changes
        else:
            result.save("clean", page, page.rgb)
        return cleaned.removed

    def _warning(self, mark: MarkFields) -> str | None:
        noun, box = noun_of(mark), ",".join(map(str, mark["box"]))
        if noun == "line" and "line" not in self.kinds and "seal" in self.kinds:
            return (
                f"the stamped line of text at {box} is content and was kept. --kind seal,line removes it too."
            )
        if noun in self.kinds and mark["removed"] != "full":
            extent = "only partly" if mark["removed"] == "partial" else "not"
            return f"the {noun} at {box} was {extent} removed. Ink that looks like print stays."
        return None


@dataclass(frozen=True)
class Extract:
    search: Search
    kinds: tuple[str, ...]

    def __call__(self, page: Page, result: Result) -> None:
        from sealseg.pipeline.removing import extract

        found = self.search.find(page, result)
        marks = dict(zip(map(id, found.marks), self.search.report(page, found.marks, result), strict=True))
        counts = Counter[str]()
        for cutout in extract(page.rgb, found, self.kinds):
            kind = cutout.mark.kind
            counts[kind] += 1
            with result.open("cutout", f".{kind}-{counts[kind]}.png") as file:
                write_picture(file, cutout.rgba, "PNG", page.dpi)
            marks[id(cutout.mark)]["file"] = result.report.written[-1]


@dataclass(frozen=True)
class Flatten:
    def __call__(self, page: Page, result: Result) -> None:
        from sealseg.pipeline.flattening import flatten

        result.save("flat", page, flatten(page.rgb))
