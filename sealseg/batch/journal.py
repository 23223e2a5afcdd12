"""A record of the pages that are done, from which an interrupted batch goes on."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from sealseg.batch.tasks import Result, Task, version_of
from sealseg.report.page import PageReport

KEEP_DAYS = 30


class Journal:
    """One line for each finished page. A page counts as done while its input and outputs are unchanged."""

    def __init__(self, file: BinaryIO, warn: Callable[[str], None]) -> None:
        self._file, self._warn = file, warn
        self._offsets: dict[bytes, int] = {}  # only these stay in memory
        self._failed = False
        file.seek(offset := 0)
        for line in file:
            if not line.endswith(b"\n"):  # cut off by a kill or a full disk
                file.truncate(offset)
                break
            self._offsets[line.partition(b" ")[0]] = offset
            offset += len(line)

    def key(self, task: Task) -> bytes:
        """Name a page as it is now. Take the key before the work, so that a change meanwhile is noticed."""
        return _digest(repr((task, version_of(task.file.path))).encode()).encode()

    def recall(self, task: Task) -> Result | None:
        if task.key not in self._offsets:
            return None
        self._file.seek(self._offsets[task.key])
        try:
            fields, versions = json.loads(self._file.readline().partition(b" ")[2])
            report = PageReport(**fields)
        except ValueError, TypeError:  # a damaged line only costs doing its page again
            return None
        return (
            Result(task, report, recalled=True) if list(map(version_of, report.written)) == versions else None
        )

    def record(self, key: bytes, report: PageReport) -> None:
        entry = json.dumps([vars(report), [version_of(name) for name in report.written]])
        try:
            if not self._failed:
                self._file.write(b"%s %s\n" % (key, entry.encode()))
                self._file.flush()
        except OSError as error:
            self._failed = True
            self._warn(_failure(self._file.name, error))


@contextmanager
def open_journal(
    settings: Sequence[object], resume: bool, warn: Callable[[str], None]
) -> Iterator[Journal | None]:
    """Open the journal of the batch with these settings, or give None if none can be kept."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "sealseg")
    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 - this one does not raise where there is no home
    path = folder / f"{_digest(repr((version('sealseg'), settings)).encode())}.journal"
    stack, journal = ExitStack(), None
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds file names and pictures of marks
        if not resume:
            path.unlink(missing_ok=True)
        journal = Journal(stack.enter_context(path.open("a+b")), warn)
        path.touch()
        _forget_old(folder)
    except OSError as error:
        warn(_failure(folder, error))
    try:
        yield journal
    finally:
        with suppress(OSError):  # the user has been warned
            stack.close()


def _forget_old(folder: Path) -> None:
    for path in folder.glob("*.journal"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEEP_DAYS * 86_400:
                path.unlink()


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def _failure(name: object, error: OSError) -> str:
    return f"{name}: progress cannot be recorded ({error.strerror}), so --resume will repeat pages."
