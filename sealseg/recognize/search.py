"""Which specimens a seal may be, and how each would lie on it, by correlation in polar coordinates.

A turn is a shift along the angle, so one product of spectra tries every angle at once. The center and the
size are searched for, since a faint side or a stray blot moves both.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.recognize.impression import Impression, blur, similarity
from sealseg.recognize.rectify import find_rim
from sealseg.types import Matrix

RINGS, HARMONICS, ANGLES = 14, 28, 90
RADIUS = 32  # pixels that a seal's radius is reduced to
SHIFTS = 0.08 * np.arange(-2, 3)  # in radii
ZOOMS = 1.1 ** np.arange(-3, 4)
TURNS = 4  # that are kept for one specimen: a square frame fits four ways

Spectra = NDArray[np.complex64]  # HARMONICS x n x RINGS


class Index(NamedTuple):
    """The specimens as the search sees them."""

    frames: Matrix  # n x 3 x 3: each takes the unit disk onto a specimen
    spectra: Spectra

    @classmethod
    def of(cls, specimens: list[Impression]) -> Index:
        frames = np.array([_frame(each) for each in specimens])
        spectra = [
            _spectra(each, frame, np.eye(3)[None]) for each, frame in zip(specimens, frames, strict=True)
        ]
        return cls(frames, np.concatenate(spectra, axis=1))

    def search(self, seal: Impression) -> Iterator[tuple[int, Matrix]]:
        """Yield specimens' numbers, the likeliest first, each with a matrix that takes the seal onto it."""
        frame = _frame(seal)
        trials = np.array([similarity(0, zoom, (x, y)) for zoom, x, y in product(ZOOMS, SHIFTS, SHIFTS)])
        own = _spectra(seal, frame, trials).conj()
        parts = np.array_split(self.spectra, len(self.frames) // 16 + 1, axis=1)  # each fits in the cache
        scores = np.concatenate([_correlations(own, part).max(axis=1) for part in parts], axis=1).T
        scores[(scores < np.roll(scores, 1, axis=1)) | (scores < np.roll(scores, -1, axis=1))] = -np.inf
        turns = np.argsort(-scores, axis=1)[:, :TURNS]
        for place in np.argsort(-np.take_along_axis(scores, turns, axis=1), axis=None).tolist():
            number, turn = place // TURNS, turns.flat[place]
            trial = trials[_correlations(own, self.spectra[:, [number]])[turn].argmax()]
            yield (
                number,
                self.frames[number] @ similarity(2 * np.pi * turn / ANGLES) @ np.linalg.inv(frame @ trial),
            )


def _frame(seal: Impression) -> Matrix:
    """Return the matrix that takes the unit disk onto a seal. A rim tells more exactly than the ink does."""
    if rim := find_rim(seal.ink):
        return similarity(0, 1.1 * rim.radii.max(), rim.center)
    points = seal.points()
    center = points.mean(axis=0)
    return similarity(0, 1.15 * np.quantile(np.hypot(*(points - center).T), 0.85) + 1, center)


def _spectra(seal: Impression, frame: Matrix, trials: Matrix) -> Spectra:
    """Return the unit-length spectrum of the seal in each of some disks, given relative to its frame."""
    onto = similarity(0, RADIUS, (2 * RADIUS, 2 * RADIUS))
    small = seal.warped(onto @ np.linalg.inv(frame), (4 * RADIUS, 4 * RADIUS)).ink
    detail = blur(small, 1.2) - blur(small, 5)
    radii = (np.arange(RINGS) + 1) / RINGS
    disk = (radii[:, None] * np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)).ravel()
    x, y = np.moveaxis((onto @ trials)[:, :2] @ [disk.real, disk.imag, np.ones(disk.size)], 1, 0)
    polar = cv2.remap(detail, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    spectra = np.fft.rfft(polar.reshape(-1, RINGS, ANGLES))[..., :HARMONICS] * np.sqrt(radii)[:, None]
    spectra[..., 0] *= 0.4  # all round seals have a rim
    spectra /= np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-9
    return np.ascontiguousarray(spectra.transpose(2, 0, 1), np.complex64)


_PHASES = 2 * np.pi * np.outer(np.arange(ANGLES), np.arange(HARMONICS)) / ANGLES
_WAVES = np.hstack([np.cos(_PHASES), -np.sin(_PHASES)]).astype(np.float32)


def _correlations(own: Spectra, theirs: Spectra) -> NDArray[np.float32]:
    """Return ANGLES x trials x specimens correlations. For so few harmonics, a product beats the FFT."""
    cross = own @ theirs.transpose(0, 2, 1)
    return np.asarray(np.tensordot(_WAVES, np.concatenate([cross.real, cross.imag]), 1), np.float32)
