"""A part of a page at some zoom, as the network sees it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from sealseg.detect.network import BOXES, CELL, CENTERS, OFFSET_CELLS, SHAPE_VOTES, chance, darkness
from sealseg.imaging.paper import Paper
from sealseg.types import INKS, Box, Floats, Kind, Rgb

FAINTEST = 0.2  # the strength of a spot that is still worth a look
MAX_SPOTS = 80  # in one view


@dataclass(frozen=True)
class Spot:
    """Where the network thinks that a mark is."""

    kind: Kind
    box: Box  # in the page's pixels
    strength: float  # from 0 to 1
    shape_votes: Floats


@dataclass(frozen=True)
class View:
    area: Box  # of the page
    size: tuple[int, int]
    darkness: Floats

    @classmethod
    def of(cls, picture: Image.Image, paper: Paper, area: Box, zoom: float) -> "View":
        """Take a view from a picture of `area`, which may itself be reduced."""
        size = max(round(area.width * zoom), 1), max(round(area.height * zoom), 1)
        small = picture.resize(size, Image.Resampling.HAMMING if zoom < 1 else Image.Resampling.BICUBIC)
        return cls(area, size, darkness(np.asarray(small), paper.under(area, size)))

    def from_page(self, box: Box, cell: int = 1) -> Box:
        """Return a box of the page in this view's pixels, or in cells of so many."""
        low, high = np.reshape(box.inside(self.area), (2, 2)) * self._zooms / cell
        return Box(*np.floor(low).astype(int).tolist(), *np.ceil(high).astype(int).tolist())

    def to_page(self, edges: Iterable[float], cell: int = 1) -> Box:
        corners = np.reshape(list(edges), (2, 2)) * cell / self._zooms
        return Box(*corners.round().astype(int).ravel().tolist()).moved(*self.area[:2]) & self.area

    def spots(self, opinions: Floats) -> list[Spot]:
        """Return a spot for each peak in the network's opinion of where marks are centered."""
        strengths = chance(opinions[..., CENTERS])
        around = sliding_window_view(np.pad(strengths, ((1, 1), (1, 1), (0, 0))), (3, 3), axis=(0, 1))
        cells = np.nonzero(strengths > FAINTEST)
        peaks = np.transpose(cells)[strengths[cells] == around[cells].max(axis=(1, 2))]
        spots = []
        for row, column, index in peaks[np.argsort(-strengths[*peaks.T], kind="stable")[:MAX_SPOTS]]:
            offset, log_size = opinions[row, column, BOXES].reshape(2, 2, 2)[index]
            center, half = (column + 0.5, row + 0.5) + OFFSET_CELLS * offset, np.exp(log_size.clip(0, 6)) / 2
            box, votes = (
                self.to_page([*center - half, *center + half], CELL),
                opinions[row, column, SHAPE_VOTES],
            )
            spots.append(Spot(list(INKS)[index], box, float(strengths[row, column, index]), votes))
        return distinct(spot for spot in spots if spot.box.area)

    @property
    def _zooms(self) -> tuple[float, float]:
        return self.size[0] / self.area.width, self.size[1] / self.area.height


def distinct(spots: Iterable[Spot]) -> list[Spot]:
    """Keep the strongest spot for each mark, the strongest of all first."""
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda spot: -spot.strength):
        if not any(other.kind == spot.kind and other.box.iou(spot.box) > 0.45 for other in kept):
            kept.append(spot)
    return kept


def reduced(rgb: Rgb, zoom: float) -> Image.Image:
    """Return a picture shrunk by whole steps, which is quick, to about `zoom` or more."""
    return Image.fromarray(rgb).reduce(max(int(1.1 / zoom), 1))
