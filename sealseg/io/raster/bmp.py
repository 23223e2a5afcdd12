"""24-bit BMP pixels, moved between file and array in one pass. Through Pillow it takes three each way."""

import struct
from typing import BinaryIO

import cv2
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
        rgb[::-1][band] = cv2.cvtColor(_pixels(rows, width), cv2.COLOR_BGR2RGB)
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
        _pixels(rows, width)[::-1] = cv2.cvtColor(rgb[::-1][band][::-1], cv2.COLOR_RGB2BGR)
        file.write(rows.data)


def _stride(width: int) -> int:
    return (3 * width + 3) // 4 * 4


def _pixels(rows: Rgb, width: int) -> Rgb:
    """Return a view of a file's rows without their padding."""
    return rows[:, : 3 * width].reshape(len(rows), width, 3)
