"""24-bit BMP pixels, moved between file and array in one pass. Through Pillow it takes three each way."""

import struct
from typing import BinaryIO

import numpy as np

from sealseg.imaging.pixels import bands
from sealseg.io.formats import INCHES_PER_METER, Dpi
from sealseg.types import Rgb

_HEADER = struct.Struct("<2sI4xI IiiHHIIii8x")


def read_bmp_pixels(file: BinaryIO, width: int, height: int) -> Rgb:
    """Read bottom-up rows, starting at the file's position."""
    rgb = np.empty((height, width, 3), np.uint8)
    for band in bands(width, height):
        rows = np.empty((band.stop - band.start, _stride(width)), np.uint8)
        if file.readinto(rows) < rows.size - _stride(width) + 3 * width:  # type: ignore[attr-defined]
            raise EOFError("the pixels end early")
        _swap_red_and_blue(rows[:, : 3 * width], rgb[::-1][band].reshape(len(rows), -1))
    return rgb


def write_bmp(file: BinaryIO, rgb: Rgb, dpi: Dpi | None) -> None:
    height, width = rgb.shape[:2]
    size = height * _stride(width)
    per_meter = (round(dots * INCHES_PER_METER) for dots in dpi or (0, 0))
    file.write(
        _HEADER.pack(b"BM", _HEADER.size + size, _HEADER.size, 40, width, height, 1, 24, 0, size, *per_meter)
    )
    for band in bands(width, height):
        rows = np.empty((band.stop - band.start, _stride(width)), np.uint8)
        rows[:, 3 * width :] = 0
        _swap_red_and_blue(rgb[::-1][band].reshape(len(rows), -1), rows[:, : 3 * width])
        file.write(rows.data)


def _stride(width: int) -> int:
    return (3 * width + 3) // 4 * 4


def _swap_red_and_blue(rows: Rgb, into: Rgb) -> None:
    # Three long loops: reversing the last axis would make numpy run one loop of three for each pixel.
    into[:] = rows
    into[:, 0::3] = rows[:, 2::3]
    into[:, 2::3] = rows[:, 0::3]
