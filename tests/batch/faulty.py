"""The command, or a Dask worker's preload, with a decoder that misbehaves on files with telling names."""

import ctypes
import logging
import multiprocessing
import os
import signal
import time
from pathlib import Path

from sealseg.cli import main
from sealseg.documents.reading import PageFile


def misbehave(file, number, decode=PageFile.page):
    if "crash" in file.name:
        os.kill(os.getpid(), signal.SIGKILL)
    if "bug" in file.name:
        raise ZeroDivisionError
    if "slow" in file.name:
        ctypes.CDLL(None).sleep(1000)  # as a decoder would, out of Python's reach
    if "noisy" in file.name:
        logging.getLogger("sealseg.io").warning("%s: a decoder's warning.", file.name)
    hold = Path(os.environ.get("HOLD", "hold"))
    if "held" in file.name and hold.exists():
        hold.with_name(f"held-by-{os.getpid()}").touch()
        while hold.exists():
            time.sleep(0.02)
    return decode(file, number)


PageFile.page = misbehave

if __name__ == "__main__":
    multiprocessing.set_start_method(os.environ.get("START", "fork"))
    main()
