"""Read the seals of every page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from sealseg.api import recognizing
from sealseg.api.arguments import ModelLike
from sealseg.batch.tasks import Result, Versions, versions_in
from sealseg.detect.regions import RegionLike
from sealseg.errors import UsageError
from sealseg.io.formats import Page
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.report.page import PageReport
from sealseg.separate.policy import STAMPS
from sealseg.types import File


def read_files(
    files: Files,
    *,
    crop: bool = False,
    lang: str | None = None,
    recognizer: File | None = None,
    model: ModelLike = None,
    region: RegionLike | None = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Return reports in which each seal has its `text`, as `sealseg read` does."""
    if lang and recognizer:
        raise UsageError("--lang and --recognizer each choose what reads the text. Give one of them.")
    request, folder = Request("read", files, options), Path(recognizer).absolute() if recognizer else None
    search = Search.of(request, model, region, crop=crop)
    recognizing.load_engine(lang, folder)  # so that an unknown language fails once, and not on every page
    return request.run(Read(search, lang, folder, versions_in(folder) if folder else []), search.name)


@dataclass(frozen=True)
class Read:
    search: Search
    lang: str | None
    recognizer: Path | None
    versions: Versions  # of the recognizer's files

    def __call__(self, page: Page, result: Result) -> None:
        seals = self.search.find_seals(page, result)
        found = recognizing.read(page, seals, lang=self.lang, recognizer=self.recognizer)
        result.report.take(found, STAMPS)
        self.search.illustrate(page, found, result.report)
