"""The held-out pages on which networks are validated, and on which the SVMs are fitted and calibrated."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import resize
from sealseg.types import Box, Kind, Rgb
from training.data.corpus import Sheet, Split
from training.data.pages import MarkedPage
from training.data.scans import Truth
from training.generator.rng import Rng


class ValidationPage(NamedTuple):
    group: str  # "real", "one-bit", "altered" or "drawn"
    source: str
    coarse: Rgb
    marks: Sequence[Truth]
    ignored: Sequence[Box]
    kinds: frozenset[Kind]  # those of which `marks` lists all


def real_pages(split: Split) -> Iterator[ValidationPage]:
    """Yield the real pages as they are."""
    for sheet in split.real:
        zoom = coarse_zoom(Box.whole(sheet.pixels))
        marks, ignored = ([each.scaled(zoom) for each in part] for part in (sheet.marks, sheet.ignored))
        group, coarse = "real" if sheet.source else "one-bit", resize(sheet.rgb(), zoom)
        yield ValidationPage(group, _source(sheet), coarse, marks, ignored, sheet.kinds)


def altered_pages(split: Split, copies: int, drawn: int | None = None) -> Iterator[ValidationPage]:
    """Yield so many copies of each real page, marked and scanned anew, and then the drawn pages."""
    for number, sheet in enumerate([*list(split.real) * copies, *split.drawn[:drawn]]):
        page = MarkedPage(Rng(f"validation {number}"), sheet, split.stock).add_marks()
        rgb, marks, _ = page.scanned(page.box)
        group, ignored = "altered" if sheet.real else "drawn", [page.moved(box) for box in sheet.ignored]
        yield ValidationPage(group, _source(sheet), rgb, marks, ignored, sheet.kinds)


def _source(sheet: Sheet) -> str:
    return sheet.source or f"{sheet.folder} {sheet.file.stem}"
