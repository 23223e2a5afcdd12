"""Take the marks off every page, and say what became of each."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from sealseg.api.arguments import ModelLike
from sealseg.batch.tasks import Result
from sealseg.detect.regions import RegionLike
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE
from sealseg.io.models import load_detector
from sealseg.jobs.products import CLEAN
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.report.page import Fields, PageReport, noun_of
from sealseg.separate.cleaning import Cleaned, clean
from sealseg.separate.policy import Selection
from sealseg.types import File, Mark, Segmentation


def remove_files(
    files: Files,
    output: File | None = None,
    *,
    kinds: Collection[str] = ("seal",),
    doubtful: bool = False,
    model: ModelLike = None,
    region: RegionLike | None = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Write each file without its seals, as `sealseg remove` does. A TIFF or PDF stays one document.

    `output` names a file or a folder; by default each result goes beside its input.

        (first, *_) = remove_files("contract.pdf", "clean.pdf")
    """
    request, selection = Request("remove", files, options), Selection.of(kinds, doubtful)
    request.writes(CLEAN, output)
    search = Search.of(request, model, region)
    return request.run(Remove(search, selection), search.name)


@dataclass(frozen=True)
class Remove:
    search: Search
    selection: Selection

    def __call__(self, page: Page, result: Result) -> None:
        found, report = self.search.find(page, result), result.report
        marks, cleaned = report.take(found, self.selection.kinds), self._write(page, found, result)
        for number, (mark, fields) in enumerate(zip(found.marks, marks, strict=True)):
            fields["removed"] = cleaned.removed[number]
            if troubles := cleaned.troubles.get(number):
                fields["trouble"] = list(troubles)
            self._explain(mark, fields, report, report.name_of(number), " ".join((troubles or {}).values()))
        report.untouched = set(cleaned.removed) <= {"no"}
        if report.untouched:
            report.notes.append("nothing was removed.")
        results = {}
        if self.search.previews:
            from sealseg.report.previews import surroundings

            tried = (number for number, fields in enumerate(marks) if "kept" not in fields)
            results = {number: surroundings(found.marks[number].box, cleaned.rgb) for number in tried}
        self.search.illustrate(page, found, report, results)

    def _write(self, page: Page, found: Segmentation, result: Result) -> Cleaned:
        source, target = Path(result.task.file.path), result.task.targets[CLEAN]
        if target.is_document:
            from sealseg.documents.cleaning import clean_page

            cleaned, result.encoded = clean_page(source, page, found, self.selection, target.format)
            return cleaned
        from sealseg.io.raster.retouching import write_retouched

        cleaned = clean(load_detector().segmenters, page.rgb, found, self.selection)
        note = "" if cleaned.rgb is page.rgb else CLEANED_NOTE
        with result.open(CLEAN) as file:
            if note or target.format != page.format:
                write_retouched(file, source, page, cleaned.rgb, target.format, note)
            else:
                file.write(source.read_bytes())  # nothing to remove, so not a byte changes
        return cleaned

    def _explain(self, mark: Mark, fields: Fields, report: PageReport, name: str, trouble: str) -> None:
        """Say why a mark is still there, if it is."""
        if noun_of(fields) not in self.selection.kinds:
            fields["kept"] = "unasked"
            if noun_of(fields) == "line" and "seal" in self.selection.kinds:
                report.notes.append(f"{name} is content and was kept. --kind seal,line removes it too.")
        elif not self.selection.takes(mark):
            fields["kept"] = "doubtful"
            report.warnings.append(
                f"{name} was left alone: with a score of {mark.score:.2f}, it may be a printed emblem or "
                "other print. Check it by eye. --doubtful removes it too."
            )
        elif fields["removed"] != "full":
            extent = "not cleanly" if fields["removed"] == "partial" else "not"
            report.warnings.append(f"{name} was {extent} removed. {trouble}".strip())
