"""How a seal differs from the specimen that it lies on, as the features that the SVM judges.

More pressure only adds ink and less only takes it away, so in any small place one impression of a die lies
within the other. Another character, or a stroke cut elsewhere, leaves ink missing and extra side by side.
That is called a conflict here, and it is what tells a look-alike from a bad impression.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.recognize.impression import INKED, Impression, blur, similarity
from sealseg.recognize.registration import unbent
from sealseg.types import Floats, Matrix

STROKE = 2.6  # half a stroke's width. Bolder seals are shrunk toward it, so a pixel means as much in each.
STIFFNESS = 24  # pixels over which the give of rubber is averaged: about a letter of a title
# Conflicts are measured with strokes allowed to be off by 0, 1 or 2 pixels, in windows of these widths.
WINDOWS = (3, 3, 7)
DETAILS = (1, 2)  # the Gaussian widths of strokes, and of the parts of letters


class Shares(NamedTuple):
    """Shares of outlines, of which a thick stroke has no more than a thin one."""

    seen: float  # of the specimen's: where nothing hides the seal
    found: float  # of the specimen's: where the seal has ink too
    corners: float  # likewise found, but counting corners, of which letters have many and a rim none
    extra: float  # of the seal's: where the specimen has none


@dataclass(frozen=True, eq=False)
class Comparison:
    """A seal and a specimen, both straightened, and the matrix that takes the seal onto the specimen."""

    seal: Impression
    specimen: Impression
    pose: Matrix

    @cached_property
    def _zoom(self) -> float:
        stroke = np.sqrt(
            _stroke(self.specimen.ink) * _stroke(self.seal.ink) * np.linalg.det(self.pose) ** 0.5
        )
        return float(np.clip((STROKE / stroke) ** 0.8, 0.3, 1))

    @cached_property
    def planes(self) -> tuple[Floats, Floats, Floats]:
        """The seal's ink, the specimen's, and how far each pixel shows in both."""
        shrunk = similarity(0, self._zoom)
        width, height = (round(side * self._zoom) for side in self.specimen.size)
        pair = (
            self.seal.warped(shrunk @ self.pose, (width, height)),
            self.specimen.warped(shrunk, (width, height)),
        )
        ours, theirs = (_solid(each.ink) for each in pair)
        seen = np.asarray((1 - np.maximum(pair[0].hidden, pair[1].hidden)) ** 2, np.float32)
        return unbent(ours, theirs, seen, STIFFNESS), theirs, seen

    def seen_alike(self, rival: Comparison) -> Floats:
        """Return the ink of another specimen of the same seal, laid as the `planes` of this one are."""
        _, theirs, seen = self.planes
        pose = similarity(0, self._zoom) @ self.pose @ np.linalg.inv(rival.pose)
        return unbent(_solid(rival.specimen.warped(pose, theirs.shape[::-1]).ink), theirs, seen, STIFFNESS)

    @cached_property
    def shares(self) -> Shares:
        ours, theirs, seen = self.planes
        missing, extra = (blur(each, 1) > 0.2 for each in self._differences(slack=2))
        wanted = outlines(theirs) / (outlines(theirs).sum() + 1) * seen
        on_specimen = float((outlines(ours) * seen * extra).sum() / ((outlines(ours) * seen).sum() + 1))
        places = self.seal.points() @ self.pose[:2, :2].T + self.pose[:2, 2]
        beyond = float(((places < 0) | (places > self.specimen.size)).any(axis=1).mean())
        corners = cv2.cornerMinEigenVal(blur(theirs, 1), 5)
        return Shares(
            float(wanted.sum()),
            float(wanted[~missing].sum()),
            float(
                (corners * seen * (blur(missing.astype(np.float32), 2) < 0.25)).sum() / (corners.sum() + 1e-6)
            ),
            beyond + (1 - beyond) * on_specimen,
        )

    @cached_property
    def correlation(self) -> float:
        """How well the shapes of the letters agree, from -1 to 1."""
        ours, theirs, seen = self.planes
        own, other = ((blur(ink, 1.6) - blur(ink, 5)) * seen for ink in (ours, theirs))
        return float(np.vdot(own, other) / (np.linalg.norm(own) * np.linalg.norm(other) + 1e-6))

    def features(self) -> Matrix:
        """Return the logarithms of some measures of difference. What is added to each is its noise."""
        ours, theirs, seen = self.planes
        thinner, thicker = sorted(map(_stroke, (ours, theirs)))
        lacking = np.sort([1 - self.shares.found / (self.shares.seen + 1e-6), self.shares.extra]) + 0.02
        longer, shorter = np.linalg.svd(self.pose[:2, :2], compute_uv=False)
        measures = [thinner / self._zoom, thicker / thinner, *lacking, longer / shorter - 0.97]
        inked = _pooled(outlines(np.maximum(ours, theirs)) * seen, WINDOWS[0]) + 1e-6
        for slack, window in enumerate(WINDOWS):
            missing, extra = (_pooled(each, window) for each in self._differences(slack))
            measures += _worst_and_usual(np.minimum(missing, extra), inked, 0.02 / window)
        measures += sorted([missing.max() + 0.02, extra.max() + 0.02])
        for detail in DETAILS:
            for plane in _disagreements(ours, theirs, seen, detail):
                measures += _worst_and_usual(plane, inked, 3e-4)
        return np.asarray(np.log([*measures, 1.05 - self.correlation]))

    def _differences(self, slack: int) -> tuple[Floats, Floats]:
        """Return the ink that the seal lacks, and the ink that it has over."""
        ours, theirs, seen = self.planes
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * slack + 1,) * 2)
        missing, extra = (
            (one - cv2.dilate(other, disk)).clip(0) ** 2 * seen
            for one, other in ((theirs, ours), (ours, theirs))
        )
        return missing, extra


def _disagreements(ours: Floats, theirs: Floats, seen: Floats, detail: int) -> Iterator[Floats]:
    """Yield maps of where two inks fail to correlate, where their edges cross, and where they face apart.

    Each is 0 where either has no ink, and hardly changes with a stroke's weight.
    """
    soft = [blur(ink, 0.8 * detail) for ink in (ours, theirs)]
    own, other = ((each - blur(each, 2 * detail)) * seen for each in soft)
    mine, its, shared = (_pooled(each, 4 + detail) for each in (own * own, other * other, own * other))
    yield np.sqrt(mine * its) - shared
    (ay, ax), (by, bx) = (np.gradient(each * detail) for each in soft)
    cross, dot = ax * by - ay * bx, ax * bx + ay * by
    yield _pooled(cross**2 / (np.sqrt(cross**2 + dot**2) + 1e-4) * seen, 3 + detail)
    yield _pooled((-dot).clip(0) * seen, 3 + detail)


def _worst_and_usual(plane: Floats, inked: Floats, noise: float) -> list[float]:
    """Return a plane's peak and its mean over the ink. One other character stands out; wear is everywhere."""
    return [float(plane.max()) + noise, float((plane * inked).sum() / inked.sum()) + noise / 4]


def _pooled(plane: Floats, window: float) -> Floats:
    """Return local means, at half the size."""
    return blur(np.asarray(cv2.pyrDown(plane), np.float32), window / 2)


def _solid(ink: Floats) -> Floats:
    """Return ink without its grain."""
    return (blur(ink, 0.6) / (2 * INKED)).clip(0, 1)


def outlines(ink: Floats) -> Floats:
    dy, dx = np.gradient(ink)
    return np.asarray(np.sqrt(dx * dx + dy * dy), np.float32)


def _stroke(ink: Floats) -> float:
    """Return half the width of the strokes, as area over outline."""
    solid = _solid(ink)
    return float((solid.sum() + 1) / (outlines(solid).sum() + 1))
