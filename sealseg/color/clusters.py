"""A page's distinct inks, found with no labels by clustering their hues."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.color.samples import Colors, Places, is_ink
from sealseg.imaging.hue import chroma
from sealseg.imaging.paper import Paper
from sealseg.svm import SupportVectorClustering
from sealseg.types import Box, Color, Matrix, Rgb

PAPER = 255  # in place of an ink's number
LONGEST_SIDE_PX = 1200  # averaging down to this also takes the color fringes off black print
VEIL = 40  # light added before the logarithm, or the noise in near-black would pass for a hue
SPAN = 2**0.5  # the chroma between two inks that each take one channel away, which is 1 in the grid
CELL, STEPS = 0.02, 59  # the grid of hues: a cell's side, and the cells along each side
BLUR, REACH = 0.015, 0.07  # hues closer than the first are one, and within the second they compete
MIN_DENSITY = 1e-3  # of the commonest hue
Q, P = 600.0, 0.3  # the clustering's width and share of outliers
MIN_SHARE, MIN_PIXELS = 0.004, 30  # less is specks, or the rim where two inks meet


class FoundInk(NamedTuple):
    color: Color  # where it lies thick
    share: float  # of all inked pixels


@dataclass(frozen=True)
class Inks:
    """The inks of a page, the most used first, and where they lie on a small copy of it."""

    found: tuple[FoundInk, ...]
    picture: Rgb = field(repr=False)
    layers: NDArray[np.uint8] = field(repr=False)  # for each pixel of the picture, its ink's index or PAPER
    paper: Rgb = field(repr=False)  # under each pixel of the picture
    by_hue: NDArray[np.uint8] = field(repr=False)  # the ink of each cell in the grid of hues
    scale: int  # pixels of the page along one of the picture

    @classmethod
    def of(cls, rgb: Rgb, q: float = Q, p: float = P) -> Inks:
        scale = -(-max(rgb.shape[:2]) // LONGEST_SIDE_PX)
        picture = np.asarray(Image.fromarray(rgb).reduce(scale))
        paper = Paper.of(picture).under(Box.whole(picture))
        inked = np.nonzero(is_ink(picture, paper))
        colors = picture[inked]
        cells, density = _hues(colors, paper[inked])
        by_hue = _cluster(cells, density, q, p)
        layers = np.full(picture.shape[:2], PAPER, np.uint8)
        layers[inked] = ink = by_hue[cells]
        members = [ink == index for index in range(int(by_hue[by_hue != PAPER].max(initial=0)) + 1)]
        found = tuple(FoundInk(_thick(colors[m], density[m]), float(m.mean())) for m in members if m.any())
        return cls(found, picture, layers, paper, by_hue, scale)

    def sure_places(self, rgb: Rgb, index: int) -> Places:
        """Return pixels of the page that clearly show one ink, or PAPER, as their neighbors do."""
        small = np.nonzero(self.layers == index)
        y, x = (
            np.minimum(at * self.scale + self.scale // 2, side - 1)
            for at, side in zip(small, rgb.shape, strict=False)
        )
        colors, paper = rgb[y, x], self.paper[small]
        sure = is_ink(colors, paper) != (index == PAPER)
        if index != PAPER and sure.any():
            cells, density = _hues(colors, paper)
            sure &= (self.by_hue[cells] == index) & (density >= np.quantile(density[sure], 0.3))
        return np.asarray(y[sure] * rgb.shape[1] + x[sure])


def _hues(colors: Colors, paper: Colors) -> tuple[Places, NDArray[np.float32]]:
    """Return each color's cell in the grid of hues, and its density.

    The grid holds the chroma of a color for each unit of its density, the same for thin and thick ink.
    """
    logarithm = np.log(np.arange(256, dtype=np.float32) + VEIL)
    densities = np.maximum(logarithm[paper] - logarithm[colors], 1e-3)
    density = densities @ np.ones(3, np.float32)
    place = chroma(-densities) / (density * SPAN * CELL)
    column, row = (part.round().astype(np.intp) + STEPS // 2 for part in (place.real, place.imag))
    return row * STEPS + column, density


def _cluster(cells: Places, density: NDArray[np.float32], q: float, p: float) -> NDArray[np.uint8]:
    """Return the ink of each cell in the grid of hues."""
    if len(cells) < MIN_PIXELS:
        return np.full(STEPS**2, PAPER, np.uint8)
    grid = np.column_stack(np.divmod(np.arange(STEPS**2), STEPS)) * CELL
    counts = np.bincount(cells, minlength=STEPS**2)
    # Thick ink has the truest hue.
    weight = _prominence(np.asarray(np.bincount(cells, density**2, STEPS**2), np.float64), grid)
    used = np.flatnonzero(weight)
    clustering = SupportVectorClustering(q, p).fit(grid[used], sample_weight=weight[used])
    cores, labels = clustering.inside_, clustering.inside_labels_
    while True:
        nearest = labels[((grid[:, None] - cores) ** 2).sum(axis=2).argmin(axis=1)]
        sizes = np.bincount(nearest, counts)
        small = sizes[labels] < min(max(MIN_SHARE * len(cells), MIN_PIXELS), sizes.max())
        if not small.any():
            return np.asarray(np.argsort(np.argsort(-sizes, kind="stable"))[nearest], np.uint8)
        cores, labels = cores[~small], labels[~small]


def _prominence(amount: Matrix, grid: Matrix) -> Matrix:
    """Weigh each hue against the commonest one near it, so that one seal counts as much as a page of print.

    What then weighs little, and is left outside the clusters, is the mixtures that run from ink to ink.
    """
    seen = np.flatnonzero(amount)
    distances = ((grid[seen, None] - grid[seen]) ** 2).sum(axis=2)
    smooth = np.exp(-distances / (2 * BLUR**2)) @ amount[seen]
    share = smooth / np.where(distances < REACH**2, smooth, 0).max(axis=1)
    weight = np.zeros(len(amount))
    weight[seen] = share**2 * (share > 0.1) * (smooth > MIN_DENSITY * smooth.max())
    return weight


def _thick(colors: Colors, density: NDArray[np.float32]) -> Color:
    red, green, blue = np.median(colors[density >= np.quantile(density, 0.6)], axis=0).astype(int).tolist()
    return red, green, blue
