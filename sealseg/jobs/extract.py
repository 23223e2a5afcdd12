"""Cut out the marks of every page."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Unpack

from sealseg.api.arguments import ModelLike
from sealseg.api.removing import extract
from sealseg.batch.tasks import Result
from sealseg.detect.regions import RegionLike
from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.jobs.products import PICTURE_OF_MARK
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.report.page import PageReport
from sealseg.separate.policy import CHOICES, Selection
from sealseg.types import File


def extract_files(
    files: Files,
    output: File | None = None,
    *,
    kinds: Collection[str] = CHOICES,
    straighten: bool = False,
    model: ModelLike = None,
    region: RegionLike | None = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Write each mark as a transparent PNG, as `sealseg extract` does. Each report lists them in `written`.

    `output` names a folder; by default the cut-outs go beside their input.
    """
    request = Request("extract", files, options)
    request.writes(PICTURE_OF_MARK, output)
    search = Search.of(request, model, region)
    return request.run(Extract(search, Selection.of(kinds).kinds, straighten), search.name)


@dataclass(frozen=True)
class Extract:
    search: Search
    kinds: tuple[str, ...]
    straighten: bool

    def __call__(self, page: Page, result: Result) -> None:
        found, report, counts = self.search.find(page, result), result.report, Counter[str]()
        marks, pictures = report.take(found, self.kinds), {}
        cutouts = extract(page, found, self.kinds, straighten=self.straighten)
        for number, cutout in zip(report.subjects, cutouts, strict=True):
            counts[kind := cutout.mark.kind] += 1
            with result.open(PICTURE_OF_MARK, f".{kind}-{counts[kind]}.png") as file:
                write_picture(file, cutout.rgba, "PNG", page.dpi)
            marks[number]["file"], pictures[number] = report.written[-1], cutout.rgba
        self.search.illustrate(page, found, report, pictures)
