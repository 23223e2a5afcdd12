"""How well a model does on labeled pages: by their labeled pixels, and by their marks' boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sealseg.imaging.pixels import bands
from sealseg.types import INKS, Box, Ink, Kind, Labels, Mark, Mask, Rgb

RIGHT, MISSED, FALSE, SWAPPED = range(1, 5)
# From Okabe and Ito's palette for color-blind readers: green, blue, vermilion and pink.
OUTCOME_COLORS = np.array([(0, 0, 0), (0, 158, 115), (0, 70, 178), (213, 94, 0), (204, 121, 167)], np.uint8)
# The IoU from which a box is right. A pen's tails make its box a matter of taste.
MIN_IOUS: dict[Kind, float] = {"seal": 0.5, "signature": 0.3, "handwriting": 0.3}
FEW_POINTS = 2000  # up to so many labeled pixels are drawn as squares, for single pixels cannot be seen


@dataclass(frozen=True)
class Score:
    """Counts of one class's pixels or marks. Scores add up over pages."""

    right: int = 0
    found: int = 0
    labeled: int = 0

    def __add__(self, other: Score) -> Score:
        return Score(self.right + other.right, self.found + other.found, self.labeled + other.labeled)

    @property
    def precision(self) -> float | None:
        return self.right / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.right / self.labeled if self.labeled else None

    @property
    def f(self) -> float | None:
        return 2 * self.right / (self.found + self.labeled) if self.labeled else None


def score(mask: Mask, labels: Mask) -> dict[Kind, Score]:
    """Compare a mask with the labels. A pixel with both inks counts for both classes."""
    scores = dict.fromkeys(INKS, Score())
    for rows in bands(*labels.shape[::-1]):
        known = labels[rows] != Ink.UNLABELED.value
        found, true = mask[rows] * known, labels[rows] * known
        for kind, ink in INKS.items():
            counts = (int(np.count_nonzero(inks & ink.value)) for inks in (found & true, found, true))
            scores[kind] += Score(*counts)
    return scores


def score_marks(marks: Sequence[Mark], labels: Labels) -> dict[Kind, Score]:
    """Return how the marks found compare with the labeled areas, matched one to one, best overlap first."""
    scores = {}
    for kind, least in MIN_IOUS.items():
        found = [mark.box for mark in marks if mark.kind == kind]
        true = [box for own, box in labels.areas if own == kind]
        matches: dict[int, int] = {}
        pairs = ((box.iou(other), i, j) for i, box in enumerate(found) for j, other in enumerate(true))
        for iou, i, j in sorted(pairs, reverse=True):
            if iou >= least and i not in matches and j not in matches.values():
                matches[i] = j
        # Where only some of the page is labeled, a mark is false only on an area of another class.
        judged = [
            i in matches
            or labels.complete
            or any(2 * (box & area).area > box.area for _, area in labels.areas)
            for i, box in enumerate(found)
        ]
        scores[kind] = Score(len(matches), sum(judged), len(true))
    return scores


def draw_errors(rgb: Rgb, mask: Mask, labels: Mask) -> Rgb:
    """Return the page in pale gray, with each labeled pixel in the color of its outcome."""
    picture = np.empty_like(rgb)
    for rows in bands(*labels.shape[::-1]):
        picture[rows] = (rgb[rows, :, 1] // 3 + 170)[..., None]
        outcomes = _outcomes(mask[rows], labels[rows])
        marked = outcomes > 0
        picture[rows][marked] = OUTCOME_COLORS[outcomes[marked]]
    known = labels != Ink.UNLABELED.value
    if np.count_nonzero(known) <= FEW_POINTS:
        reach = max(*labels.shape, 600) // 200
        for (y, x), outcome in zip(
            np.argwhere(known).tolist(), _outcomes(mask[known], labels[known]), strict=True
        ):
            square = Box(x, y, x + 1, y + 1).grown(reach) & Box.whole(labels)
            picture[square.slices] = OUTCOME_COLORS[outcome or RIGHT]
    return picture


def _outcomes(mask: Mask, labels: Mask) -> Mask:
    known = labels != Ink.UNLABELED.value
    found, true = mask * known, labels * known
    missed, false = (true & ~found) > 0, (found & ~true) > 0
    cases = [missed & false, missed, false, true > 0]
    return np.select(cases, [SWAPPED, MISSED, FALSE, RIGHT]).astype(np.uint8)
