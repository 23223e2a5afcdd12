"""The files of `--report`. Each is written as its pages come, so that memory does not grow with them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from sealseg.io.guard import TextOutput
from sealseg.io.outputs import make_folder, open_output, restrict
from sealseg.report.page import PageReport

Add = Callable[[PageReport], None]

# The module for each extension. It has `writer(file, folder, run)`, a context manager that gives an `Add`.
WRITERS: dict[str, TextOutput] = {".html": "html", ".htm": "html", ".csv": "table", ".json": "coco"}


class Run(NamedTuple):
    """What a report says of the whole batch."""

    command: str
    model: str | None
    required: Sequence[str]  # as typed
    warnings: list[str]  # that belong to no page; more may come until the batch ends
    root: str = ""  # the deepest folder that holds all the files


def writer_of(target: str) -> TextOutput | None:
    """Return the kind of report that a name asks for, if any."""
    return WRITERS.get(Path(target).suffix.lower())


@contextmanager
def open_report(target: str, run: Run) -> Iterator[Add]:
    """Give a function that adds a page. A target that cannot be written fails now, not after the batch."""
    path, module = Path(target), import_module(f"sealseg.report.{writer_of(target)}")
    make_folder(path.parent)
    with open_output(target) as file, module.writer(file, os.path.realpath(path.parent), run) as add:
        if path.is_file():
            path.open("ab").close()  # Excel locks what it has open

        def add_privately(report: PageReport) -> None:
            if not report.error:  # or else the report holds nothing of the page
                restrict(file, report.file)
            add(report)

        yield add_privately


def relative(name: str, folder: str) -> str:
    """Return the way from a report's folder to a file, with `/`, so that both can be moved together."""
    head, tail = os.path.split(name)
    path = os.path.join(os.path.realpath(head), tail)  # noqa: PTH118 - labels lie beside a link, not its target
    if os.path.splitdrive(path)[0].casefold() == os.path.splitdrive(folder)[0].casefold():
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")
