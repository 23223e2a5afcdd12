"""How far a reading can be trusted. The readers try several views of a line, and choose by this."""

from collections.abc import Iterator
from itertools import dropwhile
from unicodedata import east_asian_width

import numpy as np

from sealseg.recognize.engines import HEIGHT, Engine, Line, Token, to_height
from sealseg.recognize.impression import blur
from sealseg.types import Floats

DOUBTFUL = 0.5  # a character below this score is more often wrong than right
LEGIBLE = 0.75  # the mean score that ornaments, blots and upside-down letters seldom reach
SURE = 0.85  # a line with no character below this is not worth another look
SPECK = 0.3  # a letter at the end of a line with a lower score is a bit of the rim, or of an ornament
FRAGMENT = 8  # letters in a row that do not read well by chance. A Chinese character counts as two.
ORNAMENTS = " *★☆•·●"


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
    return len(scores) >= 2 and bool(np.mean(scores) >= (LEGIBLE if len(scores) > 5 else SURE))


def reread(strip: Floats, first: Line, engine: Engine) -> Line:
    """Return the best of a first reading and those of other views, which are tried while it is in doubt."""
    best = first
    for view in _views(strip):
        if is_sure(best) or evidence(best) < DOUBTFUL:  # good enough, or no text
            break
        best = max(best, engine.read_line(view), key=evidence)
    return best


def _views(strip: Floats) -> Iterator[Floats]:
    """Yield a line smaller or softer, so that the recognizer goes by its words more than by its flaws."""
    yield to_height(np.pad(strip, HEIGHT // 6))
    yield to_height(blur(strip, 1), 0.8)


def legible_part(line: Line) -> Line:
    """Return a line without the stars and specks at its ends, or nothing if it is not legible.

    Of a line that is half worn away, the other half is returned, and an ellipsis stands for what is lost.
    """
    for _ in range(2):
        line = list(dropwhile(_is_speck, line))[::-1]
    if is_legible(line):
        return line
    sums = np.cumsum([0, *(letters(token) * (token.score - LEGIBLE) for token in line)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    start = int(sums[: stop + 1].argmin())
    kept = "".join(token.text for token in line[start:stop])
    if sum(1 + (east_asian_width(letter) == "W") for letter in kept if letter.isalnum()) < FRAGMENT:
        return []
    return [Token("… ", 0, 0)] * (start > 0) + line[start:stop] + [Token("…", 0, 0)] * (stop < len(line))


def _is_speck(token: Token) -> bool:
    return not token.text.strip(ORNAMENTS) or (
        letters(token) < 2 and token.score < (SPECK if letters(token) else SURE)
    )
