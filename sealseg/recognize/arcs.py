"""Where an unrolled ring is cut into its title and the arc along its bottom. Cuts fall only in gaps."""

from itertools import product
from typing import NamedTuple

import numpy as np

from sealseg.recognize.engines import HEIGHT, Engine, Line
from sealseg.recognize.impression import INKED
from sealseg.recognize.lines import LOSS, SURE, evidence, without_ornaments
from sealseg.recognize.rectify import runs
from sealseg.types import Bits, Floats

PAD = 5  # rows of a strip above and below its letters
# Only a title crosses all of these rows: a serial number stays near the rim, and a straight line far off.
MIDDLE_ROWS = range(17, 28, 2)
MAX_ORNAMENT, MIN_ORNAMENT_GAP = 0.62, 0.18  # of a strip's height: the size of a dot or star, and its room
MIN_GAP, MAX_GAPS = 0.3, 8  # of a strip's height, and how many of the widest gaps are tried as cuts
MIN_TRACE = 0.25  # of an arc's usual ink: as much past its end may be more of it
MIN_TITLE = 4  # well-read characters, which show where a title lies
GAP_EVIDENCE = 1.0  # for a cut in a gap as wide as the strip is high. N, O and W read well either way up.


class Arc(NamedTuple):
    """Columns of an unrolled ring. They may run past its end, and on from its start."""

    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start

    def of(self, strip: np.ndarray) -> np.ndarray:
        return strip.take(range(self.start, self.stop), axis=1, mode="wrap")

    def goes_on(self, rows: Floats, room: float) -> tuple[bool, bool]:
        """Return whether some rows have ink close before this arc, and close after it. Worn letters count.

        A whole line has at least `room` bare columns at its ends, and more than lies between its letters.
        """
        inked = rows > INKED / 2
        gaps = [stop - start for start, stop in runs(~self.of(rows > INKED).any(axis=0))]
        reach = round(max(room, 1.5 * np.median(gaps or [0])))
        if self.length > rows.shape[1] - reach:
            return False, False
        beside = Arc(self.start - reach, self.start), Arc(self.stop, self.stop + reach)
        before, after = (bool(each.of(inked).mean() > MIN_TRACE * self.of(inked).mean()) for each in beside)
        return before, after

    def line(self, strip: Floats) -> Floats:
        return np.pad(self.of(strip), ((0, 0), (PAD, PAD)))


def letters_of(strip: Floats) -> Floats:
    """Return a ring of alphabetic text without the stars, dots and dashes that stand alone in it."""
    around, plain, inked = strip.shape[1], without_ornaments(strip), strip[PAD:-PAD] > INKED
    blobs = runs(np.tile(inked.sum(axis=0) > 1, 3))
    letters = strip.copy()
    for before, blob, after in zip(blobs, blobs[1:], blobs[2:], strict=False):
        if around <= blob[0] < 2 * around and (own := Arc(*blob)).length < HEIGHT:
            is_alone = min(blob[0] - before[1], after[0] - blob[1]) > MIN_ORNAMENT_GAP * HEIGHT
            rows = np.count_nonzero((own.of(strip) > INKED).sum(axis=1) > 1)
            is_star = own.of(plain).sum() < own.of(strip).sum() / 4
            if is_alone and (is_star or rows < MAX_ORNAMENT * (HEIGHT - 2 * PAD)):
                letters[:, np.arange(blob[0] - 2, blob[1] + 2) % around] = 0
    return letters


def after_widest_gap(strip: Floats) -> Arc:
    """Return the ring less its widest gap."""
    around, inked = strip.shape[1], (strip > INKED).any(axis=0)
    bare = (~(strip[row : row + 3] > INKED).any(axis=0) for row in MIDDLE_ROWS)
    start, stop = max((gap for columns in bare for gap in _gaps(columns)), key=np.ptp, default=Arc(0, 0))
    # The last letter may reach on in other rows, as a T does.
    reach = min((stop - start) // 2, HEIGHT // 3)
    start += int(inked.take(range(start, start + reach), mode="wrap").cumprod().sum())
    stop -= int(inked.take(range(stop - 1, stop - 1 - reach, -1), mode="wrap").cumprod().sum())
    return _between(Arc(start, stop), Arc(start, stop), around)


def standing_outward(letters: Floats, engine: Engine) -> Arc | None:
    """Return the part of a ring that reads better as it stands than turned over, if there are gaps to cut."""
    around = letters.shape[1]
    gaps = _gaps((letters[PAD:-PAD] > INKED).sum(axis=0) < 2)
    gaps = sorted(sorted((gap for gap in gaps if gap.length > MIN_GAP * HEIGHT), key=np.ptp)[-MAX_GAPS:])
    if len(gaps) < 2:
        return None
    # The recognizer reads a word badly beside others that are upside down, so each piece is read alone.
    pieces = (_between(*ends, around).line(letters) for ends in zip(gaps, [*gaps[1:], gaps[0]], strict=True))
    votes = [
        max(evidence(engine.read_line(each)), 0) - max(evidence(engine.read_line(each[::-1, ::-1])), 0)
        for each in pieces
    ]

    def merit(ends: tuple[int, ...]) -> float:
        first, last = ends
        outward = sum(np.roll(votes, -first)[: (last - first) % len(gaps) or len(gaps)])
        widths = (min(gaps[end].length / HEIGHT, 2) for end in ends)
        return float(outward + GAP_EVIDENCE * sum(widths) / (2 if first == last else 1))

    first, last = max(product(range(len(gaps)), repeat=2), key=merit)
    return _between(gaps[first], gaps[last], around)


def as_far_as_read(arc: Arc, line: Line, strip: Floats) -> Arc:
    """Return an arc without the ends that gave no character, such as a middle line that reaches into it."""
    places = [arc.start + round(token.x) - PAD for token in line if token is not LOSS and token.score >= SURE]
    if len(places) < MIN_TITLE:
        return arc
    pitch, inks = round(float(np.median(np.diff(places)))), strip[PAD:-PAD].sum(axis=0)
    ends = (
        range(places[0] - pitch, places[0] - pitch // 3),
        range(places[-1] + pitch, places[-1] + pitch // 3, -1),
    )
    # The barest column beyond each end, and of several the nearest.
    start, stop = (min(reversed(end), key=lambda column: round(inks[column % len(inks)])) for end in ends)
    return Arc(max(start - 1, arc.start), min(stop + 2, arc.stop))


def _gaps(bare: Bits) -> list[Arc]:
    """Return the runs of bare columns around a ring, each once."""
    tripled = (Arc(start - len(bare), stop - len(bare)) for start, stop in runs(np.tile(bare, 3)))
    return [gap for gap in tripled if 0 <= gap.start < len(bare)]


def _between(first: Arc, last: Arc, around: int) -> Arc:
    """Return the columns from one gap to another, with a little of each."""
    start, stop = first.stop, first.stop + ((last.start - first.stop) % around or around)
    return Arc(start - min(first.length // 2, HEIGHT // 8), stop + min(last.length // 2, HEIGHT // 8))
