"""An upright page whose mask is being corrected, and the features by which its pixels are judged."""

from collections.abc import Callable, Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.detect.instances import mask_of
from sealseg.detect.masks import Instance
from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.hue import chroma
from sealseg.imaging.paper import Paper
from sealseg.types import INKS, Bits, Box, Floats, Ink, Mark, Mask, Matrix, Rgb

Pixels = tuple[NDArray[np.intp], ...]  # rows and columns

FEATURES = ("depth", "red-green", "yellow-blue", "seal", "pen")
MIN_DEPTH = 0.12  # the share of one channel's light that the faintest ink takes
# Depth mostly says how thickly an ink lies, so it counts for less than hue.
DEPTH_WEIGHT, HUE_WEIGHT, VERDICT_WEIGHT = 0.4, 1.4, 0.25
HUE_TOLERANCE, MIN_HUE_TOLERANCE = 0.45, 0.08  # within one ink: as a share of its chroma, and at least
SURE_LOGIT = 5  # about here, the segmenter's verdict as a feature levels off
KNOWN = 4  # a bit beside those of the inks


class Canvas:
    """`instances` are the segmenter's verdicts on each ink, from which the `marks` were made."""

    def __init__(
        self,
        rgb: Rgb,
        paper: Callable[[], Paper],
        marks: Sequence[Mark],
        instances: Sequence[tuple[Ink, Instance]],
    ) -> None:
        self.rgb, self._paper, self.marks, self._instances = rgb, paper, marks, instances
        self.page, self.zoom = Box.whole(rgb), coarse_zoom(Box.whole(rgb))
        self.windows: list[Box] = []  # that hold all the pixels that a lesson has decided

    @property
    def paper(self) -> Paper:
        return self._paper()

    @cached_property
    def mask(self) -> Mask:
        return mask_of(self.marks, self.rgb.shape[:2])

    @cached_property
    def taught(self) -> Mask:
        """KNOWN and the ink where a lesson has decided, and 0 elsewhere."""
        return np.zeros(self.rgb.shape[:2], np.uint8)

    def length(self, coarse_pixels: float) -> int:
        return max(round(coarse_pixels / self.zoom), 1)

    def darkness(self, window: Box) -> Floats:
        """Return the share of each channel's light that each pixel of a window takes, as H x W x 3."""
        light = cv2.divide(
            np.ascontiguousarray(self.rgb[window.slices]), self.paper.under(window), dtype=cv2.CV_32F
        )
        return np.asarray(1 - light, np.float32)

    def cores(self, depth: Floats) -> Bits:
        """Return the pixels that are at least half as dark as their stroke, and so are not its blur."""
        side = 2 * self.length(1.5) + 1
        return np.asarray((depth > MIN_DEPTH) & (2 * depth > cv2.dilate(depth, np.ones((side, side)))))

    def inked(self, window: Box) -> Bits:
        return depth_of(self.darkness(window)) > MIN_DEPTH

    def features(self, window: Box, pixels: Pixels) -> Matrix:
        """Return the `FEATURES` of some pixels of a window: their color, and what the segmenter said."""
        rows, columns = pixels[0] + window.y0, pixels[1] + window.x0
        darkness = 1 - self.rgb[rows, columns].astype(np.float32) / self.paper.at(rows, columns)
        depth, hue = depth_of(darkness), HUE_WEIGHT * hue_of(darkness)
        verdicts = {ink: np.full(len(depth), -1.0) for ink in INKS.values()}
        for ink, (area, _, logits) in self._instances:
            inside = (rows >= area.y0) & (rows < area.y1) & (columns >= area.x0) & (columns < area.x1)
            said = np.tanh(logits[rows[inside] - area.y0, columns[inside] - area.x0] / SURE_LOGIT)
            verdicts[ink][inside] = np.maximum(verdicts[ink][inside], said)
        weighted = (VERDICT_WEIGHT * each for each in verdicts.values())
        return np.column_stack([DEPTH_WEIGHT * depth, hue.real, hue.imag, *weighted]).round(3)

    def paint(self, window: Box, where: Bits, inks: NDArray[np.uint8]) -> None:
        """Give some pixels of a window their ink. `inks` has the window's size."""
        if where.any():
            self.mask[window.slices][where] = inks[where]
            self.taught[window.slices][where] = inks[where] | KNOWN
            self.windows.append(window)


def depth_of(darkness: Floats) -> Floats:
    """Return the darkness of each pixel's darkest channel."""
    return np.asarray(np.maximum(np.maximum(darkness[..., 0], darkness[..., 1]), darkness[..., 2]).clip(0))


def hue_of(darkness: Floats) -> NDArray[np.complex128]:
    """Return each pixel's chroma as a share of its depth, which is about the same in thin and dense ink."""
    return np.asarray(-chroma(darkness) / (depth_of(darkness) + MIN_DEPTH))


def are_alike(hues: NDArray[np.complex128], others: NDArray[np.complex128]) -> Bits:
    return np.asarray(np.abs(hues - others) < np.maximum(HUE_TOLERANCE * np.abs(others), MIN_HUE_TOLERANCE))


def apart(boxes: Sequence[Box]) -> list[Box]:
    """Return boxes that cover these and do not overlap."""
    kept: list[Box] = []
    for box in boxes:
        while meeting := next((other for other in kept if (other & box).area), None):
            kept.remove(meeting)
            box |= meeting
        kept.append(box)
    return kept
