"""What a batch says as it goes, and the status that it ends with."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from sealseg.batch.targets import Output
from sealseg.cli import Status
from sealseg.cli.options import announce_model, check_stdout
from sealseg.io.outputs import STDIO, print_output
from sealseg.jobs.request import Listener
from sealseg.report.files import Run
from sealseg.report.page import PageReport, count_words, noun_of

log = logging.getLogger(__name__)

Listing = Callable[[PageReport], bytes]


class Reporter(Listener):
    """Tells of each page on the terminal, and keeps the worst status."""

    def __init__(self, as_json: bool, listing: Listing | None) -> None:
        super().__init__()
        self._as_json, self._listing = as_json, listing
        self._counts = Counter[str]()
        self._status = Status.DONE
        self._last_error: str | None = None
        self._bar = Bar()
        self.give_up = lambda: os._exit(Status.BAD_FILE)

    def begin(self, run: Run, outputs: Sequence[Output]) -> None:
        check_stdout({output.option: output.file for output in outputs}, {"--json": self._as_json})
        self._model = self._unannounced = run.model

    def add(self, report: PageReport) -> None:
        self._counts += report.counts
        with self._bar.hidden():
            (self._say_error if report.error else self._say_result)(report)
            if self._as_json:
                _print(report.json_line(self._model))
            elif self._listing:
                _print(self._listing(report))

    def advance(self, total: int) -> None:
        self._bar.advance(total)

    def warn(self, message: str) -> None:
        with self._bar.hidden():
            log.warning("%s", message)

    def close(self) -> None:
        self._bar.close()

    def finish(self) -> None:
        if self._counts["page"] > 1:
            log.info("In all: %s.", count_words(self._counts))
        if self._status:
            raise click.exceptions.Exit(self._status)

    def _say_error(self, report: PageReport) -> None:
        self._status = max(self._status, Status.INTERNAL_ERROR if report.traceback else Status.BAD_FILE)
        if report.error != self._last_error:  # the pages of a document fail together
            log.error("%s", "\n".join(filter(None, (report.error, report.traceback))))
        self._last_error = report.error

    def _say_result(self, report: PageReport) -> None:
        if self._unannounced:  # only now, so that a bad file gets its one line and no other
            announce_model(self._unannounced)
            self._unannounced = None
        if not self._as_json:
            nouns = Counter(map(noun_of, report.marks or ()))
            found = "" if report.marks is None else f": {count_words(nouns) or 'no marks'}"
            if report.boxes is not None:  # most of what is covered is only suspected, and no count of marks
                found = f": {len(report.boxes) or 'no'} black box{'' if len(report.boxes) == 1 else 'es'}"
            written = ", ".join(name for name in report.written if name != STDIO)
            log.info("%s%s%s", report.title, found, written and f" -> {written}")
        for note in report.notes:
            log.info("%s: %s", report.title, note)
        for warning in report.warnings:
            log.warning("%s: %s", report.title, warning)
        if not all(report.required.values()):
            self._status = max(self._status, Status.NOT_MET)


def _print(data: bytes) -> None:
    try:
        print_output(data)
    except BrokenPipeError:  # the reader has had enough, but the batch must not pass for complete
        raise click.exceptions.Exit(Status.BAD_FILE) from None


class Bar:
    """A progress bar that appears only on a terminal, and only for more than one page."""

    def __init__(self) -> None:
        self._bar: Any = None

    def advance(self, total: int) -> None:
        if self._bar is None and total > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread of its own, since workers may be forked later
            self._bar = tqdm(total=total, unit="page", leave=False, miniters=1)
        if self._bar is not None:
            self._bar.total = total
            self._bar.update()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with nullcontext() if self._bar is None else self._bar.external_write_mode():
            yield

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
