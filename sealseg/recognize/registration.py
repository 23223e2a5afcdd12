"""Lay a specimen on a seal exactly, by inverse compositional alignment (Baker and Matthews, 2004)."""

import cv2
import numpy as np

from sealseg.recognize.impression import Impression, blur, similarity
from sealseg.types import Floats, Matrix

# The ways in which a pose may change, as the top two rows of its matrix: shifts, a turn and a zoom,
# and then the two stretches that a camera or a sheet feeder adds.
MOTIONS = np.array(
    [
        [0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 1], [0, -1, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0],
        [1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0],
    ],
    np.float32,
)  # fmt: skip
STEPS = 12
SETTLED = 0.04  # pixels


class Template:
    """A seal at one level of detail, on which any number of specimens can be laid."""

    def __init__(self, seal: Impression, shrink: int, stretch: bool = False) -> None:
        self._shrink, self._motions = shrink, MOTIONS[: 6 if stretch else 4]
        detail, self._seen = self._reduced(seal)
        height, width = detail.shape
        reach = max(width, height) / 2
        self._centered = similarity(0, reach, (width / 2, height / 2))
        y, x = np.indices(detail.shape, np.float32)
        places = ((x - width / 2) / reach, (y - height / 2) / reach, 1)
        slopes = np.gradient(detail)[::-1]
        steepest = np.array([slope * reach * place * self._seen for slope in slopes for place in places])
        jacobian = self._motions @ steepest.reshape(6, -1)
        hessian = jacobian @ jacobian.T
        damping = (1e-3 * np.trace(hessian) + 1e-9) * np.eye(len(hessian), dtype=np.float32)
        self._solver = np.linalg.inv(hessian + damping) @ jacobian
        self._detail = (detail * self._seen).ravel()

    def fit(self, specimen: Impression, pose: Matrix) -> tuple[float, Matrix]:
        """Return the correlation at the best pose near this one, and that pose: from seal to specimen."""
        detail, _ = self._reduced(specimen)
        grown = similarity(0, self._shrink)
        pose = np.linalg.inv(grown) @ pose @ grown
        own, best = float(np.linalg.norm(self._detail)) + 1e-9, (-1.0, pose)
        for _ in range(STEPS):
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            laid = (
                cv2.warpAffine(detail, pose[:2], self._seen.shape[::-1], flags=flags) * self._seen
            ).ravel()
            theirs = float(np.linalg.norm(laid)) + 1e-9
            correlation = float(laid @ self._detail) / own / theirs
            best = max(best, (correlation, pose), key=lambda pair: pair[0])
            step = self._solver @ (laid * (own / theirs / max(correlation, 0.4)) - self._detail)
            if np.abs(step).max() * self._centered[0, 0] < SETTLED:
                break
            change = np.eye(3)
            change[:2] += (step.clip(-0.1, 0.1) @ self._motions).reshape(2, 3)
            pose = pose @ self._centered @ np.linalg.inv(self._centered @ change)
        return best[0], grown @ best[1] @ np.linalg.inv(grown)

    def _reduced(self, seal: Impression) -> tuple[Floats, Floats]:
        """Return the band-passed ink, in which a stroke's place counts above its weight, and what is seen."""
        planes = seal.planes
        for _ in range(self._shrink.bit_length() - 1):
            planes = np.asarray(cv2.pyrDown(planes), np.uint8)
        small = Impression(planes)
        return blur(small.ink, 0.8) - blur(small.ink, 3), 1 - small.hidden
