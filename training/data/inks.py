"""Real ink, lifted off its paper so that it can be laid on other pages with an exact truth.

Each piece is an RGB picture of its darkness: black where the paper was bare.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from sealseg.imaging.filters import dilate
from sealseg.types import Box, Floats, Rgb
from training.data.scans import Crop, Scan, read_rgb
from training.generator import pens
from training.generator.rng import Rng

PAGE_SIDE_MM = 290  # between A4 and Letter
USUAL_SIGNATURE_MM = 32  # for a crop that does not give its scale
MIN_SIDE_MM = 10
MIN_RESOLUTION = 3.4  # pixels a millimeter: coarser ink would be a blur on any other page
PAPER_GRAIN = 0.045  # as darkness
MIN_CHROMA = 0.13  # of an ink that can be told from black print by its color
MAX_PRINT = 0.25  # the share of a mark's box that black print may hide
MAX_OTHER_COLORS = 0.12  # the share of its colored pixels that may have another hue
TYPED_MM = 3.6  # a blot that is no taller than this is a typed letter
MIN_PEN = 0.8  # a one-bit signature's box with a smaller share of pen has too much typing in it


class Ink(NamedTuple):
    kind: str  # "seal", "signature" or "logo"
    picture: Image.Image
    width_mm: float
    held_out: bool


def from_crop(crop: Crop) -> Ink:
    rgb = read_rgb(crop.image)
    darkness = 1 - rgb / np.float32(255) if crop.kind == "logo" else _without_grain(_darkness(rgb))
    width_mm = rgb.shape[1] * PAGE_SIDE_MM / crop.page_side if crop.page_side else USUAL_SIGNATURE_MM
    return Ink(crop.kind, _picture(darkness), width_mm, crop.held_out)


def from_page(rng: Rng, scan: Scan, rgb: Rgb) -> Iterator[Ink]:
    """Yield a page's logos, and those of its marks that can be parted from the print around them."""
    mm, page = max(rgb.shape) / PAGE_SIDE_MM, Box.whole(rgb)
    for box in (logo & page for logo in scan.logos):
        if not any((box & mark.box).area for mark in scan.marks):
            yield Ink(
                "logo", _picture(_without_grain(_darkness(rgb[box.slices]))), box.width / mm, scan.held_out
            )
    for mark in scan.marks if mm >= MIN_RESOLUTION else ():
        box = mark.box.grown(3) & page
        others = [
            other for other in scan.marks if other is not mark and (other.box & box).area > box.area / 50
        ]
        if min(box.width, box.height) < 12 or max(box.width, box.height) < MIN_SIDE_MM * mm:
            continue
        darkness = _darkness(rgb[box.slices])
        if scan.source:
            pictures = _colored_ink(darkness, [_hue_outside(rgb, other.box & page, box) for other in others])
        else:
            pictures = () if others else _black_ink(rng, darkness[..., 1], mm, mark.kind == "signature")
        yield from (Ink(mark.kind, picture, box.width / mm, scan.held_out) for picture in pictures)


def _darkness(rgb: Rgb) -> Floats:
    gray = rgb.mean(axis=2)
    paper = np.median(rgb[gray >= np.percentile(gray, 55)], axis=0).astype(np.float32)
    return (1 - rgb / np.maximum(paper, 1)).clip(0, 1)


def _without_grain(darkness: Floats) -> Floats:
    depth = darkness.max(axis=2)
    near_ink = dilate(depth > max(0.25 * np.percentile(depth, 98), 1.5 * PAPER_GRAIN), 3)
    return darkness * (near_ink * (depth / PAPER_GRAIN - 0.5).clip(0, 1))[..., None]


def _hue_outside(rgb: Rgb, box: Box, hole: Box) -> Floats | None:
    """Return the mean hue of the ink in a box, away from another box, if there is enough to tell."""
    darkness = _darkness(rgb[box.slices])
    darkness[(hole & box).inside(box).slices] = 0
    hue = darkness - darkness.mean(axis=2, keepdims=True)
    inked = np.count_nonzero(darkness.max(axis=2) > 0.25)
    return hue[np.linalg.norm(hue, axis=2) > MIN_CHROMA / 2].sum(axis=0) / inked if inked > 60 else None


def _colored_ink(darkness: Floats, crossing: Sequence[Floats | None]) -> Iterator[Image.Image]:
    """Yield a colored mark without what it crosses: black print, and marks with these other hues."""
    gray = darkness.mean(axis=2)
    hue = darkness - gray[..., None]
    chroma = np.linalg.norm(hue, axis=2)
    strong = chroma > max(np.percentile(chroma, 97) * 0.6, 1e-3)
    if not strong.any() or np.median(chroma[strong]) < MIN_CHROMA:
        return
    axis = hue[strong].mean(axis=0) / np.linalg.norm(hue[strong].mean(axis=0))
    along = hue @ axis
    foreign = (along < 0.8 * chroma) & (chroma > MIN_CHROMA / 2)
    if foreign[strong].mean() > MAX_OTHER_COLORS or any(
        each is None or each @ axis > 0.015 for each in crossing
    ):
        return
    # Files store color more coarsely than brightness, so a stroke's color is looked for around it.
    explained = cv2.dilate(along, np.ones((3, 3))).clip(0) * np.median(gray[strong] / chroma[strong])
    printed = dilate(
        foreign | (gray > np.minimum(2 * explained + 0.14, 1.5 * np.percentile(gray[strong], 90))), 1
    )
    if printed.mean() < MAX_PRINT and printed[strong].mean() < MAX_PRINT:
        levels = cv2.convertScaleAbs(darkness, alpha=255)
        filled = cv2.inpaint(levels, printed.view(np.uint8), 2, cv2.INPAINT_TELEA) / np.float32(255)
        filled[~dilate(along > 0.25 * np.median(chroma[strong]), 1) | printed & ~strong] = 0
        yield _picture(_without_grain(filled))


def _black_ink(rng: Rng, darkness: Floats, mm: float, is_pen: bool) -> Iterator[Image.Image]:
    """Yield the coverage of a mark on a one-bit page. A signature loses the typing around it."""
    if not is_pen:
        yield _picture(darkness)
        return
    enlarged = cv2.resize(darkness, None, fx=pens.MM / mm, fy=pens.MM / mm)
    ink = cv2.GaussianBlur(enlarged, (0, 0), 0.8) > 0.4
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(np.uint8(ink))
    sides = np.maximum(stats[:, cv2.CC_STAT_WIDTH] / 1.6, stats[:, cv2.CC_STAT_HEIGHT])
    pen = ink & (sides > TYPED_MM * pens.MM)[numbers]
    if pen.sum() > MIN_PEN * ink.sum():
        yield Image.fromarray(pen).convert("L")
        yield pens.retraced(rng, pen)


def _picture(darkness: Floats) -> Image.Image:
    return Image.fromarray(cv2.convertScaleAbs(darkness, alpha=255))
