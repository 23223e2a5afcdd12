"""The page's own paper, against which all ink is judged."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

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
    def of(cls, rgb: Rgb, cells: int = CELLS) -> Paper:
        samples = _sample_cells(rgb, cells)
        # A closing fills dark islands, and unlike a blur it leaves a shadow's edge where it is.
        grid = cv2.morphologyEx(samples, cv2.MORPH_CLOSE, np.ones((5, 5)))
        return cls(samples, np.maximum(grid, 1), (rgb.shape[1], rgb.shape[0]))

    @cached_property
    def color(self) -> Floats:
        """The paper's usual R, G and B."""
        cells = np.sort(self.grid.reshape(-1, 3), axis=0)
        return np.asarray(cells[len(cells) // 2])

    def at(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        """Return the paper of the cells that some pixels lie in, as n x 3."""
        (down, across), (width, height) = self.grid.shape[:2], self.size
        return np.asarray(self.grid[rows * down // height, columns * across // width])

    def under(self, box: Box) -> Rgb:
        """Return the paper under each pixel of a box of the page."""
        grid = self.grid.round().astype(np.uint8)
        if box == (0, 0, *self.size):
            return np.asarray(cv2.resize(grid, self.size))
        across, down = self.grid.shape[1] / self.size[0], self.grid.shape[0] / self.size[1]
        to_cells = np.array(
            [[across, 0, (box.x0 + 0.5) * across - 0.5], [0, down, (box.y0 + 0.5) * down - 0.5]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (box.width, box.height)
        return np.asarray(cv2.warpAffine(grid, to_cells, size, None, flags, cv2.BORDER_REPLICATE))


def _sample_cells(rgb: Rgb, count: int) -> Floats:
    height, width = rgb.shape[:2]
    rows, columns = (max(round(count * side / max(height, width)), 1) for side in (height, width))
    y, x = (
        ((np.arange(cells * PROBES) + 0.5) * side / (cells * PROBES)).astype(np.intp)
        for cells, side in ((rows, height), (columns, width))
    )
    probes = rgb[y].take(x, axis=1).reshape(rows, PROBES, columns, PROBES, 3)
    cells = probes.transpose(4, 0, 2, 1, 3).reshape(3, rows * columns, -1)
    by_light = np.argsort(cells.sum(axis=0, dtype=np.uint16), kind="stable")
    # Ink darkens up to two thirds of a cell, and the very brightest pixels are noise.
    bright = by_light[:, int(0.7 * PROBES**2) : int(0.9 * PROBES**2)] + PROBES**2 * np.c_[: rows * columns]
    means = cells.reshape(3, -1).take(bright, axis=1).mean(axis=2, dtype=np.float32)
    return np.ascontiguousarray(means.T).reshape(rows, columns, 3)
