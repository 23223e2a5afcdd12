"""Marks taken out of one image of a PDF, at the image's own resolution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pikepdf import Matrix, Name, Rectangle
from PIL import Image

from sealseg.ink.erase import erase, holds
from sealseg.ink.types import Box, Color, Mark, Rgb
from sealseg.ink.unmix import Removed
from sealseg.io.rewrite import pictures, scratch
from sealseg.io.rewrite.pictures import Picture

GROWTH = 1.3  # of an image whose old compression cannot be repeated
INKED = 200  # a pixel with a channel below this is not paper


@dataclass(frozen=True)
class Outcome:
    removed: dict[int, Removed]  # for the marks that the image holds
    picture: Picture | None = None  # what takes its place; None if it was nothing but a mark


def clean_image(
    image: Any, matrix: Matrix, color: Color, page: Rgb, chosen: Mapping[int, Mark], spared: Sequence[Mark]
) -> Outcome:
    """Take marks out of an image. `matrix` maps its unit square to the page's pixels."""
    rgba = scratch.draw_image(image, color)
    before = scratch.on_white(rgba)
    alpha = np.array(rgba.getchannel("A"))
    del rgba
    after = before.copy()
    to_page = Matrix(1 / before.shape[1], 0, 0, -1 / before.shape[0], 0, 1) @ matrix
    upright = after
    if abs(to_page.a * to_page.d) < abs(
        to_page.b * to_page.c
    ):  # unmixing expects lines of text to run across
        upright, to_page = after.swapaxes(0, 1), Matrix(0, 1, 1, 0, 0, 0) @ to_page

    def held(mark: Mark) -> Mark | None:
        own = _moved(mark, to_page, Box.whole(upright))
        return own if own and holds(upright, own, page, mark) else None

    here = {number: own for number, mark in chosen.items() if (own := held(mark))}
    if not here:
        return Outcome({})
    others = list(filter(None, map(held, spared)))
    small = abs(matrix.a * matrix.d - matrix.b * matrix.c) < Box.whole(page).area / 2
    electronic = small and not others and _all_within(upright, list(here.values()))
    removed = {number: erase(upright, mark, others) for number, mark in here.items()}
    # An opaque image may be a piece of a scan, so it goes only if no print was left in it.
    if electronic and (alpha.min() == 0 or _inked(after).sum() < 0.02 * _inked(before).sum()):
        return Outcome(dict.fromkeys(here, "full"))
    if np.array_equal(after, before):
        return Outcome(removed, UNCHANGED)
    return Outcome(removed, _compressed(image, before, after, alpha))


UNCHANGED = Picture("", b"")


def rectangle_box(rectangle: Rectangle) -> Box:
    return Box(
        *map(int, np.floor([rectangle.llx, rectangle.lly])),
        *map(int, np.ceil([rectangle.urx, rectangle.ury])),
    )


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


def _compressed(image: Any, before: Rgb, after: Rgb, alpha: Any) -> Picture:
    """Compress the cleaned pixels in the way that the image was compressed."""
    if image.get("/ImageMask", False):
        return pictures.stencil(Image.fromarray((alpha < 128) | (after.min(axis=2) > INKED)))
    if alpha.min() < 255:
        return _transparent(before, after, alpha)
    last = (scratch.filters(image) or [None])[-1]
    size = GROWTH * len(image.read_raw_bytes())
    cleaned = pictures.simplest(after)
    if last == Name.DCTDecode:
        quality = scratch.quality_of(image)
        return pictures.jpeg(cleaned, quality) if quality else pictures.jpeg_within(cleaned, size)
    if last == Name.JPXDecode:
        return pictures.jpeg_2000(cleaned, size)
    if cleaned.mode == "RGB" and (colors := Image.fromarray(before).getcolors(256)):
        palette = Image.new("P", (1, 1))
        palette.putpalette(np.array([color for _, color in colors], np.uint8).tobytes())
        snapped = np.asarray(cleaned.quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB"))
        cleaned = Image.fromarray(np.where((after != before).any(axis=2, keepdims=True), snapped, before))
    return pictures.lossless(cleaned)


def _transparent(before: Rgb, after: Rgb, alpha: Any) -> Picture:
    """Return the picture that looks like `after` on white, and is clear where the mark was."""
    changed = (after != before).any(axis=2)
    alpha[changed] = np.minimum(alpha[changed], 255 - after[changed].min(axis=1))
    shown = alpha > 0
    colors = np.zeros_like(after)
    colors[shown] = 255 - ((255 - after[shown]) * np.float32(255) / alpha[shown, None]).clip(0, 255).round()
    return replace(
        pictures.lossless(Image.fromarray(colors)), alpha=pictures.lossless(Image.fromarray(alpha))
    )
