"""How the parts of a PDF page, each drawn alone, compare with the ink of a mark."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from sealseg.imaging.hue import COLORED, chroma, has_hue
from sealseg.pdf.edit.images import on_white
from sealseg.pdf.marks.renderer import ObjectRenderer, Part
from sealseg.types import Bits, Box, Floats, Mark, Rgb

SLACK = 1 / 8  # of a mark's size: how far beyond its box the faint edge of what draws it may reach
EDGE_PX = 2  # how far the detector's outline of a stroke may be off
OPAQUE = 32  # the alpha from which a pixel counts as drawn
MAJORITY = 0.5
WHITE = np.full(3, 255, np.float32)


@dataclass(frozen=True)
class Patch:
    """Some pixels of the page, all within a box."""

    box: Box
    bits: Bits

    def on(self, box: Box) -> Bits:
        """Return which pixels of another box are among them."""
        bits, both = np.zeros((box.height, box.width), bool), box & self.box
        bits[both.inside(box).slices] = self.bits[both.inside(self.box).slices]
        return bits

    def share_on(self, other: Patch) -> float:
        """Return the share of them that another patch has too."""
        return share(other.on(self.box), self.bits)

    def grown(self, margin: int = EDGE_PX) -> Patch:
        box, square = self.box.grown(margin), np.ones((2 * margin + 1,) * 2, np.uint8)
        return Patch(box, cv2.dilate(self.on(box).view(np.uint8), square).view(bool))


@dataclass(frozen=True)
class Imprint:
    """A box of the page with only some parts on it."""

    box: Box
    rgb: Rgb  # on white
    drawn: Bits  # white paint too

    @classmethod
    def of(cls, renderer: ObjectRenderer, parts: Collection[Part], box: Box) -> Imprint:
        rgba = renderer.draw(parts, box)
        return cls(box, on_white(rgba), rgba[..., 3] >= OPAQUE)


class Evidence:
    """One mark: where its ink lies on the page, and what that ink looks like."""

    def __init__(self, page: Rgb, mark: Mark) -> None:
        self.mark = mark
        self.area = mark.box.grown(round(SLACK * max(mark.box.width, mark.box.height)) + EDGE_PX) & Box.whole(
            page
        )
        self.ink = Patch(self.area, Patch(mark.box, mark.ink).on(self.area))
        self.near = self.ink.grown()
        crop = Imprint(self.area, page[self.area.slices], self.ink.bits)
        paper = self.paper(crop)
        color = np.median(crop.rgb[self.ink.bits], axis=0) if self.ink.bits.any() else np.array(mark.color)
        # Ink multiplies the paper's light, but a PDF can also paint over it.
        self._hues = chroma([color / paper, color / WHITE])
        self._lightest = 1 - max((1 - min(color / paper)) / 5, 0.05)  # a layered scan holds a pale copy
        self.gray = bool(abs(self._hues[0]) < 2 * COLORED)  # too near gray for its hue to be steady
        self.seen = Patch(self.area, self.like(crop).bits & self.ink.bits)

    def paper(self, imprint: Imprint) -> Floats:
        """Return the color that an imprint has beside the mark's ink."""
        beside = imprint.rgb[::3, ::3][~self.near.on(imprint.box)[::3, ::3]]
        return np.quantile(beside, 0.75, axis=0).clip(1).astype(np.float32) if len(beside) else WHITE

    def inked(self, imprint: Imprint, paper: Floats = WHITE) -> Patch:
        """Return the pixels of an imprint that hold any ink."""
        return Patch(imprint.box, cv2.inRange(imprint.rgb, np.float32(self._lightest) * paper, WHITE) == 0)

    def like(self, imprint: Imprint, paper: Floats | None = None) -> Patch:
        """Return the pixels of an imprint that hold ink of the mark's hue."""
        paper = self.paper(imprint) if paper is None else paper
        bits = self.inked(imprint, paper).bits
        if not self.gray:
            chromas = chroma(imprint.rgb[bits] / paper)
            bits[bits.copy()] = has_hue(chromas, self._hues[0]) | has_hue(chromas, self._hues[1])
        return Patch(imprint.box, bits)

    def lift(self, like: Patch, strokes: Patch | None = None) -> float:
        """Return how much more often ink like the mark's lies on its strokes than beside them.

        That is near 1 for what draws the mark, and near 0 for print of its color that only lies under it.
        """
        strokes, box = strokes or self.seen, like.box & self.area
        bits, on = like.on(box), strokes.on(box)
        return share(bits, on) - share(bits, ~(self.near.on(box) | on))


def share(bits: Bits, among: Bits) -> float:
    """Return the share of the pixels `among` that `bits` has, or 0 if there are none."""
    return int(np.count_nonzero(bits & among)) / max(int(np.count_nonzero(among)), 1)
