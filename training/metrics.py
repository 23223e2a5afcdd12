"""How well scored boxes match the true ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sealseg.types import Box

MIN_IOU = {"seal": 0.5, "signature": 0.3}  # people box signatures more loosely


class Found(NamedTuple):
    """The marks of one kind on one page."""

    kind: str
    scored: Sequence[tuple[float, Box]]
    true: Sequence[Box]
    ignored: Sequence[Box] = ()

    def verdicts(self) -> Iterator[tuple[float, bool]]:
        """Yield each box's score, and whether it is right. Only the best one takes a true box."""
        unmatched = list(self.true)
        for score, box in sorted(self.scored, reverse=True):
            best = max(unmatched, key=box.iou, default=None)
            if best and box.iou(best) >= MIN_IOU[self.kind]:
                unmatched.remove(best)
                yield score, True
            elif not any(2 * (box & area).area > box.area for area in self.ignored):
                yield score, False


def average_precision(pages: Sequence[Found]) -> float:
    right = np.array(
        [hit for _, hit in sorted((each for page in pages for each in page.verdicts()), reverse=True)], bool
    )
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    return float(precision[right].sum() / max(sum(len(page.true) for page in pages), 1))


def f_score(pages: Sequence[Found]) -> float:
    right = [hit for page in pages for _, hit in page.verdicts()]
    return 2 * sum(right) / max(len(right) + sum(len(page.true) for page in pages), 1)
