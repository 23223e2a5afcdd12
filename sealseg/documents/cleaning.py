"""Marks taken off a page that goes into a TIFF or PDF."""

from dataclasses import replace
from pathlib import Path

from sealseg.documents.writing import EncodedPage, encode_page, open_pdf
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE
from sealseg.io.models import load_detector
from sealseg.io.raster.retouching import as_deep
from sealseg.separate.cleaning import Cleaned, clean
from sealseg.separate.policy import Selection
from sealseg.types import Segmentation


def clean_page(
    source: Path, page: Page, found: Segmentation, selection: Selection, format: str
) -> tuple[Cleaned, EncodedPage]:
    """Return what `clean` does, and that page encoded for a TIFF or PDF. A PDF's own objects are edited."""
    if selection.among(found) and page.format == format == "PDF":
        from sealseg.pdf.edit.excerpt import Excerpt
        from sealseg.pdf.marks.removal import without_marks

        with open_pdf(source, page) as pdf:
            excerpt = Excerpt(pdf, page.number, page.size)
            cleaned, edit = without_marks(load_detector(), excerpt, page.rgb, found, selection)
        return cleaned, EncodedPage(page.number, page.name, edit, CLEANED_NOTE if edit else "")
    cleaned = clean(load_detector().segmenters, page.rgb, found, selection)
    cleaned = replace(cleaned, rgb=as_deep(page, cleaned.rgb))
    return cleaned, encode_page(source, page, cleaned.rgb, format, CLEANED_NOTE, retouched=True)
