"""A PDF page drawn by PDFium, and what was put on it afterwards."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from sealseg.io.formats import check_size
from sealseg.pdf.objects import is_visible, matrix_to_page, parts_of
from sealseg.types import Box, Pasted, Rgb, StampAnnotation

_UNSEEN = pdfium_c.FPDF_ANNOT_FLAG_HIDDEN | pdfium_c.FPDF_ANNOT_FLAG_NOVIEW
MAX_PICTURES = 20  # on a page, that are checked for text under them


def render(page: pdfium.PdfPage, width: int, height: int) -> Rgb:
    """Return the page with all that a viewer or a printer shows."""
    for annotation in _annotations(page):
        if (flags := pdfium_c.FPDFAnnot_GetFlags(annotation)) & pdfium_c.FPDF_ANNOT_FLAG_PRINT:
            pdfium_c.FPDFAnnot_SetFlags(annotation, flags & ~pdfium_c.FPDF_ANNOT_FLAG_NOVIEW)
    check_size(width, height)
    return _drawn(page, Box(0, 0, width, height), (width, height))


def stamp_annotations(page: pdfium.PdfPage, rgb: Rgb) -> Iterator[StampAnnotation]:
    """Yield the stamps of a page that was rendered as `rgb`, each drawn again without it to find its ink."""
    size = rgb.shape[1], rgb.shape[0]
    for index, annotation in enumerate(_annotations(page)):
        flags = pdfium_c.FPDFAnnot_GetFlags(annotation)
        if pdfium_c.FPDFAnnot_GetSubtype(annotation) != pdfium_c.FPDF_ANNOT_STAMP or flags & _UNSEEN:
            continue
        place = _place(page, annotation, size) & Box.whole(rgb)
        # The stamp may have turned about its corner, and letters that an area cuts are drawn differently.
        area = place.grown(max(place.width, place.height)) & Box.whole(rgb)
        if not place.area:
            continue
        pdfium_c.FPDFAnnot_SetFlags(annotation, flags | pdfium_c.FPDF_ANNOT_FLAG_HIDDEN)
        under = _drawn(page, area, size)
        pdfium_c.FPDFAnnot_SetFlags(annotation, flags)
        ink = (_drawn(page, area, size) != under).any(axis=2)
        if not pdfium_c.FPDFAnnot_HasKey(annotation, b"AP"):  # unlike PDFium, viewers draw its name
            ink[place.inside(area).slices] = True
        if ink.any():
            tight = Box.around(ink)
            yield StampAnnotation(index, tight.moved(*area[:2]), ink[tight.slices], under[tight.slices])


def pasted(page: pdfium.PdfPage, size: tuple[int, ...]) -> Iterator[Pasted]:
    """Yield the signature fields of a page of this size, and the pictures that it draws over its text."""
    for annotation in _annotations(page) if page.formenv else ():
        if pdfium_c.FPDFAnnot_GetFormFieldType(page.formenv, annotation) == pdfium_c.FPDF_FORMFIELD_SIGNATURE:
            yield Pasted(_place(page, annotation, size), is_field=True)
    parts = list(parts_of(page))
    pictures = [n for n, part in enumerate(parts) if part.type == pdfium_c.FPDF_PAGEOBJ_IMAGE][-MAX_PICTURES:]
    words = {
        number: _bounds(page, part, size)
        for number, part in enumerate(parts[: max(pictures, default=0)])
        if part.type == pdfium_c.FPDF_PAGEOBJ_TEXT and is_visible(part)
    }
    for number in pictures:
        box = _bounds(page, parts[number], size)
        middle = box.grown(-min(box.width, box.height) // 5)  # a logo's blank margin may touch its name
        if any((middle & word).area for earlier, word in words.items() if earlier < number):
            yield Pasted(box, is_field=False)


def _annotations(page: pdfium.PdfPage) -> Iterator[Any]:
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        yield annotation
        pdfium_c.FPDFPage_CloseAnnot(annotation)


def _place(page: pdfium.PdfPage, annotation: Any, size: tuple[int, ...]) -> Box:
    pdfium_c.FPDFAnnot_GetRect(annotation, edges := pdfium_c.FS_RECTF())
    return _in_pixels(page, [(edges.left, edges.top), (edges.right, edges.bottom)], size)


def _bounds(page: pdfium.PdfPage, part: pdfium.PdfObject, size: tuple[int, ...]) -> Box:
    left, bottom, right, top = part.get_bounds()
    corners = [[left, bottom, 1], [right, top, 1]] @ matrix_to_page(part.container)
    return _in_pixels(page, corners[:, :2].tolist(), size)


def _in_pixels(page: pdfium.PdfPage, corners: list[tuple[float, float]], size: tuple[int, ...]) -> Box:
    pixels, x, y = [], ctypes.c_int(), ctypes.c_int()
    for corner in corners:
        pdfium_c.FPDF_PageToDevice(page, 0, 0, *size, 0, *corner, x, y)
        pixels.append((x.value, y.value))
    across, down = zip(*pixels, strict=True)
    return Box(min(across), min(down), max(across), max(down)).grown(1)


def _drawn(page: pdfium.PdfPage, box: Box, size: tuple[int, int]) -> Rgb:
    """Return a box of a page of this size. `page.render` takes one scale for both sides, and rounds up."""
    rgb = np.full((box.height, box.width, 3), 255, np.uint8)
    pixels = np.ctypeslib.as_ctypes(rgb.reshape(-1))
    bitmap = pdfium.PdfBitmap.new_native(box.width, box.height, pdfium_c.FPDFBitmap_BGR, buffer=pixels)
    with closing(bitmap):
        placing = (-box.x0, -box.y0, *size, 0, pdfium_c.FPDF_ANNOT | pdfium_c.FPDF_REVERSE_BYTE_ORDER)
        pdfium_c.FPDF_RenderPageBitmap(bitmap, page, *placing)
        if page.formenv:
            pdfium_c.FPDF_FFLDraw(page.formenv, bitmap, page, *placing)
    return rgb
