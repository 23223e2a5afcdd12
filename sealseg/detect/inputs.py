"""What the networks are shown. `training/` prepares its pictures with the same functions."""

import math

import cv2
import numpy as np

from sealseg.imaging.paper import Paper
from sealseg.types import KINDS, Box, Floats, Ink, Kind, Rgb

# Every page is searched at this size, about 95 dpi for A4, so its resolution and DPI tag do not matter.
COARSE_PIXELS = 850_000
STRIDE = 32  # the networks' coarsest; a picture's sides are padded to a multiple of it
MIN_PAPER_LEVEL = 96  # a darker ground is a desk or a photo
MAX_REFLECTANCE = 1.1  # of the paper's light; more is glare


def paper_under(rgb: Rgb, cells: int) -> Rgb:
    """Return each pixel's paper, estimated on a grid of so many cells along the longer side."""
    return np.maximum(Paper.of(rgb, cells).under(Box.whole(rgb)), MIN_PAPER_LEVEL)


def darkness(rgb: Rgb, paper: Rgb) -> Floats:
    """Return 3 x H x W planes that are 0 on bare paper and 1 on black, padded with paper."""
    height, width = rgb.shape[:2]
    planes = np.zeros((3, height + -height % STRIDE, width + -width % STRIDE), np.float32)
    for plane, light, ground in zip(
        planes[:, :height, :width], cv2.split(rgb), cv2.split(paper), strict=True
    ):
        shares = cv2.divide(light, ground, dtype=cv2.CV_32F)
        np.subtract(1, cv2.threshold(shares, MAX_REFLECTANCE, 0, cv2.THRESH_TRUNC, shares)[1], out=plane)
    return planes


def position(window: Box, page: tuple[int, int]) -> Floats:
    """Return x and y on the page, from -1 to 1, and the page's log aspect, for each `STRIDE` pixels.

    They let the detector know a cheque, and the corner in which it is signed.
    """
    y, x = np.mgrid[window.y0 : window.y1 : STRIDE, window.x0 : window.x1 : STRIDE] + STRIDE / 2
    aspect = np.full(x.shape, math.log(page[0] / page[1]))
    return np.array([2 * x / page[0] - 1, 2 * y / page[1] - 1, aspect], np.float32).clip(-1.2, 1.2)


def prompt(kind: Kind, box: Box, shape: tuple[int, ...]) -> Floats:
    """Return the planes that say which mark to trace: its box as a seal's, as a pen's, and a dome.

    The dome is 0 on the ellipse inside the box, which tells one rim from another that crosses it.
    """
    x = ((np.arange(shape[1], dtype=np.float32) + 0.5 - box.x0) * 2 / box.width - 1) ** 2
    y = ((np.arange(shape[0], dtype=np.float32) + 0.5 - box.y0) * 2 / box.height - 1)[:, None] ** 2
    planes = np.zeros((3, *shape[:2]), np.float32)
    planes[0 if KINDS[kind] == Ink.SEAL else 1] = (x < 1) & (y < 1)
    np.maximum(1 - x - y, -1, out=planes[2])
    return planes
