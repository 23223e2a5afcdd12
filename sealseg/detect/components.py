"""The marks that follow from color alone: groups of pixels of one class."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sealseg.detect.instances import mark_of
from sealseg.imaging.filters import clusters
from sealseg.types import INKS, Mark, Mask, Rgb

CELLS = 100  # along the page's longer side; ink with no empty cell between is one group
MIN_CELLS = 4  # a smaller group is a speck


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
        cell = -(-max(self._mask.shape) // CELLS)
        return [
            mark
            for kind, bit in INKS.items()
            for box, ink in clusters(self._mask == bit, cell)
            if box.area >= MIN_CELLS * cell**2 and (mark := mark_of(self._rgb, kind, box, ink, 1.0))
        ]
