"""How far a reading can be trusted. The readers try several views of a line, and choose by this."""

from collections.abc import Iterator
from itertools import dropwhile, pairwise
from unicodedata import east_asian_width

import cv2
import numpy as np

from sealseg.imaging.filters import components
from sealseg.recognize.engines import HEIGHT, Engine, Line, Token, to_height
from sealseg.recognize.impression import INKED, blur
from sealseg.recognize.rectify import runs
from sealseg.types import Floats

DOUBTFUL = 0.5  # a character below this score is more often wrong than right
MIN_LEGIBLE = 0.75  # the mean score that ornaments, blots and upside-down letters seldom reach
SURE = 0.85  # a line with no character below this is not worth another look
MAX_SPECK = 0.3  # a letter at the end of a line with a lower score is a bit of the rim, or of an ornament
FRAGMENT = 8  # letters in a row that do not read well by chance
ORNAMENTS = " *★☆•·●"
LOSS = Token("…", DOUBTFUL, 0)  # stands for ink that no character explains
MIN_SKIP = 1.7  # times the usual way and the usual ink from one character to the next, if one is skipped
MIN_LOST_END = 0.5  # of a character's ink, beyond the first or the last one that was read
MIN_LOST_DIGIT = 0.25  # likewise, at the ends of a number
MIN_PITCH, WIDENING = 0.36, 1.6  # of a line's height; a number with narrower digits is stretched so much
MAX_DISPUTED = 0.8  # the score of a number that reads otherwise when stretched
MIN_LOST_WORD = 0.6  # of a character's ink, outside the boxes of the words that were read
MIN_SPACE = 0.25  # of a line's height, by which a space is wider than the usual gap between letters


def read_line(strip: Floats, engine: Engine) -> Line:
    """Return a line without the specks at its ends, with its spaces, and with LOSS wherever ink is unread."""
    line = engine.read_line(strip)
    # The recognizer takes one step for every eight columns, and skips some of a row of narrow digits.
    if is_number(line) and np.median(np.diff([token.x for token in line])) < MIN_PITCH * HEIGHT:
        wide = engine.read_line(to_height(strip, WIDENING))
        most = 1 if [each.text for each in wide] == [each.text for each in line] else MAX_DISPUTED
        line = [Token(text, min(score, most), x / WIDENING) for text, score, x, _ in wide]
    for _ in range(2):
        line = list(dropwhile(_is_speck, line))[::-1]
    profile = (without_ornaments(strip)[HEIGHT // 5 : -HEIGHT // 5] > INKED).sum(axis=0)
    if any(token.width for token in line):
        return _with_lost_words(line, profile)
    if len(line) < 2:
        return line
    places = np.clip([token.x for token in line], 0, len(profile) - 1).astype(int)
    sums, steps = profile.cumsum(), np.diff(places)
    amounts = np.diff(sums[places])
    pitch, usual = np.median(steps), np.median(amounts)
    gaps = np.array([max(map(np.ptp, runs(profile[a:b] == 0)), default=0) for a, b in pairwise(places)])
    skips = (steps > MIN_SKIP * pitch) & (amounts > MIN_SKIP * usual) & (steps - gaps > pitch)
    spaces = (gaps > np.median(gaps) + MIN_SPACE * HEIGHT) & (steps > 1.4 * pitch)
    told = []
    for token, skip, space in zip(line, skips, spaces, strict=False):
        is_space = space and not _is_wide(token.text[0])
        told += [token._replace(text=token.text.strip() + " ") if is_space else token, *[LOSS] * int(skip)]
    first, last = max(int(places[0] - 0.8 * pitch), 0), int(places[-1] + 0.8 * pitch)
    # No word tells what a number lacks, so any trace of one more digit counts.
    ends, least = (
        ((strip > INKED / 2).sum(axis=0), MIN_LOST_DIGIT) if is_number(line) else (profile, MIN_LOST_END)
    )
    before, after = (bool(part.sum() > least * usual) for part in (ends[:first], ends[last:]))
    return with_lost_ends([*told, line[-1]], before, after)


def _with_lost_words(line: Line, profile: np.ndarray) -> Line:
    """Return words with LOSS for the ink between and beside their boxes. `profile` is each column's ink."""
    edges = np.ravel([(token.x - token.width / 2 - 1, token.x + token.width / 2 + 1) for token in line])
    amounts = [part.sum() for part in np.split(profile, np.maximum.accumulate(edges.clip(0)).astype(int))]
    letter = sum(amounts[1::2]) / max(sum(map(letters, line)), 1)
    first, *after = ([LOSS] * int(amount > MIN_LOST_WORD * letter) for amount in amounts[::2])
    return first + [token for word, loss in zip(line, after, strict=True) for token in (word, *loss)]


def with_lost_ends(line: Line, before: bool, after: bool) -> Line:
    """Return a line with LOSS at each end at which it goes on, unread."""
    if not line:
        return line
    return [LOSS] * (before and line[0] is not LOSS) + line + [LOSS] * (after and line[-1] is not LOSS)


def without_ornaments(strip: Floats) -> Floats:
    """Return a strip without the stars and dots that part its arcs. A blotted letter may go with them."""
    inked = (strip > INKED).astype(np.uint8)
    labels, stats, _ = components(strip > INKED)
    inradius = np.zeros(len(stats), np.float32)
    np.maximum.at(inradius, labels.ravel(), cv2.distanceTransform(inked, cv2.DIST_L2, 3).ravel())
    # A star covers 2.5 times its incircle, and a letter more.
    solid = (inradius > HEIGHT / 9) & (stats[:, cv2.CC_STAT_AREA] < 2.8 * np.pi * inradius**2)
    near = cv2.dilate(solid[labels].astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(strip * (near == 0), np.float32)


def score(line: Line) -> float:
    """Return the score of a line's weakest letter, or of a loss."""
    return min(token.score for token in line if letters(token) or token is LOSS)


def letters(token: Token) -> int:
    return sum(map(str.isalnum, token.text))


def length(line: Line) -> int:
    """Return the number of letters. A Chinese character counts as two."""
    return sum(1 + _is_wide(letter) for token in line for letter in token.text if letter.isalnum())


def evidence(*lines: Line) -> float:
    """Return a number that grows with each well-read letter, and falls with each doubtful one."""
    return sum(letters(token) * (token.score - DOUBTFUL) for line in lines for token in line)


def is_number(line: Line) -> bool:
    return len(line) > 5 and all(token.text.strip().isdigit() for token in line)


def is_sure(line: Line) -> bool:
    return is_legible(line) and score(line) >= SURE


def is_legible(line: Line) -> bool:
    """Tell whether this is text. Any blot looks like some one letter, so it takes two."""
    scores = [token.score for token in line for _ in range(letters(token))]
    return len(scores) >= 2 and bool(np.mean(scores) >= (MIN_LEGIBLE if len(scores) > 5 else SURE))


def reread(strip: Floats, first: Line, engine: Engine) -> Line:
    """Return the best of a first reading and those of other views, which are tried while it is in doubt."""
    best = first
    for view in _views(strip):
        if is_sure(best) or evidence(best) < DOUBTFUL:  # good enough, or no text
            break
        best = max(best, read_line(view, engine), key=evidence)
    return best


def _views(strip: Floats) -> Iterator[Floats]:
    """Yield a line smaller and softer, so that words count more than flaws, then darker, and sharper."""
    yield to_height(np.pad(strip, HEIGHT // 6))
    yield to_height(blur(strip, 1), 0.8)
    yield np.sqrt(blur(strip, 0.7).clip(0))
    yield (2.2 * strip - 1.2 * blur(strip, 2.5)).clip(0, 1)


def legible_part(line: Line) -> Line:
    """Return a line, or nothing if it is not legible. Of one that is half worn away, return the rest."""
    if is_legible(line):
        return line
    sums = np.cumsum([0, *(letters(token) * (token.score - MIN_LEGIBLE) for token in line)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    start = int(sums[: stop + 1].argmin())
    if length(line[start:stop]) < FRAGMENT:
        return []
    return [LOSS, Token(" ", 1, 0)] * (start > 0) + line[start:stop] + [LOSS] * (stop < len(line))


def _is_wide(letter: str) -> bool:
    return east_asian_width(letter) == "W"


def _is_speck(token: Token) -> bool:
    if token.width and not letters(token):
        return True
    return not token.text.strip(ORNAMENTS) or (
        letters(token) < 2 and token.score < (MAX_SPECK if letters(token) else SURE)
    )
