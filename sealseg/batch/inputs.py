"""The files that a command was given: named, listed or in folders."""

# A million paths are held and compared here, for which strings are several times lighter than Paths.
# ruff: noqa: PTH100, PTH109, PTH112, PTH118, PTH119, PTH120, PTH122

import logging
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sealseg.errors import InputError, unreadable
from sealseg.io.formats import FORMATS, PAGE_EXTENSIONS
from sealseg.io.outputs import STDIO, open_output
from sealseg.report import DRAWING_NOTE

log = logging.getLogger(__name__)

# Whether a picture in a folder is no page, by its stem and by the stems and names of all the images there.
IsProduct = Callable[[str, Collection[str]], bool]
_METADATA_BYTES = 16_384  # at a picture's start, or a PDF's end


class Input(NamedTuple):
    name: str  # as the user wrote it
    path: str  # absolute, so that any worker can open it
    in_folder: bool = False  # found there, and not named by the user


class Inputs(NamedTuple):
    files: list[Input]
    root: str  # the deepest folder that holds them all, or "" if they are on several drives

    def branch(self, path: str) -> str:
        """Return a file's folder in the tree that outputs mirror. With no root, its drive is the top."""
        folder = os.path.dirname(os.path.normpath(path))
        if self.root:
            return os.path.relpath(folder, self.root)
        drive, rest = os.path.splitdrive(folder)
        return os.path.join(*re.findall(r"[^\\/:?]+", drive), rest.lstrip(os.sep))


def gather(names: Sequence[str], is_product: IsProduct, passed_over: Sequence[str] = ()) -> Inputs:
    """Return the files, in the order given and each once. One that is missing fails later, in its turn.

    A walk does not enter the folders in `passed_over`.
    """
    files: dict[str, Input] = {}
    folders = set()
    for name in names:
        is_folder = os.path.isdir(name)
        folders.add(os.path.abspath(name if is_folder else os.path.dirname(name)))
        for found in _pages_under(name, is_product, passed_over) if is_folder else [name]:
            path = os.path.join(os.getcwd(), found)
            files.setdefault(os.path.normcase(os.path.normpath(path)), Input(found, path, is_folder))
    if not files:
        raise InputError(f"{', '.join(names)}: no pages here. sealseg looks for {', '.join(FORMATS)}.")
    drives = {os.path.normcase(os.path.splitdrive(folder)[0]) for folder in folders}
    return Inputs(list(files.values()), os.path.commonpath(list(folders)) if len(drives) == 1 else "")


def is_drawing(path: str) -> bool:
    """Return whether a file's metadata says that it is one of sealseg's plots, which can have any name."""
    with Path(path).open("rb") as file:
        start = file.read(_METADATA_BYTES)
        file.seek(max(file.seek(0, os.SEEK_END) - _METADATA_BYTES, 0))
        return DRAWING_NOTE.encode() in start + file.read()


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


def _pages_under(top: str, is_product: IsProduct, passed_over: Sequence[str]) -> list[str]:
    seen = {os.path.realpath(folder) for folder in passed_over} | {os.path.realpath(top)}
    unlisted: list[OSError] = []
    paths = []
    for folder, subfolders, names in os.walk(top, onerror=unlisted.append, followlinks=True):
        paths += [os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")]
        subfolders[:] = [name for name in sorted(subfolders) if _enters(folder, name, seen)]
    images = [path for path in paths if os.path.splitext(path)[1].lower() in PAGE_EXTENSIONS]
    origins = {name for path in images for name in (_stem(path), os.path.basename(path))}
    pages = [path for path in images if not is_product(_stem(path), origins)]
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


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


@contextmanager
def spooled(name: str) -> Iterator[Inputs]:
    """Give a copy of a pipe as a file, which can be read more than once and by any process."""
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
        yield Inputs([Input(name, str(path))], folder)
