"""Small filters for planes of pixels. SciPy has them too, but importing it takes longer than a page."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.types import Bits, Box, Floats

Value = TypeVar("Value", np.bool_, np.float32)


def blur(planes: Floats, side: float = 0.25) -> Floats:
    """Give each of a pixel's two neighbors the weight `side`, down and then across."""
    for _ in range(2):
        weighted = planes * np.float32(side)
        planes = planes * np.float32(1 - 2 * side)
        planes[..., 1:, :] += weighted[..., :-1, :]
        planes[..., :-1, :] += weighted[..., 1:, :]
        planes[..., 0, :] += weighted[..., 0, :]
        planes[..., -1, :] += weighted[..., -1, :]
        planes = planes.swapaxes(-1, -2)
    return planes


def spread(plane: NDArray[Value], down: int = 1, across: int | None = None) -> NDArray[Value]:
    """Return the largest value within some rows and columns of each pixel: a dilation."""
    plane = plane.copy()
    for lines, reach in ((plane, down), (plane.T, down if across is None else across)):
        done = 0
        while done < reach:
            step = min(done + 1, reach - done)
            np.maximum(lines[step:], lines[:-step], out=lines[step:])
            np.maximum(lines[:-step], lines[step:], out=lines[:-step])
            done += step
    return plane


def coarse(bits: Bits, cell: int) -> Bits:
    """Tell which cells of `cell` x `cell` pixels hold a set pixel."""
    height, width = bits.shape
    rows = np.zeros((-(-height // cell), width), bool)
    for offset in range(cell):
        part = bits[offset::cell]
        rows[: len(part)] |= part
    return np.logical_or.reduceat(rows, range(0, width, cell), axis=1)


def fine(cells: Bits, cell: int, shape: tuple[int, ...]) -> Bits:
    """Give each pixel its cell's value."""
    return cells.repeat(cell, axis=1).repeat(cell, axis=0)[: shape[0], : shape[1]]


def within(box: Box, shape: tuple[int, ...]) -> Bits:
    """Set the pixels of a box."""
    bits = np.zeros(shape[:2], bool)
    bits[(box & Box.whole(bits)).slices] = True
    return bits


def connected(bits: Bits, seeds: Bits) -> Bits:
    """Return the set pixels that a path of set pixels joins to a seed."""
    reached = seeds & bits
    while ((further := spread(reached) & bits) != reached).any():
        reached = further
    return reached


def shrink(plane: Floats, factor: int) -> Floats:
    """Return the mean of each square of pixels."""
    return np.asarray(Image.fromarray(plane).reduce(factor))


def coverage(bits: Bits, factor: int) -> NDArray[np.uint8]:
    """Return how much of each square of pixels is set, from 0 to 255."""
    return np.asarray(Image.fromarray(bits).convert("L").reduce(factor))


def enlarge(plane: Floats | NDArray[np.uint8], factor: int, size: tuple[int, ...]) -> Image.Image:
    """Undo `shrink`, smoothly, giving a picture of this width and height."""
    width, height = size
    covered = (0, 0, width / factor, height / factor)
    return Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR, covered)


def quantile(values: NDArray[np.number], share: float) -> float:
    """Return the value that this share lie below, judged from a few thousand; 0 if there are none."""
    some = np.sort(values[:: len(values) // 4096 + 1])
    return float(some[int(share * (len(some) - 1))]) if len(some) else 0.0
