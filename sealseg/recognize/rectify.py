"""Text that follows a round or oval rim, unrolled into straight strips."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sealseg.recognize.impression import INKED, blur
from sealseg.types import Bits, Floats, Matrix

RAYS = 120
RIM_TOLERANCE = 0.02  # of the radius: how far a rim's edge strays from a true ellipse
ROWS = 100  # that a radius is cut into, in the search for bands
# The heights of bands of text, in those rows. Small ones are alphabetic, or digits.
MIN_BAND, SMALL_BAND, MAX_BAND = 6, 15, 42
MAX_DEPTH = 62  # rows from the rim: further in lie the emblem and the straight lines


@dataclass(frozen=True)
class Rim:
    """A seal's outer edge. Depths are measured inward from it, in units of its shorter radius."""

    center: Matrix
    radii: Matrix
    angle: float  # of the first radius

    @property
    def radius(self) -> float:
        return float(self.radii.min())

    @property
    def axes(self) -> Matrix:
        return np.array([[np.cos(self.angle), np.sin(self.angle)], [-np.sin(self.angle), np.cos(self.angle)]])

    def depth(self, points: Matrix) -> Matrix:
        """Return about how deep some x, y points lie. It is exact for a circle."""
        local = (points - self.center) @ self.axes.T / self.radii
        reach = np.hypot(local[..., 0], local[..., 1]) + 1e-9
        slope = np.hypot(local[..., 0] / self.radii[0], local[..., 1] / self.radii[1]) + 1e-9
        return np.asarray((1 - reach) * reach / slope / self.radius)

    def path(self, depth: float, step: float) -> tuple[Matrix, Matrix]:
        """Return points `step` pixels apart, clockwise at one depth, and the inward normal at each."""
        turn = np.linspace(0, 2 * np.pi, 361)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        radii = self.radii - depth * self.radius
        length = np.r_[0, np.hypot(*np.diff(circle * radii, axis=0).T).cumsum()]
        turn = np.interp(np.arange(0, length[-1], step), length, turn)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        normals = -circle / radii
        normals /= np.hypot(*normals.T)[:, None]
        return self.center + (circle * radii) @ self.axes, normals @ self.axes

    def unroll(self, ink: Floats, outer: float, inner: float, rows: int) -> Floats:
        """Return the ring between two depths as a strip, in which text that stands outward is upright."""
        step = (inner - outer) * self.radius / rows
        points, normals = self.path((outer + inner) / 2, step)
        offsets = (np.arange(rows) - (rows - 1) / 2) * step
        places = (points + offsets[:, None, None] * normals).astype(np.float32)
        smooth = blur(ink, 0.4 * step) if step > 1.5 else ink
        return np.asarray(cv2.remap(smooth, places[..., 0], places[..., 1], cv2.INTER_LINEAR), np.float32)


def find_rim(ink: Floats) -> Rim | None:
    """Return the ellipse that most of a seal's outline follows (by RANSAC), or None if it is not round."""
    outline = _outline(ink)
    if len(outline) < RAYS / 2:
        return None
    chance, best = np.random.default_rng(0), np.zeros(len(outline), bool)
    for _ in range(60):
        rim = _ellipse_through(outline[chance.choice(len(outline), 6, replace=False)])
        best = max(best, np.abs(rim.depth(outline)) < RIM_TOLERANCE, key=np.count_nonzero)
        if best.mean() > 0.9:
            break
    if best.sum() < RAYS / 2:
        return None
    rim = _ellipse_through(outline[best])
    return rim if rim.radii.max() < min(2.2 * rim.radius, max(ink.shape)) else None


def _outline(ink: Floats) -> Matrix:
    """Return the last inked point on each ray from the middle that meets any."""
    turn = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    steps = np.arange(np.hypot(*ink.shape) / 2)[::-1, None]
    rays = np.column_stack([np.cos(turn), np.sin(turn)])[:, None] * steps + np.divide(ink.shape[::-1], 2)
    x, y = np.moveaxis(rays.astype(np.float32), 2, 0)
    inked = cv2.remap(ink, x, y, cv2.INTER_LINEAR) > INKED / 2
    return np.asarray(rays[np.arange(RAYS), inked.argmax(axis=1)][inked.any(axis=1)])


def _ellipse_through(points: Matrix) -> Rim:
    center, sizes, degrees = cv2.fitEllipseDirect(points.astype(np.float32))
    return Rim(np.array(center), np.fmax(sizes, 2) / 2, np.radians(degrees))


def find_bands(ink: Floats, rim: Rim) -> Iterator[tuple[float, float]]:
    """Yield the outer and inner depth of each ring of text, the outermost first."""
    strip = rim.unroll(ink, 0, MAX_DEPTH / ROWS, MAX_DEPTH)
    # Along a row, letters come and go, while a rim stays as it is.
    change = np.abs(np.diff(blur(strip, 0.7), axis=1)).mean(axis=1)
    change[(strip > INKED).mean(axis=1) > 0.8] = 0
    level = change[:MAX_BAND].max()
    first = True
    for start, stop in runs(change > 0.38 * level):
        if stop - start > MAX_BAND:  # the title touches what lies inside it
            stop = start + MAX_BAND // 2 + int(change[start + MAX_BAND // 2 : start + MAX_BAND].argmin())
        tall, around = stop - start, (strip[start:stop].max(axis=0) > INKED).mean()
        if tall < MIN_BAND or not (first or (around > 0.45 and stop < MAX_DEPTH)):
            continue
        first = False
        if tall > SMALL_BAND:
            yield start / ROWS, stop / ROWS
        elif around > 0.35:
            accents = (change[max(start - tall // 4, 0) : start][::-1] > 0.1 * level).cumprod().sum()
            yield (start - accents) / ROWS, stop / ROWS
        else:  # a serial number, which outweighed a title of a few large characters
            beside = strip[:, cv2.blur(strip[start:stop].max(axis=0)[None], (ROWS // 4, 1))[0] < INKED]
            rows = np.flatnonzero((beside[start : start + MAX_BAND] > INKED).sum(axis=1) > MIN_BAND)
            yield start / ROWS, (start + max(int(rows.max(initial=0)), 2 * SMALL_BAND)) / ROWS
            return


def runs(bits: Bits) -> list[tuple[int, int]]:
    """Return the start and the stop of each run of set values."""
    edges = np.flatnonzero(np.diff(bits, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
