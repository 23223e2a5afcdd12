"""The close look at one mark: which pixels carry its ink, and what lies under that."""

from dataclasses import dataclass

import cv2
import numpy as np

from sealseg.detect.inputs import darkness, likeness, paper_under, prompt
from sealseg.detect.network import Network
from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import dilate, hull, resize
from sealseg.types import Bits, Box, Color, Floats, Kind, Rgb

CONTENT_DARKNESS = 0.3  # what is darker than this is content, and not the paper's pattern
PAPER_CELL = 64  # pixels over which the paper's color is estimated: wider than a seal's solid star
MAX_SIDE = 720  # pixels: the widest mark that the segmenter was trained on, with room to spare
LARGE_SEAL = 170  # coarse pixels a side: a mark that fills more of its picture is traced as if it did not
VIVID, MOSTLY = 0.15, 0.6  # a mark is colored if its channels differ this much, in this share of its pixels
BLEED = 3  # pixels: print hides the color of ink on it, but this close by it shows
SLACK = 0.1  # of a mark's usual darkness, for the noise in its faintest pixels
SAME_COLOR = 0.992  # the cosine between two darknesses that are one ink's
STRAY = 0.005  # of a seal's ink: so much of its color outside it is a splash, and more is print or a pen
CERTAIN = 10  # as a logit
# The network's logits: the mark's ink; content under it; the share of each channel's darkness that is not
# the mark's; and how far the channels are evened out to the darkest, where opaque ink has colored print.
INK, CONTENT, KEPT, EVENED = 0, 1, slice(2, 5), 5


@dataclass(frozen=True)
class Trace:
    area: Box  # of the page
    logits: Floats  # at the zoom at which the area was traced
    paper: Rgb  # likewise

    def plane(self, channel: int) -> Floats:
        """Return one channel's logits for each pixel of the area."""
        return self.fitted(self.logits[channel])

    def fitted(self, plane: np.ndarray) -> np.ndarray:
        """Return a traced plane at the page's own resolution."""
        return cv2.resize(plane, (self.area.width, self.area.height))


def trace(
    network: Network, rgb: Rgb, kind: Kind, box: Box, area: Box, closeness: float, color: Color | None = None
) -> Trace:
    """Return the trace of the mark in a box, over an area of an upright page.

    It is made at the page's own resolution, or at `closeness` times that of the coarse pass if that is less.
    The ink's `color`, which a first trace finds, helps to tell the mark from print of nearly that color.
    """
    usual = min(coarse_zoom(Box.whole(rgb)), LARGE_SEAL / max(box.area, 1) ** 0.5)
    zoom = min(closeness * usual, MAX_SIDE / max(box.width, box.height), 1)
    crop = resize(rgb[area.slices], zoom)
    paper = paper_under(crop, max(max(crop.shape) // PAPER_CELL, 2))
    seen = darkness(crop, paper)
    mark = box.inside(area).scaled(zoom)
    mark |= Box(0, 0, 1, 1).moved(*mark[:2])
    known = (
        None
        if color is None
        else (1 - np.divide(color, np.median(paper[::8, ::8], (0, 1)))).astype(np.float32)
    )
    (logits,) = network(
        planes=np.concatenate([seen, likeness(seen, known), prompt(kind, mark, seen.shape[1:])])
    )
    if (ink := logits[INK] > 0).any():  # the network goes by shape, and may take print of another color
        colors = np.ptp(seen, axis=0)
        vivid = kind == "seal" and np.mean(colors[ink] > VIVID) > MOSTLY  # it may be of several colors
        foreign = ~dilate(colors > np.median(colors[ink]) / 3, BLEED) if vivid else _other_colors(seen, ink)
        logits[INK][foreign], logits[KEPT, foreign] = -CERTAIN, CERTAIN
        if vivid:
            own = _unclaimed(seen, ink & ~foreign) & (logits[INK] < 0)
            logits[INK][own], logits[CONTENT][own], logits[KEPT, own] = 1, -CERTAIN, -CERTAIN
    return Trace(area, logits[:, : crop.shape[0], : crop.shape[1]], paper)


def _unclaimed(seen: Floats, ink: Bits) -> Bits:
    """Return the strokes of a seal's very color within its outline, unless that color is outside it too.

    A level line of a seal's text looks like print, but print would not stop at the rim.
    """
    usual = np.median(seen[:, ink], axis=1)
    along = np.tensordot(usual / np.linalg.norm(usual), seen, 1)
    alike = (along > SAME_COLOR * np.linalg.norm(seen, axis=0)) & (along > np.median(along[ink]) / 2)
    inside = dilate(hull(ink), BLEED)
    if np.count_nonzero(alike & ~inside) > STRAY * np.count_nonzero(ink):
        return np.zeros_like(ink)
    return np.asarray(alike & inside & (along <= np.percentile(along[ink], 98)))


def _other_colors(seen: Floats, ink: Bits) -> Bits:
    """Return the pixels that a mark did not cross: some channel passes light that its ink would take."""
    usual = np.maximum(np.median(seen[:, ink], axis=1), 0.01)
    amounts = seen / usual[:, None, None]
    least = amounts[usual > VIVID].min(axis=0, initial=1)
    return np.asarray((least < 0.5) & (seen.max(axis=0) / usual.max() > 2 * least + SLACK))
