"""The close look at one mark: which pixels carry its ink, and what lies under that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sealseg.detect.color_checks import foreign
from sealseg.detect.inputs import darkness, paper_under, prompt
from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import resize
from sealseg.types import Box, Floats, Kind, Rgb

CONTENT_DARKNESS = 0.3  # what is darker than this is content, and not the paper's pattern
PAPER_CELL = 64  # pixels over which the paper's color is estimated: wider than a seal's solid star
MAX_SIDE = 720  # pixels: the widest mark that the segmenter was trained on, with room to spare
MAX_USUAL_SIDE = 170  # coarse pixels: a mark that fills more of its picture is a close-up, and is shrunk more
# The network's logits: the mark's ink; content under it; the share of each channel's darkness that is not
# the mark's; and how far the channels are evened out to the darkest, where opaque ink has colored print.
INK, CONTENT, KEPT, EVENED = 0, 1, slice(2, 5), 5
EVENED_BIAS = -3  # evening out is rare, so its logit starts low
CERTAIN = 10  # as a logit

Segmenter = Callable[..., Sequence[Floats]]  # from `darkness` and `prompt` to the logits, and perhaps more


@dataclass(frozen=True)
class Prediction:
    area: Box  # of the page
    logits: Floats  # at the zoom at which the area was segmented
    paper: Rgb  # likewise

    def plane(self, channel: int) -> Floats:
        """Return one channel's logits for each pixel of the area."""
        return self.upscaled(self.logits[channel])

    def upscaled(self, plane: np.ndarray) -> np.ndarray:
        """Return a predicted plane at the page's own resolution."""
        return cv2.resize(plane, (self.area.width, self.area.height))


def segment(network: Segmenter, rgb: Rgb, kind: Kind, box: Box, area: Box, max_zoom: float) -> Prediction:
    """Return the prediction for the mark in a box, over an area of an upright page.

    It is made at the page's own resolution, or at `max_zoom` times that of the coarse pass if that is less.
    """
    usual = min(coarse_zoom(Box.whole(rgb)), MAX_USUAL_SIDE / max(box.area, 1) ** 0.5)
    zoom = min(max_zoom * usual, MAX_SIDE / max(box.width, box.height), 1)
    crop = resize(rgb[area.slices], zoom)
    paper = paper_under(crop, max(max(crop.shape) // PAPER_CELL, 2))
    seen, mark = darkness(crop, paper), box.inside(area).scaled(zoom)
    mark |= Box(0, 0, 1, 1).moved(*mark[:2])
    logits, *_ = network(darkness=seen, prompt=prompt(kind, mark, seen.shape[1:]))
    if (ink := logits[INK] > 0).any():
        untouched = foreign(seen, ink, kind == "seal")
        logits[INK][untouched], logits[KEPT, untouched] = -CERTAIN, CERTAIN
    return Prediction(area, logits[:, : crop.shape[0], : crop.shape[1]], paper)
