"""Images that draw a mark: one that is nothing else goes, and a scan is cleaned at its own resolution."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from pikepdf import Matrix, Rectangle

from sealseg.detect.detector import Detector
from sealseg.detect.instances import ink_in, mask_of
from sealseg.detect.page_cache import PageCache
from sealseg.detect.segmenter import Segmenter
from sealseg.pdf.edit.images import PdfImage
from sealseg.pdf.edit.pictures import Picture
from sealseg.pdf.geometry import box_of
from sealseg.pdf.marks.evidence import MAJORITY, Evidence, Imprint, Patch, share
from sealseg.pdf.marks.renderer import ObjectRenderer, Part
from sealseg.separate.cleaning import clean
from sealseg.separate.erasing import MARGIN
from sealseg.separate.policy import Selection, kind_of
from sealseg.types import Bits, Box, Mark, Rgb, Segmentation, Taught, Troubles

MAX_STRAY = 0.03  # the share of an image's ink that may be specks, and no content
MAX_SEAM = 8  # of 255: a step in the paper's color that shows
CONTEXT = 800  # pixels of an image: how much of the page around it is looked at


def is_only_a_mark(
    renderer: ObjectRenderer,
    image: Part,
    evidence: Evidence,
    chosen: Sequence[Evidence],
    spared: Sequence[Mark],
) -> bool:
    """Return whether nothing but chosen marks would go with an image."""
    box = image.box & renderer.page
    if box.area > renderer.page.area / 2:  # a scan, or a layer of one
        return False
    imprint = Imprint.of(renderer, [image], box)
    inked = evidence.inked(imprint, evidence.paper(imprint))
    opaque = imprint.drawn.mean() > 1 - MAX_STRAY
    inside, theirs = np.zeros_like(inked.bits), evidence.like(imprint).grown(1).on(box)
    for each in chosen:
        inside[(each.area & box).inside(box).slices] = True
        if not opaque:  # what a transparent image has on a mark's strokes is no print that crosses them
            theirs |= each.near.on(box)
    if share(~inside, inked.bits) > MAX_STRAY or any(
        Patch(it.box, it.ink).share_on(inked) > MAJORITY for it in spared
    ):
        return False
    if image.owner:  # laid on the page as a whole, with whatever print it was once cut from
        return True
    return share(~theirs, inked.bits) <= MAX_STRAY and not (opaque and _is_a_tile(renderer, image))


def _is_a_tile(renderer: ObjectRenderer, image: Part) -> bool:
    """Return whether an image is a piece of a tinted scan, in which it would leave a hole."""
    box = image.box.grown(4) & renderer.page
    others = [
        part
        for part in renderer.parts
        if part is not image and part.kind == "image" and (part.box & box).area
    ]
    rest, within = Imprint.of(renderer, others, box), np.zeros((box.height, box.width), bool)
    within[(image.box & box).inside(box).slices] = True
    beside = rest.drawn & ~within
    if share(beside, ~within) < 0.25 or share(rest.drawn, within) > MAJORITY:
        return False
    return bool(np.median(rest.rgb[beside], axis=0).min() < 255 - MAX_SEAM)


def is_one_ink(stream: Any, part: Part, evidence: Evidence) -> bool:
    """Return whether a whole picture, with what a clip hides of it, holds nothing but ink like a mark's."""
    rgb = PdfImage(stream, part.color).rgb
    whole = Imprint(Box.whole(rgb), rgb, np.ones(rgb.shape[:2], bool))
    paper = np.quantile(rgb[::3, ::3], 0.9, axis=(0, 1)).clip(1).astype(np.float32)
    return evidence.inked(whole, paper).share_on(evidence.like(whole, paper).grown(1)) > 1 - MAX_STRAY


def hides_a_mark(detector: Detector, tile: Tile, page: Box, selection: Selection) -> bool:
    """Return whether a scan has a selected kind of mark where the page's CropBox cuts it off."""
    if (tile.part.box & page).area > (1 - MAX_STRAY) * tile.part.box.area:
        return False
    visible = _on_image(page, tile.to_page, Box.whole(tile.shown))
    marks = (mark for mark in detector.detect(PageCache(tile.shown))[1] if kind_of(mark) in selection.kinds)
    return any(np.count_nonzero(ink_in(visible, mark)) < (1 - MAX_STRAY) * mark.pixels for mark in marks)


def _as_shown(image: PdfImage, part: Part) -> tuple[Rgb, Matrix, Callable[[Rgb], Rgb]]:
    """Return an image as the page shows it, its map to the page, and the way back to the stored one."""
    height, width = image.rgb.shape[:2]
    to_page = Matrix(1 / width, 0, 0, -1 / height, 0, 1) @ part.matrix
    swapped = abs(to_page.a * to_page.d) < abs(to_page.b * to_page.c)
    if swapped:
        width, height, to_page = height, width, Matrix(0, 1, 1, 0, 0, 0) @ to_page
    across, down = (1 if scale > 0 else -1 for scale in (to_page.a, to_page.d))
    to_page = Matrix(across, 0, 0, down, width * (across < 0), height * (down < 0)) @ to_page

    def as_stored(rgb: Rgb) -> Rgb:
        return np.ascontiguousarray(rgb[::down, ::across].swapaxes(0, int(swapped)))

    return np.ascontiguousarray(image.rgb.swapaxes(0, int(swapped))[::down, ::across]), to_page, as_stored


class Tile(NamedTuple):
    """An image that is a scan, a layer of one, or one of its strips."""

    part: Part
    image: PdfImage
    shown: Rgb
    to_page: Matrix
    as_stored: Callable[[Rgb], Rgb]

    @classmethod
    def of(cls, stream: Any, part: Part) -> Tile:
        image = PdfImage(stream, part.color)
        return cls(part, image, *_as_shown(image, part))

    def place_on(self, other: Tile) -> Box:
        """Return where this tile lies among another one's pixels, if they have one size."""
        corner = (self.to_page @ other.to_page.inverse()).transform((0, 0))
        return Box.whole(self.shown).moved(*map(round, corner))

    def adjoins(self, mosaic: Sequence[Tile]) -> bool:
        """Return whether this tile has the resolution of some others, and lies beside them."""
        scale, first = (self.to_page @ mosaic[0].to_page.inverse()).shorthand[:4], mosaic[0]
        drift = np.abs(np.subtract(scale, (1, 0, 0, 1))) * np.repeat(self.shown.shape[1::-1], 2)
        overlaps = (self.place_on(first) & other.place_on(first) for other in mosaic)
        return bool(drift.max() < 1) and all(min(box.width, box.height) <= 1 for box in overlaps)


def mosaics(tiles: Iterable[Tile]) -> list[list[Tile]]:
    """Return the tiles in groups that each make up one picture, and so are cleaned as one."""
    groups: list[list[Tile]] = []
    for tile in tiles:
        if group := next((each for each in groups if tile.adjoins(each)), None):
            group.append(tile)
        else:
            groups.append([tile])
    return groups


def cleaned(
    segmenter: Segmenter,
    mosaic: Sequence[Tile],
    page: Rgb,
    found: Segmentation,
    numbers: Collection[int],
    selection: Selection,
    others: Collection[int],
) -> tuple[dict[Part, Picture], dict[int, Troubles]]:
    """Return those tiles that change without the marks of these numbers, and the trouble with each mark.

    `others` are the marks that the tiles may also hold, and must keep.
    """
    places, to_page = [tile.place_on(mosaic[0]) for tile in mosaic], mosaic[0].to_page
    # The tiles may show too little of a mark's shape, so the page fills in the rest.
    frame = covered = reduce(Box.__or__, places)
    for number in numbers:
        frame |= _on_image(
            found.marks[number].box.grown(MARGIN) & Box.whole(page), to_page, covered.grown(CONTEXT)
        )
    shown = mosaic[0].shown
    if frame != places[0]:
        places, to_page = [box.inside(frame) for box in places], Matrix(1, 0, 0, 1, *frame[:2]) @ to_page
        shown = _sampled(page, to_page, frame)
        for tile, place in zip(mosaic, places, strict=True):
            shown[place.slices] = tile.shown

    moved = {number: _moved(found.marks[number], to_page, Box.whole(shown)) for number in (*numbers, *others)}
    marks = {number: mark for number, mark in moved.items() if mark}
    mask = mask_of(marks.values(), shown.shape[:2])
    region = found.region and _on_image(found.region, to_page, Box.whole(shown))
    result = clean(
        segmenter, shown, Segmentation(mask, list(marks.values()), found.turned, region), selection
    )
    pictures = {
        tile.part: tile.image.showing(tile.as_stored(result.rgb[place.slices]))
        for tile, place in zip(mosaic, places, strict=True)
        if not np.array_equal(result.rgb[place.slices], shown[place.slices])
    }
    return pictures, {list(marks)[place]: each for place, each in result.troubles.items()}


def _on_image(box: Box, to_page: Matrix, image: Box) -> Box:
    return box_of(to_page.inverse().transform(Rectangle(*box))) & image


def _moved(mark: Mark, to_page: Matrix, image: Box) -> Mark | None:
    """Return the part of a mark that lies on an image, in the image's pixels."""
    box, whole = _on_image(mark.box, to_page, image), mark.whole and _on_image(mark.whole, to_page, image)
    if not box.area:
        return None

    def moved(bits: Bits, at: Box, to: Box) -> Bits:
        to_bits = Matrix(1, 0, 0, 1, *to[:2]) @ to_page @ Matrix(1, 0, 0, 1, -at.x0, -at.y0)
        return _sampled(bits * np.uint8(255), to_bits, to) > 100

    ink, taught = moved(mark.ink, mark.box, box), mark.taught
    if taught:
        area = _on_image(taught.box, to_page, image)
        taught = Taught(area, moved(taught.own, taught.box, area), moved(taught.others, taught.box, area))
    return replace(mark, box=box, ink=ink, whole=whole, taught=taught) if ink.any() else None


def _sampled(source: Rgb, to_source: Matrix, box: Box) -> Rgb:
    """Return a picture of a box's size, each pixel from where a matrix takes it in another."""
    # OpenCV counts from the middle of a pixel.
    centered = Matrix(1, 0, 0, 1, 0.5, 0.5) @ to_source @ Matrix(1, 0, 0, 1, -0.5, -0.5)
    affine, flags = np.reshape(centered.shorthand, (3, 2)).T, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(source, affine, (box.width, box.height), flags=flags))
