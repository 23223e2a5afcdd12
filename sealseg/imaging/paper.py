"""The page's own paper, against which all ink is judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from sealseg.types import Box, Floats, Rgb

CELLS = 40  # along the longer side: fine enough for a hand's shadow, coarser than any stroke
PROBES = 10  # pixels looked at along each side of a cell


@dataclass(frozen=True)
class Paper:
    """The color that the page would have without ink, on a coarse grid."""

    samples: Floats  # rows x columns x 3: each cell's bright pixels, which are ink where ink fills the cell
    grid: Floats  # the samples, with the cells full of ink given their neighbors' color
    size: tuple[int, int]  # the page's width and height

    @classmethod
    def of(cls, rgb: Rgb, cells: int = CELLS) -> "Paper":
        samples = _sample_cells(rgb, cells)
        # A closing fills dark islands, and unlike a blur it leaves a shadow's edge where it is.
        lightest = _neighborhoods(samples).max(axis=(3, 4))
        grid = _neighborhoods(lightest).min(axis=(3, 4))
        return cls(samples, np.maximum(grid, 1), (rgb.shape[1], rgb.shape[0]))

    @cached_property
    def color(self) -> Floats:
        """The paper's usual R, G and B."""
        cells = np.sort(self.grid.reshape(-1, 3), axis=0)
        return np.asarray(cells[len(cells) // 2])

    def under(self, box: Box, size: tuple[int, int] | None = None) -> Rgb:
        """Return the paper under a box of the page, pixel for pixel or resampled to `size`."""
        across, down = self.grid.shape[1] / self.size[0], self.grid.shape[0] / self.size[1]
        cells = (box.x0 * across, box.y0 * down, box.x1 * across, box.y1 * down)
        grid = Image.fromarray(self.grid.round().astype(np.uint8))
        return np.asarray(grid.resize(size or (box.width, box.height), Image.Resampling.BILINEAR, cells))


def _sample_cells(rgb: Rgb, count: int) -> Floats:
    height, width = rgb.shape[:2]
    rows, columns = (max(round(count * side / max(height, width)), 1) for side in (height, width))
    y, x = (
        ((np.arange(cells * PROBES) + 0.5) * side / (cells * PROBES)).astype(np.intp)
        for cells, side in ((rows, height), (columns, width))
    )
    probes = rgb[y[:, None], x].reshape(rows, PROBES, columns, PROBES, 3)
    cells = probes.swapaxes(1, 2).reshape(rows, columns, -1, 3)
    by_light = np.argsort(cells.sum(axis=3, dtype=np.uint16), axis=2, kind="stable")
    # Ink darkens up to two thirds of a cell, and the very brightest pixels are noise.
    bright = by_light[..., int(0.7 * PROBES**2) : int(0.9 * PROBES**2), None]
    return np.asarray(np.take_along_axis(cells, bright, axis=2).mean(axis=2), np.float32)


def _neighborhoods(grid: Floats) -> Floats:
    return sliding_window_view(np.pad(grid, ((2, 2), (2, 2), (0, 0)), "edge"), (5, 5), axis=(0, 1))
