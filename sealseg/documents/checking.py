"""A redacted file read back as a stranger would, before it is given its name."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from sealseg.documents.reading import open_pages
from sealseg.errors import OutputError
from sealseg.types import Box, Rgb

Redaction = tuple[tuple[int, int], Sequence[Box]]  # a page's width and height, and its black boxes

EDGE = 16  # pixels along the inside of a box, in which a JPEG's own ringing lightens the black
MAX_LEVEL, MAX_EDGE_LEVEL = 8, 128


def check_redaction(file: BinaryIO, name: str, pages: Sequence[Redaction]) -> None:
    """Raise if a file shows anything in a box, has text there, or holds more than its pages."""
    file.flush()
    file.seek(0)
    if fault := next(_faults(file, pages), None):
        raise OutputError(
            f"{name}: its redacted copy was not written, because {fault}. Write a PNG, and report this."
        )


def _faults(file: BinaryIO, pages: Sequence[Redaction]) -> Iterator[str]:
    with open_pages(file, "the redacted copy") as written:
        if written.count != len(pages):
            yield f"it has {written.count} pages and not {len(pages)}"
        for number, (size, boxes) in enumerate(pages, 1):
            if boxes and (page := written.page(number)).size != size:
                yield f"page {number} has another size"
            elif not all(_is_black(page.rgb, box) for box in boxes):
                yield f"a box on page {number} is not black"
        is_pdf = written.format == "PDF"
    if is_pdf:
        yield from _faults_of_pdf(file, pages)


def _is_black(rgb: Rgb, box: Box) -> bool:
    lightest, inside = rgb[box.slices].mean(axis=2).max(), rgb[(box.grown(-EDGE) & box).slices]
    return bool(lightest <= MAX_EDGE_LEVEL and inside.max(initial=0) <= MAX_LEVEL)


def _faults_of_pdf(file: BinaryIO, pages: Sequence[Redaction]) -> Iterator[str]:
    import pikepdf

    from sealseg.pdf.words import words_in

    for number, (size, boxes) in enumerate(pages, 1):
        # A word's box is rounded outward each time that it is read.
        words = words_in(file, number, size) if boxes else ()
        if any((word.box.grown(-2) & box).area for word in words for box in boxes):
            yield f"page {number} has text under a box"
    file.seek(0)
    with pikepdf.open(file) as pdf:
        own = {stream.objgen for page in pdf.pages for stream in _streams_of(page)}
        if any(isinstance(thing, pikepdf.Stream) and thing.objgen not in own for thing in pdf.objects):
            yield "it holds data besides its pages"


def _streams_of(page: Any) -> list[Any]:
    fonts = page.Resources.get("/Font", {}).items()
    return [page.Contents, page.Resources.XObject.Scan, *(font.ToUnicode for _, font in fonts)]
