"""OpenCV's filters, for the arrays that the stages pass around."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.types import Bits, Box, Matrix, Rgb


def dilate(bits: Bits, radius: int) -> Bits:
    """Return the pixels within `radius` rows and columns of a set one."""
    return cv2.dilate(bits.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)


def clusters(bits: Bits, gap: int) -> Iterator[tuple[Box, Bits]]:
    """Yield each group of set pixels that gaps of about this size part, as a box and its pixels in it."""
    height, width = bits.shape
    rows = np.logical_or.reduceat(bits, range(0, height, gap))
    cells = np.logical_or.reduceat(rows, range(0, width, gap), axis=1)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(cells.view(np.uint8))
    for number, (x, y, across, down, _) in enumerate(stats[1:].tolist(), 1):
        place = Box(x, y, x + across, y + down)
        area = place.scaled(gap) & Box.whole(bits)
        own = (numbers[place.slices] == number).repeat(gap, axis=0).repeat(gap, axis=1)
        members = bits[area.slices] & own[: area.height, : area.width]
        tight = Box.around(members)
        yield tight.moved(area.x0, area.y0), members[tight.slices]


def components(bits: Bits) -> tuple[NDArray[np.intp], Matrix, Matrix]:
    """Return each pixel's label, 0 for none; each label's x, y, width, height and area; and its center."""
    _, labels, stats, centers = cv2.connectedComponentsWithStats(bits.astype(np.uint8))
    return labels.astype(np.intp), stats.astype(np.float64), centers.astype(np.float64)


def outline(bits: Bits) -> np.ndarray:
    """Return the corners of the set pixels' convex hull. There must be such a pixel."""
    return cv2.convexHull(cv2.findNonZero(bits.astype(np.uint8)))


def hull(bits: Bits) -> Bits:
    """Return the convex hull of the set pixels. There must be one."""
    return np.asarray(cv2.fillConvexPoly(np.zeros(bits.shape, np.uint8), outline(bits), (1,)) > 0)


def within(box: Box, shape: tuple[int, ...]) -> Bits:
    """Return a plane in which the pixels of a box are set."""
    bits = np.zeros(shape[:2], bool)
    bits[(box & Box.whole(bits)).slices] = True
    return bits


def placed(bits: Bits, at: Box, box: Box) -> Bits:
    """Return what one box of a page holds of the pixels that lie in another."""
    seen, both = np.zeros((box.height, box.width), bool), box & at
    seen[both.inside(box).slices] = bits[both.inside(at).slices]
    return seen


def resize(picture: NDArray[np.uint8], zoom: float) -> Rgb:
    """Return a picture scaled by `zoom`, and at least a pixel each way."""
    size = [max(round(side * zoom), 1) for side in picture.shape[1::-1]]
    # Halving is ten times as fast as averaging over any other area, and leaves little to alias.
    while zoom <= 0.5 and min(picture.shape[:2]) > 1:
        even = picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]
        picture, zoom = (
            np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
            2 * zoom,
        )
    return np.asarray(
        cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR)
    )


def rotate[Value: np.generic](array: NDArray[Value], turn: int) -> NDArray[Value]:
    """Return a view of an array, turned anticlockwise by a multiple of 90 degrees."""
    return np.rot90(array, turn // 90)
