"""The time that a page may take."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS = 120  # an ordinary page takes under a second, and the largest that sealseg reads under a minute


@contextmanager
def time_limit(seconds: float, expire: Callable[[], object]) -> Iterator[None]:
    """Call `expire` in another thread if the block takes longer. It must end the process.

    Nothing milder stops a decoder that is stuck in C, on every system.
    """
    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()  # if `expire` has begun, the block's result comes too late
