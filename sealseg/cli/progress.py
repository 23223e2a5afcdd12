"""What a batch says on stderr as it goes, and the status that it ends with."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from sealseg.cli import Status
from sealseg.cli.options import announce_model
from sealseg.io.outputs import STDIO
from sealseg.report.lines import PageReport, count_words, noun_of

log = logging.getLogger(__name__)


class Tally:
    """Tells the user of each page on stderr, and keeps the worst status."""

    def __init__(self, model: str | None, required: Sequence[str]) -> None:
        self._model, self._required = model, required
        self._counts = Counter[str]()
        self._status = Status.DONE
        self._last_error: str | None = None

    def add(self, report: PageReport, quietly: bool) -> None:
        self._counts["page"] += 1
        if report.error:
            self._counts["error"] += 1
            self._status = max(self._status, Status.INTERNAL_ERROR if report.traceback else Status.BAD_FILE)
            if report.error != self._last_error:  # the pages of a document fail together
                log.error("%s", "\n".join(filter(None, (report.error, report.traceback))))
            self._last_error = report.error
            return
        if self._model:  # only now, so that a bad file gets its one line and no other
            announce_model(self._model)
            self._model = None
        nouns = Counter(map(noun_of, report.marks or ()))
        self._counts += nouns
        if not quietly:
            found = "" if report.marks is None else f": {count_words(nouns) or 'no marks'}"
            written = ", ".join(name for name in report.written if name != STDIO)
            log.info("%s%s%s", report.title, found, written and f" -> {written}")
        for warning in report.warnings:
            log.warning("%s: %s", report.title, warning)
        if missing := [noun for noun in self._required if not nouns[noun]]:
            self._status = max(self._status, Status.NOT_MET)
            log.warning(
                "%s: no %s was found, and --require asks for it.", report.title, " and no ".join(missing)
            )

    def finish(self) -> None:
        if self._counts["page"] > 1:
            log.info("In all: %s.", count_words(self._counts))
        if self._status:
            raise click.exceptions.Exit(self._status)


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
