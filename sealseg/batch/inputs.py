"""The files that a command was given: named, listed or in folders."""

# A million paths are held and compared here, for which strings are several times lighter than Paths.
# ruff: noqa: PTH100, PTH109, PTH112, PTH118, PTH119, PTH120, PTH122

import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sealseg.errors import InputError
from sealseg.io.formats import FORMATS
from sealseg.io.outputs import STDIO, is_stream, open_output
from sealseg.io.pages import unreadable

log = logging.getLogger(__name__)

# Stems of pictures that sealseg writes, or reads as labels.
_NEVER_A_PAGE = re.compile(r".+\.(overlay|mask|labels|(seal|signature)-\d+)", re.IGNORECASE)
# These could be anybody's names, so they count as made from a page only if that page is there too.
_MADE_FROM = re.compile(r"(.+?)(\.p\d+)?\.(clean|flat|errors|inks|seal|signature)", re.IGNORECASE)


class Input(NamedTuple):
    name: str  # as the user wrote it
    path: str  # absolute, so that any worker can open it


class Inputs(NamedTuple):
    files: list[Input]
    root: Path  # the deepest folder that holds them all: the top of the tree that outputs mirror


@contextmanager
def gather(names: Sequence[str], output_folders: Sequence[str] = ()) -> Iterator[Inputs]:
    """Find the files, in the order given and each once. One that is missing fails later, in its turn."""
    if len(names) == 1 and is_stream(names[0]):
        with _spooled(names[0]) as path:
            yield Inputs([Input(names[0], path)], Path(path).parent)
        return
    files: dict[str, Input] = {}
    folders = set()
    for name in names:
        is_folder = os.path.isdir(name)
        folders.add(os.path.abspath(name if is_folder else os.path.dirname(name)))
        for found in _pages_under(name, output_folders) if is_folder else [name]:
            path = os.path.join(os.getcwd(), found)
            files.setdefault(os.path.normpath(path), Input(found, path))
    if not files:
        raise InputError(f"{', '.join(names)}: no pages here. sealseg looks for {', '.join(FORMATS)}.")
    yield Inputs(list(files.values()), Path(os.path.commonpath(list(folders))))


def read_list(source: str) -> list[str]:
    """Return the paths in a text file, one a line."""
    try:
        data = sys.stdin.buffer.read() if source == STDIO else Path(source).read_bytes()
    except OSError as error:
        raise unreadable(source, error) from error
    if b"\0" in data:
        raise InputError(f"{source}: the list is UTF-16 or not text. Save it as UTF-8, with one path a line.")
    lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
    if names := [os.fsdecode(line) for line in lines if line.strip()]:
        return names
    raise InputError(f"{source}: the list is empty. Give one path a line.")


def _pages_under(top: str, output_folders: Sequence[str]) -> list[str]:
    seen = {os.path.realpath(folder) for folder in output_folders} | {os.path.realpath(top)}
    unlisted: list[OSError] = []
    paths = []
    for folder, subfolders, names in os.walk(top, onerror=unlisted.append, followlinks=True):
        paths += [os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")]
        subfolders[:] = [name for name in sorted(subfolders) if _enters(folder, name, seen)]
    images = [path for path in paths if os.path.splitext(path)[1].lower() in FORMATS]
    origins = {name for path in images for name in (_stem(path), os.path.basename(path))}
    pages = [path for path in images if not _is_derived(_stem(path), origins)]
    if len(pages) < len(paths):
        log.info("%s: left out %d files that are results, labels or no images.", top, len(paths) - len(pages))
    return pages + [error.filename for error in unlisted]  # as inputs, these get their error lines


def _enters(folder: str, name: str, seen: set[str]) -> bool:
    """Pass over hidden folders, and links to where the walk has been."""
    real = os.path.realpath(os.path.join(folder, name))
    if name.startswith(".") or real in seen:
        return False
    seen.add(real)
    return True


def _is_derived(stem: str, origins: set[str]) -> bool:
    made = _MADE_FROM.fullmatch(stem)
    return bool(_NEVER_A_PAGE.fullmatch(stem) or (made and {made[1], made[1] + (made[2] or "")} & origins))


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


@contextmanager
def _spooled(name: str) -> Iterator[str]:
    """Copy a pipe to a file, which can be read more than once and by any process."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stdin")
        try:
            with (
                sys.stdin.buffer if name == STDIO else Path(name).open("rb") as pipe,
                open_output(path) as file,
            ):
                shutil.copyfileobj(pipe, file)
        except OSError as error:
            raise unreadable(name, error) from error
        yield str(path)
