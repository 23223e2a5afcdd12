"""One self-contained web page for deciding on a batch: what needs a person comes first."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from sealseg.io.outputs import is_stream
from sealseg.report.concerns import CONCERNS, concern_of
from sealseg.report.files import Add, Run, relative
from sealseg.report.page import PageReport, count_words, encode_text, noun_of

# Cards shown at a time. The rest wait in <template>s, which a browser neither lays out nor decodes.
SHOWN = 50
_RANKS = {tag: rank for rank, tag in enumerate((*CONCERNS, "fine", "empty"))}

_templates = Environment(
    loader=PackageLoader("sealseg.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"CONCERNS": CONCERNS, "SHOWN": SHOWN, "concern_of": concern_of, "noun_of": noun_of}


class _Review:
    """Collects the cards on disk, so that memory holds only their order."""

    def __init__(self, spool: BinaryIO, folder: str) -> None:
        self._spool, self._folder = spool, folder
        self._card = _templates.get_template("card.html")
        self._order: list[tuple[int, float, int, int]] = []
        self._counts, self._tags = Counter[str](), Counter[str]()

    def add(self, report: PageReport) -> None:
        concerns, marks = report.status, report.marks or []
        tags = [*concerns, "check"] if concerns else ["fine"]
        tags += [] if marks or report.error else ["empty"]
        self._counts += report.counts
        self._tags.update(tags)
        subjects = {place: marks[place] for place in report.subjects}
        others = Counter(noun_of(mark) for place, mark in enumerate(marks) if place not in subjects)
        card = self._card.render(
            report=report,
            concerns=concerns,
            tags=tags,
            subjects=subjects,
            others=count_words(others),
            link=self._link,
        )
        rank = _RANKS[concerns[0] if concerns else tags[-1]]
        score = min(mark["score"] for mark in subjects.values()) if tags[0] == "doubtful" else 0
        self._order.append((rank, score, self._spool.tell(), self._spool.write(encode_text(card))))

    def write(self, file: BinaryIO, run: Run) -> None:
        totals = count_words(self._counts - Counter({name: self._counts[name] for name in CONCERNS}))
        page = _templates.get_template("report.html")
        for text in page.generate(
            run=run, pages=len(self._order), totals=totals, tags=self._tags, cards=self._cards()
        ):
            file.write(encode_text(text))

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
        review = _Review(spool, folder)
        yield review.add
        review.write(file, run)
