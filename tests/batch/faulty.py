"""The command, or a Dask worker's preload, with a decoder that misbehaves on files with telling names."""

import os
import signal
import time
from pathlib import Path

from sealseg.cli import main
from sealseg.io.pages import PageFile


def misbehave(file, number, decode=PageFile.page):
    if "crash" in file.name:
        os.kill(os.getpid(), signal.SIGKILL)
    if "bug" in file.name:
        raise ZeroDivisionError
    hold = Path(os.environ.get("HOLD", "hold"))
    if "held" in file.name and hold.exists():
        hold.with_name(f"held-by-{os.getpid()}").touch()
        while hold.exists():
            time.sleep(0.02)
    return decode(file, number)


PageFile.page = misbehave

if __name__ == "__main__":
    main()
