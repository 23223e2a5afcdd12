"""Calls spread over a `concurrent.futures` Executor, with results in order and crashes contained."""

import ctypes
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from sealseg import threads
from sealseg.batch.limit import time_limit
from sealseg.batch.tasks import BatchError, Job, Result
from sealseg.io.formats import Page
from sealseg.io.outputs import exit_at_once

AHEAD = 4  # calls under way for each worker: enough that one slow page idles nobody, and no more in memory
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h

_jobs: dict[str, Job] = {}  # in a worker


class Workers:
    """An Executor whose workers hold a job under `key`, and what it takes to go on when one of them dies."""

    def __init__(
        self,
        start: Callable[[], Executor],
        size: Callable[[], int],
        death: type[Exception],
        key: str,
        seconds: float,
    ) -> None:
        self.job: Job = partial(_installed, key)  # light enough to send with every page
        self._start, self._size, self._death, self._seconds = start, size, death, seconds
        self._executor = start()
        self._under_way: set[Future[Any]] = set()

    def map[Item, Answer](
        self,
        function: Callable[[Item], Answer],
        items: Iterable[Item | Result],
        lost: Callable[[Item, bool], Answer],
    ) -> Iterator[Answer]:
        """Yield `function(item)` in order, or `lost(item, too_slow)` for an item that ends its worker.

        An item that is a `Result` already only waits for its turn.
        """
        window: deque[tuple[Any, Future[Answer] | None]] = deque()

        def oldest() -> Any:
            item, future = window.popleft()
            return self._collect(function, item, future, lost) if future else item

        try:
            for item in items:
                window.append((item, None if isinstance(item, Result) else self._submit(function, item)))
                if len(window) >= AHEAD * self._size():
                    yield oldest()
            while window:
                yield oldest()
        except BatchError:
            raise
        except Exception as error:  # the calls catch their own, so this is the Executor's
            cause = " ".join(str(error).split()) or type(error).__name__
            raise BatchError(
                f"The workers or their scheduler stopped ({cause}). Run the command again with --resume."
            ) from error

    def stop(self) -> None:
        """Drop the calls that have not begun, and let the others finish their files."""
        for future in self._under_way:
            future.cancel()
        self._executor.shutdown()

    def _submit[Item, Answer](self, function: Callable[[Item], Answer], item: Item) -> Future[Answer]:
        try:
            future = self._executor.submit(_work, function, item, self._seconds)
        except BrokenExecutor:
            self._executor.shutdown()
            self._executor = self._start()
            future = self._executor.submit(_work, function, item, self._seconds)
        self._under_way.add(future)
        return future

    def _collect[Item, Answer](
        self,
        function: Callable[[Item], Answer],
        item: Item,
        future: Future[Answer],
        lost: Callable[[Item, bool], Answer],
    ) -> Answer:
        if not self._died(future):
            return future.result()
        # A dying worker takes innocent calls with it. Only a second try, alone, shows whose fault it was.
        wait(self._under_way)
        start, future = time.monotonic(), self._submit(function, item)
        return (
            lost(item, time.monotonic() - start >= self._seconds) if self._died(future) else future.result()
        )

    def _died(self, future: Future[Any]) -> bool:
        """Wait for a call, and return whether its worker ended under it."""
        error = future.exception()
        self._under_way.remove(future)
        return isinstance(error, self._death)


def _work[Item, Answer](function: Callable[[Item], Answer], item: Item, seconds: float) -> Answer:
    with time_limit(seconds, exit_at_once):
        return function(item)


def install(key: str, job: Job) -> None:
    """Keep a job in this worker, so that its model, color table and specimens serve all its pages."""
    _jobs[key] = job
    # There is a worker for each core, so more threads would only compete.
    threadpool_limits(1)
    threads.count = 1
    _reuse_memory()


def forget(key: str) -> None:
    _jobs.pop(key, None)


def _installed(key: str, page: Page, result: Result) -> None:
    _jobs[key](page, result)


def _reuse_memory() -> None:
    """Let glibc keep freed arrays for the next page. Dask has it hand them back, which is slow."""
    with suppress(OSError, AttributeError, TypeError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, 256 << 20)
        mallopt(M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
