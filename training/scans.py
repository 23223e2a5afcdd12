"""Real pages with labelme files: whole, to train on, and as a source of true signatures and stamps."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sealseg
from sealseg.detect.locator import locate
from sealseg.detect.survey import Survey
from sealseg.io.models import load_detector
from sealseg.types import Bits, Box, Ink, Kind, Rgb
from training.generator import pens
from training.generator.chance import Dice
from training.generator.dies import Die

PAGE_WIDTH_MM = 213  # between A4 and Letter
TYPED_MM = 3.6  # a blot that is no taller than this is a typed letter
PEN_LIKE = 0.45  # the strength from which a proposal on a real page is taken to be a pen's
CLEAN = 0.8  # a signature's box with less pen than this has too much typing in it to be of use


@dataclass(frozen=True)
class Scan:
    image: Path
    marks: tuple[tuple[Kind, Box], ...]
    kinds: frozenset[Kind]  # those that its folder labels; of the others it says nothing

    def boxes(self, kind: Kind) -> list[Box]:
        return [box for own, box in self.marks if own == kind]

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


def look_alikes(scan: Scan, rgb: Rgb) -> list[Box]:
    """Return where the built-in locator sees a pen and the labels no signature: notes, logos and dirt."""
    if "signature" not in scan.kinds:
        return []
    survey, signed = Survey(rgb), [box.grown(10) for _, box in scan.marks]
    written = (each for each in locate(load_detector().locator, survey.coarse) if each.ink == Ink.SIGNATURE)
    boxes = (each.box.scaled(1 / survey.zoom) for each in written if each.strength > PEN_LIKE)
    return [box for box in boxes if not any((box & each).area for each in signed)]


def is_note(writing: Image.Image) -> bool:
    """Return whether a look-alike's strokes are a line of handwriting: long, low and thin."""
    long = writing.width > max(2.2 * writing.height, 14 * pens.MM)
    return long and writing.height > 4 * pens.MM and np.mean(writing) < 0.2 * 255


def writing(dice: Dice, boxes: Iterable[Box], rgb: Rgb) -> Iterator[Image.Image]:
    """Yield the strokes in these boxes without the typing around them, as they are and with another pen."""
    zoom = pens.MM * PAGE_WIDTH_MM / rgb.shape[1]
    for ink in _ink(boxes, rgb):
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
    for ink in _ink(scan.boxes("seal"), rgb):
        height, width = ink.shape
        shape = "line" if width > 4 * height else "text"
        yield Die(Image.fromarray(ink).convert("L"), shape, width * PAGE_WIDTH_MM / rgb.shape[1])


def _ink(boxes: Iterable[Box], rgb: Rgb) -> Iterator[Bits]:
    for box in (box & Box.whole(rgb) for box in boxes):
        if box.area and (ink := rgb[box.slices].min(axis=2) < 128).any():
            yield ink
