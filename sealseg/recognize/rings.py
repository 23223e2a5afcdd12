"""Read one ring of a round seal: the arc that stands outward over the top, and the one along the bottom."""

from typing import NamedTuple

import cv2
import numpy as np

from sealseg.recognize.arcs import (
    MIDDLE_ROWS,
    PAD,
    Arc,
    after_widest_gap,
    as_far_as_read,
    letters_of,
    standing_outward,
)
from sealseg.recognize.engines import HEIGHT, Engine, Line, to_height
from sealseg.recognize.impression import INKED
from sealseg.recognize.lines import (
    LOSS,
    evidence,
    is_sure,
    legible_part,
    length,
    read_line,
    reread,
    with_lost_ends,
    without_ornaments,
)
from sealseg.recognize.rectify import Rim, runs
from sealseg.types import Floats, Matrix

TALL = 0.21  # radii. Taller bands hold Chinese characters, which pass for stars when they are blotted.
ALPHABETIC_ROOM = 0.6  # of its height: the bare space, stars aside, that parts one line from another
MIN_ARC_LETTERS = 4
MIN_GAIN = 0.3  # of evidence, for which another cut replaces that at the widest gap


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
    around, is_tall = strip.shape[1], band[1] - band[0] > TALL
    plain, arc = without_ornaments(strip) if is_tall else letters_of(strip), after_widest_gap(strip)
    if not is_tall or around - arc.length < HEIGHT:  # a star may fill the true gap
        arc = after_widest_gap(plain)
    top, bottom = read_line(arc.line(strip), engine), _read_rest(strip, plain, arc, engine)
    for part in () if is_sure(top) else _other_cuts(strip, arc, top, is_tall, engine):
        above, below = read_line(part.line(strip), engine), _read_rest(strip, plain, part, engine)
        if _merit(above, below) > _merit(top, bottom) + MIN_GAIN:
            arc, top, bottom = part, above, below
    unread = plain.copy()
    if is_sure(bottom.line):  # its letters may stand right beside the title, and are no more of that
        unread[: bottom.rows, np.arange(arc.stop, arc.start + around) % around] = 0
    goes_on = arc.goes_on(unread[MIDDLE_ROWS[0] : -PAD], HEIGHT * (0.1 if is_tall else ALPHABETIC_ROOM))
    top = with_lost_ends(reread(arc.line(strip), top, engine), *goes_on)
    row = (band[1] - band[0] + 2 * pad) / HEIGHT
    path, inward = rim.path(sum(band) / 2, row * rim.radius)
    x, y = inward[(arc.start + arc.stop) // 2 % around]
    depths = np.full(around, band[0] - pad + row * bottom.rows)
    depths[np.arange(*arc) % around] = band[1] - (band[1] - band[0]) / 8
    return Ring(_as_arc(top), _as_arc(bottom.line), float(np.arctan2(-x, y)), path, depths)


def _as_arc(line: Line) -> Line:
    """Return the legible part of a line, unless it is so short that a few strokes could give it."""
    legible = legible_part(line)
    return legible if length(legible) >= MIN_ARC_LETTERS else []


def _other_cuts(strip: Floats, arc: Arc, line: Line, is_tall: bool, engine: Engine) -> list[Arc]:
    cuts = [
        standing_outward(letters_of(strip), engine),
        as_far_as_read(arc, line, strip) if is_tall else None,
    ]
    return [cut for cut in cuts if cut and cut != arc]


def _merit(top: Line, bottom: Bottom) -> float:
    return evidence(top, legible_part(bottom.line)) - top.count(LOSS) / 2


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
    line = np.pad(to_height(cut[::-1, ::-1]), ((0, 0), (PAD, PAD)))
    span = Arc(rest.start + int(columns[0]) - 2, rest.start + int(columns[-1]) + 3)
    after, before = span.goes_on(plain[first:last], ALPHABETIC_ROOM * tall)
    return Bottom(with_lost_ends(reread(line, read_line(line, engine), engine), before, after), last)


def _without_rims(strip: Floats) -> Floats:
    """Return a strip without the slivers of the rims along its edges."""
    strip = strip.clip(0, 1)
    for rows in (np.s_[: PAD + 2], np.s_[-PAD - 2 :]):
        strip[rows] -= cv2.morphologyEx(strip[rows], cv2.MORPH_OPEN, np.ones((1, HEIGHT), np.uint8))
    strip[: PAD - 3] = strip[3 - PAD :] = 0
    return strip
