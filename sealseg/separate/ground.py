"""The bare ground under a mark: paper or a shaded field, filled in from where it shows."""

import cv2
import numpy as np

from sealseg.imaging.filters import dilate
from sealseg.types import Bits, Floats

MAX_STROKE = 13  # of the segmenter's pixels: a dark area that is wider is a ground, such as a shaded field
MAX_PATTERN = 0.15  # the darkness by which a ground's grain and pattern vary
FRINGE_WEIGHT = 0.01  # of the paper right beside the ink, which JPEG and blur have tinted
MAX_BLEED = 0.015  # as darkness
MIN_COVER = 0.02  # the share of a neighborhood that must be bare to outweigh a wider one


def ground_under(darkness: Floats, inked: Bits, stroke: int) -> Floats:
    """Return the 3 x H x W darkness of the ground. No stroke is wider than `stroke` pixels."""
    printed = (
        cv2.morphologyEx(darkness.mean(axis=0), cv2.MORPH_TOPHAT, np.ones((stroke, stroke))) > MAX_PATTERN
    )
    bare = (~dilate(inked | printed, 1)).astype(np.float32)
    clear = np.where(dilate(inked, stroke // 2), bare * FRINGE_WEIGHT, bare)
    near, far = (filled(darkness * each, each, stroke // 6, default=0) for each in (bare, clear))
    # A fringe is faint, and hardly lighter than paper. Other differences come from a field nearby.
    fringe = near - far
    is_fringe = (fringe.max(axis=0) < MAX_PATTERN) & (fringe.mean(axis=0) > -MAX_BLEED)
    return np.where(is_fringe, far, near)


def filled(sums: Floats, weights: Floats, cell: int, default: float) -> Floats:
    """Return a weighted mean for each pixel, from ever farther where the near weights are nil (push-pull)."""

    def means(level: np.ndarray) -> np.ndarray:
        is_top = max(level.shape[:2]) == 1
        wider = default if is_top else cv2.resize(means(cv2.pyrDown(level)), level.shape[1::-1])
        level = cv2.GaussianBlur(level, (3, 3), 0)
        return np.asarray((level[..., :3] + MIN_COVER * wider) / (level[..., 3:] + MIN_COVER))

    size = weights.shape[::-1]
    cells = cv2.resize(
        cv2.merge([*sums, weights]), [-(-side // cell) for side in size], interpolation=cv2.INTER_AREA
    )
    return np.array(cv2.split(cv2.resize(means(cells), size)))
