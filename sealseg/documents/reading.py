"""Pages from files, one at a time, as a viewer shows them."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sealseg.errors import InputError, unreadable
from sealseg.io.formats import MAX_PAGES, Decoder, Page, PageChoice, format_of_content, no_such_page
from sealseg.io.outputs import STDIO

__all__ = ["Page", "PageChoice", "PageFile", "Source", "count_pages", "open_pages", "read_page", "read_pages"]

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO


def read_pages(source: Source, pages: Iterable[int] | PageChoice | None = None) -> Iterator[Page]:
    """Yield the pages of a BMP, PNG, JPEG, TIFF or PDF file, decoding each only when it is reached.

    `source` is a path, the bytes of a file, a binary file, or `-` for standard input. `pages` are numbers
    from 1; the default is all of them. A file that cannot be used raises `InputError`.

        for page in read_pages("scan.tif"):
            print(page.number, page.rgb.shape)
    """
    with open_pages(source) as file:
        if isinstance(choice := PageChoice() if pages is None else pages, PageChoice):
            choice = choice.numbers(file.count, file.name)
        for number in choice:
            yield file.page(number)


def read_page(source: Source, number: int = 1) -> Page:
    with open_pages(source) as file:
        return file.page(number)


def count_pages(source: Source) -> int:
    with open_pages(source) as file:
        return file.count


@dataclass(frozen=True)
class PageFile:
    """An open file, with any of its pages at hand."""

    name: str
    format: str
    decoder: Decoder

    @property
    def count(self) -> int:
        return self.decoder.count

    def page(self, number: int) -> Page:
        if not 1 <= number <= self.count:
            raise no_such_page(self.name, number, self.count)
        with _explained(self.name if self.count == 1 else f"{self.name}, page {number}"):
            page = self.decoder.decode(number - 1)
        return replace(page, number=number, count=self.count, name=self.name, format=self.format)


@contextmanager
def open_pages(source: Source, name: str | None = None) -> Iterator[PageFile]:
    """Open a file of pages without decoding any. `name` is what messages call it."""
    name = name or _name_of(source)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(_open(source))
            if not file.seekable() or file.tell():
                file = io.BytesIO(file.read())
            head = file.read(1024)
            file.seek(0)
        except OSError as error:
            raise unreadable(name, error) from error
        with _explained(name):
            format = format_of_content(head)
            decoder = _decoder(file, format)
            stack.callback(decoder.close)
            if decoder.count > MAX_PAGES:
                raise InputError(f"it has more than {MAX_PAGES:,} pages. Split it into smaller files.")
        yield PageFile(name, format, decoder)


def _name_of(source: Source) -> str:
    if isinstance(source, bytes | bytearray | memoryview):
        return "the bytes"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "name", STDIO))


def _open(source: Source) -> AbstractContextManager[BinaryIO]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        return nullcontext(source)
    return nullcontext(sys.stdin.buffer) if os.fspath(source) == STDIO else Path(source).open("rb")


def _decoder(file: BinaryIO, format: str) -> Decoder:
    if format == "PDF":
        from sealseg.pdf.decoder import PdfDecoder

        return PdfDecoder(file)
    from sealseg.io.raster.decoder import RasterDecoder

    return RasterDecoder(file, format)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Put the file's name before whatever stops a decoder."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{name}: it does not fit in memory. Scan it at a lower resolution.") from error
    except Exception as error:  # on damaged data, Pillow raises nearly every built-in exception
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(
            f"{name}: the file is damaged or truncated ({cause}). Copy or scan it again."
        ) from error
