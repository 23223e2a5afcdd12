"""Outputs that appear whole or not at all."""

import os
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from sealseg.errors import OutputError

STDIO = "-"  # in place of a path: standard input or output

_drafts: set[Path] = set()  # that this process is writing
_naming = threading.RLock()  # held while one of them gets its name


@contextmanager
def open_output(target: str | Path, sources: Iterable[str | Path] = ()) -> Iterator[BinaryIO]:
    """Give a seekable file whose bytes reach `target` only if the block ends without an error.

    `-` is standard output. No one may read the file who may not read the `sources` that it is made from.
    """
    opened = _spooled(target) if is_stream(target) else _replacing(Path(os.path.realpath(target)), sources)
    with _explained(target), opened as file:
        yield file


def write_output(target: str | Path, data: bytes, sources: Iterable[str | Path] = ()) -> None:
    with open_output(target, sources) as file:
        file.write(data)


def print_output(data: bytes) -> None:
    """Write to standard output at once."""
    with _explained(STDIO):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def exit_at_once() -> NoReturn:
    """End this process from any of its threads, and leave no unfinished output behind."""
    with _naming:
        for draft in tuple(_drafts):
            with suppress(OSError):
                draft.unlink()
        os._exit(1)


def make_folder(folder: Path) -> None:
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)


def refuse_to_replace(target: str | Path, inputs: Iterable[str | Path]) -> None:
    """Raise if `target` is one of the inputs, under any of its names."""
    if str(target) == STDIO:
        return
    for path in inputs:
        with suppress(OSError):  # what does not exist cannot be lost
            if Path(target).samefile(path):
                raise OutputError(f"{target}: the output would replace an input. Choose another name.")


def is_stream(target: str | Path) -> bool:
    """Tell `-`, pipes and devices, which can be read only once and must never be replaced."""
    if str(target) == STDIO:
        return True
    try:
        mode = Path(target).stat().st_mode
    except OSError, ValueError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


@contextmanager
def _explained(target: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, which is nobody's error
    except OSError as error:
        name = "standard output" if str(target) == STDIO else target
        raise OutputError(
            f"{name}: cannot be written ({error.strerror or error}). "
            "Check that the folder exists, has room and lets you write."
        ) from error


@contextmanager
def _spooled(target: str | Path) -> Iterator[BinaryIO]:
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        if str(target) == STDIO:
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with Path(target).open("wb") as stream:
                shutil.copyfileobj(spool, stream)


@contextmanager
def _replacing(path: Path, sources: Iterable[str | Path]) -> Iterator[BinaryIO]:
    draft = path.with_name(f".sealseg-{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        with _open_draft(draft) as file:
            with suppress(OSError, AttributeError):  # Windows and some file systems have no permissions
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))  # a private file stays private
            for source in sources:
                restrict(file, source)
            yield file
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
        _drafts.remove(draft)


def restrict(file: BinaryIO, source: str | Path) -> None:
    """Take from an output's permissions what a file that it is made from denies to others."""
    if is_stream(source):
        return
    with suppress(OSError, AttributeError):  # as above
        draft, theirs = os.fstat(file.fileno()), Path(source).stat()
        denied = 0 if theirs.st_mode & stat.S_IROTH else stat.S_IRWXO
        if not theirs.st_mode & (stat.S_IRGRP if theirs.st_gid == draft.st_gid else stat.S_IROTH):
            denied |= stat.S_IRWXG
        os.fchmod(file.fileno(), stat.S_IMODE(draft.st_mode) & ~denied)


@contextmanager
def _open_draft(draft: Path) -> Iterator[BinaryIO]:
    """Where the system allows it, name the file only once it is whole, so that `kill -9` leaves nothing."""
    try:
        unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_RDWR, 0o666)
    except AttributeError, OSError:  # not Linux, or a network file system
        with _naming:
            file = draft.open("x+b")
        with file:
            yield file
    else:
        with os.fdopen(unnamed, "r+b") as file:
            yield file
            file.flush()
            # Python follows the link only if given a folder, which an absolute path then ignores.
            with _naming:
                os.link(f"/proc/self/fd/{unnamed}", draft, src_dir_fd=unnamed)
