"""Pages with black boxes, written into a new file that takes nothing else from the old one.

A PDF has too many places for a copy of a mark to cut each one out with certainty. So every page is written as
a picture, with the words outside its boxes as invisible text.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sealseg.documents.checking import check_redaction
from sealseg.documents.writing import EncodedPage
from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.io.raster.encoding import simplest
from sealseg.types import Box, Rgb

REDACTED_NOTE = "Redacted by sealseg."
JPEG_BLOCK = 16  # pixels: the ringing of a stroke reaches the end of its block
MIN_WORD_CONTRAST = 30  # levels: a word on a more even patch of the page is not shown there


def covering(box: Box, page: Page) -> Box:
    """Return a box grown over all that compression may have smeared its content into."""
    return box.grown(0 if page.format in ("BMP", "PNG") else JPEG_BLOCK) & Box.whole(page.rgb)


def blacked_out(rgb: Rgb, boxes: Sequence[Box]) -> Rgb:
    picture = rgb.copy()
    for box in boxes:
        picture[box.slices] = 0
    return picture


def write_redacted(file: BinaryIO, page: Page, picture: Rgb, boxes: Sequence[Box], format: str) -> None:
    """Write a BMP, PNG or JPEG with none of the page's metadata, and check it."""
    write_picture(file, np.asarray(simplest(picture)), format, page.dpi, jpeg=page.jpeg, note=REDACTED_NOTE)
    check_redaction(file, page.name, [(page.size, boxes)])


def encode_redacted(source: Path, page: Page, picture: Rgb, boxes: Sequence[Box], format: str) -> EncodedPage:
    """Return a page for a new TIFF or PDF, which checks its boxes once it is written."""
    if format == "TIFF":
        from sealseg.io.raster import metadata, tiff

        content = tiff.new_page(page, picture, metadata.exif_tags(), REDACTED_NOTE)
        return EncodedPage(page.number, page.name, content, REDACTED_NOTE, (page.size, boxes))
    from sealseg.pdf.edit.painting import new_page
    from sealseg.pdf.words import words_in

    words = [
        word
        for word in (words_in(source, page.number, page.size) if page.format == "PDF" else ())
        if not any((word.box.grown(1) & box).area for box in boxes)
        if (shown := word.box & Box.whole(picture)).area
        and np.ptp(picture[shown.slices][..., 1]) >= MIN_WORD_CONTRAST
    ]
    return EncodedPage(
        page.number, page.name, new_page(page, picture, words), REDACTED_NOTE, (page.size, boxes)
    )
