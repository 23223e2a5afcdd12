"""A view of the page as RGBA tiles to lay over it. Marks are small, so a new preview is too."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sealseg.api.removing import extract
from sealseg.report.overlay import overlay
from sealseg.separate.policy import CHOICES
from sealseg.types import Bits, Box, Mask, Rgb, Segmentation

Tile = tuple[Box, NDArray[np.uint8]]

SIDE = 256


def overlay_tiles(rgb: Rgb, mask: Mask) -> Iterator[Tile]:
    for top in range(0, len(rgb), SIDE):
        for box in _boxes(mask[top : top + SIDE] > 0, top):
            yield box, _rgba(overlay(rgb[box.slices], mask[box.slices]), mask[box.slices] > 0)


def black_tiles(boxes: Iterable[Box]) -> Iterator[Tile]:
    return ((box, _rgba(np.zeros((box.height, box.width, 3), np.uint8), np.True_)) for box in boxes)


def cleaned_tiles(rgb: Rgb, clean: Rgb) -> Iterator[Tile]:
    for top in range(0, len(rgb), SIDE):
        differs = rgb[top : top + SIDE] != clean[top : top + SIDE]
        if differs.any():
            changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
            for box in _boxes(changed, top):
                yield box, _rgba(clean[box.slices], np.True_)


def mark_tiles(rgb: Rgb, found: Segmentation) -> Iterator[Tile]:
    return ((cutout.box, cutout.rgba) for cutout in extract(rgb, found, CHOICES))


def _boxes(strip: Bits, top: int) -> Iterator[Box]:
    used = np.asarray(strip.any(axis=0))
    for left in range(0, len(used), SIDE):
        if used[left : left + SIDE].any():
            yield Box.around(strip[:, left : left + SIDE]).moved(left, top)


def _rgba(rgb: Rgb, opaque: Bits | np.bool_) -> NDArray[np.uint8]:
    return np.dstack([rgb, np.broadcast_to(opaque * np.uint8(255), rgb.shape[:2])])
