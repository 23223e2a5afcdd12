"""Even out the light of every page."""

from dataclasses import dataclass
from typing import Unpack

from sealseg.api.flattening import flatten
from sealseg.batch.tasks import Result
from sealseg.io.formats import Page
from sealseg.jobs.products import FLAT
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.report.page import PageReport
from sealseg.types import File


def flatten_files(
    files: Files, output: File | None = None, **options: Unpack[BatchOptions]
) -> list[PageReport]:
    """Write each file with white paper in even light, as `sealseg flatten` does."""
    request = Request("flatten", files, options)
    request.writes(FLAT, output)
    return request.run(Flatten())


@dataclass(frozen=True)
class Flatten:
    def __call__(self, page: Page, result: Result) -> None:
        result.save(FLAT, page, flatten(page.rgb))
