"""Take one mark's ink out of a picture, and leave what lies under it.

Dividing the light by what the mark's ink lets through leaves the print. Color is blurred on real scans, so
that is done coarsely, and the light's fine detail is then shared out between mark and print.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from sealseg.imaging.filters import blur, coverage, enlarge, quantile, shrink, spread
from sealseg.separate.dye import Dye
from sealseg.separate.tones import Tones, to_bytes
from sealseg.types import Bits, Box, Floats, Removed, Rgb

SOLID = 0.85  # the share of the light that solid print takes
LIKE_PRINT = 0.04  # this much ink of a mark's color within it, if some lies beside it too, is print
GHOST = 0.1  # a mark that keeps more of its darkness than this can still be seen
MISSED = 0.03  # and so can one that keeps more of its strokes whole


def unmix(rgb: Rgb, ink: Bits, spared: Bits | None = None) -> tuple[Rgb, Removed]:
    """Return a picture without the mark at `ink`, and whether all of it went. The mark needs a margin.

    `spared` is other marks' ink of the same color, which the caller puts back or takes next.
    """
    tones = Tones.of(rgb, ink)
    if not tones.colored:
        return _wipe(tones)
    dye = Dye.of(tones)
    under = 1 - tones.light / (1 - dye.taken)
    printed = _near_print(tones, dye, under, ink)
    # Away from print, what is left is error, but for the paper's pattern under the thinnest ink.
    faint = tones.grain**2 / (tones.grain**2 + np.square(0.4 * dye.nearby))
    kept = np.maximum(printed, faint)
    under = np.maximum(under, -3 * tones.grain * faint) * kept
    luma = _keep_darkest(_sharpen(tones, dye, under, printed), tones, dye, printed)
    colors = dye.rest * (kept / (1 - dye.taken))
    if dye.foreign.any():
        colors = _carried_on(colors, under, tones)
    colors[0] += dye.cast * under

    reach, missed = _reach(tones, dye, under, spared)
    where = np.maximum((dye.nearby / 0.03 - 0.5).clip(0, 1), tones.core) * reach
    cleaned = tones.repaint(where, Image.fromarray(luma), np.stack([1 - under, *colors]))
    seen = missed > MISSED or _ghost(tones, dye, luma, ink) > GHOST
    return cleaned, "partial" if seen else "full"


def _reach(tones: Tones, dye: Dye, under: Floats, spared: Bits | None) -> tuple[Bits, float]:
    """Return where ink of the mark's color is the mark's, and what share of the mark that leaves."""
    # Print has colored fringes, which are not the mark's.
    plain = spread((under > 0.3) & (tones.along < 0.4 * tones.purity * (1 - tones.light)), 1)
    strays = (dye.taken > 0.35 * dye.most + 3 * tones.grain) & tones.far & ~plain
    box, inside = Box.around(tones.near), np.zeros_like(strays)
    inside[(box.grown(10 // tones.step) & Box.whole(inside)).slices] = True
    reach, size = ~tones.far, np.count_nonzero(tones.core)
    if spared is not None:
        strays &= ~spread(coverage(spared, tones.step) > 0, 2)
    if np.count_nonzero(strays & ~inside) <= 3:  # nothing else has this color, so the finder missed these
        close = spread(tones.near, min(box.width, box.height) // 16 + 4)
        reach |= inside & ~plain & (close | ~spread(strays, 2))
    elif np.count_nonzero(strays[box.slices]) > LIKE_PRINT * size:
        reach &= ~_lines_of(strays, tones)
    left = (strays | tones.core) & ~reach
    return reach, np.count_nonzero(left[box.slices]) / size


def _lines_of(text: Bits, tones: Tones) -> Bits:
    """Return where text that looks like the mark may run on under it."""
    box = Box.around(tones.core)
    size = min(box.width, box.height)
    return spread(text, size // 24 + 2, size // 4 + 2)


def _near_print(tones: Tones, dye: Dye, under: Floats, ink: Bits) -> Floats:
    """Return 1 near print and pens, and 0 where the darkness left is only the error of unmixing."""
    smooth = blur(under)
    scale = blur(dye.nearby) * (1 - smooth) + 0.01
    # Print only darkens, so the places that came out too light show how large this mark's errors are.
    scatter = min(max(-quantile(smooth[tones.core] / scale[tones.core], 0.1), 0.07), 0.2)
    error = scale * scatter
    # JPEG drops the color of thin strokes, so the mark's own pixels are doubted even where they show none.
    doubt = np.maximum(scale, np.float32(0.6 * dye.most) * tones.core)
    found = dye.foreign | (smooth > 0.55 * doubt + 0.06) | (under > 2 * doubt + 0.04 + 3 * tones.grain)
    # A hairline is pale at this resolution, but its own pixels are much darker than the mark's.
    dense = quantile(tones.luma[ink], 0.15)
    found |= coverage(tones.luma < int(max(min(0.55 * dense, dense - 40), 0)), tones.step) > 0
    likely = found | (np.maximum(smooth, under - error) > error + 0.03)
    for _ in range(6):  # follow strokes from where they are plain to where the mark hides them
        found = spread(found, 1, 2) & likely
    found = ~spread(~spread(found, 1, 9), 0, 8)  # a gap in a line may hold a faint letter
    return blur(found.astype(np.float32))


def _sharpen(tones: Tones, dye: Dye, under: Floats, printed: Floats) -> NDArray[np.uint8]:
    """Return every pixel's brightness without the mark.

    A Wiener filter: fine detail goes to print and mark in proportion to their variances, and an ink varies
    most where it covers half of a place.
    """
    passed, left = 1 - dye.taken, 1 - under
    of_print = np.maximum(under, 0) * np.maximum(SOLID - under, 0.05) + 0.002 * printed + tones.grain**2
    of_mark = (
        0.8 * dye.taken * np.maximum(dye.most - dye.taken, 0.05) + (0.3 - 0.28 * printed) * dye.nearby**2
    )
    gain = of_print * passed / (of_print * passed**2 + of_mark * left**2)
    contrast = 1 + 0.8 * dye.taken  # the filter pales what it is unsure of, but print is dark or absent
    offset = 1 - contrast * (under + gain * tones.light - 0.09 * dye.taken * printed)
    luma = tones.sharp(gain * contrast) * tones.luma
    luma += tones.sharp(offset * tones.paper_luma)
    # Taking ink away darkens no pixel, and makes none lighter than paper.
    paper = np.asarray(tones.band(tones.paper_luma * (1 + min(2 * tones.grain, 0.1))))
    return np.asarray(np.minimum(np.maximum(to_bytes(luma), tones.luma), paper))


def _keep_darkest(luma: NDArray[np.uint8], tones: Tones, dye: Dye, printed: Floats) -> NDArray[np.uint8]:
    """A pixel that is darker than the mark ever gets by itself holds print, whatever its color says."""
    if not printed.any():
        return luma
    alone = tones.core & (printed == 0)
    probes = tones.luma[:: tones.step, :: tones.step][alone] / tones.paper_luma[alone]
    darkest = quantile(probes, 0.02) if len(probes) > 50 else 0.7 * (1 - dye.most)
    table = to_bytes(np.arange(256, dtype=np.float32) * np.float32(1.1 / max(darkest, 0.01)))
    lightest = Image.fromarray(tones.luma).point(table.tolist())
    lightest = ImageChops.lighter(lightest, tones.band(255 - 255 * printed))
    return np.asarray(ImageChops.darker(Image.fromarray(luma), lightest))


def _carried_on(colors: Floats, under: Floats, tones: Tones) -> Floats:
    """Give print under the mark the color that it has beside it. Two inks' colors can cancel each other."""
    darkness = np.maximum(under, 0)
    weight = darkness * ~tones.near
    sums = np.stack([shrink(plane * weight, 4) for plane in (*colors, darkness)])
    sums = blur(blur(sums))
    seen = sums[2] + 1e-4
    *beside, trust = (np.asarray(enlarge(plane / seen, 4, under.shape[::-1])) for plane in sums)
    return np.asarray(colors + tones.near * (np.stack(beside) * darkness - trust * colors))


def _ghost(tones: Tones, dye: Dye, luma: NDArray[np.uint8], ink: Bits) -> float:
    """Return the share of the mark's darkness that is left. Print is as dark beside it as on it."""
    probes = np.s_[:: tones.step, :: tones.step]
    before, after = (1 - levels[probes] / tones.paper_luma for levels in (tones.luma, luma))
    pale = after < 0.5  # solid print would only add chance
    inked = ink[probes] & (dye.taken > 0.3 * dye.most)  # without the print that the finder took for ink
    on, between = pale & inked, pale & tones.near & ~inked
    if not on.any():
        return 1
    left = after[on].clip(0).mean() - (after[between].clip(0).mean() if between.any() else 0)
    return float(max(left, 0) / max(before[on].mean(), 1e-3))


def _wipe(tones: Tones) -> tuple[Rgb, Removed]:
    """Remove black or gray ink where no print is near it. Elsewhere the two cannot be told apart."""
    darkness = 1 - tones.light
    usual = quantile(darkness[tones.core], 0.75)
    other = (~tones.near & (darkness > max(0.5 * usual, 0.15))) | (darkness > 1.5 * usual)
    other |= np.hypot(tones.along, tones.across) > 0.08
    kept = _lines_of(other, tones)
    where = (spread(tones.near, 1) & ~kept).astype(np.float32)
    blank = np.zeros_like(tones.paper)
    blank[0] = 1
    cleaned = tones.repaint(where, tones.band(tones.paper_luma), blank)
    if np.isin(tones.luma, (0, 255)).all():  # a fax stays black and white
        cleaned = (cleaned > 127) * np.uint8(255)
    return cleaned, "partial" if (kept & tones.core).any() else "full"
