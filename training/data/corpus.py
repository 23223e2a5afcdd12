"""All that is slow to draw or read, made once and kept in a folder: pages, dies and handwriting."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sealseg.detect.inputs import COARSE_PIXELS
from sealseg.imaging.filters import resize
from sealseg.types import KINDS, Box, Floats, Kind, Rgb
from training.data import inks, scans
from training.data.scans import HELD_OUT, Scan, Truth
from training.generator import layouts, pens
from training.generator.dies import Die
from training.generator.forms import Blank, Form
from training.generator.lettering import stretched
from training.generator.office import any_die
from training.generator.rng import Rng
from training.generator.scenes import Stock

PAGES, CUTTINGS, DIES = 4000, 2500, 9000
WRITING = {
    pens.signature: 3000, pens.initials: 600, pens.name: 1000, pens.words: 2800, pens.figures: 1600,
    pens.squiggle: 200,
}  # fmt: skip
CUTTING_SIDE = 352  # pixels
MAX_SCAN_SIDE = 1700  # pixels: a larger real page is kept at this size
REAL_INK = {"seal": 0.18, "signature": 0.33}  # the share of real ones among the dies and the signatures

Mistake = tuple[bool, int, Box]  # whether its page is a real one, that page's number in its split, and where


@dataclass(frozen=True)
class Sheet:
    """A page before the generator marks it."""

    file: Path
    mm: float  # pixels a millimeter
    held_out: bool
    blanks: Sequence[Blank] = ()
    # The rest describes a real page.
    folder: str = ""
    source: str = ""
    marks: Sequence[Truth] = ()
    kinds: frozenset[Kind] = frozenset(KINDS)  # those of which `marks` lists all
    logos: Sequence[Box] = ()
    ignored: Sequence[Box] = ()

    @property
    def real(self) -> bool:
        return bool(self.folder)

    @property
    def pixels(self) -> np.ndarray:
        """The page as RGB, or as one plane if it is gray."""
        return np.load(self.file, "r")

    def rgb(self, part: tuple[slice, slice] = np.s_[:, :]) -> Rgb:
        pixels = np.array(self.pixels[part])
        return pixels if pixels.ndim == 3 else cv2.merge([pixels] * 3)

    @cached_property
    def blots(self) -> tuple[Floats, Floats]:
        """The middle of each connected piece of print, and its shorter side in millimeters."""
        pixels = self.pixels
        gray = pixels[..., 1] if pixels.ndim == 3 else pixels
        _, _, stats, centers = cv2.connectedComponentsWithStats(np.uint8(gray < 0.7 * np.median(gray[::9])))
        sides = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].min(axis=1) / self.mm
        return np.float32(centers), np.float32(sides)


@dataclass(frozen=True)
class Split:
    """The part of a corpus that is fitted on, or the part that is held out."""

    drawn: Sequence[Sheet]
    real: Sequence[Sheet]
    cuttings: Sequence[Sheet]  # small pieces of drawn print, at the resolutions of real scans
    stock: Stock
    mistakes: list[Mistake] = field(default_factory=list)  # that training has found so far

    def any_real(self, rng: Rng) -> Sheet:
        """Draw a real page. Small sources count for more than their size, and one-bit folders for less."""
        return rng.choices(self.real, self._weights)[0]

    @cached_property
    def _weights(self) -> list[float]:
        counts = Counter((sheet.folder, sheet.source) for sheet in self.real)
        return [
            counts[sheet.folder, sheet.source] ** -0.3 * (1 if sheet.source else 0.8) for sheet in self.real
        ]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    scan_folders: tuple[Path, ...] = ()
    size: float = 1  # the share of the usual number of things to draw

    def fill(self) -> None:
        """Draw and read whatever the folder lacks, before several processes need it."""
        if not (self.folder / "filled").exists() or (self.folder / "filled").read_text() != repr(self):
            self.split(held_out=False)
            (self.folder / "filled").write_text(repr(self))

    @cache  # noqa: B019, as a process has one corpus
    def split(self, held_out: bool) -> Split:
        """Return the part that is fitted on, or the other."""
        digests = [digest for folder in self.scan_folders for digest in self._read(folder)]
        real_inks = [ink for _, lifted in digests for ink in lifted]
        real_inks += [inks.from_crop(crop) for folder in self.scan_folders for crop in scans.crops_in(folder)]
        drawn, real, cuttings, own_inks = (
            [each for each in group if each.held_out == held_out]
            for group in (
                self._drawn("pages", PAGES, _page),
                [sheet for sheet, _ in digests],
                self._drawn("cuttings", CUTTINGS, _cutting),
                real_inks,
            )
        )
        return Split(drawn, real, cuttings, self._stock(own_inks, held_out))

    def _stock(self, real: Sequence[inks.Ink], held_out: bool) -> Stock:
        def own(name: str, count: int, draw: Callable[[Rng], Any]) -> list[Any]:
            things = self._drawn(name, count, partial(_without_file, draw))
            return [each for number, each in enumerate(things) if (number % HELD_OUT == 0) == held_out]

        dies = own("dies", DIES, any_die)
        writing = {draw.__name__: own(draw.__name__, count, draw) for draw, count in WRITING.items()}
        # One-bit stamps are a poor likeness of ink, so each counts once and the others make up the share.
        seals = [Die(ink.picture, None, ink.width_mm) for ink in real if ink.kind == "seal"]
        dies += [die for die in seals if die.face.mode == "L"]
        dies += _repeated([die for die in seals if die.face.mode == "RGB"], len(dies), REAL_INK["seal"])
        signatures = [_at_pen_scale(ink) for ink in real if ink.kind == "signature"]
        writing["signature"] += [each for each in signatures if each.mode == "L"]
        in_color = [each for each in signatures if each.mode == "RGB"]
        writing["signature"] += _repeated(in_color, len(writing["signature"]), REAL_INK["signature"])
        return Stock(dies, writing, [ink.picture for ink in real if ink.kind == "logo"])

    def _read(self, folder: Path) -> list[tuple[Sheet, list[inks.Ink]]]:
        listed = scans.scans_in(folder)
        return self._kept(folder.name, len(listed), partial(_digest, listed))

    def _drawn(self, name: str, count: int, make: Callable[[Rng, Path], Any]) -> list[Any]:
        return self._kept(name, max(round(count * self.size), 2 * HELD_OUT), make)

    def _kept(self, name: str, count: int, make: Callable[[Rng, Path], Any]) -> list[Any]:
        """Return so many things, each made from its own seed, with a file of its own if it needs one."""
        folder = self.folder / name
        index = folder / "index.pickle"
        things = _loaded(index)
        if len(things) < count:
            folder.mkdir(parents=True, exist_ok=True)
            files = [folder / f"{number}.npy" for number in range(len(things), count)]
            with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
                things += pool.map(partial(_made, make), files, chunksize=8)
            with index.open("wb") as file:
                pickle.dump(things, file)
        return things[:count]


@cache
def _loaded(index: Path) -> list[Any]:
    """Return the list in a file, which both splits share, since it takes gigabytes."""
    if not index.exists():
        return []
    with index.open("rb") as file:
        return pickle.load(file)


def _made(make: Callable[[Rng, Path], Any], file: Path) -> Any:
    return make(Rng(f"{file.parent.name} {file.stem}"), file)


def _without_file(draw: Callable[[Rng], Any], rng: Rng, _: Path) -> Any:
    return draw(rng)


def _repeated(things: list[Any], others: int, share: float) -> list[Any]:
    """Return the things so many times that they make up about this share, beside so many others."""
    return things * max(round(others * share / (1 - share) / max(len(things), 1)), 1)


def _at_pen_scale(ink: inks.Ink) -> Any:
    zoom = ink.width_mm * pens.MM / ink.picture.width
    return stretched(ink.picture, *(side * zoom for side in ink.picture.size))


def _page(rng: Rng, file: Path) -> Sheet:
    return _saved(layouts.any_page(rng, COARSE_PIXELS), file)


def _cutting(rng: Rng, file: Path) -> Sheet:
    return _saved(layouts.cutting(rng, CUTTING_SIDE, rng.uniform(3.5, 12)), file)


def _saved(form: Form, file: Path) -> Sheet:
    np.save(file, np.asarray(form.image))
    return Sheet(file, form.mm, int(file.stem) % HELD_OUT == 0, form.blanks)


def _digest(listed: Sequence[Scan], rng: Rng, file: Path) -> tuple[Sheet, list[inks.Ink]]:
    """Return a real page as a sheet, and the ink that can be lifted off it."""
    scan = listed[int(file.stem)]
    whole = scans.read_rgb(scan.image)
    zoom = min(MAX_SCAN_SIDE / max(whole.shape), 1)
    rgb = resize(whole, zoom)
    np.save(file, rgb[..., 0] if (rgb[..., 0] == rgb[..., 2]).all() else rgb)
    logos, ignored = ([box.scaled(zoom) for box in boxes] for boxes in (scan.logos, scan.ignored))
    marks, mm = [mark.scaled(zoom) for mark in scan.marks], max(rgb.shape) / inks.PAGE_SIDE_MM
    sheet = Sheet(
        file, mm, scan.held_out, (), scan.image.parent.name, scan.source, marks, scan.kinds, logos, ignored
    )
    return sheet, list(inks.from_page(rng, scan, whole))
