"""What each command does with one page. A job's repr names all that its results depend on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sealseg.batch.tasks import Result
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE, write_mask, write_picture
from sealseg.io.models import encode_model, load_model
from sealseg.model import Model
from sealseg.pipeline.classifying import classify
from sealseg.pipeline.regions import Region, Requirement
from sealseg.report.lines import Fields, PageReport, noun_of
from sealseg.report.overlay import paint
from sealseg.types import Rgb, Segmentation


@dataclass(frozen=True, repr=False)
class Search:
    """How marks are looked for, and how much is reported of them."""

    model: Model | None = None  # None is the built-in one, which workers have and need not be sent
    region: Region | None = None
    color_only: bool = False
    previews: bool = False  # for a web page
    masks: bool = False  # for COCO

    def find(self, page: Page, result: Result) -> Segmentation:
        if self.model and (warning := self.model.warning(page.rgb)):
            result.report.warnings.append(warning)
        return classify(page, self.model, color_only=self.color_only, region=self.region)

    def illustrate(
        self,
        page: Page,
        found: Segmentation,
        report: PageReport,
        results: Mapping[int, Rgb] | None = None,
        required: Sequence[Requirement] = (),
    ) -> None:
        """Add what the report files need to a finished report. `results` show what became of the marks."""
        if self.previews:
            from sealseg.batch.previews import previews

            report.previews = previews(page.rgb, report, results or {}, required)
        if self.masks:
            from sealseg.report.coco import run_lengths

            report.masks = [run_lengths(mark, *found.mask.shape) for mark in found.marks]

    def __repr__(self) -> str:
        return repr(vars(self) | {"model": _fingerprint(self.model or load_model("builtin"))})


def _fingerprint(model: Model) -> object:
    """Return what tells this model from any other. `--resume` keeps only the results of the same one."""
    return model.detector.fingerprint, encode_model(model)


@dataclass(frozen=True)
class Classify:
    search: Search
    required: tuple[Requirement, ...] = ()
    reports_marks: bool = True  # by color alone, grouping the marks costs more than all the rest

    def __call__(self, page: Page, result: Result) -> None:
        found, report = self.search.find(page, result), result.report
        if self.reports_marks:
            report.take(found, {"seal", "line", "signature", *(each.kind for each in self.required)})
            report.required = {each.text: each.is_met(page.rgb, found) for each in self.required}
            report.warnings += [_lacking(each) for each in self.required if not report.required[each.text]]
            self.search.illustrate(page, found, report, required=self.required)
        if "overlay" in result.task.targets:
            # The page is ours to paint on, except that a document's writer compares the picture with it.
            picture = page.rgb.copy() if result.task.targets["overlay"].is_document else page.rgb
            paint(picture, found.mask)
            result.save("overlay", page, picture)
        if "mask" in result.task.targets:
            with result.open("mask") as file:
                write_mask(file, found.mask, page.dpi)


def _lacking(requirement: Requirement) -> str:
    place = f" in {requirement.text.partition('@')[2]}" if requirement.region else ""
    return f"no {requirement.kind} was found{place}, and --require asks for it."


@dataclass(frozen=True)
class Remove:
    search: Search
    kinds: tuple[str, ...]

    def __call__(self, page: Page, result: Result) -> None:
        from sealseg.pipeline.removing import is_doubtful

        found, report = self.search.find(page, result), result.report
        marks = report.take(found, self.kinds)
        cleaned, extents, reasons = self._clean(page, found, result)
        for number, (mark, extent) in enumerate(zip(marks, extents, strict=True)):
            mark["removed"] = extent
            reason = reasons.get(number, "Where its ink looks like print, check the result by eye.")
            self._explain(mark, report, is_doubtful(found.marks[number], found), reason)
        results = {}
        if self.search.previews:
            from sealseg.batch.previews import surroundings

            tried = (number for number, mark in enumerate(marks) if "kept" not in mark)
            results = {number: surroundings(found.marks[number].box, cleaned) for number in tried}
        self.search.illustrate(page, found, report, results)

    def _clean(
        self, page: Page, found: Segmentation, result: Result
    ) -> tuple[Rgb, Sequence[str], dict[int, str]]:
        """Return the page as it now looks, how much of each mark went, and why some stay."""
        from sealseg.pipeline import removing

        source, target = Path(result.task.file.path), result.task.targets["clean"]
        if target.is_document:
            from sealseg.pipeline.documents import clean_sheet

            done = clean_sheet(source, page, found, self.kinds, target.format)
            result.sheet = done.sheet
            return done.rgb, done.removed, done.reasons
        from sealseg.io.pages.retouching import write_retouched

        cleaned = removing.clean(page.rgb, found, self.kinds)
        note = "" if cleaned.rgb is page.rgb else CLEANED_NOTE
        with result.open("clean") as file:
            if note or target.format != page.format:
                write_retouched(file, source, page, cleaned.rgb, target.format, note)
            else:
                file.write(source.read_bytes())  # nothing to remove, so not a byte changes
        return cleaned.rgb, cleaned.removed, {}

    def _explain(self, mark: Fields, report: PageReport, doubtful: bool, reason: str) -> None:
        """Say why a mark is still there, if it is."""
        noun, box = noun_of(mark), ",".join(map(str, mark["box"]))
        if noun not in self.kinds:
            mark["kept"] = "unasked"
            if noun == "line" and "seal" in self.kinds:
                report.notes.append(
                    f"the stamped line of text at {box} is content and was kept. "
                    "--kind seal,line removes it too."
                )
        elif doubtful:
            mark["kept"] = "doubtful"
            report.warnings.append(
                f"the doubtful {noun} at {box} was left alone: by its place or its score of "
                f"{mark['score']:.2f}, it may be a printed emblem. Check it by eye."
            )
        elif mark["removed"] != "full":
            extent = "only partly" if mark["removed"] == "partial" else "not"
            report.warnings.append(f"the {noun} at {box} was {extent} removed. {reason}")


@dataclass(frozen=True)
class Extract:
    search: Search
    kinds: tuple[str, ...]

    def __call__(self, page: Page, result: Result) -> None:
        from sealseg.pipeline.removing import extract

        found = self.search.find(page, result)
        marks, numbers = (
            result.report.take(found, self.kinds),
            {id(mark): n for n, mark in enumerate(found.marks)},
        )
        counts, results = Counter[str](), {}
        for cutout in extract(page.rgb, found, self.kinds):
            kind, number = cutout.mark.kind, numbers[id(cutout.mark)]
            counts[kind] += 1
            with result.open("mark", f".{kind}-{counts[kind]}.png") as file:
                write_picture(file, cutout.rgba, "PNG", page.dpi)
            marks[number]["file"], results[number] = result.report.written[-1], cutout.rgba
        self.search.illustrate(page, found, result.report, results)


@dataclass(frozen=True)
class Flatten:
    def __call__(self, page: Page, result: Result) -> None:
        from sealseg.pipeline.flattening import flatten

        result.save("flat", page, flatten(page.rgb))
