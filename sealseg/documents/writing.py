"""Pages written back into one TIFF or PDF.

The costly part, encoding each page, can run in any process. A `Document` then assembles the encoded pages,
in memory that does not grow with their number.
"""

import pickle
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from sealseg.documents.checking import Redaction, check_redaction
from sealseg.errors import InputError
from sealseg.imaging.pixels import bands
from sealseg.io.formats import Page, format_of_content
from sealseg.types import Rgb

if TYPE_CHECKING:
    import pikepdf

    from sealseg.pdf.edit.edits import PageEdit
    from sealseg.pdf.edit.writer import Remarks

CHANGED_NOTE = "Changed by sealseg."
VOIDED = "the change voids its digital signature. Keep the original as the signed copy."
ALSO_CLEANED = "a slice or a pale copy of a removed mark's picture was taken off this page too."


@dataclass(frozen=True)
class EncodedPage:
    """One page, compressed and ready to go into its document."""

    number: int
    name: str  # of its file, for messages
    content: PageEdit | bytes | None  # for a PDF, for a TIFF, or None to keep the source's page
    note: str = ""  # for the metadata; empty if the page looks as it did
    redaction: Redaction | None = (
        None  # a document of such pages takes nothing from its source, and is checked
    )


def encode_page(
    source: Path, page: Page, picture: Rgb, format: str, note: str = CHANGED_NOTE, *, retouched: bool = False
) -> EncodedPage:
    """Return the encoded page that shows `picture` for a page of `source`.

    A `retouched` picture has no color that the page lacks, so the page can be stored as it was.
    """
    from sealseg.io.raster import retouching, tiff

    if all(np.array_equal(picture[rows], page.rgb[rows]) for rows in bands(*page.size)):
        picture, note = page.rgb, ""
    content: PageEdit | bytes | None
    if format == page.format and not note:
        content = None
    elif format == "TIFF":
        with source.open("rb") as file:
            if retouched and page.format == "TIFF":
                content = tiff.Tiff(file).retouched(page, picture, note)
            else:
                content = tiff.new_page(page, picture, retouching.tags_of(file, page), note)
    else:
        from sealseg.pdf.edit.painting import new_page, repainted

        if page.format == "PDF":
            with open_pdf(source, page) as pdf:
                content = repainted(pdf.pages[page.number - 1], picture)
        else:
            content = new_page(page, picture)
    return EncodedPage(page.number, page.name, content, note)


class Document:
    """Collects encoded pages, and writes `file` when its block ends without an error.

    If `source` has the same format, its other pages are copied as they are.
    """

    def __init__(self, file: BinaryIO, source: Path, format: str) -> None:
        self._file, self._source, self._format = file, source, format
        self._name, self._note = str(source), ""
        self._changed: dict[int, bool] = {}  # by the numbers of the pages that were added
        self._redactions: list[Redaction] = []
        self.warnings: defaultdict[int, list[str]] = defaultdict(list)  # likewise, once it is written

    def __enter__(self) -> Self:
        self._pages = _Shelf(tempfile.TemporaryFile())
        return self

    def add(self, encoded: EncodedPage) -> None:
        self._name, self._note = encoded.name or self._name, encoded.note or self._note
        self._changed[encoded.number] = bool(encoded.note)
        self._redactions += [encoded.redaction] if encoded.redaction else []
        if encoded.content is not None:
            self._pages.put(encoded.number, encoded.content)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._pages.file:
            if error is None:
                self._assemble()
                if self._redactions:
                    check_redaction(self._file, self._name, self._redactions)

    def _assemble(self) -> None:
        with ExitStack() as stack:
            source = stack.enter_context(self._source.open("rb"))
            same = format_of_content(source.read(1024)) == self._format and not self._redactions
            source.seek(0)
            if same and not self._note:
                shutil.copyfileobj(source, self._file)
            elif self._format == "TIFF":
                from sealseg.io.raster.tiff import write_tiff

                write_tiff(self._file, source if same else None, self._pages)
            else:
                from sealseg.pdf.edit.writer import write_pdf

                work = stack.enter_context(tempfile.TemporaryFile())
                with _explained(self._name):
                    old = source if same else None
                    self._take(write_pdf(self._file, old, self._pages, self._changed, work, self._note))

    def _take(self, remarks: Remarks) -> None:
        if remarks.voids_signature:
            self.warnings[min(self._changed)].append(VOIDED)
        for number in remarks.also_cleaned:
            self.warnings[number].append(ALSO_CLEANED)
        for number, changed in self._changed.items():
            self.warnings[number] += remarks.copies if changed else []


class _Shelf(Mapping[int, Any]):
    """Pages by their numbers, kept in a file and not in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self._places = file, dict[int, int]()

    def put(self, number: int, content: object) -> None:
        self._places[number] = self.file.seek(0, 2)
        pickle.dump(content, self.file)

    def __getitem__(self, number: int) -> Any:
        self.file.seek(self._places[number])
        return pickle.load(self.file)

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@contextmanager
def open_pdf(source: Path, page: Page) -> Iterator[pikepdf.Pdf]:
    """Give the PDF that a page is from. Its errors name the file."""
    import pikepdf

    with _explained(page.name or str(source)), pikepdf.open(source) as pdf:
        yield pdf


@contextmanager
def _explained(name: str) -> Iterator[None]:
    import pikepdf

    try:
        yield
    except (pikepdf.PdfError, pikepdf.DataDecodingError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{name}: the PDF is too damaged to rewrite ({cause}). Write a TIFF instead."
        ) from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
