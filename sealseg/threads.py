"""How many threads the work on one page may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import cv2
from threadpoolctl import ThreadpoolController

count = min(os.cpu_count() or 1, 4)  # more would only wait for memory; a batch's workers set it to 1

_blas = cache(ThreadpoolController)
_lock, _callers = Lock(), list[tuple[Any, int]]()


@contextmanager
def limited() -> Iterator[None]:
    """Give BLAS and OpenCV one thread meanwhile. Each would start one a core, which spin between calls."""
    with _lock:
        _callers.append((_blas().limit(limits=1), cv2.getNumThreads()))
        _set_opencv(1)
    try:
        yield
    finally:
        with _lock:  # the last to leave restores what the first found, in whatever order threads end
            blas, opencv = _callers.pop()
            blas.restore_original_limits()
            _set_opencv(opencv)


def _set_opencv(threads: int) -> None:
    # At 1, OpenCV waits for its other threads to end, and hangs in a forked process. At 0, it idles them.
    cv2.setNumThreads(threads if threads > 1 else 0)
