"""Impressions sorted by their die, with no specimens: each is matched against those that came before it."""

from collections.abc import Callable, Sequence

import numpy as np

from sealseg.recognize.impression import INKED, Impression, blur
from sealseg.recognize.match import Specimens, match_seal

MAX_REFERENCES = 3  # impressions of one die that later ones are compared with


def quality(seal: Impression) -> float:
    """Return how well an impression would serve as a specimen: large, even, and with nothing across it."""
    ink = seal.ink
    if not (inked := ink > INKED).any():
        return 0.0
    shown = 1 - seal.hidden[blur(ink, 4) > 0.05].mean()
    return float(shown**2 * ink[inked].mean() * np.count_nonzero(np.diff(inked)) ** 0.5)


def group(qualities: Sequence[float], impression: Callable[[int], Impression]) -> list[list[int]]:
    """Return the numbers of each die's impressions, the best first, and the commonest die first.

    The best impressions go first, so a poor one cannot join two dies. One too poor to tell stays alone.
    """
    dies: list[list[int]] = []
    references: Specimens | None = None
    for number in np.argsort(np.negative(qualities), kind="stable").tolist():
        seal = impression(number)
        # Two groups may be of one die, if the first impression of the later one was a poor likeness.
        match = match_seal(seal, references, distinct=False)[0] if references else None
        if match and match.verdict == "same":
            die = int(match.specimen)
        else:
            die = len(dies)
            dies.append([])
        dies[die].append(number)
        if len(dies[die]) <= MAX_REFERENCES and len(seal.points()):
            added = Specimens.of([str(die)], [seal])
            references = references + added if references else added
    return sorted(dies, key=lambda members: (-len(members), min(members)))
