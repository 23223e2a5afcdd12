"""A sheet of the corpus, laid on the scanner a little askew, marked, and scanned in part or whole."""

import cv2
import numpy as np

from sealseg.detect.inputs import COARSE_PIXELS
from sealseg.imaging.filters import resize
from sealseg.types import KINDS, Box, Floats, Mask, Rgb
from training.data.corpus import Sheet
from training.data.scans import Truth
from training.generator import clerk
from training.generator.forms import Blank
from training.generator.pressing import Layer
from training.generator.rng import Rng, hsv
from training.generator.scanner import scan
from training.generator.scenes import Scene, Stock

MIN_CONTRAST = 20  # levels by which ink must be darker than its paper to be seen
DARK = 0.78  # the share of its paper's light under which a pixel of a real page is ink


class MarkedPage:
    """A page at `enlarged` times the size of the coarse pass."""

    def __init__(self, rng: Rng, sheet: Sheet, stock: Stock, enlarged: float = 1) -> None:
        self.rng, self.sheet, self._pixels = rng, sheet, sheet.pixels
        coarse = (COARSE_PIXELS / Box.whole(self._pixels).area) ** 0.5 * enlarged
        self.box, self._shrunk = Box.whole(self._pixels).scaled(coarse), min(coarse * 2, 1)
        zoom = rng.weighted({1: 6, rng.uniform(0.85, 1.15): 10, rng.uniform(0.6, 0.85): 1})
        skew = rng.choice([0, rng.gauss(0, 0.5), rng.gauss(0, 1), rng.gauss(0, 2), rng.gauss(0, 4)])
        self._placing = cv2.getRotationMatrix2D((0, 0), skew, zoom * coarse)
        # A camera held at a slant. Real pages are few, so they are distorted more often.
        self._placing[:, :2] += rng.normals(2, 2) * coarse * rng.choice([0, 0.04 * sheet.real, 0.025])
        self._placing[:, 0] *= rng.scale(0.85, 1.18) if sheet.real and rng.chance(0.4) else 1
        self._placing[:, 2] = (self.box[2:] - self._placing[:, :2] @ self._pixels.shape[1::-1]) / 2
        self._desk = (
            (255,) * 3 if rng.chance(0.65) else hsv(rng.uniform(0, 360), rng.random() / 2, rng.random())
        )
        self.given = [mark._replace(box=self.moved(mark.box)) for mark in sheet.marks]
        self.scene = Scene(rng, stock, self.box[2:], sheet.mm * zoom * coarse, skew)

    def add_marks(self) -> MarkedPage:
        """Fill in a drawn page. A real one keeps its own marks, and often gets more."""
        rng, scene = self.rng, self.scene
        if not self.sheet.real:
            clerk.fill_in(scene, [Blank(use, self.moved(box)) for use, box in self.sheet.blanks])
        elif rng.chance(0.5):
            for kind, box in [*((mark.kind, mark.box) for mark in self.given), *self._taken()]:
                scene.reserve(kind, box)
            for box in (mark.box for mark in self.given if mark.kind == "signature" and rng.chance(0.3)):
                scene.stamp(rng.uniform(box.x0, box.x1), rng.uniform(box.y0, box.y1 + box.height / 3))
            for _ in range(rng.randint(0, 2)):
                seal = scene.stamp(
                    x := rng.uniform(0.1, 0.9) * self.box.x1, y := rng.uniform(0.05, 0.95) * self.box.y1
                )
                if seal:
                    clerk.sign(
                        scene,
                        seal,
                        x + rng.gauss(0, seal.width / 6),
                        y + rng.gauss(0, seal.height / 6),
                        0.35,
                        0.2,
                    )
            for _ in range(rng.randint(0, 2)):
                clerk.sign_off(scene, self._bare_place())
            if rng.chance(0.5):
                clerk.note(scene)
            clerk.add_decoys(scene)
        return self

    @property
    def planned(self) -> list[Truth]:
        return self.given + [Truth(plan.kind, plan.box) for plan in self.scene.plans if plan.kind]

    def scanned(self, window: Box) -> tuple[Rgb, list[Truth], Mask]:
        """Return a window's pixels, the marks that reach into it, and their mask."""
        printed = self._printed(window)
        mask = np.zeros(printed.shape[:2], np.uint8)
        for mark in self.given:  # a real page has only boxes, so all that is dark in one counts
            if (seen := mark.box & window).area:
                part = seen.inside(window).slices
                gray = printed[part][..., 1]
                mask[part] |= (gray < DARK * np.percentile(gray[::3, ::3], 80)) * np.uint8(KINDS[mark.kind])
        if self.sheet.real:
            printed = recolored(self.rng, printed, self._pixels.ndim == 2)
        layers = self.scene.layers(window)
        if self.sheet.real and not layers and self.rng.chance(0.5):
            return printed, self.given, mask
        reflectance = printed * np.float32(1 / 255)
        for layer in layers:
            layer.press(reflectance, window)
        rgb, marks = scan(self.rng, reflectance, gentle=self.sheet.real), list(self.given)
        for layer in layers:
            if layer.kind and _shows(layer, rgb, window) and (box := layer.box_in(self.box)):
                marks.append(Truth(layer.kind, box, layer.shape))
                mask |= layer.cut(layer.ink, window) * np.uint8(KINDS[layer.kind])
        return rgb, marks, mask

    def moved(self, box: Box) -> Box:
        """Return where a box of the sheet lies on this page. It is taken to hold an ellipse."""
        center = self._placing @ [(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, 1]
        half = np.linalg.norm(self._placing[:, :2] * [box.width / 2, box.height / 2], axis=1)
        return Box(*np.round([*center - half, *center + half]).astype(int).tolist())

    def _printed(self, window: Box) -> Rgb:
        placing, pixels = self._placing - [[0, 0, window.x0], [0, 0, window.y0]], self._pixels
        if self._shrunk < 1:  # warping alone would alias
            pixels, placing[:, :2] = resize(pixels, self._shrunk), placing[:, :2] / self._shrunk
        printed = cv2.warpAffine(pixels, placing, (window.width, window.height), borderValue=self._desk)
        return printed if printed.ndim == 3 else cv2.merge([printed] * 3)

    def _taken(self) -> list[tuple[str, Box]]:
        return [("seal", self.moved(box)) for box in (*self.sheet.logos, *self.sheet.ignored)]

    def _bare_place(self) -> Box:
        """Return a place to sign: often the emptiest of a few, and otherwise one on print too."""
        sheet, mm = Box.whole(self._pixels), self.sheet.mm
        blank = Box(0, 0, round(50 * mm), round(16 * mm)) & sheet
        places = (
            blank.moved(self.rng.randint(0, sheet.x1 - blank.x1), self.rng.randint(0, sheet.y1 - blank.y1))
            for _ in range(self.rng.choice([1, 1, 3]))
        )
        return self.moved(min(places, key=lambda place: self._pixels[place.slices][::4, ::4].std()))


def _shows(layer: Layer, rgb: Rgb, window: Box) -> bool:
    """Return whether a mark outlasted the scanner, which bleaches pale ink away."""
    seen = layer.place & window
    if not seen.area or not (ink := layer.ink[seen.inside(layer.place).slices]).any():
        return False
    levels = rgb[seen.inside(window).slices]
    return (np.percentile(levels[::3, ::3], 80, (0, 1)) - levels[ink].mean(axis=0)).max() > MIN_CONTRAST


def recolored(rng: Rng, printed: Rgb, is_gray: bool) -> Rgb:
    """Return a real page as if other inks had been used on it."""
    if is_gray:
        colored = rng.chance(0.2)
        saturation, value = (
            (rng.uniform(0.5, 1), rng.uniform(0.4, 0.75)) if colored else (0.1, rng.uniform(0, 0.35))
        )
        ink = np.array(hsv(rng.uniform(0, 360), saturation, value))
        return cv2.transform(printed, np.column_stack([np.diag(1 - ink / 255), ink]))
    if rng.chance(0.5):
        return printed
    turn = rng.choice([rng.gauss(0, 0.35), rng.gauss(0, 0.35), rng.uniform(-3.2, 3.2)])
    around_gray: Floats = cv2.Rodrigues(np.full(3, turn / 3**0.5))[0]
    saturation = rng.choice([0, rng.uniform(0.3, 1), rng.uniform(0.7, 1.5), 1])
    return cv2.transform(printed, around_gray * saturation + (1 - saturation) / 3)
