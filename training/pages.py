"""A sheet of the corpus, laid on the scanner a little askew, marked, and scanned in part or whole."""

from typing import NamedTuple

import cv2
import numpy as np

from sealseg.types import KINDS, Box, Floats, Kind, Mask, Rgb, Shape
from training.corpus import Sheet
from training.generator.chance import Dice, hsv
from training.generator.forms import Blank
from training.generator.pressing import Layer
from training.generator.scanner import scan
from training.generator.scenes import Scene, Stock

FAINTEST = 22  # levels by which ink must be darker than its paper to be seen
DARK = 160  # the level under which a pixel of a real page is ink


class Truth(NamedTuple):
    kind: Kind
    box: Box
    shape: Shape | None = None


class MarkedPage:
    def __init__(self, dice: Dice, sheet: Sheet, stock: Stock, enlarged: float = 1) -> None:
        self.dice, self.sheet, self._pixels, self.enlarged = dice, sheet, sheet.pixels, enlarged
        self.box = Box.whole(self._pixels)
        size, zoom = (
            self.box[2:],
            dice.weighted({1: 9, dice.uniform(0.85, 1.15): 10, dice.uniform(0.6, 0.85): 1}),
        )
        skew = dice.choice([0, dice.gauss(0, 0.5), dice.gauss(0, 1), dice.gauss(0, 2), dice.gauss(0, 4)])
        self._placing = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), skew, zoom)
        self._placing[:, :2] += dice.normals(2, 2) * dice.choice([0, 0, 0.025])  # a camera held at a slant
        self._placing *= enlarged
        self.box, zoom = self.box.scaled(enlarged), zoom * enlarged
        self._desk = (
            (255,) * 3 if dice.chance(0.65) else hsv(dice.uniform(0, 360), dice.random() / 2, dice.random())
        )
        self.given = [Truth(kind, self._moved(box, zoom)) for kind, box in sheet.marks]
        self.scene = Scene(dice, stock, self.box[2:], sheet.mm * zoom, skew)
        self.untouched = sheet.real and dice.chance(0.6)
        if not sheet.real:
            self.scene.fill_in([Blank(use, self._moved(box, zoom)) for use, box in sheet.blanks])
        elif not self.untouched:
            for signature in (
                mark.box for mark in self.given if mark.kind == "signature" and dice.chance(0.4)
            ):
                self.scene.stamp(
                    dice.uniform(signature.x0, signature.x1), dice.uniform(signature.y0, signature.y1)
                )
            for _ in range(2):
                self.scene.stamp(*self.scene.anywhere())

    @property
    def planned(self) -> list[Truth]:
        return self.given + [Truth(plan.kind, plan.box) for plan in self.scene.plans]

    def scanned(self, window: Box) -> tuple[Rgb, list[Truth], Mask]:
        """Return a window's pixels, the marks that reach into it, and their mask."""
        placing = self._placing - [[0, 0, window.x0], [0, 0, window.y0]]
        printed = cv2.warpAffine(self._pixels, placing, (window.width, window.height), borderValue=self._desk)
        mask = np.zeros(printed.shape[:2], np.uint8)
        for mark in self.given:  # a real page has only boxes, so all that is dark in one counts
            if (seen := mark.box & window).area:
                part = seen.inside(window).slices
                mask[part] |= (printed[part][..., 1] < DARK) * np.uint8(KINDS[mark.kind])
        if self.untouched and self.dice.chance(0.7):
            return printed, self.given, mask
        reflectance = tinted(self.dice, printed) if self.sheet.real else printed * np.float32(1 / 255)
        layers = self.scene.layers(window)
        for layer in layers:
            layer.press(reflectance, window)
        rgb = scan(self.dice, reflectance)
        marks = list(self.given)
        for layer in layers:
            if _shows(layer, rgb, window) and (box := layer.box_in(self.box)):
                marks.append(Truth(layer.kind, box, layer.shape))
                mask |= layer.cut(layer.ink, window) * np.uint8(KINDS[layer.kind])
        return rgb, marks, mask

    def _moved(self, box: Box, zoom: float) -> Box:
        center = self._placing @ [(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, 1]
        half = np.array([box.width, box.height]) * zoom / 2
        return Box(*np.round([*center - half, *center + half]).astype(int).tolist())


def _shows(layer: Layer, rgb: Rgb, window: Box) -> bool:
    """Return whether a mark outlasted the scanner, which bleaches pale ink away."""
    seen = layer.place & window
    levels, ink = (
        rgb[seen.inside(window).slices],
        layer.ink[seen.inside(layer.place).slices] if seen.area else False,
    )
    return bool(
        np.any(ink)
        and (np.percentile(levels[::3, ::3], 80, (0, 1)) - levels[ink].mean(axis=0)).max() > FAINTEST
    )


def tinted(dice: Dice, printed: Rgb) -> Floats:
    """Return the reflectance of a black and white page, as if it had been printed in some other ink."""
    colored = dice.chance(0.3)
    ink = hsv(
        dice.uniform(0, 360), dice.uniform(0.5, 1) if colored else 0.1, dice.uniform(0, 0.35) + 0.4 * colored
    )
    return 1 - (255 - printed) * ((255 - np.float32(ink)) / 255**2)
