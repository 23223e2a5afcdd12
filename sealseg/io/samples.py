"""Samples as CSV: what `sealseg sample` prints and `sealseg train` reads."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sealseg.color.samples import Places, Samples
from sealseg.errors import InputError
from sealseg.io.labels.points import class_named
from sealseg.io.small import name_of, read_small, shown
from sealseg.types import Ink

PAPER = ("paper_R", "paper_G", "paper_B")
CLASS_COLUMNS = ("class", "label")
HEADER_WITHIN = 50  # lines; a spreadsheet may have a title and notes above its table
WORDS = {ink.value: ink.name.lower() for ink in Ink} | {Ink.UNLABELED.value: ""}
BYTES = {str(value): value for value in range(256)}
FIX = "Pipe in the output of `sealseg sample`, or name the images to train on."


def header(channels: str | None) -> str:
    """Return the first line, for raw channels such as "RG", or for all that the default features need."""
    return ",".join(("file", "page", "x", "y", *(channels or (*"RGB", *PAPER)), "class")) + "\n"


def rows(file: str, page: int, width: int, places: Places, samples: Samples) -> str:
    """Return a line for each sample; `places` are their positions in a page of this width."""
    start = io.StringIO()
    file = file.encode(errors="surrogateescape").decode(errors="replace")  # as UTF-8, in any locale
    # A spreadsheet would run a name that starts like a formula.
    csv.writer(start).writerow(["'" + file if file.lstrip().startswith(tuple("=+-@")) else file, page])
    paper = [] if samples.paper is None else list(samples.paper.T)
    numbers = [places % width, places // width, *samples.colors.T, *paper]
    line = start.getvalue().rstrip().replace("%", "%%") + ",%d" * len(numbers) + ",%s\n"
    words = map(WORDS.__getitem__, samples.classes.tolist())
    return "".join(map(line.__mod__, zip(*(column.tolist() for column in numbers), words, strict=True)))


def read_samples(source: str | Path) -> Samples:
    """Read the labeled rows of a CSV file, or of standard input for `-`."""
    data = read_small(source, "Take fewer rows with `sealseg sample -n`.")
    try:
        return parse_samples(data)
    except InputError as error:
        raise InputError(f"{name_of(source)}: {error}") from error


def parse_samples(data: bytes) -> Samples:
    if not data.strip():
        raise InputError(f"it is empty. {FIX}")
    try:
        return _parse_table(*_find_table(data))
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except csv.Error as error:
        raise InputError(f"it is not valid CSV ({error}). {FIX}") from error


def _find_table(data: bytes) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Return the column names, and the numbered lines below them."""
    for separator in ",;\t|":
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
        lines = enumerate(csv.reader(text, delimiter=separator, skipinitialspace=True), 1)
        for _, cells in islice(lines, HEADER_WITHIN):
            names = _plain(cells)
            if set(CLASS_COLUMNS) & set(names) and len(set("rgb") & set(names)) >= 2:
                return names, lines
    raise InputError(f"no header names a class column and two or three of R, G and B. {FIX}")


def _parse_table(names: list[str], lines: Iterator[tuple[int, list[str]]]) -> Samples:
    label = next(name for name in CLASS_COLUMNS if name in names)
    channels = [name for name in names if name in ("r", "g", "b")]
    paper = [name for name in _plain(list(PAPER)) if name in names]
    if paper and len(channels + paper) < 6:
        raise InputError(
            f"it has only some of the columns R, G, B, {', '.join(PAPER)}. Keep them all, or no paper."
        )
    if repeated := [name for name in (label, *channels, *paper) if names.count(name) > 1]:
        raise InputError(f"the column {repeated[0]!r} appears twice. Remove one of the two.")
    class_at, numbers_at = names.index(label), [names.index(name) for name in channels + paper]
    table, last = bytearray(), max(class_at, *numbers_at)
    for number, cells in lines:
        try:
            if not "".join(cells).strip():
                continue
            if len(cells) <= last or "".join(cells[len(names) :]).strip():
                raise InputError(
                    f"it has {len(cells)} cells, and the header {len(names)}. Repair or remove it."
                )
            word = cells[class_at].strip().lower()
            if word not in ("", "both", label):  # the header comes again where two outputs were joined
                table.extend([class_named(word), *(_byte(cells[at]) for at in numbers_at)])
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error
    if not table:
        raise InputError("no row has a class. Label the page first, with `sealseg label`.")
    classes, colors, papers = np.split(
        np.frombuffer(table, np.uint8).reshape(-1, 1 + len(numbers_at)), [1, 1 + len(channels)], axis=1
    )
    return Samples(colors, classes[:, 0], "".join(channels).upper(), papers if paper else None)


def _plain(cells: list[str]) -> list[str]:
    return ["".join(filter(str.isalnum, cell.lower())) for cell in cells]


def _byte(cell: str) -> int:
    whole, _, fraction = cell.strip().replace(",", ".").partition(".")
    value = BYTES.get(whole.lstrip("0") or whole[:1])
    if value is None or fraction.strip("0"):
        raise InputError(f"{shown(cell)} is not a color value. Use whole numbers from 0 to 255.")
    return value
