"""Read one ring of a round seal: the arc that stands outward over the top, and the one along the bottom."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from sealseg.recognize.engines import HEIGHT, Engine, Line, to_height
from sealseg.recognize.impression import INKED
from sealseg.recognize.lines import (
    FRAGMENT,
    LOSS,
    SURE,
    evidence,
    is_legible,
    is_sure,
    legible_part,
    read_line,
    reread,
    without_ornaments,
)
from sealseg.recognize.rectify import Rim, runs
from sealseg.types import Floats, Matrix

PAD = 5  # rows of a strip above and below its letters
MIDDLE_ROWS = range(17, 28, 2)
MIN_WORD_GAP = 0.4  # of a strip's height
TALL = 0.21  # radii. Taller bands hold Chinese characters, which pass for stars when they are blotted.


class Arc(NamedTuple):
    """Columns of an unrolled ring. They may run past its end, and on from its start."""

    start: int
    stop: int

    def of(self, strip: Floats) -> Floats:
        return strip.take(range(self.start, self.stop), axis=1, mode="wrap")


class Ring(NamedTuple):
    top: Line
    bottom: Line
    up: float  # the direction of the top arc's middle, in radians clockwise from the picture's top
    path: Matrix  # points all around it
    depths: Matrix  # and at each, the depth at which its letters end

    def depth_near(self, points: Matrix) -> Matrix:
        return np.asarray(self.depths[np.linalg.norm(points[:, None] - self.path, axis=2).argmin(axis=1)])


class Bottom(NamedTuple):
    line: Line
    rows: int  # of the strip, from the rim to where its letters end


def read_ring(ink: Floats, rim: Rim, band: tuple[float, float], engine: Engine) -> Ring:
    """Return the text between two depths from the rim."""
    pad = (band[1] - band[0]) * PAD / (HEIGHT - 2 * PAD)
    strip = _without_rims(rim.unroll(ink, band[0] - pad, band[1] + pad, HEIGHT))
    plain, around = without_ornaments(strip), strip.shape[1]
    arc = _after_widest_gap(strip)
    if band[1] - band[0] < TALL or around - (arc.stop - arc.start) < HEIGHT:  # a star may fill the true gap
        # But a bold letter at the title's end may have passed for a star.
        arc, whole = _after_widest_gap(plain), arc
        arc = whole if 0 < np.ptp(whole) - np.ptp(arc) < HEIGHT else arc
    top, bottom = read_line(_padded(arc.of(strip)), engine), _read_rest(strip, plain, arc, engine)
    parts = () if is_sure(top) else (_standing_outward(plain, arc, top, engine), _surest(arc, top))
    for part in [part for part in dict.fromkeys(parts) if part != arc]:
        above, below = read_line(_padded(part.of(strip)), engine), _read_rest(strip, plain, part, engine)
        if evidence(above, legible_part(below.line)) > evidence(top, legible_part(bottom.line)) + 0.3:
            arc, top, bottom = part, above, below
    top = reread(_padded(arc.of(strip)), top, engine)
    row = (band[1] - band[0] + 2 * pad) / HEIGHT
    path, inward = rim.path(sum(band) / 2, row * rim.radius)
    x, y = inward[(arc.start + arc.stop) // 2 % around]
    depths = np.full(around, band[0] - pad + row * bottom.rows)
    depths[np.arange(*arc) % around] = band[1] - (band[1] - band[0]) / 8
    return Ring(legible_part(top), legible_part(bottom.line), float(np.arctan2(-x, y)), path, depths)


def _read_rest(strip: Floats, plain: Floats, top: Arc, engine: Engine) -> Bottom:
    """Return the text outside the top arc, which stands the other way up."""
    rest = Arc(top.stop, top.start + strip.shape[1])
    inked = rest.of(plain) > INKED
    amounts = inked.sum(axis=1)
    lines = [run for run in runs(amounts > 0.15 * amounts.max()) if np.ptp(run) >= HEIGHT / 8]
    # A straight line from the seal's middle may reach in too, but it stays farther from the rim.
    if not lines or lines[0][0] > HEIGHT / 3:
        return Bottom([], HEIGHT // 3)
    (first, last), tall = lines[0], int(np.ptp(lines[0]))
    columns, margin = np.flatnonzero(inked[first:last].any(axis=0)), tall // 4
    words = np.split(columns, np.flatnonzero(np.diff(columns) > tall) + 1)
    columns = np.concatenate([columns[:0], *(word for word in words if len(word) > tall / 2)])  # no slivers
    if len(columns) < tall:
        return Bottom([], HEIGHT // 3)
    cut = np.pad(rest.of(strip), margin)[first : last + 2 * margin, columns[0] : columns[-1] + 2 * margin]
    line = _padded(to_height(cut[::-1, ::-1]))
    return Bottom(reread(line, read_line(line, engine), engine), last)


def _without_rims(strip: Floats) -> Floats:
    """Return a strip without the slivers of the rims along its edges."""
    strip = strip.clip(0, 1)
    for rows in (np.s_[: PAD + 2], np.s_[-PAD - 2 :]):
        strip[rows] -= cv2.morphologyEx(strip[rows], cv2.MORPH_OPEN, np.ones((1, HEIGHT), np.uint8))
    strip[: PAD - 3] = strip[3 - PAD :] = 0
    return strip


def _after_widest_gap(strip: Floats) -> Arc:
    """Return the ring less its widest gap.

    Only a title crosses all the middle rows: a serial number stays near the rim, and a straight line far off.
    """
    around = strip.shape[1]
    bare = (~(strip[row : row + 3] > INKED).any(axis=0) for row in MIDDLE_ROWS)
    gaps = [gap for columns in bare for gap in runs(np.tile(columns, 2))]
    start, stop = max(gaps, key=lambda run: run[1] - run[0], default=(0, 0))
    # The last letter may reach on in other rows, as a T does.
    reach, inked = min((stop - start) // 2, HEIGHT // 3), (strip > INKED).any(axis=0)
    start += int(inked.take(range(start, start + reach), mode="wrap").cumprod().sum())
    stop -= int(inked.take(range(stop - 1, stop - 1 - reach, -1), mode="wrap").cumprod().sum())
    slack = min((stop - start) // 2, HEIGHT // 8)
    return Arc(stop - slack, max(start + around + slack, stop))


def _standing_outward(strip: Floats, arc: Arc, outward: Line, engine: Engine) -> Arc:
    """Return the part of an arc that reads better as it stands than turned over."""
    if arc.stop - arc.start < 0.8 * strip.shape[1] and is_legible(outward):
        return arc  # the bottom arc, if there is one, lies in the gap
    length, around = arc.stop - arc.start, strip.shape[1]
    bare = runs((arc.of(strip)[PAD:-PAD] > INKED).sum(axis=0) < 2)
    gaps = [((a + b) // 2, b - a) for a, b in bare if a > 0 and b < length and b - a > MIN_WORD_GAP * HEIGHT]
    cuts, widths = np.array([(0, HEIGHT), *gaps]).T
    # The recognizer reads a word badly beside others that are upside down, so each is read alone.
    words = (_padded(arc.of(strip)[:, start:stop]) for start, stop in pairwise([*cuts, length]))
    votes = [
        evidence(engine.read_line(word)) - evidence(engine.read_line(word[::-1, ::-1])) for word in words
    ]
    if min(votes) >= 0:
        return arc
    # The bottom arc is the stretch between two gaps with the lowest sum of votes.
    before = np.cumsum([0, *votes[:-1]])
    between = before - before[:, None] + sum(votes) * (cuts <= cuts[:, None])
    # N, O and W read well either way up, so wide gaps count for much.
    bonus = np.minimum(widths / HEIGHT, 1)
    first, last = np.unravel_index((between - bonus - bonus[:, None]).argmin(), between.shape)
    start, stop = int(cuts[last]), int(cuts[first]) or length
    return Arc(arc.start + start, arc.start + stop + around * (stop <= start))


def _surest(arc: Arc, line: Line) -> Arc:
    """Return the part of an arc with its longest run of sure letters. The rest may be the bottom arc."""
    line = [token for token in line if token is not LOSS]
    start, stop = max(runs(np.array([token.score >= SURE for token in line])), key=np.ptp, default=(0, 0))
    if stop - start < FRAGMENT:
        return arc
    first, last = (round(arc.start + token.x - PAD) for token in (line[start], line[stop - 1]))
    return Arc(first - HEIGHT * 2 // 3, last + HEIGHT * 2 // 3)


def _padded(strip: Floats) -> Floats:
    return np.pad(strip, ((0, 0), (PAD, PAD)))
