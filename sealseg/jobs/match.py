"""Compare the seals of every page with specimens."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Unpack

from sealseg.api import recognizing
from sealseg.api.arguments import ModelLike
from sealseg.batch.tasks import Result, Versions, versions_in
from sealseg.detect.regions import RegionLike
from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.jobs.products import PICTURE_OF_MARK
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.recognize import picture
from sealseg.recognize.match import Specimens
from sealseg.report.concerns import concern_of
from sealseg.report.page import PageReport
from sealseg.separate.policy import STAMPS
from sealseg.types import File


def match_files(
    files: Files,
    specimens: File,
    output: File | None = None,
    *,
    crop: bool = False,
    model: ModelLike = None,
    region: RegionLike | None = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Return reports in which each seal has its `match` among a folder of specimens, as `sealseg match` does.

    `output` names a folder for a picture of each seal laid over its specimen.
    """
    request = Request("match", files, options)
    if output:
        request.writes(PICTURE_OF_MARK, output)
    search = Search.of(request, model, region, crop=crop)
    job = Match(search, recognizing.load_specimens(specimens), versions_in(Path(specimens).absolute()))
    return request.run(job, search.name, passed_over=[specimens])


@dataclass(frozen=True)
class Match:
    search: Search
    specimens: Specimens = field(repr=False)
    versions: Versions  # of the specimens' files

    def __call__(self, page: Page, result: Result) -> None:
        found, comparisons = recognizing.compared(page, self.search.find_seals(page, result), self.specimens)
        marks, numbers, pictures = result.report.take(found, STAMPS), count(1), {}
        saves, report = PICTURE_OF_MARK in result.task.targets, result.report
        # A stamped date beside a seal matches no specimen, and that needs nobody.
        dates = [n for n in report.subjects if marks[n]["shape"] == "line" and concern_of(marks[n])]
        report.subjects = [place for place in report.subjects if place not in dates] or dates
        for place, mark in enumerate(found.marks):
            # Unasked, a picture is only for what a person has to decide.
            shows = (
                self.search.previews
                and place in report.subjects
                and mark.match
                and mark.match.verdict != "same"
            )
            if mark.match and (saves or shows):
                comparison = comparisons.get(place)  # a blank picture has none
                pictures[place] = picture.draw(comparison) if comparison else page.rgb[mark.box.slices]
                if saves:
                    with result.open(PICTURE_OF_MARK, f".match-{next(numbers)}.png") as file:
                        write_picture(file, pictures[place])
                    marks[place]["file"] = report.written[-1]
        self.search.illustrate(page, found, report, pictures)
