"""The jobs of `read` and `match`. They are apart from `jobs`, since only they need `sealseg.recognize`."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sealseg.batch.jobs import Search
from sealseg.batch.tasks import Result, version_of
from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.pipeline import recognizing
from sealseg.report.concerns import concern_of
from sealseg.types import Segmentation

SEALS = ("seal", "line")
Versions = list[tuple[str, list[int] | None]]


@dataclass(frozen=True)
class Read:
    search: Search
    crop: bool
    lang: str | None
    recognizer: Path | None
    versions: Versions

    @classmethod
    def of(cls, search: Search, crop: bool, lang: str | None, recognizer: str | None) -> "Read":
        """Return the job, or raise once what every page would, such as an unknown language."""
        folder = Path(recognizer).absolute() if recognizer else None
        recognizing.load_engine(lang, folder)
        return cls(search, crop, lang, folder, _versions(folder) if folder else [])

    def __call__(self, page: Page, result: Result) -> None:
        seals = _seals(self.search, self.crop, page, result)
        found = recognizing.read(page.rgb, seals, lang=self.lang, recognizer=self.recognizer)
        result.report.take(found, SEALS)
        self.search.illustrate(page, found, result.report)


@dataclass(frozen=True)
class Match:
    search: Search
    crop: bool
    specimens: recognizing.Specimens = field(repr=False)
    versions: Versions

    @classmethod
    def of(cls, search: Search, crop: bool, folder: str) -> "Match":
        return cls(search, crop, recognizing.load_specimens(folder), _versions(Path(folder).absolute()))

    def __call__(self, page: Page, result: Result) -> None:
        found = recognizing.match(page.rgb, _seals(self.search, self.crop, page, result), self.specimens)
        marks, numbers, pictures = result.report.take(found, SEALS), count(1), {}
        saves, report = "mark" in result.task.targets, result.report
        # A stamped date beside a seal matches no specimen, and that needs nobody.
        dates = [n for n in report.subjects if marks[n]["shape"] == "line" and concern_of(marks[n])]
        report.subjects = [place for place in report.subjects if place not in dates] or dates
        for place, mark in enumerate(found.marks):
            # Drawing takes longer than matching, so unasked it is only for what a person has to decide.
            shows = self.search.previews and place in report.subjects and concern_of(marks[place]) == "unsure"
            if mark.match and (saves or shows):
                pictures[place] = recognizing.draw_comparison(page.rgb, found, mark, self.specimens)
                if saves:
                    with result.open("mark", f".match-{next(numbers)}.png") as file:
                        write_picture(file, pictures[place])
                    marks[place]["file"] = report.written[-1]
        self.search.illustrate(page, found, report, pictures)


def _seals(search: Search, crop: bool, page: Page, result: Result) -> Segmentation:
    found = recognizing.as_one_seal(page.rgb) if crop else search.find(page, result)
    if not any(mark.kind == "seal" for mark in found.marks):  # or the page would pass for checked
        result.report.warnings.append("no seal was found. If the whole picture is one seal, add --crop.")
    return found


def _versions(folder: Path) -> Versions:
    """Return what changes when a folder's files do, so that `--resume` notices."""
    return [(str(path), version_of(str(path))) for path in sorted(folder.rglob("*"))]
