"""What readers and writers of pages agree on: the page, the file formats and the limits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from sealseg.errors import InputError, OutputError, UsageError
from sealseg.types import Pasted, Rgb, StampAnnotation

MAX_PIXELS = 300_000_000  # A3 at 1200 dpi has 278 million
MAX_PAGES = 10_000
INCHES_PER_METER = 39.3701

# The first extension of a format is the one that sealseg gives it.
FORMATS = {
    ".bmp": "BMP",
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".pdf": "PDF",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".heic": "HEIC",
    ".heif": "HEIC",
}
PHOTO_FORMATS = ("WEBP", "AVIF", "HEIC")  # those that are only read
WRITTEN_FORMATS = {extension: format for extension, format in FORMATS.items() if format not in PHOTO_FORMATS}
# A folder's files with these extensions are taken for pages. An OFD is, so that it is not skipped unseen.
PAGE_EXTENSIONS = (*FORMATS, ".ofd")
DOCUMENT_FORMATS = ("TIFF", "PDF")  # those that hold several pages
LOSSY_FORMATS = ("JPEG", *PHOTO_FORMATS)  # compressing such a page again would touch every pixel
_SIGNATURES = {
    "BMP": rb"BM",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1.{4,20}avif)",
    "HEIC": rb"....ftyp(he[iv].|m[is]f1)",
    "PDF": rb".*%PDF-",  # viewers allow anything before the header
}

Dpi = tuple[float, float]


class JpegQuality(NamedTuple):
    """How a JPEG was compressed. Compressing it again in the same way loses the least."""

    qtables: dict[int, list[int]]
    subsampling: int


@dataclass(frozen=True)
class Page:
    """One page as a viewer shows it: upright, in sRGB, on white where the file is transparent."""

    rgb: Rgb = field(repr=False)
    number: int = 1
    count: int = 1  # of pages in its file
    dpi: Dpi | None = None  # what the file says, which is not always true
    name: str = ""  # of its file
    format: str = "PNG"
    jpeg: JpegQuality | None = field(default=None, repr=False)
    stamps: tuple[StampAnnotation, ...] = field(default=(), repr=False)
    pasted: tuple[Pasted, ...] = field(default=(), repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


@dataclass(frozen=True)
class PageChoice:
    """Some pages of any file: spans of first and last number, where None is the file's last page."""

    spans: tuple[tuple[int, int | None], ...] = ((1, None),)

    @classmethod
    def of(cls, pages: str | Iterable[int] | PageChoice | None) -> PageChoice:
        """Return the choice of some numbers, of text such as `1,3-5,8-`, or by default of all pages."""
        if pages is None or isinstance(pages, PageChoice):
            return pages or cls()
        spans = []
        for part in pages.split(",") if isinstance(pages, str) else map(str, pages):
            match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(-)\s*(\d{1,9})?\s*)?", part)
            if not match or not 1 <= int(match[1]) <= int(match[3] or match[1]):
                raise UsageError(f"{part!r} is no page or range. Count from 1, as in 1,3-5,8-")
            spans.append((int(match[1]), int(match[3]) if match[3] else None if match[2] else int(match[1])))
        if not spans:
            raise UsageError("No page is chosen. Give their numbers, or leave `pages` out for all.")
        return cls(tuple(spans))

    @property
    def first(self) -> int:
        return min(first for first, _ in self.spans)

    def numbers(self, count: int, name: str) -> list[int]:
        """Return the chosen pages of a file, in order. A span stops at the file's end."""
        spans = (range(first, min(last or count, count) + 1) for first, last in self.spans)
        if numbers := sorted(set().union(*spans)):
            return numbers
        raise no_such_page(name, self.first, count)


class Decoder(Protocol):
    """Reads one open file. Its errors leave out the file's name."""

    count: int

    def decode(self, index: int) -> Page:
        """Return a page. The caller fills in which one it is."""

    def close(self) -> None: ...


def format_of_content(head: bytes) -> str:
    """Tell a file's format by its first kilobyte, since extensions are often wrong."""
    for format, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return format
    if re.match(rb"PK\x03\x04.*(OFD\.xml|Doc_0/)", head, re.DOTALL):
        raise InputError("it is an OFD document, which sealseg does not read. Convert it to PDF first.")
    cause = "it is not an image that sealseg reads" if head else "the file is empty"
    raise InputError(f"{cause}. Give a BMP, PNG, JPEG, TIFF, PDF, WebP, AVIF or HEIC file.")


def format_of_name(path: str | Path) -> str:
    """Return the format that an output's extension asks for."""
    if format := WRITTEN_FORMATS.get(Path(path).suffix.lower()):
        return format
    raise OutputError(f"{path}: the extension names no format. Use one of {', '.join(WRITTEN_FORMATS)}.")


def extension_of(format: str) -> str:
    return next(extension for extension, named in FORMATS.items() if named == format)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"the page is {width}x{height} pixels, over the limit of {MAX_PIXELS // 10**6} million. "
            "Scan or export it at a lower resolution."
        )


def no_such_page(name: str, number: int, count: int) -> InputError:
    return InputError(f"{name}: there is no page {number}. The last one is page {count}.")
