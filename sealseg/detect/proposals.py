"""The coarse pass: the boxes in which marks may lie.

The network predicts a heat map of centers and a box for each cell, as CenterNet does (Zhou et al., 2019).
"""

import math
from collections.abc import Iterator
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
FILLING = 0.15  # the share of its page that such a mark covers at least
WEAKEST = 0.1  # the strength of a center that is still scored, so that teaching can raise it
MAX_PROPOSALS = 500  # of each ink, which bounds the time for a page of noise
SAME_MARK = 0.45  # the IoU from which two boxes are one mark's
MATCHING = 0.3  # and that from which a proposal is of the mark in a given box; people draw those loosely

Cells = tuple[np.ndarray, np.ndarray]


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
    seen_small = proposals(run(network, thumbnail), Box.whole(thumbnail), LARGE * THUMBNAIL)
    large = (replace(each, box=each.box.scaled(1 / THUMBNAIL) & page) for each in seen_small)
    filling = [each for each in large if each.box.area > FILLING * page.area]
    return _suppressed([*proposals(run(network, coarse), page), *filling])


def run(
    network: Network, picture: Rgb, at: tuple[int, int] = (0, 0), page: tuple[int, int] | None = None
) -> Maps:
    """Return the maps of a picture, which may be a part of a page of this size."""
    planes = darkness(picture, paper_under(picture, max(max(picture.shape) // PAPER_CELL, 1)))
    window = Box(0, 0, planes.shape[2], planes.shape[1]).moved(*at)
    return Maps(*network(darkness=planes, position=position(window, page or Box.whole(picture)[2:])))


def proposals(maps: Maps, page: Box, least_side: float = 0) -> Iterator[Proposal]:
    """Yield a proposal for each peak of each ink's heat. The cells around a peak speak together."""
    heat, inked = sigmoid(maps.centers), sigmoid(maps.inks)
    for plane, ink in enumerate(INKS.values()):
        # A signature's and other handwriting's heat add up, since doubt between them divides it.
        own = np.array([each == ink for each in KINDS.values()])
        cells = _peaks(heat[own].sum(axis=0))
        near = heat[:, *cells]  # kinds x peaks x 9
        weights = near[own] ** 2 / (near[own] ** 2).sum(axis=(0, 2), keepdims=True)
        edges, scatter = _boxes(maps.boxes.reshape(-1, 4, *heat.shape[1:])[own][:, :, *cells], cells, weights)
        shapes, features = (
            (each[:, *cells] * weights.sum(axis=0)).sum(axis=2) for each in (maps.shapes, maps.features)
        )
        shapes, total = softmax(shapes), near[own].sum(axis=0)
        bare = shapes[SHAPES.index("text") :].sum(axis=0) * (ink == Ink.SEAL)  # it has the most look-alikes
        verdicts = np.array([*near.max(axis=2), total.mean(axis=1), np.minimum(5 * scatter, 1), bare / 4])
        for peak, corners in enumerate(edges.round().astype(int).tolist()):
            box = Box(*corners) & page
            if box.area and max(box.width, box.height) > least_side:
                inking = _inking(inked[:, *_cells(box, CELL).slices], plane)
                evidence = np.array([*verdicts[:, peak], *inking, math.log2(box.area) / 16], np.float32)
                context = maps.context[:, *_cells(box, 2 * CELL).slices].mean(axis=(1, 2))
                shape = SHAPES[shapes[:, peak].argmax()] if ink == Ink.SEAL else None
                strength = min(float(total[peak].max()), 1)
                yield Proposal(ink, box, strength, shape, evidence, np.append(features[:, peak], context))


def best_match(proposals: list[Proposal], ink: Ink, box: Box) -> Proposal | None:
    """Return the proposal for the mark in a box, if there is one."""
    matches = [each for each in proposals if each.ink == ink and each.box.iou(box) >= MATCHING]
    return max(matches, key=lambda each: each.box.iou(box) * each.strength, default=None)


def _inking(chances: Floats, plane: int) -> tuple[float, float]:
    """Return how sure a box's cells are of one ink, and that ink's share of both.

    A looped signature is shaped like an oval seal, and a seal's emblem like a signature.
    """
    own = chances[plane]
    squares = np.vdot(own, own)
    return squares / (own.sum() + 1), squares / (np.vdot(chances, chances) + 1) / 2


def _peaks(heat: Floats) -> Cells:
    """Return the rows and the columns of the nine cells around each local maximum, as n x 9 arrays."""
    rows, columns = np.nonzero((heat > WEAKEST) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    strongest = np.argsort(-heat[rows, columns], kind="stable")[:MAX_PROPOSALS, None]
    down, across = np.indices((3, 3)).reshape(2, 9) - 1
    height, width = heat.shape
    return (rows[strongest] + down).clip(0, height - 1), (columns[strongest] + across).clip(0, width - 1)


def _boxes(said: Floats, cells: Cells, weights: Floats) -> tuple[Floats, Floats]:
    """Return each peak's mean box, and how far its cells disagree on that. On a true mark they hardly do."""
    x, y, width, height = said.swapaxes(0, 1)
    center = np.array([cells[1] + OFFSET_CELLS * x, cells[0] + OFFSET_CELLS * y]) + 0.5
    half = np.exp(np.clip([width, height], 0, 6)) / 2
    edges = CELL * np.concatenate([center - half, center + half])
    mean = (edges * weights).sum(axis=(1, 3))
    scatter = (np.abs(edges - mean[:, None, :, None]) * weights).sum(axis=(1, 3))
    return mean.T, (scatter / np.tile(mean[2:] - mean[:2], (2, 1))).mean(axis=0)


def _cells(box: Box, side: int) -> Box:
    return Box(box.x0 // side, box.y0 // side, -(-box.x1 // side), -(-box.y1 // side))


def _suppressed(proposals: list[Proposal]) -> list[Proposal]:
    """Return the strongest proposal for each mark, the strongest of all first: non-maximum suppression."""
    boxes = [(*each.box[:2], each.box.width, each.box.height) for each in proposals]
    strengths, inks = [each.strength for each in proposals], [int(each.ink) for each in proposals]
    return [proposals[n] for n in cv2.dnn.NMSBoxesBatched(boxes, strengths, inks, 0, SAME_MARK)]
