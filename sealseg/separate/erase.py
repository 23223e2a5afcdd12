"""Marks taken off a page, or lifted from it. Only the pixels around a mark are touched."""

from collections.abc import Mapping, Sequence

import numpy as np

from sealseg.imaging.filters import blur, quantile, spread
from sealseg.separate.tones import TO_YCC, Tones, to_bytes
from sealseg.separate.unmix import unmix
from sealseg.types import Bits, Box, Color, Mark, Removed, Rgb

MARGIN = 20  # pixels around a mark that show its paper and print, and hold its blurred edge
LIKE = np.cos(np.radians(45))  # hues closer than this are not trusted to unmixing


def surroundings(mark: Mark, page: Box) -> Box:
    """Return the box that work on a mark stays in. It starts on even pixels, as JPEG's color does."""
    box = mark.box.grown(MARGIN)
    return box._replace(x0=box.x0 & ~1, y0=box.y0 & ~1) & page


def erase(rgb: Rgb, chosen: Mapping[int, Mark], spared: Sequence[Mark]) -> dict[int, Removed]:
    """Take marks off the page, in place, and leave the spared ones whole. Return how much of each went."""
    marks = list(chosen.values())
    return {
        key: _erase(rgb, mark, spared, marks[done:]) for done, (key, mark) in enumerate(chosen.items(), 1)
    }


def _erase(rgb: Rgb, mark: Mark, spared: Sequence[Mark], later: Sequence[Mark]) -> Removed:
    box = surroundings(mark, Box.whole(rgb))
    before, ink = rgb[box.slices], ink_in(box, mark)
    if not ink.any():
        return "no"
    spared, later = ([other for other in marks if (other.box & box).area] for marks in (spared, later))
    theirs = [ink_in(box, other) for other in (*spared, *later)]
    after, removed = unmix(before, ink, np.any(theirs, axis=0) if theirs else None)
    for other in spared:
        if is_gray(mark.color) or same_hue(mark.color, other.color):  # unmixing leaves other hues alone
            bits = ink_in(box, other)
            alone, shared = spread(bits, 1) & ~spread(ink, 1) | bits, bits & ink
            if other.kind == "signature":
                alone |= _other_strokes(before, after, ink)
            after[alone] = before[alone]
            after[shared] = np.maximum(before[shared], np.array(other.color, np.uint8))
    for other in later:
        if not (is_gray(mark.color) or is_gray(other.color) or same_hue(mark.color, other.color)):
            # Two hues on top of each other look like print, so there this ink's usual color is divided out.
            shared = ink_in(box, other) & ink
            paper = np.array([quantile(channel, 0.7) for channel in after[ink].T], np.float32)
            after[shared] = to_bytes(before[shared] * paper / np.maximum(mark.color, 1))
    rgb[box.slices] = after
    return removed


def _other_strokes(before: Rgb, after: Rgb, ink: Bits) -> Bits:
    """Return what went with a mark but is too dark and too far from it to be its edge: more of a pen."""
    gone = (after @ TO_YCC[0]) - (before @ TO_YCC[0])
    apart = ~spread(ink, 1)
    strokes: Bits = apart & (gone > 0.55 * quantile(gone[ink], 0.5))
    return spread(strokes, 1) & apart


def lift(rgb: Rgb, mark: Mark, spared: Sequence[Mark]) -> tuple[Box, Rgb]:
    """Return a box around a mark, and the mark's ink in it as RGBA, without the print that crosses it."""
    around = surroundings(mark, Box.whole(rgb))
    box = mark.box.grown(4) & around
    ink = ink_in(around, mark)
    tones = _tones(rgb, mark)
    under, _ = unmix(rgb[around.slices], ink)
    paper = tones.sharp(tones.paper_luma)
    left = np.minimum(under @ TO_YCC[0] + 1, paper) if tones.colored else paper
    taken = (1 - tones.luma / left).clip(0, 1)

    # Print and pens hide the ink. There it is taken from the nearest places that show it.
    shown = ((left / paper - 0.5) / 0.4).clip(0, 1)
    crossing = [other for other in spared if (other.box & around).area]
    for other in crossing:
        shown[spread(ink_in(around, other), 1)] = 0
    usual = quantile(taken[ink & (shown == 1)], 0.5)
    sums = np.stack([taken * shown + 1e-3 * usual * ink, shown + 1e-3]).astype(np.float32)
    for _ in range(4):
        sums = blur(sums, 1 / 3)
    # A stroke of the mark's color that the finder missed is the mark's, unless it may be another's.
    strokes = ink | (shown * taken > 0.5 * usual) if tones.colored and not crossing else ink
    taken = (shown * taken + (1 - shown) * sums[0] / sums[1]) * spread(strokes, 3 if tones.colored else 1)

    dense = max(quantile(taken[ink], 0.9), 0.05)
    solid = ink & (shown == 1) & (taken >= 0.9 * dense)
    rgba = np.empty((*ink.shape, 4), np.uint8)
    rgba[..., :3] = _on_white(rgb[around.slices][solid], tones) if solid.any() else mark.color
    rgba[..., 3] = to_bytes((taken / dense - 0.06) * (255 / 0.94))  # the paper's grain is no ink
    return box, rgba[box.inside(around).slices]


def holds(layer: Rgb, mark: Mark, page: Rgb, on_page: Mark) -> bool:
    """Tell whether one layer of a page has a mark's ink, or only lies under or over it."""
    own, whole = _tones(layer, mark), _tones(page, on_page)
    if whole.colored:
        colors = [quantile(tones.along[tones.core], 0.6) for tones in (own, whole)]
        return bool(own.colored and own.hue @ whole.hue > LIKE and colors[0] > 0.15 * colors[1])
    darkness = [1 - quantile(tones.light[tones.core], 0.6) for tones in (own, whole)]
    return darkness[0] > 0.5 * darkness[1]


def same_hue(one: Color, other: Color) -> bool:
    first, second = (TO_YCC[1:] @ color for color in (one, other))
    return not (is_gray(one) or is_gray(other)) and first @ second >= LIKE * np.hypot(*first) * np.hypot(
        *second
    )


def is_gray(color: Color) -> bool:
    return max(color) - min(color) < 25


def ink_in(box: Box, mark: Mark) -> Bits:
    """Return the mark's pixels within a box of the page."""
    bits, both = np.zeros((box.height, box.width), bool), box & mark.box
    bits[both.inside(box).slices] = mark.ink[both.inside(mark.box).slices]
    return bits


def _tones(rgb: Rgb, mark: Mark) -> Tones:
    box = surroundings(mark, Box.whole(rgb))
    return Tones.of(rgb[box.slices], ink_in(box, mark))


def _on_white(colors: Rgb, tones: Tones) -> Rgb:
    """Return the color that these pixels' ink would have on white paper."""
    return to_bytes(255 * colors.mean(axis=0, dtype=np.float32) / tones.paper.mean(axis=(1, 2)))
