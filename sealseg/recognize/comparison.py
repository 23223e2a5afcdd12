"""How a seal differs from the specimen that it lies on, as the features that the SVM judges.

More pressure only adds ink and less only takes it away, so in any small place one impression of a die lies
within the other. Another character, or a stroke cut elsewhere, leaves ink missing and extra side by side.
That is called a conflict here, and it is what tells a look-alike from a bad impression.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sealseg.recognize.impression import INKED, Impression, blur
from sealseg.types import Floats, Matrix

SLACK = (0, 1, 2)  # pixels by which a stroke may be off before it counts as missing or extra
WINDOWS = (3, 7)  # Gaussian widths that hold a small letter, and a large one
DETAILS = (1, 2, 4)  # those of the strokes, the parts of letters and the letters


@dataclass(frozen=True, eq=False)
class Comparison:
    """A seal and a specimen, both straightened, and the matrix that takes the seal onto the specimen."""

    seal: Impression
    specimen: Impression
    pose: Matrix

    @cached_property
    def laid(self) -> Impression:
        """The seal, on the specimen's pixels."""
        return self.seal.warped(self.pose, self.specimen.size)

    @cached_property
    def seen(self) -> Floats:
        """How far each pixel shows in both."""
        return np.asarray((1 - np.maximum(self.laid.hidden, self.specimen.hidden)) ** 2, np.float32)

    @cached_property
    def inks(self) -> tuple[Floats, Floats]:
        """The seal's ink and the specimen's, without their grain."""
        ours, theirs = (_solid(each.ink) for each in (self.laid, self.specimen))
        return ours, theirs

    def differences(self, slack: int) -> tuple[Floats, Floats]:
        """Return the ink that the seal lacks, and the ink that it has over."""
        ours, theirs = self.inks
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * slack + 1,) * 2)
        missing, extra = (
            (one - cv2.dilate(other, disk)).clip(0) ** 2 * self.seen
            for one, other in ((theirs, ours), (ours, theirs))
        )
        return missing, extra

    @cached_property
    def shares(self) -> tuple[float, float, float]:
        """The shares of the specimen's outlines that are seen and found, and the seal's extra share."""
        ours, theirs = map(_outlines, self.inks)
        missing, extra = (blur(each, 1) > 0.2 for each in self.differences(SLACK[-1]))
        whole = _outlines(_solid(self.seal.ink)) * (1 - self.seal.hidden) ** 2
        # What falls outside the specimen's picture is extra too.
        total = float(whole.sum() * np.linalg.det(self.pose) ** 0.5)
        explained = float((ours * (1 - self.laid.hidden) ** 2 * ~(extra & (self.seen > 0))).sum())
        seen = theirs * self.seen / (theirs.sum() + 1)
        return float(seen.sum()), float(seen[~missing].sum()), max(1 - explained / (total + 1), 0)

    def features(self) -> Matrix:
        """Return measures of the difference, most as logarithms, since they spread over several decades."""
        seen, found, extra_share = self.shares
        outlines = [float((_outlines(ink) * self.seen).sum()) + 1 for ink in self.inks]
        widths = [float(ink.sum() / (_outlines(ink).sum() + 1)) + 0.1 for ink in self.inks]
        lacking = sorted([1 - found / (seen + 1e-6), extra_share])
        measures = [min(widths), max(widths) / min(widths), lacking[0] + 0.01, lacking[1] + 0.01]
        for slack in SLACK:
            missing, extra = self.differences(slack)
            for window in WINDOWS:
                sides = blur(missing, window), blur(extra, window)
                conflict = np.minimum(*sides)
                measures.append(conflict.max() + 0.01 / window)
            measures.append(conflict.sum() / min(outlines) + 0.002)
        measures += [side.max() + 0.01 for side in sides]
        for detail in DETAILS:
            measures += self._decorrelation(detail)
        longer, shorter = np.linalg.svd(self.pose[:2, :2], compute_uv=False)
        return np.log([*measures, longer / shorter - 0.99])

    def _decorrelation(self, detail: int) -> list[float]:
        """Return how far the inks are from correlating at one level of detail: in all, and at the worst."""
        ours, theirs = ((blur(ink, 0.8 * detail) - blur(ink, 2 * detail)) * self.seen for ink in self.inks)
        products = ours * ours, theirs * theirs, ours * theirs
        own, their, shared = (blur(each, 4 + detail) for each in products)
        typical = float(np.sqrt(own.sum() * their.sum())) + 1e-6
        return [1.01 - float(shared.sum()) / typical, float((np.sqrt(own * their) - shared).max()) + 1e-4]


def _solid(ink: Floats) -> Floats:
    return (blur(ink, 0.6) / (2 * INKED)).clip(0, 1)


def _outlines(ink: Floats) -> Floats:
    """Return the strength of the edges. A thick stroke has no more of them than a thin one."""
    return np.asarray(np.hypot(*np.gradient(ink)), np.float32)
