"""What a page holds of a mark without showing it: words that OCR read off it, and a scan's cropped part."""

from collections.abc import Iterator

import numpy as np

from sealseg.pdf.edit.excerpt import View
from sealseg.pdf.marks.evidence import Evidence, Imprint, share
from sealseg.pdf.marks.renderer import ObjectRenderer, Part
from sealseg.types import Box, Rgb

MIN_MARK_SHARE = 0.85  # of the ink under a word: with more than the rest of print, it may be the print's word
MIN_INK_SHARE = 0.04  # of a word's box
MIN_LETTERS = 4  # fewer on bare paper are a misplaced word of the print


def words_of(renderer: ObjectRenderer, evidence: Evidence, rgb: Rgb) -> Iterator[Part]:
    """Yield the runs of hidden text that lie on a mark's ink and on hardly any other."""
    area = evidence.area
    crop = Imprint(area, rgb[area.slices], evidence.ink.bits)
    inked = evidence.inked(crop, evidence.paper(crop))
    for number, part in enumerate(renderer.parts):
        if part.kind == "text" and part.box.area and (part.box | area) == area:
            under = inked.on(part.box)
            if under.mean() > MIN_INK_SHARE and share(evidence.near.on(part.box), under) > MIN_MARK_SHARE:
                later = renderer.parts[number + 1 :]
                covered = any(it.kind == "image" and it.box.area > renderer.page.area / 2 for it in later)
                if covered or not Imprint.of(renderer, [part], part.box).drawn.any():
                    yield part


def has_words_left(evidence: Evidence, before: View, after: View) -> bool:
    """Return whether the text layer has letters in places where the mark was, and nothing shows now."""
    area, reach = evidence.area, max(round(max(after.rgb.shape) / 250), 2)  # about half a letter
    was, now = (Imprint(area, view.rgb[area.slices], evidence.ink.bits) for view in (before, after))
    was_inked, is_inked = (evidence.inked(each, evidence.paper(each)) for each in (was, now))
    cells = (Box(x, y, x + 1, y + 1).grown(reach) for _, x, y in after.letters)
    bared = (
        was_inked.on(cell).mean() > MIN_INK_SHARE and not np.any(is_inked.on(cell))
        for cell in cells
        if (cell | area) == area
    )
    return sum(map(bool, bared)) >= MIN_LETTERS
