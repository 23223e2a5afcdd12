"""Read one ring of a round seal: the arc that stands outward over the top, and the one along the bottom."""

from typing import NamedTuple

import cv2
import numpy as np

from sealseg.recognize.engines import HEIGHT, Engine, Line, to_height
from sealseg.recognize.impression import INKED, components
from sealseg.recognize.lines import (
    DOUBTFUL,
    FRAGMENT,
    SURE,
    evidence,
    is_legible,
    is_sure,
    legible_part,
    letters,
    reread,
)
from sealseg.recognize.rectify import Rim, runs
from sealseg.types import Floats

PAD = 5  # rows of a strip above and below its letters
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


def read_ring(ink: Floats, rim: Rim, band: tuple[float, float], engine: Engine) -> Ring:
    """Return the text between two depths from the rim."""
    pad = (band[1] - band[0]) * PAD / (HEIGHT - 2 * PAD)
    strip = _without_rims(rim.unroll(ink, band[0] - pad, band[1] + pad, HEIGHT))
    plain, around = _without_ornaments(strip), strip.shape[1]
    arc = _after_widest_gap(strip)
    if band[1] - band[0] < TALL or around - (arc.stop - arc.start) < HEIGHT:  # a star may fill the true gap
        arc = _after_widest_gap(plain)
    top = engine.read_line(_padded(arc.of(strip)))
    bottom = _read_rest(strip, plain, arc, engine)
    parts = () if is_sure(top) else (_standing_outward(plain, arc, top, engine), _surest(arc, top))
    for part in [part for part in dict.fromkeys(parts) if part != arc]:
        above, below = engine.read_line(_padded(part.of(strip))), _read_rest(strip, plain, part, engine)
        if evidence(above, legible_part(below)) > evidence(top, legible_part(bottom)):
            arc, top, bottom = part, above, below
    top = reread(_padded(arc.of(strip)), top, engine)
    _, inward = rim.path(sum(band) / 2, (band[1] - band[0] + 2 * pad) * rim.radius / HEIGHT)
    x, y = inward[(arc.start + arc.stop) // 2 % around]
    return Ring(legible_part(top), legible_part(bottom), float(np.arctan2(-x, y)))


def _read_rest(strip: Floats, plain: Floats, top: Arc, engine: Engine) -> Line:
    """Return the text outside the top arc, which stands the other way up."""
    rest = Arc(top.stop, top.start + strip.shape[1])
    line = _tight(*(rest.of(each)[::-1, ::-1] for each in (strip, plain)))
    return engine.read_line(_padded(line)) if line.size else []


def _without_rims(strip: Floats) -> Floats:
    """Return a strip without the slivers of the rims along its edges."""
    strip = strip.clip(0, 1)
    for rows in (np.s_[: PAD + 2], np.s_[-PAD - 2 :]):
        strip[rows] -= cv2.morphologyEx(strip[rows], cv2.MORPH_OPEN, np.ones((1, HEIGHT), np.uint8))
    strip[: PAD - 3] = strip[3 - PAD :] = 0
    return strip


def _without_ornaments(strip: Floats) -> Floats:
    """Return a strip without the stars and dots that part its arcs. A blotted letter may go with them."""
    inked = (strip > INKED).astype(np.uint8)
    labels, stats, _ = components(strip > INKED)
    inradius = np.zeros(len(stats), np.float32)
    np.maximum.at(inradius, labels.ravel(), cv2.distanceTransform(inked, cv2.DIST_L2, 3).ravel())
    # A star covers 2.5 times its incircle, and a letter more.
    solid = (inradius > HEIGHT / 9) & (stats[:, cv2.CC_STAT_AREA] < 2.8 * np.pi * inradius**2)
    near = cv2.dilate(solid[labels].astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(strip * (near == 0), np.float32)


def _after_widest_gap(strip: Floats) -> Arc:
    """Return the ring less its widest gap. A serial number, being low and near the rim, lies in that gap."""
    around = strip.shape[1]
    bare = (strip[HEIGHT // 2 : -PAD] > INKED).sum(axis=0) < 2
    start, stop = max(runs(np.tile(bare, 2)), key=lambda run: run[1] - run[0], default=(0, 0))
    slack = min((stop - start) // 2, HEIGHT // 5)
    return Arc(stop - slack, max(start + around + slack, stop))


def _standing_outward(strip: Floats, arc: Arc, outward: Line, engine: Engine) -> Arc:
    """Return the part of an arc that reads better as it stands than turned over."""
    if arc.stop - arc.start < 0.8 * strip.shape[1] and is_legible(outward):
        return arc  # the bottom arc, if there is one, lies in the gap
    inward = engine.read_line(_padded(arc.of(strip)[::-1, ::-1]))
    length, around = arc.stop - arc.start, strip.shape[1]
    turned = [token for token in inward if token.score > 0.8 and letters(token)]
    if not is_legible(turned):
        return arc
    votes = [(token.x - PAD, letters(token) * max(token.score - DOUBTFUL, 0)) for token in outward]
    votes += [(length + PAD - token.x, -letters(token) * (token.score - DOUBTFUL)) for token in turned]
    # The bottom arc is the stretch between two gaps with the lowest sum of votes.
    bare = (arc.of(strip)[PAD:-PAD] > INKED).sum(axis=0) < 2
    gaps = [(0, HEIGHT), *(((a + b) // 2, b - a) for a, b in runs(bare) if a > 0 and b < length)]
    cuts, widths = np.array(gaps).T
    before = np.array([sum(vote for x, vote in votes if x < cut) for cut in cuts])
    total = sum(vote for _, vote in votes)
    between = before - before[:, None] + total * (cuts <= cuts[:, None])
    # N, O and W read well either way up, so wide gaps count for much.
    bonus = 4 * np.minimum(widths / HEIGHT, 1)
    first, last = np.unravel_index((between - bonus - bonus[:, None]).argmin(), between.shape)
    start, stop = int(cuts[last]), int(cuts[first]) or length
    return Arc(arc.start + start, arc.start + stop + around * (stop <= start))


def _surest(arc: Arc, line: Line) -> Arc:
    """Return the part of an arc with its longest run of sure letters. The rest may be the bottom arc."""
    start, stop = max(runs(np.array([token.score >= SURE for token in line])), key=np.ptp, default=(0, 0))
    if stop - start < FRAGMENT:
        return arc
    first, last = (round(arc.start + token.x - PAD) for token in (line[start], line[stop - 1]))
    return Arc(first - HEIGHT * 2 // 3, last + HEIGHT * 2 // 3)


def _tight(strip: Floats, plain: Floats) -> Floats:
    """Return a strip cut to the line in its `plain` twin. It is empty if there is none."""
    inked = plain > INKED
    amounts = inked.sum(axis=1)
    rows = max(
        runs(amounts > 0.25 * amounts.max()), key=lambda run: amounts[slice(*run)].sum(), default=(0, 0)
    )
    columns, tall = np.flatnonzero(inked[slice(*rows)].any(axis=0)), rows[1] - rows[0]
    if tall < HEIGHT / 8 or len(columns) < tall:
        return strip[:0]
    margin = tall // 4
    return to_height(
        np.pad(strip, margin)[rows[0] : rows[1] + 2 * margin, columns[0] : columns[-1] + 2 * margin]
    )


def _padded(strip: Floats) -> Floats:
    return np.pad(strip, ((0, 0), (PAD, PAD)))
