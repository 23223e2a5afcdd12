"""The things that a PDF page draws, as PDFium lists them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from numpy.typing import NDArray

MAX_PARTS = 50_000  # that are looked at; OCR adds a few thousand to a scan

Matrix = NDArray[np.float64]  # 3 x 3, applied to rows [x, y, 1] as in PDF


def parts_of(page: pdfium.PdfPage) -> Iterator[pdfium.PdfObject]:
    """Return the first things that a page and its forms draw, in that order."""
    parts = (part for part in page.get_objects() if part.type != pdfium_c.FPDF_PAGEOBJ_FORM)
    return islice(parts, MAX_PARTS)


def is_visible(part: pdfium.PdfObject) -> bool:
    """Tell what is drawn from the hidden text that OCR adds."""
    return bool(pdfium_c.FPDFTextObj_GetTextRenderMode(part) != pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE)


def matrix_of(part: pdfium.PdfObject) -> Matrix:
    return np.column_stack([np.reshape(part.get_matrix().get(), (3, 2)), (0, 0, 1)])


def matrix_to_page(part: pdfium.PdfObject | None) -> Matrix:
    """Return the map from an object's own space to the page's, through any forms that hold it."""
    return np.eye(3) if part is None else matrix_of(part) @ matrix_to_page(part.container)
