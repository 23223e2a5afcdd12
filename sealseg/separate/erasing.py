"""A mark taken off an upright page. Only its own ink goes, and nothing is painted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sealseg.detect.color_checks import own_color
from sealseg.detect.instances import ink_in
from sealseg.detect.network import sigmoid
from sealseg.detect.segmenter import (
    CONTENT,
    CONTENT_DARKNESS,
    EVENED,
    EVENED_BIAS,
    INK,
    KEPT,
    Segmenter,
    segment,
)
from sealseg.imaging.filters import dilate, hull, placed
from sealseg.imaging.hue import COLORED, chroma, has_hue, same_hue
from sealseg.separate.sparing import strokes_of
from sealseg.separate.tidying import tidied
from sealseg.types import Bits, Box, Floats, Mark, Removed, Rgb, Troubles

MARGIN = 20  # pixels around a mark that show its paper and print, and hold its blurred edge
MAX_ZOOM = 3.4  # times the coarse pass's resolution, at most: about 320 dpi for A4
# `full` allows so much of the mark to be left, and so much of the content under it to be in doubt or hidden.
MAX_LEFT, MAX_DOUBT, MAX_HIDDEN = 0.1, 0.135, 0.04
MAX_ALIKE = 0.02  # and so much content of its color, as a share of its ink
GRAIN, NEARBY = 0.08, 4  # the darkness of the paper's grain, and pixels
MAX_ASPECT = 1.2  # the ratio of two sides
MAX_CROSSED = 0.05  # content among a mark's strokes, as a share of its ink: more, and it lies on print
MAX_SPARED = 0.3  # of a stamp's ink: if more may be a signature's, the rest stays too
OVERRULE = "Add --doubtful to remove it all the same."
WRITING_AT_RISK = f"Writing of its color could be lost with it. {OVERRULE}"
MIN_SHOWING = 0.4  # of its darkness: ink that keeps more can still be seen


def surroundings(mark: Mark, page: Box) -> Box:
    """Return the box that work on a mark stays in."""
    return (mark.whole or mark.box).grown(MARGIN) & page


@dataclass(frozen=True)
class Separation:
    """The surroundings of a mark, as darkness: 0 on paper and 1 on black. Planes come first."""

    area: Box
    paper: Floats  # the R, G and B of each pixel's bare paper
    before: Floats
    after: Floats
    ground: Floats  # of the paper or a shaded field, without any stroke
    ink: Floats  # the probability that a pixel has the mark's ink
    content: Floats  # and that it has print or another mark, with that ink or without

    @classmethod
    def of(cls, segmenter: Segmenter, rgb: Rgb, mark: Mark, others: Sequence[Mark] = ()) -> Separation:
        area = surroundings(mark, Box.whole(rgb))
        predicted = segment(segmenter, rgb, mark.kind, mark.whole or mark.box, area, MAX_ZOOM)
        predicted.logits[EVENED] += EVENED_BIAS
        shares = np.stack([predicted.upscaled(plane) for plane in sigmoid(predicted.logits)])
        paper = np.array(cv2.split(predicted.upscaled(predicted.paper)), np.float32)
        before = 1 - np.array(cv2.split(rgb[area.slices]), np.float32) / paper
        if mark.kind == "seal":  # from close up, a line that was found as a part of it may look like print
            given = ink_in(area, mark)
            own = own_color(before, given) & dilate(given & ~dilate(shares[INK] > 0.5, 1), 3)
            shares[INK, own], shares[CONTENT, own], shares[KEPT, own] = 1, 0, 0
        if mark.taught:
            own, spared = (placed(bits, mark.taught.box, area) for bits in mark.taught[1:])
            shares[INK, own], shares[CONTENT, own], shares[KEPT, own] = 1, 0, 0
            shares[INK, spared] = 0
        # Each channel keeps a share of its darkness, or is drawn toward the darkest one: so the result has
        # no stroke that the scan does not show.
        after = before * shares[KEPT]
        after += (before.max(axis=0) - after) * shares[EVENED]
        ink, content, scale = shares[INK], shares[CONTENT], area.width / predicted.logits.shape[2]
        after, ground = tidied(before, after, ink, content, scale)
        for other in others:
            # Shape alone parts two marks of one color, and two seals' colors on each other look like print.
            if (other.box & area).area and (other.kind == "seal" or same_hue(other.color, mark.color)):
                theirs = ink_in(area, other)
                own, usual = (np.reshape(each.color, (3, 1)) / paper[:, theirs] for each in (mark, other))
                passed = (1 - before[:, theirs]) / np.where(ink[theirs] > 0.5, own.clip(0.05, 1), 1)
                after[:, theirs] = np.maximum(1 - passed, np.minimum(before[:, theirs], 1 - usual))
                content[theirs] = 1
        if mark.taught:
            after[:, spared] = before[:, spared]
        return cls(area, paper, before, after, ground, ink, content)

    def pixels(self, original: Rgb) -> Rgb:
        """Return the area without the mark. A gray scan stays gray, and a one-bit scan one bit."""
        light = self.paper * (1 - self.after)
        if (original[..., 0] == original[..., 1]).all() and (original[..., 1] == original[..., 2]).all():
            light[:] = light.mean(axis=0)
            if np.isin(original[..., 0], (0, 255)).all():
                light = (light > 255 * (1 - CONTENT_DARKNESS)) * np.float32(255)
        return np.asarray((light + 0.5).clip(0, 255).astype(np.uint8).transpose(1, 2, 0))

    @cached_property
    def inked(self) -> Bits:
        return self.ink > 0.5

    @cached_property
    def hue(self) -> complex:
        """The chroma of the mark's ink."""
        return complex(chroma(np.median(self.before[:, self.inked], axis=1)))

    @cached_property
    def clear(self) -> Bits:
        """The content that lies clear of the mark's strokes, and so is certain."""
        return (self.content > 0.5) & ~dilate(self.inked, 1)

    @property
    def is_gray_on_print(self) -> bool:
        crossed = np.count_nonzero((self.content > 0.5) & hull(self.inked))
        return bool(abs(self.hue) < COLORED and crossed > MAX_CROSSED * self.inked.sum())

    @property
    def alike(self) -> float:
        """How much content of the mark's color lies around it, as a share of its ink."""
        return float(has_hue(chroma(self.before[:, self.clear].T), self.hue).sum() / self.inked.sum())

    @property
    def left(self) -> float:
        """The share of the mark that may still show: of its ink on bare paper, or as strokes of its color."""
        before, after = self.before - self.ground, self.after - self.ground
        ink, bare, darkest = self.inked, self.ink * (1 - self.content), after.max(axis=0)
        ghost = bare[(darkest > MIN_SHOWING * before.max(axis=0)) & (darkest > MIN_SHOWING / 4)].sum() / (
            bare.sum() + 1
        )

        # What the segmenter took for content may be the mark's too, unless the print around has that color.
        hue = complex(chroma(np.median(before[:, ink], axis=1)))
        alike = (self.after.max(axis=0) > CONTENT_DARKNESS) & (self.content < 1)
        alike[alike] = has_hue(chroma(self.after[:, alike].T), hue)
        inside = np.count_nonzero(alike & hull(ink))
        printed = abs(hue) > COLORED and np.count_nonzero(alike) - inside > inside / 5
        return float(max(ghost, 0 if printed else inside / ink.sum()))

    @property
    def doubt(self) -> float:
        """How unsure the segmenter is of what lies under the ink, as a share of the content among it."""
        content = self.content[Box.around(self.inked).slices]
        unsure = np.minimum(self.content, 1 - self.content)[self.inked]
        return float(unsure.sum() / (content.sum() + 0.1 * len(unsure)))

    @property
    def hidden(self) -> float:
        """The share of the content that opaque ink hid, so that not even the segmenter misses it.

        A mark's strokes fall by chance, so about as much content lay under them as lies right beside them.
        """
        strokes = (self.after - self.ground).mean(axis=0)
        strokes, inked = np.where(strokes > GRAIN, strokes, 0), self.inked
        beside = (~dilate(inked, 1)).astype(np.float32)
        sums, weights = (cv2.GaussianBlur(each, (0, 0), NEARBY) for each in (strokes * beside, beside))
        missing = (sums / (weights + 0.01) - strokes)[inked].sum()
        return float(missing / (strokes.sum() + missing + 0.03 * inked.sum() + 1))


def erase(
    segmenter: Segmenter, rgb: Rgb, mark: Mark, others: Sequence[Mark], region: Box, cautious: bool
) -> tuple[Removed, Troubles]:
    """Take a mark off a page, in place and within a region, and return how much of it went. `others` stay.

    If `cautious`, a stamp of bare text stays where it meets content of its color. No rim tells where it ends.
    """
    wary = cautious and mark.shape == "text"
    pens = _like_pens_at(mark, others) if wary else []
    if any(pen.kind == "handwriting" for pen in pens):
        return "no", {"left": WRITING_AT_RISK}
    separation = Separation.of(segmenter, rgb, mark, others)
    area, troubles = separation.area, Troubles()
    if 4 * np.count_nonzero(separation.inked) <= mark.pixels:
        return "no", {"left": "From close up it looks like print."}
    spared = strokes_of(pens, area, separation.inked)
    if separation.inked[spared].sum() > MAX_SPARED * mark.pixels:
        return "no", {"left": WRITING_AT_RISK}
    if wary and not mark.taught and separation.is_gray_on_print:
        return "no", {"left": f"Print of its color could be lost with it. {OVERRULE}"}
    separation.after[:, spared] = separation.before[:, spared]
    changed = area & region
    rgb[changed.slices] = separation.pixels(rgb[area.slices])[changed.inside(area).slices]
    if mark.whole:
        troubles["left"] = "Its part outside the region stays."
    elif separation.left > MAX_LEFT or _is_cut_short(mark, Box.whole(rgb)):
        troubles["left"] = "Some of its ink looks like print or writing, and stays."
    if separation.hidden > MAX_HIDDEN or any(_entangled(mark, it) for it in others):
        troubles["hidden"] = "It hid some of the print or writing under it. Compare that with the original."
    elif separation.alike > MAX_ALIKE:
        troubles["hidden"] = "Print or writing of its color may have lost strokes. Compare with the original."
    elif separation.doubt > MAX_DOUBT:
        troubles["hidden"] = "In places its ink cannot be told from print. Compare with the original."
    return "partial" if troubles else "full", troubles


def _like_pens_at(mark: Mark, others: Sequence[Mark]) -> list[Mark]:
    pens = (other for other in others if other.kind != "seal" and same_hue(other.color, mark.color))
    return [pen for pen in pens if (pen.box & mark.box.grown(MARGIN)).area]


def _is_cut_short(mark: Mark, page: Box) -> bool:
    """Return whether a round seal's box is oblong, away from the page's edge: some ink was missed."""
    short, long = sorted((mark.box.width, mark.box.height))
    inside = (mark.box.grown(MARGIN) | page) == page
    return mark.shape == "round" and inside and long > MAX_ASPECT * short


def _entangled(mark: Mark, other: Mark) -> bool:
    """Return whether much of a signature lies within a mark of its color, where strokes of it get lost."""
    within = np.count_nonzero(ink_in(mark.box, other) & hull(mark.ink)) if other.kind == "signature" else 0
    return bool(4 * within > other.pixels) and same_hue(mark.color, other.color)
