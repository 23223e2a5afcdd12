"""Marks taken out of a PDF page: find what draws each, change only that, and look at the result."""

import logging
from collections.abc import Collection

import cv2

from sealseg.detect.detector import Detector
from sealseg.pdf.edit.copies import digest_of
from sealseg.pdf.edit.edits import Address, PageEdit
from sealseg.pdf.edit.excerpt import Excerpt, View
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.marks.attribution import MAX_TRACE, Attribution, attribute
from sealseg.pdf.marks.evidence import Evidence, Imprint, Patch
from sealseg.pdf.marks.images import Tile, cleaned, hides_a_mark, is_one_ink, mosaics
from sealseg.pdf.marks.renderer import Part, object_renderer
from sealseg.pdf.marks.unseen import has_words_left, words_of
from sealseg.separate.cleaning import Cleaned
from sealseg.separate.policy import Selection
from sealseg.types import Box, Removed, Rgb, Segmentation, Troubles

log = logging.getLogger(__name__)

NOT_EDITABLE: Troubles = {
    "left": "It is a comment or a field's value, or cannot be edited. Write a TIFF or PNG."
}
LIKE_CONTENT: Troubles = {
    "left": "Some of it cannot be told from the page's own text or lines, so both were kept."
}
STILL_SHOWS: Troubles = {"left": "The changed page still shows some of its ink."}
HARMFUL: Troubles = {"left": "Taking it out would have changed the rest of the page. Write a TIFF or PNG."}
CROPPED_OFF = "the scan has a mark outside the page's CropBox, which stays in the file. Write a TIFF or PNG."
WORDS_LEFT = "the hidden text still has words that OCR read off a removed mark. Run OCR on the result again."

REACH_PX = 40  # of an image: how far from a mark cleaning goes, and a block of JPEG more
NOISE = 24  # of 255: what compressing an image again may change in the mean of a few pixels


def without_marks(
    detector: Detector,
    excerpt: Excerpt,
    rgb: Rgb,
    found: Segmentation,
    selection: Selection,
) -> tuple[Cleaned, PageEdit | None]:
    """Return how a page looks without the selected marks, and the edit that takes them off."""
    chosen = selection.among(found)
    stamps = [mark.annotation for mark in chosen.values() if mark.annotation and not mark.whole]
    evidence = {
        number: Evidence(rgb, mark) for number, mark in chosen.items() if mark.annotation not in stamps
    }
    spared = {number: mark for number, mark in enumerate(found.marks) if number not in chosen}
    with object_renderer(excerpt) as renderer:
        sources = attribute(renderer, evidence, list(spared.values()))
        gone = {part for source in sources.values() for part in source.whole}
        gone |= {part for part in renderer.parts if part.address[0] - 1 in (each.index for each in stamps)}
        gone |= {
            word
            for number, each in evidence.items()
            if sources[number].scans
            for word in words_of(renderer, each, rgb)
        }
        lines = [part for part in renderer.parts if part.kind != "image" and part not in gone]
        content = {number: Imprint.of(renderer, lines, each.area) for number, each in evidence.items()}

    changes: dict[Address, Picture | None] = dict.fromkeys(part.address for part in gone)
    touched = [each.box.grown(2) for each in gone] + [stamp.box for stamp in stamps]
    pictures = {
        digest_of(stream := excerpt.image(part.address)): not found.region
        and is_one_ink(stream, part, evidence[number])
        for number, source in sources.items()
        for part in source.whole
        if part.kind == "image"
    }
    troubles = {number: LIKE_CONTENT for number, source in sources.items() if set(source.doubtful) - gone}
    scans = sorted(
        {part for source in sources.values() for part in source.scans} - gone, key=lambda part: part.address
    )
    for mosaic in mosaics(Tile.of(excerpt.image(scan.address), scan) for scan in scans):
        numbers = [n for n, source in sources.items() if any(tile.part in source.scans for tile in mosaic)]
        changed, its_troubles = cleaned(detector.segmenters, mosaic, rgb, found, numbers, selection, spared)
        troubles |= {number: troubles.get(number, {}) | each for number, each in its_troubles.items()}
        if any(hides_a_mark(detector, tile, Box.whole(rgb), selection) for tile in mosaic):
            log.warning(CROPPED_OFF)
        for scan, picture in changed.items():
            pictures[digest_of(stream := excerpt.image(scan.address))], changes[scan.address] = False, picture
            pixel = max(scan.box.width, scan.box.height) / max(int(stream.Width), int(stream.Height))
            touched += [evidence[number].area.grown(round(REACH_PX * max(pixel, 1))) for number in numbers]

    edit = None
    if changes or stamps:
        before = excerpt.view()
        edit = excerpt.apply(changes, [stamp.index for stamp in stamps])
        edit.removes_marks, edit.removed, after = True, pictures, excerpt.view()
        if _is_otherwise_unchanged(before, after, touched, gone):
            rgb = after.rgb
            if any(has_words_left(each, before, after) for each in evidence.values()):
                log.warning(WORDS_LEFT)
        else:
            edit, troubles = None, dict.fromkeys(chosen, HARMFUL)
    for number, each in evidence.items():
        if number not in troubles and _still_shows(rgb, each, sources[number], content[number]):
            troubles[number] = STILL_SHOWS
    removed: dict[int, Removed] = {number: "partial" if number in troubles else "full" for number in chosen}
    for number, source in sources.items():
        if not (source.whole or source.scans or source.doubtful):
            removed[number], troubles[number] = "no", NOT_EDITABLE
    return Cleaned(
        rgb, tuple(removed.get(number, "no") for number in range(len(found.marks))), troubles
    ), edit


def _is_otherwise_unchanged(
    before: View, after: View, touched: Collection[Box], gone: Collection[Part]
) -> bool:
    """Return whether the page looks the same outside the touched boxes, and lost no text but the marks'."""
    lettering = [part.box.grown(max(part.box.width, part.box.height)) for part in gone if part.kind == "text"]
    for _, x, y in before.letters - after.letters:
        if not any((Box(x, y, x + 1, y + 1) & box).area for box in lettering):
            return False
    difference = cv2.absdiff(before.rgb, after.rgb)
    for box in touched:
        difference[(box & Box.whole(before.rgb)).slices] = 0
    return bool(difference.max() <= NOISE or cv2.blur(difference, (3, 3)).max() <= NOISE)


def _still_shows(rgb: Rgb, evidence: Evidence, source: Attribution, content: Imprint) -> bool:
    """Return whether the changed page has ink on a mark's strokes, apart from its own lines and text."""
    area = evidence.area
    like = evidence.like(Imprint(area, rgb[area.slices], content.drawn))
    others = evidence.inked(content).grown(1).on(area)
    left = Patch(area, like.bits & ~others)
    # What was taken out must also have been most of what was seen.
    explained = Patch(area, source.strokes.grown().on(area) | others)
    return (
        evidence.lift(left, source.strokes) > MAX_TRACE
        or evidence.seen.share_on(explained) < 1 - 2 * MAX_TRACE
    )
