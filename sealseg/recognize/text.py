"""The text of a seal: its rings and their middle, the columns of a name seal, or a stamp's straight lines."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from sealseg.imaging.filters import components, dilate
from sealseg.recognize.engines import HEIGHT, Engine, Line, cut_line, to_height
from sealseg.recognize.impression import INKED, Impression, blur, similarity, straighten
from sealseg.recognize.lines import (
    LOSS,
    evidence,
    is_sure,
    legible_part,
    read_line,
    reread,
    score,
    with_lost_ends,
)
from sealseg.recognize.rectify import Rim, find_bands, find_rim, runs
from sealseg.recognize.rings import Ring, read_ring
from sealseg.types import Box, Floats, TextLine

SIDE = 416  # at this size, the smallest letters of a seal are still a dozen pixels high
MIN_LETTER, MAX_LETTER = 0.02, 0.45  # radii: what is smaller is a speck, and what is larger an emblem
RIM_CLEARANCE = 0.1  # radii from the innermost ring's letters, within which an inner rim lies
MIN_BLOT = 0.15  # the mean ink of a place that a letter may be hidden in
MIN_WORD_EVIDENCE = 1.9  # the evidence of four well-read letters, which settles the way up


def read_seal(seal: Impression, engine: Engine) -> tuple[TextLine, ...]:
    """Return the legible lines of a seal, the title first. A line scores what its weakest letter does."""
    ink = straighten(seal, SIDE).ink
    if not (ink > INKED).any():
        return ()
    rim = find_rim(ink)
    if not rim:
        lines = _read_straight(ink, engine)
    elif not (lines := _read_round(ink, rim, engine)):
        # Its text may be straight. But bits of a ring in an unknown script also pass for short lines.
        lines = list(filter(_is_word, _read_straight(ink, engine)))
    return tuple(TextLine("".join(token.text for token in line).strip(), score(line)) for line in lines)


def _read_round(ink: Floats, rim: Rim, engine: Engine) -> list[Line]:
    """Return the arcs from the outside in, and then the lines in the middle. With no legible arc, none."""
    rings = [read_ring(ink, rim, band, engine) for band in find_bands(ink, rim)]
    if not (rings := [ring for ring in rings if ring.top or ring.bottom]):
        return []
    lines = [line for ring in rings for line in (ring.top, ring.bottom)]
    return list(filter(None, [*lines, *_read_middle(ink, rim, rings[-1], rings[0].up, engine)]))


def _read_middle(ink: Floats, rim: Rim, innermost: Ring, up: float, engine: Engine) -> Iterator[Line]:
    """Yield the straight lines that lie deeper than the rings."""
    labels, stats, centers = components(ink > INKED)
    size = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) / rim.radius
    inside = rim.depth(centers) > innermost.depth_near(centers)
    is_letter = inside & (size > MIN_LETTER) & (size < MAX_LETTER)
    if is_letter.sum() < 3:
        return
    pose = similarity(shift=(SIDE, SIDE)) @ similarity(-up) @ similarity(shift=-rim.center)
    # Letters that run into a pen or an emblem are lost with it. An inner rim is no such thing.
    places = np.moveaxis(np.indices(ink.shape, np.float64)[::-1], 0, 2)
    deep = rim.depth(places) > np.median(innermost.depths) + RIM_CLEARANCE
    letters, blots = (
        np.asarray(cv2.warpAffine(ink * dilate(bits, 1), pose[:2], (2 * SIDE, 2 * SIDE)), np.float32)
        for bits in (is_letter[labels], (size >= MAX_LETTER)[labels] & deep & (ink > INKED))
    )
    part = (Box.around(letters > 0).grown(SIDE // 12) & Box.whole(letters)).slices
    for corners in engine.find_lines(letters[part]):
        if (strip := cut_line(letters[part], corners)).shape[1] > HEIGHT:
            line = legible_part(reread(strip, read_line(strip, engine), engine))
            yield with_lost_ends(line, *_blotted_ends(blots[part], corners))


def _blotted_ends(blots: Floats, corners: Floats) -> tuple[bool, bool]:
    """Return whether a large blot lies where a line's next letter would be, before it and after it."""
    along = corners[1] - corners[0]
    step = along * np.hypot(*(corners[3] - corners[0])) / np.hypot(*along) / 2
    ends = (
        corners[[0, 0, 3, 3]] - np.outer([1, 0, 0, 1], step),
        corners[[1, 1, 2, 2]] + np.outer([0, 1, 1, 0], step),
    )
    before, after = (bool(cut_line(blots, end)[HEIGHT // 4 : -HEIGHT // 4].mean() > MIN_BLOT) for end in ends)
    return before, after


def _read_straight(ink: Floats, engine: Engine) -> list[Line]:
    """Return the lines of a stamp, read whichever way up gives the most."""
    if name := _read_name(ink, engine):
        return [name]
    lines = _read_level(ink, engine)
    if evidence(*lines) >= MIN_WORD_EVIDENCE or ink.shape[1] > 2 * ink.shape[0]:
        return lines
    sideways = _read_level(np.ascontiguousarray(np.rot90(ink)), engine)
    return sideways if evidence(*sideways) > evidence(*lines) else lines


def _read_level(ink: Floats, engine: Engine) -> list[Line]:
    """Return the lines of a stamp that is upright or upside down."""
    strips = [strip for box in engine.find_lines(ink) if (strip := cut_line(ink, box)).shape[1] > HEIGHT]
    lines = [read_line(strip, engine) for strip in strips]
    if not any(map(_is_word, lines)):
        turned = [strip[::-1, ::-1] for strip in strips[::-1]]
        others = [read_line(strip, engine) for strip in turned]
        if evidence(*others) > evidence(*lines):
            strips, lines = turned, others
    best = (reread(strip, line, engine) for strip, line in zip(strips, lines, strict=True))
    return list(filter(None, map(legible_part, best)))


def _is_word(line: Line) -> bool:
    return is_sure(line) and evidence(line) >= MIN_WORD_EVIDENCE


def _read_name(ink: Floats, engine: Engine) -> Line:
    """Return the name on a square seal, whose columns are read downward from the right. Others give none."""
    inside = _inside_square(ink)
    if not inside.size:
        return []
    name = max((read_line(_in_a_row(np.rot90(inside, turns)), engine) for turns in range(4)), key=evidence)
    is_han = all(
        "\u3400" <= letter <= "\u9fff" for token in name if token is not LOSS for letter in token.text.strip()
    )
    return legible_part(name) if is_han else []


def _inside_square(ink: Floats) -> Floats:
    """Return what a square frame holds. It is empty if there is no such frame."""
    spans = []
    for axis in (1, 0):
        lines = runs((blur(ink, 1.5) > INKED).mean(axis=axis) > 0.6)
        if len(lines) < 2 or lines[-1][0] - lines[0][1] < 0.65 * max(ink.shape):
            return ink[:0]
        spans.append(slice(lines[0][1] + 2, lines[-1][0] - 2))
    return ink[tuple(spans)]


def _in_a_row(inside: Floats) -> Floats:
    """Return the characters of a square seal side by side, each made square."""
    columns = _cut(inside.T, 3)
    cells = [cell for column in columns[::-1] for cell in _cut(column.T, len(columns) + 1)]
    return np.hstack(
        [to_height(np.pad(cell, 8), (cell.shape[0] + 16) / (cell.shape[1] + 16)) for cell in cells]
    )


def _cut(picture: Floats, most: int) -> list[Floats]:
    """Return a picture cut across into as many about equal parts as have clear gutters between them."""
    profile, length = picture.mean(axis=1), len(picture)
    for count in range(most, 1, -1):
        reach = length // (5 * count)
        starts = [length * part // count - reach for part in range(1, count)]
        cuts = [start + int(profile[start : start + 2 * reach].argmin()) for start in starts]
        if profile[cuts].max() < 0.15 * profile.mean():
            return [picture[start:stop] for start, stop in pairwise([0, *cuts, length])]
    return [picture]
