"""The segmenter's estimate of a page without a mark, held to what the page beside the strokes shows.

A network hedges, and that leaves a tinted ghost. Pictures are darkness, 3 x H x W, and chances are H x W.
"""

import cv2
import numpy as np

from sealseg.imaging.filters import dilate
from sealseg.imaging.hue import COLORED, chroma, has_hue
from sealseg.types import Bits, Floats

FAINT, HALO = 0.1, 5  # the chance of ink from which, and the pixels around it in which, the page may change
STROKE = 13  # pixels: a dark area that is wider than this is a ground, such as a shaded field
PATTERN = 0.15  # the darkness by which a ground's grain and pattern vary
TRUST = 0.02  # the share of a neighborhood that must show something to outweigh a wider one
CERTAIN = 0.85  # the chance of ink that it takes near content of the same color
CROWD = 0.02  # the share of a neighborhood that such content must cover
# The chances between which doubt turns into certainty. Content gets the benefit of the doubt.
INK, CONTENT = (0.15, 0.6), (0.08, 0.33)
PALE = (0.05, 0.12)  # and likewise the darkness


def tidied(
    before: Floats, after: Floats, ink: Floats, content: Floats, scale: float
) -> tuple[Floats, Floats]:
    """Return the darkness without the mark, and that of the bare ground.

    `scale` is the size of one of the segmenter's pixels.
    """
    inked, stroke = dilate(ink > np.mean(INK), round(2 * scale)), round(STROKE * scale)
    ground = _ground(before, inked, stroke)

    # Under the ink lies the ground, and content in the color of the content beside it.
    beside = (before - ground) * (content * ~inked)
    tint = _filled(beside, beside.mean(axis=0).clip(0), stroke // 2, default=1).clip(0, 2)
    # Faint print is too pale for the segmenter to call it content, but it leaves that in every channel.
    kept = np.maximum(_ramp(_widened(content), CONTENT), _ramp(_widened((after - ground).min(axis=0)), PALE))
    strokes = (after - ground).mean(axis=0).clip(0) * kept
    covered = _ramp(_widened(ink), INK)
    # Beside the ink, content stays as it is. So does the paper's pattern, less the haze of the ink's color.
    excess = before - ground
    color = np.median(excess[:, ink >= min(CERTAIN, ink.max())], axis=1)
    hazy = np.minimum(np.maximum(after, before - _haze(excess, color)), np.maximum(before, after))
    uncovered = np.where(inked, after, hazy)
    uncovered += (before - uncovered) * _ramp(content, CONTENT)
    tidy = uncovered + (ground + strokes * tint - uncovered) * covered
    reach = dilate(ink > FAINT, round(HALO * scale)) & ~_contested(excess, color, ink, content, stroke)
    return np.where(reach, np.minimum(tidy, before.max(axis=0)), before), ground


def _haze(strokes: Floats, color: Floats) -> Floats:
    """Return as much of an ink as each pixel has of its hue: none, if the ink is gray."""
    tint = (color - color.mean()) / max(abs(complex(chroma(color))), COLORED) ** 2
    return np.asarray(np.tensordot(tint, strokes, 1).clip(0) * color[:, None, None], np.float32)


def _contested(strokes: Floats, color: Floats, ink: Floats, content: Floats, stroke: int) -> Bits:
    """Return the doubtful pixels near content of the mark's color, which only shape tells from it."""
    sure = (ink > CERTAIN) & (content < 1 - CERTAIN)
    rivals = (content > 0.5) & ~dilate(ink > 0.5, 1) & (strokes.max(axis=0) > 2 * PATTERN)
    rivals[rivals] = has_hue(chroma(strokes[:, rivals].T), complex(chroma(color)))
    near = cv2.blur(rivals.astype(np.float32), (2 * stroke,) * 2) > CROWD
    return np.asarray(near & ~dilate(sure, 1))


def _ground(before: Floats, inked: Bits, stroke: int) -> Floats:
    """Return the darkness of the bare paper or shaded field at each pixel, from the nearest that show it."""
    gray = before.mean(axis=0)
    printed = cv2.morphologyEx(gray, cv2.MORPH_TOPHAT, np.ones((stroke, stroke))) > PATTERN
    bare = (~dilate(inked | printed, 1)).astype(np.float32)
    return _filled(before * bare, bare, stroke // 6, default=0)


def _filled(sums: Floats, weights: Floats, cell: int, default: float) -> Floats:
    """Return a weighted mean for each pixel, from ever farther where the near weights are nil (push-pull)."""

    def means(level: np.ndarray) -> np.ndarray:
        top = max(level.shape[:2]) == 1
        wider = default if top else cv2.resize(means(cv2.pyrDown(level)), level.shape[1::-1])
        level = cv2.GaussianBlur(level, (3, 3), 0)
        return np.asarray((level[..., :3] + TRUST * wider) / (level[..., 3:] + TRUST))

    size = weights.shape[::-1]
    cells = cv2.resize(
        cv2.merge([*sums, weights]), [-(-side // cell) for side in size], interpolation=cv2.INTER_AREA
    )
    return np.array(cv2.split(cv2.resize(means(cells), size)))


def _widened(chances: Floats) -> Floats:
    return np.asarray(cv2.dilate(chances, np.ones((3, 3))))


def _ramp(chances: Floats, ends: tuple[float, float]) -> Floats:
    return ((chances - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
