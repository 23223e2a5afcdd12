"""Real pages with labelme files: whole, to train on, and as a source of true signatures and stamps."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sealseg
from sealseg.types import Bits, Box, Kind, Rgb
from training.generator import pens
from training.generator.chance import Dice
from training.generator.dies import Die

PAGE_WIDTH_MM = 213  # between A4 and Letter
TYPED_MM = 3.6  # a blot that is no taller than this is a typed letter
CLEAN = 0.8  # a signature's box with less pen than this has too much typing in it to be of use


@dataclass(frozen=True)
class Scan:
    image: Path
    marks: tuple[tuple[Kind, Box], ...]
    kinds: frozenset[Kind]  # those that its folder labels; of the others it says nothing

    def read(self) -> Rgb:
        return next(iter(sealseg.read_pages(self.image))).rgb


def labeled_scans(folder: Path) -> list[Scan]:
    pages = {}
    for file in sorted(folder.glob("*.json")):
        labels = json.loads(file.read_text("utf-8"))
        if "shapes" not in labels:
            continue
        corners = [(shape["label"], np.array(shape["points"], int)) for shape in labels["shapes"]]
        pages[folder / labels["imagePath"]] = tuple(
            (kind, Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist()))
            for kind, points in corners
        )
    kinds = frozenset(kind for marks in pages.values() for kind, _ in marks)
    return [Scan(image, marks, kinds) for image, marks in pages.items()]


def signatures(dice: Dice, scan: Scan, rgb: Rgb) -> Iterator[Image.Image]:
    """Yield a page's signatures without the typing around them, as they are and with another pen."""
    zoom = pens.MM * PAGE_WIDTH_MM / rgb.shape[1]
    for ink in _ink("signature", scan, rgb):
        ink = cv2.GaussianBlur(cv2.resize(np.float32(ink), None, fx=zoom, fy=zoom), (0, 0), 0.8) > 0.4
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(np.uint8(ink))
        large = (
            np.maximum(stats[:, cv2.CC_STAT_WIDTH] / 1.6, stats[:, cv2.CC_STAT_HEIGHT]) > TYPED_MM * pens.MM
        )
        pen = ink & large[numbers]
        if pen.sum() > CLEAN * ink.sum():
            yield Image.fromarray(pen).convert("L")
            yield pens.retraced(dice, pen)


def stamps(scan: Scan, rgb: Rgb) -> Iterator[Die]:
    for ink in _ink("seal", scan, rgb):
        height, width = ink.shape
        shape = "line" if width > 4 * height else "text"
        yield Die(Image.fromarray(ink).convert("L"), shape, width * PAGE_WIDTH_MM / rgb.shape[1])


def _ink(kind: Kind, scan: Scan, rgb: Rgb) -> Iterator[Bits]:
    for box in (box & Box.whole(rgb) for own, box in scan.marks if own == kind):
        if box.area and (ink := rgb[box.slices].min(axis=2) < 128).any():
            yield ink
