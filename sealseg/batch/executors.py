"""Where workers run: in processes on this machine, or on a Dask cluster."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from multiprocessing import get_context, parent_process
from typing import Any

from sealseg.batch.tasks import BatchError, Job
from sealseg.batch.workers import Workers, forget, install
from sealseg.io.outputs import exit_at_once

CONNECT_SECONDS = 10
START_METHOD = "fork" if sys.platform == "linux" else None  # forked workers need not import everything again
WINDOWS_WORKERS = 61  # the most processes that Python can wait for there


@contextmanager
def local_workers(count: int, job: Job, seconds: float) -> Iterator[Workers]:
    count = min(count, WINDOWS_WORKERS) if sys.platform == "win32" else count

    def start() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            count, mp_context=get_context(START_METHOD), initializer=_begin, initargs=("local", job)
        )

    workers = Workers(start, lambda: count, BrokenExecutor, "local", seconds)
    try:
        yield workers
    except KeyboardInterrupt:
        # A second Ctrl-C does not wait for the pages under way.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        workers.stop()
        signal.signal(signal.SIGINT, handler)
        raise
    finally:
        workers.stop()


def _begin(key: str, job: Job) -> None:
    """Take the job, leave Ctrl-C to the main process, and do not outlive that, even if it is killed."""

    def exit_after_parent() -> None:
        if parent := parent_process():
            parent.join()
            exit_at_once()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()
    install(key, job)


@contextmanager
def dask_workers(address: str, job: Job, seconds: float) -> Iterator[Workers]:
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
    key = f"sealseg-{os.urandom(8).hex()}"  # other batches may share the cluster

    class Delivery(distributed.WorkerPlugin):  # type: ignore[misc, name-defined]
        """Dask sends this to each worker once, also to one that joins or restarts later."""

        def setup(self, worker: object) -> None:
            install(key, job)

        def teardown(self, worker: object) -> None:
            forget(key)

    with client:  # closing it cancels what is left
        client.register_plugin(Delivery(), key)
        try:
            executor, size = client.get_executor(pure=False), _thread_counter(client)
            yield Workers(lambda: executor, size, distributed.KilledWorker, key, seconds)
        finally:
            with suppress(Exception):  # the scheduler may be gone
                client.unregister_worker_plugin(key)


def _thread_counter(client: Any) -> Callable[[], int]:
    """Workers may join at any time, so ask again every few seconds."""
    count = lru_cache(maxsize=1)(lambda period: max(sum(client.nthreads().values()), 2))
    return lambda: count(time.monotonic() // 5)
