"""Pixels as files store them, so that a changed page keeps its depth and its color space."""

import re
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from sealseg.types import Bits, Rgb

Samples = NDArray[np.unsignedinteger[Any]]  # H x W x channels, in whatever color space the file has

DONOR_REACH_PX = 32  # far enough from a stroke to meet bare paper and print
_UP = 2  # PNG's filter that takes each row from the one above: one subtraction, and on scans nearly the best
_KD_TREE = 4  # FLANN's exact search
_XMP_THUMBNAILS = re.compile(rb"<(\w+:(?:Thumbnails|PageInfo))\b[^>]*(?<!/)>.*?</\1\s*>", re.DOTALL)


def retouch(layers: Sequence[Samples], before: Rgb, after: Rgb, clear: Bits | None = None) -> None:
    """Change stored samples that look like `before`, in place, so that they look like `after`.

    A changed pixel takes the samples of a donor: the pixel nearby that looks most like it should. So no color
    is converted, and palettes, CMYK, profiles, 16 bits and alpha are all one case. `layers` are the colors
    and perhaps a mask, each at its own resolution. `clear` tells which pixels are transparent.
    """
    if len(layers) == 1 and np.array_equal(layers[0], before):
        layers[0][:] = after
        return
    changed = (before != after).any(axis=2)
    if not changed.any():
        return
    reach = np.ones((2 * DONOR_REACH_PX + 1,) * 2, np.uint8)
    near = cv2.dilate(changed.view(np.uint8), reach).view(bool)
    if clear is None:
        clear = np.zeros_like(changed)
    changed |= near & clear  # what is transparent may still hold the ink's color
    donors = np.concatenate([np.flatnonzero(near & clear), np.flatnonzero(near & ~clear)])
    taken = np.arange(changed.size, dtype=np.int32).reshape(changed.shape)
    taken[changed] = donors[_nearest(before.reshape(-1, 3)[donors], after[changed])]
    for layer in layers:
        rows, columns = (np.arange(changed.shape[k]) * layer.shape[k] // changed.shape[k] for k in (0, 1))
        touched = np.zeros(layer.shape[:2], bool)
        y, x = np.nonzero(changed)
        touched[rows[y], columns[x]] = True
        y, x = np.nonzero(touched[rows][:, columns] & (changed | ~clear))
        # A coarse layer's sample serves several pixels. The darkest comes last, so print keeps its color.
        order = np.argsort(after[y, x].sum(axis=1))[::-1]
        y, x = y[order], x[order]
        from_y, from_x = np.divmod(taken[y, x], changed.shape[1])
        layer[rows[y], columns[x]] = layer[rows[from_y], columns[from_x]]


def _nearest(colors: Rgb, wanted: Rgb) -> NDArray[np.intp]:
    """Return for each wanted color the index of the nearest of `colors`. Of equal ones, that is the first."""
    code = np.array([1 << 16, 1 << 8, 1], np.int32)
    _, have = np.unique(colors @ code, return_index=True)
    _, want, back = np.unique(wanted @ code, return_index=True, return_inverse=True)
    points = colors[have].astype(np.float32)
    tree = cv2.flann.Index(points, {"algorithm": _KD_TREE})
    nearest, _ = tree.knnSearch(wanted[want].astype(np.float32), 1, params={})
    return np.asarray(have[nearest[:, 0].astype(int)][back])


def unpacked(rows: NDArray[np.uint8], width: int, channels: int, bits: int, order: str = ">") -> Samples:
    """Return the samples in rows of bytes. `order` is that of a sample's bytes."""
    if bits >= 8:
        values = rows.view(f"{order}u{bits // 8}").astype(f"u{bits // 8}")
    else:
        values = (rows[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)[::-1] & 2**bits - 1).reshape(
            len(rows), -1
        )
    return values[:, : width * channels].reshape(len(rows), width, channels)


def packed(samples: Samples, bits: int, order: str = ">") -> NDArray[np.uint8]:
    """Return the rows of bytes that `unpacked` reads."""
    rows = samples.reshape(len(samples), -1)
    if bits >= 8:
        return np.ascontiguousarray(rows, f"{order}u{bits // 8}").view(np.uint8)
    digits = rows[..., None] >> np.arange(bits, dtype=np.uint8)[::-1] & 1
    return np.packbits(digits.reshape(len(rows), -1), axis=1)


def deflated(rows: NDArray[np.uint8]) -> bytes:
    """Return rows of bytes compressed as PNG stores them, and PDF too. ISA-L is faster than zlib."""
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    return isal_zlib.compress(filtered.data, 1)


def without_thumbnails(xmp: bytes) -> bytes:
    """Return an XMP packet without its pictures of the page as it was."""
    return _XMP_THUMBNAILS.sub(b"", xmp)
