"""One self-contained web page for deciding on a batch: what needs a person comes first."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from sealseg.io.outputs import is_stream
from sealseg.report.concerns import CONCERNS, concern_of
from sealseg.report.files import Add, Run, relative
from sealseg.report.page import Fields, PageReport, count_words, encode_text, noun_of

# Cards shown at a time. The rest wait in <template>s, which a browser neither lays out nor decodes.
SHOWN = 50
MAX_PICTURES = 24  # of one die
MAX_RARE = 2  # impressions
_RANKS = {tag: rank for rank, tag in enumerate((*CONCERNS, "fine", "empty"))}

_templates = Environment(
    loader=PackageLoader("sealseg.report"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"SHOWN": SHOWN, "concern_of": concern_of, "noun_of": noun_of}


class Sighting(NamedTuple):
    """One impression of a die."""

    title: str  # of its page
    address: str | None
    picture: Fields | None


class _Review:
    """Collects the cards on disk, so that memory holds only their order."""

    def __init__(self, spool: BinaryIO, folder: str, run: Run) -> None:
        self._spool, self._folder, self._run = spool, folder, run
        self._order: list[tuple[int, float, int, int]] = []
        self._counts, self._tags = Counter[str](), Counter[str]()
        self._dies: defaultdict[str, list[Sighting]] = defaultdict(list)
        self._concerns = CONCERNS | ({"untouched": "No box"} if run.command == "redact" else {})

    def add(self, report: PageReport) -> None:
        concerns, marks = report.status, report.marks or []
        self._counts += report.counts
        subjects = {place: marks[place] for place in report.subjects}
        self._note_dies(report)
        if self._run.command == "group" and not (report.error or report.warnings):
            return  # its seals are shown under their dies
        tags = [*concerns, "check"] if concerns else ["fine"]
        tags += [] if marks or report.error else ["empty"]
        others = Counter(noun_of(mark) for place, mark in enumerate(marks) if place not in subjects)
        score = min(mark["score"] for mark in subjects.values()) if tags[0] == "doubtful" else 0
        rank = _RANKS[concerns[0] if concerns else tags[-1]]
        self._keep(
            "card.html",
            tags,
            (rank, score),
            report=report,
            concerns=concerns,
            subjects=subjects,
            others=count_words(others),
        )

    def write(self, file: BinaryIO) -> None:
        for name, sightings in self._dies.items():
            tags = ["rare" if len(sightings) <= MAX_RARE else "common"]
            self._keep(
                "die.html", tags, (len(_RANKS), int(name.rpartition("-")[2])), name=name, sightings=sightings
            )
        totals = count_words(self._counts - Counter({name: self._counts[name] for name in CONCERNS}))
        for text in _templates.get_template("report.html").generate(
            run=self._run,
            CONCERNS=self._concerns,
            count=len(self._order),
            totals=totals,
            tags=self._tags,
            cards=self._cards(),
        ):
            file.write(encode_text(text))

    def _note_dies(self, report: PageReport) -> None:
        for place, mark in enumerate(report.marks or ()):
            if "die" in mark:
                sightings = self._dies[mark["die"]]
                picture = report.previews["marks"][place]["before"] if len(sightings) < MAX_PICTURES else None
                sightings.append(Sighting(report.title, self._link(report.file, report.page), picture))

    def _keep(self, template: str, tags: list[str], rank: tuple[int, float], **fields: object) -> None:
        card = _templates.get_template(template).render(
            tags=tags, link=self._link, CONCERNS=self._concerns, **fields
        )
        self._tags.update(tags)
        self._order.append((*rank, self._spool.tell(), self._spool.write(encode_text(card))))

    def _cards(self) -> Iterator[str]:
        for _, _, offset, length in sorted(self._order):
            self._spool.seek(offset)
            yield self._spool.read(length).decode()

    def _link(self, name: str, page: int = 1) -> str | None:
        """Return the address of a file, or of a PDF's page. A pipe has none."""
        if is_stream(name):
            return None
        path = relative(name, self._folder)
        address = PureWindowsPath(path).as_uri() if os.path.splitdrive(path)[0] else quote(os.fsencode(path))
        return f"{address}#page={page}" if page > 1 and Path(name).suffix.lower() == ".pdf" else address


@contextmanager
def writer(file: BinaryIO, folder: str, run: Run) -> Iterator[Add]:
    with tempfile.TemporaryFile() as spool:
        review = _Review(spool, folder, run)
        yield review.add
        review.write(file)
