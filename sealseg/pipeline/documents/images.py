"""Marks taken out of one image of a PDF, at the image's own resolution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pikepdf import Array, Matrix, Name, Rectangle
from PIL import Image

from sealseg.io.pdf import pictures, scratch
from sealseg.io.pdf.pictures import Picture
from sealseg.io.pdf.revise import GROWTH, UNCHANGED, around, rectangle_box
from sealseg.separate.erase import erase, holds, surroundings
from sealseg.separate.tones import to_bytes
from sealseg.types import Box, Color, Mark, Mask, Removed, Rgb

INKED = 200  # a pixel with a channel below this is not paper


@dataclass(frozen=True)
class Outcome:
    removed: dict[int, Removed]  # for the marks that the image holds
    picture: Picture | None = None  # what takes its place; None if it was nothing but a mark


@dataclass(frozen=True)
class Placed:
    """An image as a page draws it."""

    image: Any
    matrix: Matrix  # from its unit square to the page's pixels
    color: Color  # that it is painted in, if it is a stencil
    annotation: bool  # whether it is part of one


def clean_image(placed: Placed, page: Rgb, chosen: Mapping[int, Mark], spared: Sequence[Mark]) -> Outcome:
    image, matrix = placed.image, placed.matrix
    rgb, alpha = scratch.draw_image(image, placed.color)
    upright, to_page = rgb, Matrix(1 / rgb.shape[1], 0, 0, -1 / rgb.shape[0], 0, 1) @ matrix
    if abs(matrix.a * matrix.d) < abs(matrix.b * matrix.c):  # unmixing expects lines of text to run across
        upright, to_page = rgb.swapaxes(0, 1), Matrix(0, 1, 1, 0, 0, 0) @ to_page

    def held(mark: Mark) -> Mark | None:
        own = _moved(mark, to_page, Box.whole(upright))
        return own if own and holds(upright, own, page, mark) else None

    here = {number: own for number, mark in chosen.items() if (own := held(mark))}
    if not here:
        return Outcome({})
    others = list(filter(None, map(held, spared)))
    small = abs(matrix.a * matrix.d - matrix.b * matrix.c) < Box.whole(page).area / 2
    electronic = small and not others and _all_within(upright, list(here.values()))
    area = around([surroundings(mark, Box.whole(upright)) for mark in here.values()]).slices
    area = area if upright is rgb else area[::-1]
    before = rgb[area].copy()
    removed = erase(upright, here, others)
    # An opaque image on the page may be a piece of a scan, so it goes only if no print was left in it.
    laid_on = placed.annotation or alpha.min() == 0
    if electronic and (laid_on or _inked(rgb[area]).sum() < 0.02 * _inked(before).sum()):
        return Outcome(dict.fromkeys(here, "full"))
    after, changed = rgb[area], (rgb[area] != before).any(axis=2)
    if not changed.any():
        return Outcome(removed, UNCHANGED)
    if alpha.min() < 255:  # it must look like `after` on white, and be clear where the mark was
        alpha[area][changed] = np.minimum(alpha[area][changed], 255 - after[changed].min(axis=1))
    elif isinstance(space := image.get("/ColorSpace"), Array) and space[0] == Name.Indexed:
        after[changed] = _nearest_of(before, after)[changed]
    return Outcome(removed, _compressed(image, rgb, alpha))


def _moved(mark: Mark, to_page: Matrix, image: Box) -> Mark | None:
    """Return the part of a mark that lies on an image, in the image's pixels."""
    box = rectangle_box(to_page.inverse().transform(Rectangle(*mark.box))) & image
    if not box.area:
        return None
    to_ink = Matrix(1, 0, 0, 1, box.x0, box.y0) @ to_page @ Matrix(1, 0, 0, 1, -mark.box.x0, -mark.box.y0)
    affine = (to_ink.a, to_ink.c, to_ink.e, to_ink.b, to_ink.d, to_ink.f)
    ink = np.asarray(
        Image.fromarray(mark.ink).transform((box.width, box.height), Image.Transform.AFFINE, affine)
    )
    return replace(mark, box=box, ink=ink) if ink.any() else None


def _inked(rgb: Rgb) -> Any:
    return np.minimum(np.minimum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]) < INKED


def _all_within(rgb: Rgb, marks: list[Mark]) -> bool:
    """Tell whether nearly all that an image shows lies within the marks' boxes."""
    inked = _inked(rgb)
    total = inked.sum()
    for mark in marks:
        inked[(mark.box.grown(mark.box.width // 20) & Box.whole(rgb)).slices] = False
    return bool(inked.sum() <= 0.05 * total)


def _nearest_of(before: Rgb, after: Rgb) -> Rgb:
    """Return the cleaned pixels in the colors that were there, so that they still fit a palette."""
    palette = pictures.paletted(Image.fromarray(before)).convert("P")
    return np.asarray(
        Image.fromarray(after).quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB")
    )


def _compressed(image: Any, rgb: Rgb, alpha: Mask) -> Picture:
    """Compress the cleaned pixels in the way that the image was compressed."""
    if image.get("/ImageMask", False):
        return pictures.stencil(Image.fromarray(alpha < 255 - INKED))
    if alpha.min() < 255:
        shown = alpha > 0
        rgb[shown] = to_bytes(255 - (255 - rgb[shown]) * np.float32(255) / alpha[shown, None])
        mask = pictures.lossless(Image.fromarray(alpha))
        return replace(pictures.lossless(Image.fromarray(rgb)), alpha=mask)
    last = (scratch.filters(image) or [None])[-1]
    size, cleaned = GROWTH * len(image.read_raw_bytes()), pictures.simplest(rgb)
    if last == Name.DCTDecode:
        quality = scratch.quality_of(image)
        return pictures.jpeg(cleaned, quality, size) if quality else pictures.jpeg_within(cleaned, size)
    return pictures.jpeg_2000(cleaned, size) if last == Name.JPXDecode else pictures.lossless(cleaned)
