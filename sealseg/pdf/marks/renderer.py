"""The parts of a PDF page, each of which can be drawn without the others.

A copy of the page has a tag on every span of its content. PDFium draws that copy, whatever its fonts, color
spaces, masks, clips and layers, and the tags tell which instructions to edit.
"""

import ctypes
from collections.abc import Collection, Hashable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from pikepdf import Dictionary, Matrix, Name, Object, Rectangle

from sealseg.errors import InputError
from sealseg.pdf import fields, geometry
from sealseg.pdf.content import Content
from sealseg.pdf.edit.edits import Address
from sealseg.pdf.edit.excerpt import BODY, Excerpt
from sealseg.pdf.resources import entries
from sealseg.types import Box, Color, Rgb

MAX_PARTS = 200_000  # more than a page's own instructions can hold; forms that repeat each other get there
_TAG = "SealsegPart"


class Group(NamedTuple):
    """Parts that the file keeps together."""

    address: Address  # of the form that is, or holds, the group
    block: int | None = None  # the step that opens a q or marked-content block


@dataclass(eq=False)
class Part:
    """One thing that a page draws: an image, a path or a run of text."""

    address: Address
    kind: str
    owner: str  # the kind of annotation that it belongs to, or "" for the page
    groups: tuple[Group, ...]  # from the outermost
    box: Box  # in the page's pixels, unclipped
    matrix: Matrix  # from its own space to those pixels
    color: Color
    style: Hashable  # equal for text of one font, size and color, and for lines of one width and color
    objects: list[Any] = field(default_factory=list, repr=False)  # PDFium's

    @property
    def upright(self) -> bool:
        """Whether it runs along the page's edges."""
        a, b, *_ = map(abs, self.matrix.shorthand)
        return min(a, b) < 0.01 * max(a, b)


class ObjectRenderer:
    def __init__(self, excerpt: Excerpt, page: pdfium.PdfPage) -> None:
        self._page, self.page = page, Box(0, 0, *excerpt.size)
        self._parts: dict[Address, Part] = {}
        for thing in _objects(page, pdfium_c.FPDFPage_CountObjects, pdfium_c.FPDFPage_GetObject):
            root = _number(thing) or BODY
            owner = fields.kind_of(excerpt.page.Annots[root - 1]) if root else ""
            groups = (Group((root,)),) if root else ()
            self._collect(thing, excerpt.contents[root], (root,), owner, groups, excerpt.to_pixels)
        self.parts = list(self._parts.values())  # in the order in which they are drawn

    def draw(self, parts: Collection[Part], box: Box) -> Rgb:
        """Return a box of the page as RGBA, with only these parts on it."""
        rgba = np.zeros((box.height, box.width, 4), np.uint8)
        pixels = np.ctypeslib.as_ctypes(rgba.reshape(-1))
        objects = [thing for part in parts for thing in part.objects]
        bitmap = pdfium.PdfBitmap.new_native(box.width, box.height, pdfium_c.FPDFBitmap_BGRA, buffer=pixels)
        with closing(bitmap):
            for thing in objects:
                pdfium_c.FPDFPageObj_SetIsActive(thing, True)
            flags = pdfium_c.FPDF_REVERSE_BYTE_ORDER
            pdfium_c.FPDF_RenderPageBitmap(bitmap, self._page, -box.x0, -box.y0, *self.page[2:], 0, flags)
            for thing in objects:
                pdfium_c.FPDFPageObj_SetIsActive(thing, False)
        return rgba

    def _collect(
        self, form: Any, content: Content, at: Address, owner: str, groups: tuple[Group, ...], outer: Matrix
    ) -> None:
        matrix = _matrix(form) @ outer
        for thing in _objects(form, pdfium_c.FPDFFormObj_CountObjects, pdfium_c.FPDFFormObj_GetObject):
            if (number := _number(thing)) is not None:
                span, address = content.spans[number], (*at, number)
                around = (*groups, *(Group(at, block) for block in span.blocks))
                if span.form:
                    self._collect(thing, span.form, address, owner, (*around, Group(address)), matrix)
                    continue
                box = geometry.box_of(
                    matrix.transform(Rectangle(*_read(pdfium_c.FPDFPageObj_GetBounds, thing, 4)))
                )
                if address not in self._parts:
                    own = _matrix(thing) @ matrix
                    self._parts[address] = Part(
                        address, span.kind, owner, around, box, own, *_style(thing, own)
                    )
                self._parts[address].box |= box
                self._parts[address].objects.append(thing)
            pdfium_c.FPDFPageObj_SetIsActive(thing, False)
            if len(self._parts) > MAX_PARTS:
                raise InputError(
                    f"the page draws more than {MAX_PARTS:,} things. Write a TIFF or PNG instead."
                )


@contextmanager
def object_renderer(excerpt: Excerpt) -> Iterator[ObjectRenderer]:
    """Give the parts of a page and of its annotations."""
    pdf, page, forms = excerpt.pdf, excerpt.page, dict[int, Object]()

    def tagged(content: Content) -> Object:
        if id(content) not in forms:
            inner = {
                f"/{_TAG}{number}": tagged(span.form)
                for number, span in enumerate(content.spans)
                if span.form
            }
            objects = Dictionary(entries(content.resources, "/XObject") | inner)
            kept = {
                key: content.holder[key]
                for key in ("/BBox", "/Matrix", "/Group", "/OC")
                if key in content.holder
            }
            form = forms[id(content)] = pdf.make_stream(content.tagged(_TAG), kept)
            form.Subtype = Name.Form
            form.Resources = Dictionary({**dict(content.resources.items()), "/XObject": objects})
        return forms[id(content)]

    calls, roots, layers = [], {}, {}
    for root, content in sorted(excerpt.contents.items()):
        name, roots[f"/{_TAG}{root}"] = f"/{_TAG}{root}", tagged(content)
        call = f"{name} BMC {name} Do EMC"
        if root != BODY:
            annotation = page.Annots[root - 1]
            call = f"q {geometry.placement(page, annotation, content.holder).encode().decode()} cm {call} Q"
            if "/OC" in annotation:
                call, layers[name] = f"/OC {name} BDC {call} EMC", annotation.OC
        calls.append(call)
    copy = pdf.add_blank_page()
    copy.MediaBox, copy.CropBox, copy.Rotate = page.mediabox, page.cropbox, page.obj.get("/Rotate", 0)
    copy.Contents = pdf.make_stream(" ".join(calls).encode())
    copy.Resources = Dictionary(XObject=Dictionary(roots), Properties=Dictionary(layers))
    with excerpt.opened(1) as opened:
        del pdf.pages[1]
        yield ObjectRenderer(excerpt, opened)


def _objects(holder: Any, count: Any, get: Any) -> Iterator[Any]:
    return (get(holder, index) for index in range(count(holder)))


def _number(thing: Any) -> int | None:
    """Return the number in an object's tag, which is its innermost mark."""
    name, length = (ctypes.c_ushort * 32)(), ctypes.c_ulong()
    mark = pdfium_c.FPDFPageObj_GetMark(thing, max(pdfium_c.FPDFPageObj_CountMarks(thing) - 1, 0))
    pdfium_c.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
    tag = bytes(name).decode("utf-16-le", "replace").rstrip("\0")
    return int(tag.removeprefix(_TAG)) if tag.startswith(_TAG) else None


def _read(getter: Any, thing: Any, count: int, type: Any = ctypes.c_float) -> list[Any]:
    """Return the values that one of PDFium's functions gives through pointers."""
    values = [type() for _ in range(count)]
    getter(thing, *values)
    return [value.value for value in values]


def _matrix(thing: Any) -> Matrix:
    pdfium_c.FPDFPageObj_GetMatrix(thing, matrix := pdfium_c.FS_MATRIX(1, 0, 0, 1, 0, 0))
    return Matrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)


def _style(thing: Any, matrix: Matrix) -> tuple[Color, Hashable]:
    _, stroked = _read(pdfium_c.FPDFPath_GetDrawMode, thing, 2, ctypes.c_int)
    getter = pdfium_c.FPDFPageObj_GetStrokeColor if stroked else pdfium_c.FPDFPageObj_GetFillColor
    red, green, blue, _ = _read(getter, thing, 4, ctypes.c_uint)
    font = ctypes.cast(pdfium_c.FPDFTextObj_GetFont(thing), ctypes.c_void_p).value
    (size,) = _read(
        pdfium_c.FPDFTextObj_GetFontSize if font else pdfium_c.FPDFPageObj_GetStrokeWidth, thing, 1
    )
    size *= abs(complex(matrix.a, matrix.b)) if font or stroked else 0
    return (red, green, blue), (red, green, blue, font, round(size, 1))
