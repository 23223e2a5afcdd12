"""A seal apart from its page, and the step that straightens it for reading and for matching."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.types import Floats, Matrix

INKED = 0.35  # of the full strength: fainter pixels are a stroke's blurred edge, or the paper's grain
MIN_NORMALIZED_INK = 0.45  # fainter ink is not brought up to full strength, or grain would become ink
MARGIN = 0.06  # of a straightened seal's size, left bare around it


@dataclass(frozen=True, eq=False)
class Impression:
    """What one pressing of a die left. It is kept in bytes, since a bank has thousands of specimens."""

    planes: NDArray[np.uint8]  # H x W x 2: `ink` and `hidden`

    @classmethod
    def of(cls, ink: Floats, hidden: Floats) -> Impression:
        return cls((np.dstack([ink, hidden]).clip(0, 1) * 255 + 0.5).astype(np.uint8))

    @property
    def ink(self) -> Floats:
        """How much of the seal's ink lies on each pixel, from 0 to 1."""
        return np.asarray(self.planes[..., 0] / np.float32(255), np.float32)

    @property
    def hidden(self) -> Floats:
        """How far each pixel is covered by print or pen, or lies off the page, from 0 to 1."""
        return np.asarray(self.planes[..., 1] / np.float32(255), np.float32)

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.planes.shape[1], self.planes.shape[0]

    def points(self, most: int = 2000) -> Matrix:
        """Return x, y of an even sample of the inked pixels."""
        inked = np.flatnonzero(self.planes[..., 0] > 255 * INKED)
        y, x = np.divmod(inked[:: len(inked) // most + 1], self.size[0])
        return np.column_stack([x, y]).astype(np.float64)

    def warped(self, pose: Matrix, size: tuple[int, int]) -> Impression:
        """Return the impression moved by a 3 x 3 affine matrix, on a canvas of this width and height."""
        zoom = np.sqrt(abs(np.linalg.det(pose)))
        planes = cv2.GaussianBlur(self.planes, (0, 0), 0.4 / zoom) if zoom < 0.75 else self.planes  # aliasing
        moved = cv2.warpAffine(planes, pose[:2], size, flags=cv2.INTER_CUBIC, borderValue=(0, 255))
        return Impression(np.asarray(moved, np.uint8))


def similarity(angle: float = 0, zoom: float = 1, shift: tuple[float, float] | Matrix = (0, 0)) -> Matrix:
    """Return the 3 x 3 matrix that turns clockwise by `angle` radians, scales and then shifts."""
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    return np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [0, 0, 1]])


def blur(plane: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT), np.float32)


def straighten(seal: Impression, side: int) -> Impression:
    """Return a seal with its lines level, cut to its ink, and scaled to the area of a square of this side.

    Its ink is as even pressure would have left it. It may still be upside down or on its side.
    """
    points = seal.points()
    if not len(points):
        return Impression(np.zeros((side, side, 2), np.uint8))
    angle = -tilt(points)
    level = points @ similarity(angle)[:2, :2].T
    extent = np.ptp(level, axis=0) + 1
    # A hairline would otherwise be drawn out without limit.
    zoom = side / np.sqrt(extent.max() * max(extent.min(), extent.max() / 20))
    width, height = np.ceil(extent * zoom + 2 * MARGIN * side).astype(int).tolist()
    moved = seal.warped(similarity(angle, zoom, MARGIN * side - zoom * level.min(axis=0)), (width, height))
    return Impression.of(_evened(moved.ink, side // 16), moved.hidden)


def _evened(ink: Floats, reach: int) -> Floats:
    strongest = cv2.blur(cv2.dilate(blur(ink, 1), np.ones((reach, reach), np.uint8)), (reach, reach))
    return np.asarray(ink / np.maximum(strongest, MIN_NORMALIZED_INK), np.float32)


def tilt(points: Matrix, bins: int = 128) -> float:
    """Return the direction along which the ink lines up best: that of the most peaked projection profile."""
    angles = np.radians(np.arange(-90, 90))
    centered = points - points.mean(axis=0)
    centered *= (bins / 2 - 1) / (np.hypot(*centered.T).max() + 1)
    rows = (centered @ np.array([-np.sin(angles), np.cos(angles)]) + bins / 2).astype(np.intp)
    profiles = np.bincount((rows + bins * np.arange(len(angles))).ravel(), minlength=bins * len(angles))
    peakedness = np.square(profiles).reshape(-1, bins).sum(axis=1)
    return float(angles[(peakedness * (1 - np.abs(angles) / 8)).argmax()])  # in doubt, it stays as it lies
