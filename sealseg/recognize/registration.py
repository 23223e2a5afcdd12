"""Lay a specimen on a seal exactly, by inverse compositional alignment (Baker and Matthews, 2004)."""

from collections.abc import Sequence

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
MIN_STEP = 0.04  # pixels
SAME_POSE_TOLERANCE = np.array([0.02, 0.02, 3])  # poses that differ by less, column by column, are one
LEVELS = ((4, 8), (2, 4), (1, 3))  # how far the pictures are shrunk, and how many poses go on from there
MIN_RELATIVE_CORRELATION = 0.7  # of the best correlation: a pose with less will not catch up
MAX_STRETCHED_ASPECT = 2  # widths to a height. In a longer seal, thick ink would pass for a stretch.

Poses = list[tuple[int, Matrix]]  # specimens' numbers, each with the matrix that takes the seal onto it


def register(seal: Impression, specimens: Sequence[Impression], poses: Poses) -> Poses:
    """Return the best few of some rough poses, the best first, each refined from coarse to fine."""
    width, height = seal.size
    middle = similarity(shift=(width / 2, height / 2))
    # The search leaves the size uncertain by 5%, and at the end of a long line that is a letter.
    nudges = [similarity(0, zoom, (shift * width, 0)) for zoom in (0.96, 1.04) for shift in (-0.012, 0.012)]
    poses = poses + [
        (number, pose @ middle @ nudge @ np.linalg.inv(middle))
        for number, pose in poses[:3]
        for nudge in nudges
    ]
    is_long = width > MAX_STRETCHED_ASPECT * height
    if is_long:  # it is wider in pixels, and so its ends are further off
        coarsest = Template(seal, 8)
        poses += [(number, coarsest.fit(specimens[number], pose)[1]) for number, pose in poses[:4]]
    for shrink, kept in LEVELS:
        template = Template(seal, shrink, stretch=shrink == 1 and not is_long)
        fits = [(*template.fit(specimens[number], pose), number) for number, pose in poses]
        fits.sort(key=lambda fit: -fit[0])
        poses = []
        for correlation, pose, number in fits:
            twin = any(
                number == other and np.allclose(pose, its, atol=SAME_POSE_TOLERANCE) for other, its in poses
            )
            if not poses or (
                len(poses) < kept and not twin and correlation > MIN_RELATIVE_CORRELATION * fits[0][0]
            ):
                poses.append((number, pose))
    return poses


def unbent(ink: Floats, onto: Floats, seen: Floats, stiffness: float) -> Floats:
    """Return ink moved by the smooth optical flow that best lays it on other ink (Lucas and Kanade, 1981).

    It takes out how rubber gives under the hand, and is too stiff to turn one letter into another.
    """
    size, cells = ink.shape[::-1], [max(side // 4, 1) for side in ink.shape[::-1]]
    target, moved = blur(onto, 1.5), ink
    places = np.dstack(list(np.indices(ink.shape, np.float32)[::-1]))
    for _ in range(2):
        own = blur(moved, 1.5)
        # Only edges that both have are followed, so neither a blot nor a gap pulls.
        ours, theirs = np.array(np.gradient(own)[::-1]), np.array(np.gradient(target)[::-1])
        (dx, dy), weight = (ours + theirs) / 2, (ours * theirs).sum(axis=0).clip(0) ** 0.5 * seen
        terms = (dx * dx, dx * dy, dy * dy, dx * (target - own), dy * (target - own))
        xx, xy, yy, x, y = (
            blur(
                np.asarray(cv2.resize(term * weight, cells, interpolation=cv2.INTER_AREA), np.float32),
                stiffness / 4,
            )
            for term in terms
        )
        damping = 0.05 * (xx + yy).mean() + 1e-9
        xx, yy = xx + damping, yy + damping
        flow = np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[..., None]
        places += cv2.resize(flow.clip(-1.5, 1.5), size)
        moved = np.asarray(cv2.remap(ink, places[..., 0], places[..., 1], cv2.INTER_LINEAR), np.float32)
    return moved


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
            if np.abs(step).max() * self._centered[0, 0] < MIN_STEP:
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
