"""The library's warnings, caught so that they reach the reports and not only a worker's terminal."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Collector(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__(logging.WARNING)
        self.warnings: list[str] = []
        self._thread, self._prefix = threading.get_ident(), f"{name}: "

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:  # a Dask worker may have several pages under way
            self.warnings.append(record.getMessage().removeprefix(self._prefix))
            record.collected = True


@contextmanager
def collect_warnings(name: str) -> Iterator[list[str]]:
    """Give a list that fills with the warnings that the block logs, less the file's name before them.

    Their records are marked `collected`, for the command line to print them in their page's turn.
    """
    log, collector = logging.getLogger("sealseg"), _Collector(name)
    log.handlers.insert(0, collector)
    try:
        yield collector.warnings
    finally:
        log.removeHandler(collector)
