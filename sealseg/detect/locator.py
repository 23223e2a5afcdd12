"""The coarse pass: the boxes in which marks may lie.

The network predicts a heat map of centers and a box for each cell, as CenterNet does (Zhou et al., 2019).
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.detect.inputs import COARSE_PIXELS, darkness, paper_under, position
from sealseg.detect.network import Network, sigmoid, softmax
from sealseg.imaging.filters import resize
from sealseg.types import INKS, KINDS, SHAPES, Box, Floats, Ink, Rgb, Shape

CELL = 8  # pixels between two of the network's predictions
OFFSET_CELLS = 4  # the unit in which a cell gives the way to its mark's center
PAPER_CELL = 27  # pixels over which the paper's color is estimated
MAX_SIDE, MAX_ZOOM = 4000, 1.4  # for a till roll; and enlarging any more would only show blur
LARGE = 340  # pixels: a wider mark is more than the network takes in, and is looked for on a thumbnail
THUMBNAIL = 0.3  # its zoom
WEAKEST = 0.1  # the strength of a center that is still scored, so that teaching can raise it
MAX_PROPOSALS = 500  # of each ink, which bounds the time for a page of noise
SAME_MARK = 0.45  # the IoU from which two boxes are one mark's


@dataclass(frozen=True, eq=False)
class Proposal:
    """A box in which the locator suspects a mark of one ink."""

    ink: Ink
    box: Box
    strength: float  # of its center in the heat map, from 0 to 1
    shape: Shape | None
    evidence: Floats  # the locator's own verdicts, each from about 0 to 1
    embedding: Floats  # its hidden features, which say what the mark and its surroundings look like


class Maps(NamedTuple):
    """The network's outputs for one picture."""

    centers: Floats
    boxes: Floats
    shapes: Floats
    inks: Floats
    features: Floats
    context: Floats


def coarse_zoom(page: Box) -> float:
    """Return the zoom at which a page is located."""
    return min(math.sqrt(COARSE_PIXELS / page.area), MAX_SIDE / max(page), MAX_ZOOM)


def locate(network: Network, coarse: Rgb) -> list[Proposal]:
    """Return the proposals on an upright coarse page, the strongest first."""
    page, thumbnail = Box.whole(coarse), resize(coarse, THUMBNAIL)
    large = [
        replace(each, box=box & page)
        for each in proposals(run(network, thumbnail), Box.whole(thumbnail))
        if max((box := each.box.scaled(1 / THUMBNAIL)).width, box.height) > LARGE and box.area > page.area / 8
    ]
    return suppressed([*proposals(run(network, coarse), page), *large])


def run(
    network: Network, picture: Rgb, at: tuple[int, int] = (0, 0), page: tuple[int, int] | None = None
) -> Maps:
    """Return the maps of a picture, which may be a part of a page of this size."""
    planes = darkness(picture, paper_under(picture, max(max(picture.shape) // PAPER_CELL, 1)))
    window = Box(0, 0, planes.shape[2], planes.shape[1]).moved(*at)
    return Maps(*network(darkness=planes, position=position(window, page or Box.whole(picture)[2:])))


def proposals(maps: Maps, page: Box) -> Iterator[Proposal]:
    """Yield a proposal for each peak of each ink's heat."""
    heat = sigmoid(maps.centers)
    for ink in (Ink.SEAL, Ink.SIGNATURE):
        # A signature's and other handwriting's heat add up, since doubt between them divides it.
        own = np.array([each == ink for each in KINDS.values()])
        total = heat[own].sum(axis=0)
        rows, columns = np.nonzero((total > WEAKEST) & (total == cv2.dilate(total, np.ones((3, 3)))))
        for peak in np.argsort(-total[rows, columns], kind="stable")[:MAX_PROPOSALS]:
            cell = Box(0, 0, 1, 1).moved(int(columns[peak]), int(rows[peak]))
            if proposal := _proposal(maps, heat, ink, own, cell.grown(1) & Box.whole(total), page):
                yield proposal


def _proposal(maps: Maps, heat: Floats, ink: Ink, own: np.ndarray, cells: Box, page: Box) -> Proposal | None:
    """Return what the cells around a peak say together, which is steadier than the peak alone."""
    near = (slice(None), *cells.slices)
    weights = heat[near][own] ** 2
    weights /= weights.sum()
    x, y, width, height = maps.boxes[near].reshape(-1, 4, cells.height, cells.width)[own].swapaxes(0, 1)
    rows, columns = np.mgrid[cells.slices] + 0.5
    center = np.array([columns + OFFSET_CELLS * x, rows + OFFSET_CELLS * y])
    half = np.exp(np.clip([width, height], 0, 6)) / 2
    edges = np.concatenate([center - half, center + half]).reshape(4, -1)
    mean = edges @ weights.ravel()
    box = Box(*(mean * CELL).round().astype(int).tolist()) & page
    if not box.area:
        return None
    scatter = np.abs(edges - mean[:, None]) @ weights.ravel() / np.tile(mean[2:] - mean[:2], 2)
    cell_weights, total = weights.sum(axis=0), heat[near][own].sum(axis=0)
    shapes = softmax((maps.shapes[near] * cell_weights).sum(axis=(1, 2)))
    inked = sigmoid(maps.inks[list(INKS.values()).index(ink), *_cells(box, CELL).slices])
    evidence = [
        *heat[near].max(axis=(1, 2)),
        total.mean(),
        (inked**2).sum() / (inked.sum() + 1),  # how sure it is of the cells that it takes for this ink
        min(5 * scatter.mean(), 1),  # on a true mark, the cells agree on its box
        math.log2(box.area) / 16,
        shapes[SHAPES.index("text") :].sum() / 4 * (ink == Ink.SEAL),  # bare text has the most look-alikes
    ]
    embedding = [
        (maps.features[near] * cell_weights).sum(axis=(1, 2)),
        maps.context[:, *_cells(box, 2 * CELL).slices].mean(axis=(1, 2)),
    ]
    shape = SHAPES[shapes.argmax()] if ink == Ink.SEAL else None
    return Proposal(
        ink, box, min(float(total.max()), 1), shape, np.array(evidence, np.float32), np.concatenate(embedding)
    )


def _cells(box: Box, side: int) -> Box:
    return Box(box.x0 // side, box.y0 // side, -(-box.x1 // side), -(-box.y1 // side))


def suppressed(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Return the strongest proposal for each mark, the strongest of all first: non-maximum suppression."""
    kept: list[Proposal] = []
    for each in sorted(proposals, key=lambda each: -each.strength):
        if not any(other.ink == each.ink and other.box.iou(each.box) > SAME_MARK for other in kept):
            kept.append(each)
    return kept
