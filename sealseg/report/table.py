"""A spreadsheet with a row for each page."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sealseg.report.files import Add, Run
from sealseg.report.page import PageReport, encode_text

_COUNTED = {"seals": "seal", "signatures": "signature", "handwriting": "handwriting", "stamped lines": "line"}
_BETWEEN = " | "

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@].*|\s*(true|false)\s*|(?=\D*\d)"
    r"([\W\d_et年月日时分秒]|[ap]m|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+)*+",
    re.IGNORECASE | re.DOTALL,
)


@contextmanager
def writer(file: BinaryIO, folder: str, run: Run) -> Iterator[Add]:
    file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for the system's code page
    file.write(_line(_cells(PageReport("", 1), run)))

    def add(report: PageReport) -> None:
        file.write(_line(_cells(report, run).values()))

    yield add


def _cells(report: PageReport, run: Run) -> dict[str, object]:
    """Return a page's row, by the headings of its columns."""
    marks, counts = report.marks or [], report.counts
    texts = [" / ".join(each["line"] for each in mark["text"]) for mark in marks if "text" in mark]
    matches = [mark["match"] for mark in marks if "match" in mark]
    removed = [marks[place]["removed"] for place in report.subjects if "removed" in marks[place]]
    verdicts = {text: "yes" if met else "no" for text, met in report.required.items()}
    return {
        "file": report.file,
        "page": report.page,
        "status": ", ".join(report.status) or "ok",
        **{f"has {text}": verdicts.get(text) for text in run.required},
        **{heading: None if report.error else counts[noun] for heading, noun in _COUNTED.items()},
        "turned": report.turned,
        "removed": _joined(removed),
        "text": _joined(texts),
        "match": _joined([match["verdict"] for match in matches]),
        "specimen": _joined([match["specimen"] for match in matches]),
        "match score": _joined([match["score"] for match in matches]),
        "warnings": _joined(report.warnings),
        "error": report.error,
        "result": _joined(report.written),
        "die": _joined([mark["die"] for mark in marks if "die" in mark]),
        "black boxes": None if report.boxes is None else len(report.boxes),
    }


def _joined(values: list[object] | list[str]) -> object:
    return values[0] if len(values) == 1 else _BETWEEN.join(map(str, values))


def _line(cells: Iterable[object]) -> bytes:
    guarded = (f"'{cell}" if isinstance(cell, str) and _NOT_TEXT.fullmatch(cell) else cell for cell in cells)
    # All text is quoted, since LibreOffice also splits at semicolons and tabs.
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerow(guarded)
    return encode_text(line.getvalue())
