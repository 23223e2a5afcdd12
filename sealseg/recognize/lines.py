"""How far a reading can be trusted. The readers try several views of a line, and choose by this."""

from collections.abc import Iterable
from itertools import dropwhile

import numpy as np

from sealseg.recognize.engines import Line, Token

DOUBTFUL = 0.6  # a character below this score is more often wrong than right
LEGIBLE = 0.75  # the mean score that ornaments, blots and upside-down letters seldom reach
SURE = 0.9  # a line with no character below this is not worth another look


def letters(token: Token) -> int:
    return sum(map(str.isalnum, token.text))


def evidence(*lines: Line) -> float:
    """Return a number that grows with each well-read letter, and falls with each doubtful one."""
    return sum(letters(token) * (token.score - DOUBTFUL) for line in lines for token in line)


def is_sure(line: Line) -> bool:
    return is_legible(line) and all(token.score >= SURE for token in line if letters(token))


def is_legible(line: Line) -> bool:
    """Tell whether this is text. Any blot looks like some one letter, so it takes two."""
    scores = [token.score for token in line for _ in range(letters(token))]
    return len(scores) >= 2 and bool(np.mean(scores) >= (LEGIBLE if len(scores) > 3 else SURE))


def best(readings: Iterable[Line]) -> Line:
    """Return the first reading that is sure, or else the one with the most evidence."""
    seen: list[Line] = [[]]
    for line in readings:
        seen.append(line)
        if is_sure(line):
            break
    return max(seen, key=evidence)


def trimmed(line: Line) -> Line:
    """Return a line without the stars and specks that were read at its ends."""
    for _ in range(2):
        line = list(dropwhile(lambda token: not letters(token) and token.score < SURE, line))[::-1]
    return line
