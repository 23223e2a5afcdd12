"""Marks taken off a page that goes into a TIFF or PDF."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from sealseg.io.documents import Sheet, make_sheet, open_pdf
from sealseg.io.formats import Page
from sealseg.io.images import CLEANED_NOTE
from sealseg.io.pages.retouching import as_deep
from sealseg.pipeline.removing import chosen_marks, clean
from sealseg.types import Removed, Rgb, Segmentation


@dataclass(frozen=True)
class CleanedSheet:
    sheet: Sheet
    rgb: Rgb = field(repr=False)  # how the page now looks
    removed: tuple[Removed, ...]  # one for each mark that was found
    # Why marks of a PDF stay, by their place among those.
    reasons: dict[int, str] = field(default_factory=dict)


def clean_sheet(
    source: Path, page: Page, found: Segmentation, kinds: Collection[str], format: str
) -> CleanedSheet:
    """Return what `clean` does, for a page that goes into a TIFF or PDF. A PDF's own objects are edited."""
    chosen = chosen_marks(found, kinds)
    if chosen and page.format == format == "PDF":
        from sealseg.io.pdf.excerpt import Excerpt
        from sealseg.pipeline.documents.pdf import without_marks

        with open_pdf(source, page) as pdf:
            outcome = without_marks(Excerpt(pdf, page.number, page.size), page.rgb, found, chosen, kinds)
        sheet = Sheet(page.number, page.name, outcome.edit, CLEANED_NOTE if outcome.edit else "")
        removed = tuple(outcome.removed.get(number, "no") for number in range(len(found.marks)))
        return CleanedSheet(sheet, outcome.rgb, removed, outcome.reasons)
    cleaned = clean(page.rgb, found, kinds)
    rgb = as_deep(page, cleaned.rgb)
    return CleanedSheet(
        make_sheet(source, page, rgb, format, CLEANED_NOTE, retouched=True), rgb, cleaned.removed
    )
