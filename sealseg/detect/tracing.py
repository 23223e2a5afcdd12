"""Stage 2: look closely at a place, and share its ink out among candidate marks."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sealseg.detect.grouping import mark_of
from sealseg.detect.hues import colored_ink, like, near_hue
from sealseg.detect.network import SHAPES, Network, chance
from sealseg.detect.spotting import Place
from sealseg.detect.views import Spot, View, distinct, reduced
from sealseg.imaging.filters import coarse, connected, fine, spread, within
from sealseg.imaging.paper import Paper
from sealseg.types import INKS, Bits, Box, Floats, Kind, Mark, Rgb, Shape

BLOCK = 6  # pixels of the close look: under a millimeter. Ink is shared out block by block.
FRAMED = ("round", "oval", "rectangle")
# How many blocks ink spreads to reach the rest of its mark: over a pen's skips, or between words.
REACH: dict[Shape | None, int] = {None: 1, "line": 2, "text": 3}
SURE = 0.45  # a spot this strong is a mark of its own, even where another's ink runs into it
SPECK = 15  # pixels of the close look


@dataclass(frozen=True)
class Candidate:
    """Ink that may be a mark, and what the network made of it."""

    mark: Mark  # its score is still to come
    glance: float  # the strength of its spot in the glance
    close: float  # and in the close look
    fit: float  # how alike the boxes of its spot and of its ink are
    sureness: float  # the mean chance that its pixels are such ink
    rivalry: float  # the mean chance that they are the other kind of ink
    darkness: Floats  # of its ink's R, G and B
    size: float  # the root of its box's area, in pixels of the glance


def trace(rgb: Rgb, paper: Paper, network: Network, place: Place) -> Iterator[Candidate]:
    view = View.of(reduced(rgb[place.area.slices], place.zoom), paper, place.area, place.zoom)
    opinions, *maps = network.locate(view.darkness)
    chances = chance(network.strokes(view.darkness, *maps)[:, : view.size[1], : view.size[0]])
    seen_close = view.spots(opinions)
    for kind, own, rival in zip(INKS, chances, chances[::-1], strict=True):
        spots = [spot for spot in distinct([*place.spots, *seen_close]) if spot.kind == kind]
        for spot, shape, blocks in _shared_out(kind, view, own, spots):
            part = Box.around(blocks)
            window = part.scaled(BLOCK) & Box.whole(own)
            levels = own[window.slices] * fine(blocks[part.slices], BLOCK, (window.height, window.width))
            levels = _mended(kind, levels, window, view.darkness, chances)
            traced, area = levels > 0.5, view.to_page(window)
            if np.count_nonzero(traced) < SPECK or not area.area:
                continue
            if mark := mark_of(rgb, kind, area, _enlarged(levels, area), 0, shape):
                yield Candidate(
                    mark,
                    glance=_strength(place.spots, mark),
                    close=_strength(seen_close, mark),
                    fit=mark.box.iou(spot.box),
                    sureness=float(own[window.slices][traced].mean()),
                    rivalry=float(rival[window.slices][traced].mean()),
                    darkness=view.darkness[window.slices][traced].mean(axis=0),
                    size=math.sqrt(mark.box.area) * place.glance_zoom,
                )


def _shared_out(
    kind: Kind, view: View, chances: Floats, spots: list[Spot]
) -> Iterator[tuple[Spot, Shape | None, Bits]]:
    """Give each spot its blocks, the strongest first. One whose ink is mostly taken is part of another."""
    if not spots:
        return
    inked, firm = coarse(chances > 0.35, BLOCK), coarse(chances > 0.75, BLOCK)
    taken = np.zeros_like(inked)
    for index, spot in enumerate(spots):
        shape = SHAPES[np.argmax(spot.shape_votes)] if kind == "seal" else None
        box = view.from_page(spot.box, BLOCK)
        body = _outline(box, shape, inked.shape, 0.02 * (shape in FRAMED))
        if 2 * np.count_nonzero(inked & body & ~taken) <= np.count_nonzero(inked & body):
            continue
        free = inked & ~taken
        for other in spots[index + 1 :]:
            if other.strength > SURE and _apart(spot, other):
                free &= body | ~within(view.from_page(other.box, BLOCK), inked.shape)
        if shape in FRAMED:
            # Where two frames overlap, the ink belongs to both. The box is a guess, so a rim may lie outside.
            blocks = connected(inked & body | free & _outline(box, shape, inked.shape, 0.1), body)
        else:
            blocks = free & connected(spread(free, REACH[shape]), free & firm & body)
        if blocks.any():
            taken |= blocks
            yield spot, shape, spread(blocks) & (blocks | ~inked)


def _apart(spot: Spot, other: Spot) -> bool:
    return (spot.box & other.box).area < 0.5 * min(spot.box.area, other.box.area)


def _outline(box: Box, shape: Shape | None, grid: tuple[int, ...], slack: float) -> Bits:
    """Return the blocks that a mark covers. A round seal's circle keeps it apart from what it touches."""
    across = max(box.width, box.height)
    if shape != "round" or min(box.width, box.height) < 0.85 * across:  # the page's edge may cut a circle
        return within(box.grown(round(slack * across)), grid)
    rows, columns = np.ogrid[: grid[0], : grid[1]]
    distance = np.hypot(columns + 0.5 - (box.x0 + box.x1) / 2, rows + 0.5 - (box.y0 + box.y1) / 2)
    return np.asarray(distance < across * (0.5 + slack))


def _mended(kind: Kind, levels: Floats, window: Box, darkness: Floats, chances: Floats) -> Floats:
    """Fill a colored mark's gaps by its hue, and take the print out of a seal."""
    ink = colored_ink(darkness[window.slices], levels > 0.5)
    if ink is None:
        return levels
    around = window.grown(6 * BLOCK) & Box.whole(chances[0])
    alike, own = like(darkness[around.slices], ink), window.inside(around).slices
    unclaimed = alike & ~spread(chances[:, *around.slices].max(axis=0) > 0.5)
    gaps = unclaimed[own]
    beside = np.count_nonzero(unclaimed) - np.count_nonzero(gaps)
    if beside < 0.03 * levels.sum():  # or else this is the color of some print too
        levels = np.maximum(levels, np.float32(0.6) * (alike[own] & spread(gaps)))
    return levels * near_hue(darkness[window.slices], ink) if kind == "seal" else levels


def _strength(spots: Iterable[Spot], mark: Mark) -> float:
    own = (spot for spot in spots if spot.kind == mark.kind)
    return max((spot.strength for spot in own if (spot.box & mark.box).area > 0.4 * spot.box.area), default=0)


def _enlarged(chances: Floats, area: Box) -> Bits:
    """Return the ink at the page's own resolution."""
    levels = Image.fromarray((chances * 255).astype(np.uint8))
    return np.asarray(levels.resize((area.width, area.height), Image.Resampling.BILINEAR)) > 120
