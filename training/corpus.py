"""All that is slow to draw or read, made once and kept in a folder: printed pages, dies and handwriting."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sealseg.detect.inputs import COARSE_PIXELS
from sealseg.types import KINDS, Box, Floats, Kind, Rgb
from training import scans
from training.generator import layouts, pens
from training.generator.chance import Dice
from training.generator.forms import Blank, Form
from training.generator.office import any_die
from training.generator.scenes import Stock

PAGES, CUTTINGS, DIES = 7200, 2500, 9000
WRITING = {pens.signature: 4000, pens.name: 1000, pens.words: 2800, pens.figures: 1600, pens.squiggle: 100}
CUTTING = 352  # pixels a side
HELD_OUT = 8  # one page in so many is kept from the networks, for the SVM


@dataclass(frozen=True)
class Sheet:
    """A page before the generator marks it."""

    file: Path
    mm: float
    blanks: Sequence[Blank] = ()
    marks: Sequence[tuple[Kind, Box]] = ()  # that a real page has already
    kinds: frozenset[Kind] = frozenset(KINDS)  # those of which `marks` lists all
    real: bool = False
    look_alikes: Sequence[Box] = ()  # of signatures

    @property
    def pixels(self) -> Rgb:
        return np.load(self.file, "r")

    @cached_property
    def blots(self) -> tuple[Floats, Floats]:
        """The middle of each connected piece of print, and its shorter side in millimeters."""
        _, _, stats, centers = cv2.connectedComponentsWithStats(np.uint8(self.pixels[..., 1] < 170))
        sides = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].min(axis=1) / self.mm
        return np.float32(centers), np.float32(sides)


class Corpus:
    def __init__(self, folder: Path, scan_folders: Sequence[Path] = ()) -> None:
        self.folder, self.scan_folders = folder, scan_folders

    def fill(self) -> None:
        """Draw and read whatever the folder lacks."""
        _ = self.pages(), self.cuttings, self.stock

    def pages(self, held_out: bool = False) -> list[list[Sheet]]:
        """Return the generated pages, and then each real folder's, at the size of the coarse pass."""
        drawn = self._kept(
            "pages", PAGES, lambda dice, file: _sheet(layouts.any_page(dice, COARSE_PIXELS), file)
        )
        groups = [drawn, *([page for page, *_ in group] for group in self._scans)]
        return [[page for n, page in enumerate(pages) if (n % HELD_OUT == 0) == held_out] for pages in groups]

    @cached_property
    def cuttings(self) -> list[Sheet]:
        """Small pieces of print, at the resolutions of real scans."""
        drawn = self._kept(
            "cuttings",
            CUTTINGS,
            lambda dice, file: _sheet(layouts.cutting(dice, CUTTING, dice.uniform(3.5, 13)), file),
        )
        return drawn + [cutting for group in self._scans for _, cutting, *_ in group[::2]]

    @cached_property
    def stock(self) -> Stock:
        dies = self._kept("dies", DIES, lambda dice, _: any_die(dice))
        writing = {
            draw.__name__: self._kept(draw.__name__, count, lambda dice, _, draw=draw: draw(dice))
            for draw, count in WRITING.items()
        }
        for group in self._scans:
            for number, (_, _, signatures, notes, stamps) in enumerate(group):
                if number % HELD_OUT:
                    writing["signature"] += signatures * 2  # true strokes are the best that there are
                    writing["words"] += notes  # or any true stroke would pass for a signature
                    dies += stamps
        return Stock(dies, writing)

    @cached_property
    def _scans(self) -> list[list[tuple[Any, ...]]]:
        groups = {folder.name: scans.labeled_scans(folder) for folder in self.scan_folders}
        return [
            self._kept(
                name, len(group), lambda dice, file, group=group: _digest(dice, group[int(file.stem)], file)
            )
            for name, group in groups.items()
        ]

    def _kept(self, name: str, count: int, make: Callable[[Dice, Path], Any]) -> list[Any]:
        """Return so many things, each made from its own seed, with a file of its own if it needs one."""
        folder = self.folder / name
        index = folder / "index.pickle"
        things = pickle.loads(index.read_bytes()) if index.exists() else []
        if len(things) < count:
            folder.mkdir(parents=True, exist_ok=True)
            things += [make(Dice(f"{name} {n}"), folder / f"{n}.npy") for n in range(len(things), count)]
            index.write_bytes(pickle.dumps(things))
        return things


def _sheet(form: Form, file: Path) -> Sheet:
    np.save(file, np.asarray(form.image))
    return Sheet(file, form.mm, form.blanks)


def _digest(dice: Dice, scan: scans.Scan, file: Path) -> tuple[Any, ...]:
    """Return a real page at the coarse size, a cutting of it, and its signatures, notes and stamps."""
    rgb = scan.read()
    others = scans.look_alikes(scan, rgb)
    mm, zoom = rgb.shape[1] / scans.PAGE_WIDTH_MM, (COARSE_PIXELS / Box.whole(rgb).area) ** 0.5
    np.save(file, cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    marks = [(kind, box.scaled(zoom)) for kind, box in scan.marks]
    cutting = file.with_suffix(".cutting.npy")
    np.save(cutting, min(_squares(dice, rgb), key=lambda square: abs(square.mean() - 220)))
    return (
        Sheet(file, mm * zoom, (), marks, scan.kinds, True, [box.scaled(zoom) for box in others]),
        Sheet(cutting, mm, real=True),
        list(scans.writing(dice, scan.boxes("signature"), rgb)),
        list(filter(scans.is_note, scans.writing(dice, others, rgb))),
        list(scans.stamps(scan, rgb)),
    )


def _squares(dice: Dice, rgb: Rgb) -> Iterator[Rgb]:
    for _ in range(5):
        y, x = (dice.randint(0, side - CUTTING) for side in rgb.shape[:2])
        yield rgb[y : y + CUTTING, x : x + CUTTING]
