"""Marks by color alone: pixels of one class that lie close together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sealseg.ink.types import KINDS, Bits, Box, Color, Kind, Mark, Mask, Rgb, Shape

CELLS = 100  # along the page's longer side; ink with no empty cell between is one group
MIN_CELLS = 4  # a smaller group is a speck


def groups(bits: Bits) -> Iterator[tuple[Box, Bits]]:
    """Yield the box of each group of set pixels, and its pixels within that box."""
    from scipy import ndimage  # slow to import, and the usual path never comes here

    height, width = bits.shape
    cell = -(-max(height, width) // CELLS)
    inked = np.logical_or.reduceat(bits, range(0, height, cell), axis=0)
    inked = np.logical_or.reduceat(inked, range(0, width, cell), axis=1)
    numbers, _ = ndimage.label(inked, np.ones((3, 3)))
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        area = Box(columns.start * cell, rows.start * cell, columns.stop * cell, rows.stop * cell)
        area &= Box.whole(bits)
        own = (numbers[rows, columns] == number).repeat(cell, axis=0).repeat(cell, axis=1)
        ink = bits[area.slices] & own[: area.height, : area.width]
        box = Box.around(ink)
        yield box.moved(area.x0, area.y0), ink[box.slices]


def ink_color(rgb: Rgb, ink: Bits) -> Color:
    """Return the median color of a crop's ink."""
    step = 1 + int(np.sqrt(np.count_nonzero(ink) / 2000))
    sparse = rgb[::step, ::step][ink[::step, ::step]]
    red, green, blue = np.median(sparse if len(sparse) else rgb[ink], axis=0).round().astype(int).tolist()
    return red, green, blue


class ColorMarks(Sequence[Mark]):
    """The groups in a color verdict, worked out only when someone asks for them."""

    def __init__(self, rgb: Rgb, mask: Mask) -> None:
        self._rgb, self._mask = rgb, mask

    def __len__(self) -> int:
        return len(self._marks)

    def __getitem__(self, index: Any) -> Any:
        return self._marks[index]

    @cached_property
    def _marks(self) -> list[Mark]:
        speck = MIN_CELLS * (max(self._mask.shape) / CELLS) ** 2
        return [
            Mark(kind, box, 1.0, ink_color(self._rgb[box.slices], ink), ink, _outline(kind, ink))
            for kind, bit in KINDS.items()
            for box, ink in groups(self._mask == bit)
            if box.area >= speck
        ]


def _outline(kind: Kind, ink: Bits) -> Shape | None:
    """Guess a seal's shape from its proportions and from how much of its ink lies in the corners."""
    if kind != "seal":
        return None
    height, width = ink.shape
    stretch = max(height, width) / min(height, width)
    if stretch > 5:
        return "line"
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]  # type: ignore[misc]
    if np.count_nonzero(ink & (x**2 > 1.15 - y**2)) > 0.03 * np.count_nonzero(ink):
        return "rectangle"
    return "round" if stretch < 1.15 else "oval"
