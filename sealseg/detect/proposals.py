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
# The network takes in only so much at once, so larger marks are looked for on smaller copies of the page.
HALF, THUMBNAIL = 0.55, 0.3  # their zooms
MAX_SURE_SIDE = 200  # pixels: the box of a mark that is wider and taller comes out too small at full size
MAX_SEEN_SIDE = 340  # and a wider mark is seen only in parts
MIN_FILLING = 0.15  # the share of its page that such a mark must cover
MIN_WHOLE = 0.5  # the strength from which a large mark replaces its parts
MIN_STRENGTH = 0.15  # the strength of a center that is still scored, so that teaching can raise it
MAX_PROPOSALS = 500  # of each ink, which bounds the time for a page of noise
NMS_IOU = 0.45  # the IoU from which two boxes are one mark's
MIN_MATCHING_IOU = (
    0.3  # and that from which a proposal is of the mark in a given box; people draw those loosely
)

Cells = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Proposal:
    """A box in which the detector suspects a mark of one ink."""

    ink: Ink
    box: Box
    strength: float  # of its center in the heat map, from 0 to 1
    shape: Shape | None
    evidence: Floats  # the detector's own verdicts, each from about 0 to 1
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
    """Return the zoom of the coarse pass over a page."""
    return min(math.sqrt(COARSE_PIXELS / page.area), MAX_SIDE / max(page), MAX_ZOOM)


def propose(network: Network, coarse: Rgb) -> list[Proposal]:
    """Return the proposals on an upright coarse page, the strongest first."""
    page = Box.whole(coarse)
    proposals = list(decode(run(network, coarse), page))
    if wide := [each for each in proposals if _is_wide(each) and each.strength > MIN_WHOLE]:
        again = filter(_is_wide, _seen_at(HALF, network, coarse))
        proposals = _joined(proposals, [each for each in again if best_match(wide, each.ink, each.box)])
    filling = [
        each
        for each in _seen_at(THUMBNAIL, network, coarse)
        if max(each.box.width, each.box.height) > MAX_SEEN_SIDE and each.box.area > MIN_FILLING * page.area
    ]
    return _suppressed(_joined(proposals, [_with_its_rim(each, proposals) for each in filling]))


def _with_its_rim(whole: Proposal, proposals: list[Proposal]) -> Proposal:
    """Return a ring from the thumbnail, where its box is rough, grown over the arcs that were seen of it."""
    box = whole.box
    for part in proposals if whole.shape in ("round", "oval") else ():
        if part.ink == whole.ink and 2 * (part.box & whole.box).area > part.box.area:
            box |= part.box
    return replace(whole, box=box)


def _is_wide(proposal: Proposal) -> bool:
    return min(proposal.box.width, proposal.box.height) > MAX_SURE_SIDE


def _seen_at(zoom: float, network: Network, coarse: Rgb) -> Iterator[Proposal]:
    small = resize(coarse, zoom)
    for each in decode(run(network, small), Box.whole(small)):
        yield replace(each, box=each.box.scaled(1 / zoom) & Box.whole(coarse))


def _joined(proposals: list[Proposal], large: list[Proposal]) -> list[Proposal]:
    """Return both lists as one, without the parts of large marks. A slanted word's box holds other marks."""

    def is_part(part: Proposal, whole: Proposal) -> bool:
        inside = whole.shape in ("round", "oval") and 5 * (part.box & whole.box).area > 4 * part.box.area
        return part.ink == whole.ink and (inside or part.box.iou(whole.box) > NMS_IOU)

    wholes = [each for each in large if each.strength > MIN_WHOLE]
    return [*large, *(each for each in proposals if not any(is_part(each, whole) for whole in wholes))]


def run(
    network: Network, picture: Rgb, at: tuple[int, int] = (0, 0), page: tuple[int, int] | None = None
) -> Maps:
    """Return the maps of a picture, which may be a part of a page of this size."""
    planes = darkness(picture, paper_under(picture, max(max(picture.shape) // PAPER_CELL, 1)))
    window = Box(0, 0, planes.shape[2], planes.shape[1]).moved(*at)
    return Maps(*network(darkness=planes, position=position(window, page or Box.whole(picture)[2:])))


def decode(maps: Maps, page: Box) -> Iterator[Proposal]:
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
            if box.area:
                inking = _inking(inked[:, *_cells(box, CELL).slices], plane)
                evidence = np.array([*verdicts[:, peak], *inking, math.log2(box.area) / 16], np.float32)
                context = maps.context[:, *_cells(box, 2 * CELL).slices].mean(axis=(1, 2))
                shape = SHAPES[shapes[:, peak].argmax()] if ink == Ink.SEAL else None
                strength = min(float(total[peak].max()), 1)
                yield Proposal(ink, box, strength, shape, evidence, np.append(features[:, peak], context))


def best_match(proposals: list[Proposal], ink: Ink, box: Box) -> Proposal | None:
    """Return the proposal for the mark in a box, if there is one."""
    matches = [each for each in proposals if each.ink == ink and each.box.iou(box) >= MIN_MATCHING_IOU]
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
    rows, columns = np.nonzero((heat > MIN_STRENGTH) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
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
    return [proposals[n] for n in cv2.dnn.NMSBoxesBatched(boxes, strengths, inks, 0, NMS_IOU)]
