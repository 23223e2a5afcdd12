"""PDF pages that show a picture."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Matrix

from sealseg.io.formats import Page
from sealseg.io.raster.encoding import simplest
from sealseg.pdf import geometry
from sealseg.pdf.content import Content, Parser
from sealseg.pdf.edit.edits import Address, Drawing, PageEdit, revised
from sealseg.pdf.edit.pictures import GROWTH, new_picture
from sealseg.pdf.resources import xobject
from sealseg.pdf.words import Word, invisible_text
from sealseg.types import Rgb

DPI = 300  # of a page whose file gives none
MIN_WHITE = 0.8  # the share of a typeset page that is pure white


def repainted(page: pikepdf.Page, picture: Rgb) -> PageEdit:
    """Return the edit that shows a picture in place of the page's images. Its text stays, under it."""
    content = Parser().parse(page.obj, page.resources)
    sizes = dict(_images(content, ()))
    drawing, image = revised(content, dict.fromkeys(sizes)), simplest(picture)
    size = None if image.getcolors(16) else GROWTH * sum(sizes.values()) or math.inf
    name = drawing.add(content, new_picture(image, size=size))
    place = (Matrix(1, 0, 0, -1, 0, 1) @ geometry.to_pixels(page, (1, 1)).inverse()).encode()
    drawing.content = b"q\n%s\nQ q %s cm %s Do Q" % (drawing.content, place, name.encode())
    return PageEdit(
        drawing,
        repainted=image.mode == "RGB",
        hidden=[index for index, _ in geometry.shown_annotations(page)],
    )


def new_page(page: Page, picture: Rgb, words: Sequence[Word] = ()) -> PageEdit:
    """Return a new PDF page that shows a picture, with some words as invisible text."""
    across, down = (72 / dpi for dpi in page.dpi or (DPI, DPI))
    width, height, image = across * page.size[0], down * page.size[1], simplest(picture)
    # A scan that came out of a PDF would grow tenfold without loss, and typeset print would blur with it.
    is_scan = page.format == "PDF" and image.mode != "1" and np.mean(picture[::9, ::9] == 255) < MIN_WHITE
    scan = new_picture(image, page.jpeg, math.inf if is_scan else None)
    text, alphabet = invisible_text(words, (across, down), height) if words else (b"", "")
    drawing = Drawing(b"q %f 0 0 %f 0 0 cm /Scan Do Q\n%s" % (width, height, text), {"/Scan": ("", scan)})
    return PageEdit(drawing, size=(width, height), alphabet=alphabet)


def _images(content: Content, at: Address) -> Iterator[tuple[Address, int]]:
    """Yield each image's address and its size in bytes. Those on a layer stay, since it may be hidden."""
    for number, span in enumerate(content.spans):
        step = content.steps[span.steps[0]]
        thing: Any = xobject(content.resources, step.origin)
        if (
            thing is None
            or "/OC" in thing
            or any(content.steps[it].source[:4] == b"/OC " for it in span.blocks)
        ):
            continue
        if span.form:
            yield from _images(span.form, (*at, number))
        else:
            yield (*at, number), len(step.data or thing.read_raw_bytes())
