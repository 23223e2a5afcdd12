"""What a worker does: open a file, run the job on one page, and write what comes of it."""

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sealseg.batch.inputs import Input, is_drawing
from sealseg.batch.messages import collect_warnings
from sealseg.batch.targets import Product, Target
from sealseg.documents.reading import Page, open_pages
from sealseg.errors import InputError, SealsegError
from sealseg.io.images import write_picture
from sealseg.io.outputs import STDIO, is_stream, make_folder, open_output
from sealseg.report.page import PageReport
from sealseg.types import Rgb

if TYPE_CHECKING:
    from sealseg.documents.writing import EncodedPage


class BatchError(SealsegError):
    """The whole batch cannot go on."""


@dataclass(frozen=True)
class Task:
    """One page to work on."""

    file: Input
    number: int
    count: int
    targets: dict[Product, Target]
    folder: Path  # that the targets are relative to; a Dask worker's own is another
    is_last: bool = True  # of the pages chosen from its file
    key: bytes = b""  # of this page in the journal

    def failed(self, error: BaseException) -> PageReport:
        report = PageReport(self.file.name, self.number, self.count)
        if isinstance(error, InputError) and not str(error).startswith(self.file.name):
            report.error = f"{report.title}: {error}"  # from code that sees only arrays
        elif isinstance(error, SealsegError):
            report.error = str(error)
        elif isinstance(error, MemoryError):
            report.error = (
                f"{report.title}: it does not fit in memory. Use fewer --jobs or a lower resolution."
            )
        else:
            import traceback

            report.error = f"{report.title}: internal error ({type(error).__name__}). Please report it."
            report.traceback = "".join(traceback.format_exception(error))
        return report


class Result:
    """What a job fills in for a page: its files, its report, and any part of a document."""

    def __init__(self, task: Task, report: PageReport, recalled: bool = False) -> None:
        self.task, self.report = task, report
        self.encoded: EncodedPage | None = None
        self.recalled = recalled  # from the journal of an earlier run

    @contextmanager
    def open(self, product: Product, ending: str = "") -> Iterator[BinaryIO]:
        target = self.task.targets[product]
        name = target.of_page(self.task.number) + ending
        with open_target(name, target, self.task) as file:
            yield file
        self.report.written.append(name)

    def save(self, product: Product, page: Page, picture: Rgb, note: str | None = None) -> None:
        """Write a picture that stands for the page."""
        target = self.task.targets[product]
        if target.is_document:
            from sealseg.documents.writing import encode_page

            self.encoded = encode_page(Path(self.task.file.path), page, picture, target.format)
        else:
            with self.open(product) as file:
                write_picture(file, picture, target.format, page.dpi, jpeg=page.jpeg, note=note)


Job = Callable[[Page, Result], None]  # its repr names all that its results depend on
Versions = list[tuple[str, list[int] | None]]
Contents = tuple[str, int] | Exception | None  # a file's format and number of pages; None if it is left out


@contextmanager
def open_target(name: str, target: Target, task: Task) -> Iterator[BinaryIO]:
    path = name if name == STDIO or task.folder == Path.cwd() else task.folder / name
    if target.makes_folder:
        make_folder(Path(path).parent)
    with open_output(path, [task.file.path]) as file:
        yield file


def look_into(file: Input) -> Contents:
    """Return a file's format and number of pages. Even this may crash a decoder, so workers do it."""
    if is_stream(file.path):  # opening it would wait for a writer that may never come
        return InputError(f"{file.name}: it is a pipe or a device. Give it alone, or save it as a file.")
    try:
        with open_pages(file.path, file.name) as pages:
            return None if file.in_folder and is_drawing(file.path) else (pages.format, pages.count)
    except SealsegError as error:
        return error


def run_task(job: Job, task: Task) -> Result:
    """Work on one page. Whatever goes wrong costs only that page."""
    try:
        with collect_warnings(task.file.name) as warnings:
            page = _reader.read(task)
            result = Result(task, PageReport(task.file.name, task.number, task.count, page.size))
            job(page, result)
        result.report.warnings += warnings
    except BrokenPipeError:
        raise
    except Exception as error:
        return Result(task, task.failed(error))
    return result


class _Reader(threading.local):
    """Keeps a long file open between its pages, because finding a TIFF's pages means walking all of them."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._version: object = None

    def read(self, task: Task) -> Page:
        version = (task.file, version_of(task.file.path))
        if version != self._version:
            self._close()
            self._pages = self._stack.enter_context(open_pages(task.file.path, task.file.name))
            self._version = version
            # Before the decoder's library goes, if the last page never comes.
            atexit.register(self._stack.close)
        try:
            return self._pages.page(task.number)
        finally:
            if task.is_last:
                self._close()

    def _close(self) -> None:
        self._version = None
        self._stack.close()
        atexit.unregister(self._stack.close)


_reader = _Reader()


def version_of(path: str) -> list[int] | None:
    """Return what changes when a file does, or None if it is gone."""
    try:
        status = Path(path).stat()
    except OSError, ValueError:
        return None
    return [status.st_size, status.st_mtime_ns]


def versions_in(folder: Path) -> Versions:
    """Return what changes when a folder's files do. A job keeps it, so that `--resume` notices."""
    return [(str(path), version_of(str(path))) for path in sorted(folder.rglob("*"))]
