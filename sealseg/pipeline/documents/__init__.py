"""Marks taken off a page that goes into a TIFF or PDF."""

from collections.abc import Collection
from pathlib import Path

from sealseg.io.documents import Sheet, make_sheet, pdf_page
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE
from sealseg.pipeline.removing import chosen_marks, clean
from sealseg.types import Removed, Segmentation


def clean_sheet(
    source: Path, page: Page, found: Segmentation, kinds: Collection[str], format: str
) -> tuple[Sheet, tuple[Removed, ...]]:
    """Return what `clean` does, for a page that goes into a TIFF or PDF. A PDF's own objects are edited."""
    chosen = chosen_marks(found, kinds)
    if chosen and page.format == format == "PDF":
        from sealseg.pipeline.documents.objects import without_marks

        spared = [mark for number, mark in enumerate(found.marks) if number not in chosen]
        with pdf_page(source, page) as original:
            edit, removed = without_marks(original, page.rgb, chosen, spared)
        sheet = Sheet(page.number, page.name, edit, CLEANED_NOTE if edit else "")
        return sheet, tuple(removed.get(number, "no") for number in range(len(found.marks)))
    cleaned = clean(page.rgb, found, kinds)
    return make_sheet(source, page, cleaned.rgb, format, CLEANED_NOTE), cleaned.removed
