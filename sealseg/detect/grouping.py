"""Which pixels belong together, and the marks that follow from color alone."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sealseg.imaging.filters import coarse, fine
from sealseg.types import INKS, Bits, Box, Kind, Mark, Mask, Rgb, Shape

CELLS = 100  # along the page's longer side; ink with no empty cell between is one group
MIN_CELLS = 4  # a smaller group is a speck


def groups(bits: Bits) -> Iterator[tuple[Box, Bits]]:
    """Yield an area around each group of set pixels, and its pixels within that area."""
    from scipy import ndimage  # slow to import, and the usual path never comes here

    cell = -(-max(bits.shape) // CELLS)
    numbers, _ = ndimage.label(coarse(bits, cell), np.ones((3, 3)))
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        area = Box(columns.start * cell, rows.start * cell, columns.stop * cell, rows.stop * cell)
        area &= Box.whole(bits)
        yield (
            area,
            bits[area.slices] & fine(numbers[rows, columns] == number, cell, (area.height, area.width)),
        )


def ink_sample(rgb: Rgb, ink: Bits) -> NDArray[np.uint8]:
    """Return the colors of up to about a thousand pixels of a crop's ink."""
    places = np.flatnonzero(ink)
    return rgb[np.divmod(places[:: len(places) // 1000 + 1], ink.shape[1])]


def mark_of(
    rgb: Rgb, kind: Kind, area: Box, ink: Bits, score: float, shape: Shape | None = None
) -> Mark | None:
    """Return the mark that is some ink in an area of the page, if there is any ink."""
    if not ink.any():
        return None
    tight = Box.around(ink)
    ink, box = ink[tight.slices], tight.moved(area.x0, area.y0)
    colors = np.sort(ink_sample(rgb[box.slices], ink), axis=0)
    red, green, blue = colors[len(colors) // 2].tolist()
    return Mark(kind, box, score, (red, green, blue), ink, shape or guess_shape(kind, ink))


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
            mark
            for kind, bit in INKS.items()
            for box, ink in groups(self._mask == bit)
            if (mark := mark_of(self._rgb, kind, box, ink, 1.0)) and mark.box.area >= speck
        ]


def guess_shape(kind: Kind, ink: Bits) -> Shape | None:
    """Guess a seal's shape from its proportions and from how much of its ink lies in the corners."""
    if kind != "seal":
        return None
    height, width = ink.shape
    stretch = max(height, width) / min(height, width)
    if stretch > 5:
        return "line"
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    if np.count_nonzero(ink & (x**2 > 1.15 - y**2)) > 0.03 * np.count_nonzero(ink):
        return "rectangle"
    return "round" if stretch < 1.15 else "oval"
