"""One page of a PDF in a file of its own, in memory, on which an edit can be tried."""

import ctypes
import io
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from pikepdf import Dictionary, Name, Rectangle, Stream

from sealseg.pdf import geometry
from sealseg.pdf.content import Content, Parser
from sealseg.pdf.decoder import PDFIUM
from sealseg.pdf.edit.editor import Editor
from sealseg.pdf.edit.edits import Address, Changes, Drawing, PageEdit, by_first, revised
from sealseg.pdf.edit.writer import VERBATIM
from sealseg.pdf.rendering import render
from sealseg.pdf.resources import content_of, drawn, pruned, xobject
from sealseg.types import Rgb

BODY = 0  # an address starts with this for the page's own content, and else with an annotation's index + 1


class View(NamedTuple):
    """What a reader gets from a page."""

    rgb: Rgb
    letters: set[tuple[int, int, int]]  # each character of the text layer, and the pixel where it starts


class Excerpt:
    def __init__(self, owner: pikepdf.Pdf, number: int, size: tuple[int, int]) -> None:
        """Copy a page of `owner`, which is left unfit to be saved. `size` is the page's, in pixels."""
        page = owner.pages[number - 1]
        geometry.lend_resources(page)
        for holder in [page.obj, *drawn(page.obj, set())]:  # or the images of all pages would come along
            if isinstance(holder.get("/Resources"), Dictionary):
                holder.Resources = pruned(content_of(holder), holder.Resources)
        self.pdf, self.size = pikepdf.new(), size
        self.pdf.pages.append(page)
        if "/OCProperties" in owner.Root:  # which layers are hidden
            self.pdf.Root.OCProperties = self.pdf.copy_foreign(owner.make_indirect(owner.Root.OCProperties))
        self.page = self.pdf.pages[0]
        fields = [note for _, note in geometry.annotations(self.page) if note.get("/Subtype") == Name.Widget]
        self.pdf.Root.AcroForm = Dictionary(Fields=fields)
        self.to_pixels = geometry.to_pixels(self.page, size)
        parser, resources = Parser(), self.page.resources
        self.contents: dict[int, Content] = {
            index + 1: parser.parse(form, resources)
            for index, annotation in geometry.shown_annotations(self.page)
            if (form := geometry.appearance(annotation)) is not None
        }
        self.contents[BODY] = parser.parse(self.page.obj, resources)

    def image(self, address: Address) -> Any:
        """Return the stream of the image at an address."""
        content = self.contents[address[0]]
        for number in address[1:]:
            step = content.steps[content.spans[number].steps[0]]
            resources, content = content.resources, content.spans[number].form or content
        image = xobject(resources, step.origin)
        return image if isinstance(image, Stream) else self.pdf.make_stream(step.data, image)

    def apply(self, changes: Changes, stamps: Collection[int] = ()) -> PageEdit:
        """Make changes to this copy, and return the edit that makes them to the page itself.

        `stamps` are the indices of annotations that go whole.
        """
        drawings = {root: revised(self.contents[root], inner) for root, inner in by_first(changes).items()}
        body = drawings.pop(BODY, None)
        edit = PageEdit(body, {root - 1: drawing for root, drawing in drawings.items()})
        edit.annotations |= dict.fromkeys(stamps, Drawing(blank=True))
        Editor(self.pdf).apply(edit, self.page)
        return edit

    @contextmanager
    def opened(self, index: int = 0) -> Iterator[pdfium.PdfPage]:
        """Give a page as PDFium reads it."""
        self.pdf.save(file := io.BytesIO(), **VERBATIM)
        with PDFIUM, closing(pdfium.PdfDocument(file.getvalue())) as document:
            yield document[index]

    def view(self) -> View:
        with self.opened() as page:
            text, letters = page.get_textpage(), set()
            x, y = ctypes.c_double(), ctypes.c_double()
            for index in range(text.count_chars()):
                if (letter := pdfium_c.FPDFText_GetUnicode(text, index)) > ord(" "):
                    pdfium_c.FPDFText_GetCharOrigin(text, index, x, y)
                    box = geometry.box_of(
                        self.to_pixels.transform(Rectangle(x.value, y.value, x.value, y.value))
                    )
                    letters.add((letter, box.x0, box.y0))
            return View(render(page, *self.size), letters)
