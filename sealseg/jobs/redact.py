"""Black out the marks of every page, so that nothing of them can be recovered."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from sealseg.api.arguments import ModelLike, as_model
from sealseg.batch.tasks import Result
from sealseg.detect.page_cache import PageCache
from sealseg.detect.regions import PageRegion
from sealseg.detect.suspects import is_covered, suspects
from sealseg.documents import redacting
from sealseg.errors import InputError, UsageError
from sealseg.io.formats import DOCUMENT_FORMATS, FORMATS, Page, PageChoice
from sealseg.jobs.products import REDACTED
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.report.page import PageReport
from sealseg.types import KINDS, Box, File, Kind, Rgb, Segmentation


def redact_files(
    files: Files,
    output: File | None = None,
    *,
    kinds: Collection[str] = ("seal", "signature"),
    also: str | Iterable[str] = (),
    model: ModelLike = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Write each file with a black box over all that may be a mark of these kinds, as `sealseg redact` does.

    `also` adds boxes, each as `REGION` or `PAGE:REGION`. A person must check the result before publishing.
    """
    wanted = {kinds} if isinstance(kinds, str) else set(kinds)
    if not wanted or wanted.difference(KINDS):
        raise UsageError(f"{kinds!r} are no kinds of marks. Choose from {', '.join(KINDS)}.")
    extra = tuple(map(PageRegion.parse, [also] if isinstance(also, str) else also))
    # A document is written anew, so the pages that are not searched pass through the job too.
    pages = PageChoice.of(options.get("pages"))
    if FORMATS.get(Path(output or "").suffix.lower(), "PDF") in DOCUMENT_FORMATS:
        options["pages"] = PageChoice()
    request = Request("redact", files, options)
    request.writes(REDACTED, output)
    search = Search.of(request, model, None)
    return request.run(
        Redact(search, tuple(kind for kind in KINDS if kind in wanted), extra, pages), search.name
    )


@dataclass(frozen=True)
class Redact:
    search: Search
    kinds: tuple[Kind, ...]
    also: tuple[PageRegion, ...]
    pages: PageChoice  # on which marks are looked for

    def __call__(self, page: Page, result: Result) -> None:
        report, searched = result.report, page.number in self.pages.numbers(page.count, page.name)
        if missing := [each.page for each in self.also if each.page and each.page > page.count]:
            raise InputError(f"--also names page {missing[0]}, but the last one is page {page.count}.")
        found = suspects(
            as_model(self.search.model).detector, PageCache(page), self.kinds if searched else ()
        )
        for fields, mark in zip(report.take(found, ()), found.marks, strict=True):
            fields["redacted"] = is_covered(mark, page.rgb)
        boxes = [redacting.covering(box, page) for box in self._boxes(page, found)]
        report.subjects = [
            place
            for place, mark in enumerate(found.marks)
            if not is_covered(mark, page.rgb) and not any(box & mark.box == mark.box for box in boxes)
        ]
        report.boxes, report.untouched = [list(box) for box in boxes], not boxes
        if not searched:
            report.notes.append("it was not searched, as --pages leaves it out.")
        picture = self._write(page, boxes, result)
        self.search.illustrate(page, found, report, whole=picture)

    def _boxes(self, page: Page, found: Segmentation) -> Iterator[Box]:
        yield from (mark.box for mark in found.marks if is_covered(mark, page.rgb))
        yield from (
            each.region.box(page.size, found.turned) for each in self.also if each.page in (None, page.number)
        )

    def _write(self, page: Page, boxes: list[Box], result: Result) -> Rgb:
        picture, target = redacting.blacked_out(page.rgb, boxes), result.task.targets[REDACTED]
        if target.format in DOCUMENT_FORMATS:
            result.encoded = redacting.encode_redacted(
                Path(result.task.file.path), page, picture, boxes, target.format
            )
        else:
            with result.open(REDACTED) as file:
                redacting.write_redacted(file, page, picture, boxes, target.format)
        return picture
