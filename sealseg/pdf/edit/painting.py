"""PDF pages that show a picture."""

import math
from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Matrix

from sealseg.io.formats import Page
from sealseg.io.raster.encoding import simplest
from sealseg.pdf import geometry
from sealseg.pdf.content import Content, Parser
from sealseg.pdf.edit.edits import Address, Drawing, PageEdit, revised
from sealseg.pdf.edit.pictures import GROWTH, new_picture
from sealseg.pdf.resources import xobject
from sealseg.types import Rgb

DPI = 300  # of a page whose file gives none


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


def new_page(page: Page, picture: Rgb) -> PageEdit:
    """Return a PDF page for a page of an image file."""
    width, height = (72 * pixels / dpi for pixels, dpi in zip(page.size, page.dpi or (DPI, DPI), strict=True))
    scan = new_picture(simplest(picture), page.jpeg)
    drawing = Drawing(f"{width:f} 0 0 {height:f} 0 0 cm /Scan Do".encode(), {"/Scan": ("", scan)})
    return PageEdit(drawing, size=(width, height))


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
