"""Calls spread over a `concurrent.futures` Executor, with results in order and crashes contained."""

import ctypes
import logging
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from multiprocessing import parent_process
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sealseg.batch.tasks import BatchError, Result
from sealseg.color import table

Item = TypeVar("Item")
Answer = TypeVar("Answer")

AHEAD = 4  # calls under way for each worker: enough that one slow page idles nobody, and no more in memory
CONNECT_SECONDS = 10
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


class Workers:
    """An Executor, and what it takes to go on when one of its workers dies."""

    def __init__(
        self, start: Callable[[], Executor], size: Callable[[], int], death: type[Exception]
    ) -> None:
        self._start, self._size, self._death = start, size, death
        self._executor = start()
        self._under_way: set[Future[Any]] = set()

    def map(
        self,
        function: Callable[[Item], Answer],
        items: Iterable[Item | Result],
        crashed: Callable[[Item], Answer],
    ) -> Iterator[Answer]:
        """Yield `function(item)` in order, or `crashed(item)` for an item that kills its worker.

        An item that is a `Result` already only waits for its turn.
        """
        parcel = pickle.dumps(function)
        window: deque[tuple[Any, Future[Answer] | None]] = deque()

        def oldest() -> Any:
            item, future = window.popleft()
            return self._collect(parcel, item, future, crashed) if future else item

        try:
            for item in items:
                window.append((item, None if isinstance(item, Result) else self._submit(parcel, item)))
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

    def _submit(self, parcel: bytes, item: object) -> Future[Any]:
        try:
            future = self._executor.submit(work, parcel, item)
        except BrokenExecutor:
            self._executor.shutdown()
            self._executor = self._start()
            future = self._executor.submit(work, parcel, item)
        self._under_way.add(future)
        return future

    def _collect(
        self, parcel: bytes, item: Item, future: Future[Answer], crashed: Callable[[Item], Answer]
    ) -> Answer:
        if isinstance(future.exception(), self._death):
            # A dying worker takes innocent calls with it. Only a second try, alone, shows whose fault it was.
            wait(self._under_way)
            self._under_way.remove(future)
            future = self._submit(parcel, item)
        died = isinstance(future.exception(), self._death)
        self._under_way.remove(future)
        return crashed(item) if died else future.result()


def work(parcel: bytes, item: object) -> Any:
    return _unpack(parcel)(item)


@lru_cache(maxsize=4)
def _unpack(parcel: bytes) -> Any:
    """Unpacked once in each worker, a job keeps its model, and the model its color table, between pages."""
    function = pickle.loads(parcel)
    # There is a worker for each core, so more threads would only compete.
    threadpool_limits(1)
    table.THREADS = 1
    _reuse_memory()
    return function


def _reuse_memory() -> None:
    """Let glibc keep freed arrays for the next page. Dask has it hand them back, which is slow."""
    with suppress(OSError, AttributeError, TypeError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, 256 << 20)
        mallopt(M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    workers = Workers(
        lambda: ProcessPoolExecutor(count, initializer=_follow_parent), lambda: count, BrokenExecutor
    )
    try:
        yield workers
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for the pages under way
        raise
    finally:
        workers.stop()


def _follow_parent() -> None:
    """Leave Ctrl-C to the main process, and do not outlive it, even if it is killed."""

    def exit_after_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise BatchError("--scheduler needs Dask. Install it with: pip install 'sealseg[dask]'") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BatchError(
            f"{address}: no Dask scheduler answers there. Start one with `dask scheduler`."
        ) from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its tracebacks repeat our one line
    with client:  # closing it cancels what is left
        yield Workers(
            lambda: client.get_executor(pure=False), _thread_counter(client), distributed.KilledWorker
        )


def _thread_counter(client: Any) -> Callable[[], int]:
    """Workers may join at any time, so ask again every few seconds."""
    count = lru_cache(maxsize=1)(lambda period: max(sum(client.nthreads().values()), 2))
    return lambda: count(time.monotonic() // 5)
