"""A PDF page drawn by PDFium, and the stamp annotations on it."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from sealseg.io.formats import check_size
from sealseg.types import Box, Rgb, StampAnnotation

_UNSEEN = pdfium_c.FPDF_ANNOT_FLAG_HIDDEN | pdfium_c.FPDF_ANNOT_FLAG_NOVIEW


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


def _annotations(page: pdfium.PdfPage) -> Iterator[Any]:
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        yield annotation
        pdfium_c.FPDFPage_CloseAnnot(annotation)


def _place(page: pdfium.PdfPage, annotation: Any, size: tuple[int, int]) -> Box:
    pdfium_c.FPDFAnnot_GetRect(annotation, edges := pdfium_c.FS_RECTF())
    corners, x, y = [], ctypes.c_int(), ctypes.c_int()
    for corner in ((edges.left, edges.top), (edges.right, edges.bottom)):
        pdfium_c.FPDF_PageToDevice(page, 0, 0, *size, 0, *corner, x, y)
        corners.append((x.value, y.value))
    return Box(*np.min(corners, axis=0).tolist(), *np.max(corners, axis=0).tolist()).grown(1)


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
