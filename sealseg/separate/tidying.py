"""The segmenter's estimate of a page without a mark, corrected by what the page shows beside the strokes.

A network hedges, which leaves a tinted ghost. Pictures are darkness, 3 x H x W, and probabilities H x W.
"""

import cv2
import numpy as np

from sealseg.imaging.filters import components, dilate
from sealseg.imaging.hue import COLORED, chroma, has_hue
from sealseg.separate.ground import MAX_PATTERN, MAX_STROKE, filled, ground_under
from sealseg.types import Bits, Floats

MIN_INK, HALO = (
    0.1,
    5,
)  # the probability of ink from which, and the pixels around it in which, the page changes
MIN_SURE_INK = 0.85  # the probability that it takes near content of the same color
MIN_RIVAL_COVER = 0.02  # the share of a neighborhood that such content must cover
# The probabilities between which doubt turns into certainty. Content gets the benefit of the doubt.
INK_RAMP, CONTENT_RAMP = (0.15, 0.6), (0.08, 0.33)
GRAIN_PERCENTILE, MAX_HALO = 80, 0.25  # what is still lighter than its ground is white print
MIN_SPECK_DARKNESS = 0.08
MAX_SPECK, SPECK_CLEARANCE = 0.035, 0.04  # of a mark's size: about 1.5 mm on a usual seal
PALE_PRINT_RAMP = (0.05, 0.12)  # and likewise the darkness


def tidied(
    before: Floats, after: Floats, ink: Floats, content: Floats, scale: float
) -> tuple[Floats, Floats]:
    """Return the darkness without the mark, and that of the bare ground.

    `scale` is the size of one of the segmenter's pixels.
    """
    inked, stroke = dilate(ink > np.mean(INK_RAMP), round(2 * scale)), round(MAX_STROKE * scale)
    ground = ground_under(before, inked, stroke)

    # Under the ink lies the ground, and content in the color of the content beside it.
    beside = (before - ground) * (content * ~inked)
    tint = filled(beside, beside.mean(axis=0).clip(0), stroke // 2, default=1).clip(0, 2)
    # Faint print is too pale for the segmenter to call it content, but it leaves that in every channel.
    kept = np.maximum(
        _ramp(_widened(content), CONTENT_RAMP), _ramp(_widened((after - ground).min(axis=0)), PALE_PRINT_RAMP)
    )
    strokes = (after - ground).mean(axis=0).clip(0) * kept
    covered = _ramp(_widened(ink), INK_RAMP)
    # Beside the ink, content stays as it is. So does the paper's pattern, less the haze of the ink's color.
    excess = before - ground
    color = np.asarray(np.median(excess[:, ink >= min(MIN_SURE_INK, float(ink.max()))], axis=1), np.float32)
    hazy = np.minimum(np.maximum(after, before - _haze(excess, color)), np.maximum(before, after))
    uncovered = np.where(inked, after, hazy)
    uncovered += (before - uncovered) * _ramp(content, CONTENT_RAMP)
    tidy = uncovered + (ground + strokes * tint - uncovered) * covered
    reach = dilate(ink > MIN_INK, round(HALO * scale)) & ~_contested(excess, color, ink, content, stroke)
    after = np.where(reach, np.minimum(tidy, before.max(axis=0)), before)
    after = _without_fringes(after, ground, reach & ~dilate(content > 0.5, round(HALO * scale)))
    return np.where(_specks(after - ground, ink), np.minimum(ground, after), after), ground


def _without_fringes(after: Floats, ground: Floats, near: Bits) -> Floats:
    """Return a picture whose paper varies no more near the mark than elsewhere.

    Sharpening leaves a light halo around each stroke, and JPEG a tinted one. They would stay as a ghost.
    """
    excess = after - ground
    darker, lighter = excess.max(axis=0), -excess.min(axis=0)
    is_paper = (darker < MIN_SPECK_DARKNESS) & (lighter < MAX_HALO)
    if not (far := np.maximum(darker, lighter)[is_paper & ~near][::7]).size:
        return after
    grain = float(np.percentile(far, GRAIN_PERCENTILE))
    return np.where(near & is_paper, ground + excess.clip(-grain, grain), after)


def _specks(strokes: Floats, ink: Floats) -> Bits:
    """Return the tiny remains that lie wholly on the mark's strokes, with no print or pen near them.

    They are its densest spots, which lose their color and pass for print. A full stop has letters beside it.
    """
    size, darkness = ink.size**0.5, strokes.max(axis=0)
    numbers, stats, _ = components(left := darkness > MIN_SPECK_DARKNESS)
    inside = np.bincount(numbers.ravel(), dilate(ink > 0.5, max(round(size / 100), 2)).ravel())
    is_speck = inside == stats[:, cv2.CC_STAT_AREA]
    is_speck &= stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < MAX_SPECK * size
    near_content = dilate(
        left & ~is_speck[numbers] & (darkness > 2 * MAX_PATTERN), round(SPECK_CLEARANCE * size)
    )
    is_speck[numbers[near_content]] = False
    return dilate(left & is_speck[numbers], 2) & ~near_content


def _haze(strokes: Floats, color: Floats) -> Floats:
    """Return as much of an ink as each pixel has of its hue: none, if the ink is gray."""
    tint = (color - color.mean()) / max(abs(complex(chroma(color))), COLORED) ** 2
    return np.asarray(np.tensordot(tint, strokes, 1).clip(0) * color[:, None, None], np.float32)


def _contested(strokes: Floats, color: Floats, ink: Floats, content: Floats, stroke: int) -> Bits:
    """Return the doubtful pixels near content of the mark's color, which only shape tells from it."""
    sure = (ink > MIN_SURE_INK) & (content < 1 - MIN_SURE_INK)
    rivals = (content > 0.5) & ~dilate(ink > 0.5, 1) & (strokes.max(axis=0) > 2 * MAX_PATTERN)
    rivals[rivals] = has_hue(chroma(strokes[:, rivals].T), complex(chroma(color)))
    near = cv2.blur(rivals.astype(np.float32), (2 * stroke,) * 2) > MIN_RIVAL_COVER
    return np.asarray(near & ~dilate(sure, 1))


def _widened(probabilities: Floats) -> Floats:
    return np.asarray(cv2.dilate(probabilities, np.ones((3, 3))))


def _ramp(probabilities: Floats, ends: tuple[float, float]) -> Floats:
    return ((probabilities - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
