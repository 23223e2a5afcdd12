"""Whose seal it is: its text, and the specimen that it matches."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sealseg import threads
from sealseg.api.arguments import page_of
from sealseg.api.classifying import classify
from sealseg.api.removing import Cutout, extract
from sealseg.documents.reading import read_pages
from sealseg.errors import InputError
from sealseg.imaging.filters import components
from sealseg.imaging.hue import same_hue
from sealseg.imaging.pixels import PageLike, as_rgb, stretch_of
from sealseg.io.formats import FORMATS, Page
from sealseg.recognize.comparison import Comparison
from sealseg.recognize.crops import one_seal
from sealseg.recognize.engines import RAPID_LANGUAGES, Engine, RapidOcr, Tesseract
from sealseg.recognize.impression import Impression
from sealseg.recognize.match import Specimens, match_seal
from sealseg.recognize.text import read_seal
from sealseg.types import Box, File, Ink, Mark, Segmentation

log = logging.getLogger(__name__)

MAX_COVERED_LIGHT = 0.7  # of the light that the seal's ink would leave: a darker pixel has print on it too
BLACK, DENSE_PERCENTILE = (0, 0, 0), 3
MAX_CROP_SIDE = 1000  # pixels, or 85 mm at 300 dpi: in a larger specimen, the seal must be found first
MIN_WHOLE_SCORE = 0.95  # a mark in a crop that scores less may be a line or a cell of one large stamp
PAPER_LEVEL = 220  # a pixel that is lighter in every channel is no ink
MAX_PIECES = 200  # letters and strokes in one seal. A picture with more is a page of print.


@threads.limited()
def read[Found: Segmentation](
    page: PageLike, found: Found, *, lang: str | None = None, recognizer: File | None = None
) -> Found:
    """Return `found` with each seal's `text`: its legible lines, the title first.

    `lang` is one of Tesseract's codes, such as `vie`. `recognizer` is a folder with a PP-OCR recognition
    model to use in place of RapidOCR's own.

        for mark in read(page, classify(page)).marks:
            print(mark.text)
    """
    engine = load_engine(lang, Path(recognizer) if recognizer else None)
    texts = {number: read_seal(seal, engine) for number, seal in _impressions(page, found).items()}
    marks = [replace(mark, text=texts[n]) if n in texts else mark for n, mark in enumerate(found.marks)]
    return replace(found, marks=marks)


def match[Found: Segmentation](page: PageLike, found: Found, specimens: Specimens | File) -> Found:
    """Return `found` with each seal's `match`: the nearest specimen, a score and a verdict.

    For more than one page, call `load_specimens` once and pass what it returns.
    """
    known = specimens if isinstance(specimens, Specimens) else load_specimens(specimens)
    return compared(page, found, known)[0]


@threads.limited()
def compared[Found: Segmentation](
    page: PageLike, found: Found, specimens: Specimens
) -> tuple[Found, dict[int, Comparison]]:
    """Return what `match` does, and how each seal lies on its nearest specimen, by its place in `found`."""
    results = {number: match_seal(seal, specimens) for number, seal in _impressions(page, found).items()}
    marks = [
        replace(mark, match=results[n][0]) if n in results else mark for n, mark in enumerate(found.marks)
    ]
    return replace(found, marks=marks), {
        n: comparison for n, (_, comparison) in results.items() if comparison
    }


def as_one_seal(page: PageLike) -> Segmentation:
    """Return what is on a picture of one seal, perhaps with print across it: always exactly one mark."""
    return one_seal(as_rgb(page), classify(page))


@cache
def load_engine(lang: str | None, recognizer: Path | None) -> Engine:
    """Return the engine that reads with these settings of `read`, or raise the error that `read` would."""
    if recognizer is None:
        return RapidOcr() if not lang or RAPID_LANGUAGES.issuperset(lang.split("+")) else Tesseract(lang)
    models, lists = (sorted(Path(recognizer).glob(pattern)) for pattern in ("*.onnx", "*.txt"))
    if len(models) != 1 or len(lists) > 1:
        raise InputError(
            f"{recognizer}: found {len(models)} .onnx and {len(lists)} .txt files. Name a folder with one "
            "PP-OCR recognition model, and with its list of characters if the model does not hold it."
        )
    return RapidOcr(*models, *lists)


@threads.limited()
def load_specimens(folder: File) -> Specimens:
    """Return the seals in a folder's pictures, for `match`.

    Each picture shows one seal, cropped or on a page, and gives it its name. The pictures in a subfolder
    are impressions of one die, which has the subfolder's name. A picture that cannot serve is left out, with
    a warning.
    """
    top = Path(folder)
    if not top.is_dir():
        raise InputError(
            f"{folder}: there is no such folder. Name a folder with a picture of each known seal."
        )
    files = [
        (entry.name if entry.is_dir() else entry.stem, file)
        for entry in sorted(top.iterdir())
        for file in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if file.suffix.lower() in FORMATS and not any(part[0] == "." for part in file.relative_to(top).parts)
    ]
    if not files:
        raise InputError(
            f"{folder}: no specimens here. Add a picture of each known seal: {', '.join(FORMATS)}."
        )
    loaded, errors = [], []
    for name, file in files:
        try:
            loaded.append((name, _specimen(file)))
        except InputError as error:
            errors.append(error)
    if not loaded:
        raise errors[0]
    for skipped in errors:
        log.warning("%s It is left out, so its seal matches no specimen.", skipped)
    return Specimens.of([name for name, _ in loaded], [seal for _, seal in loaded])


def _specimen(file: Path) -> Impression:
    seals = [seal for page in read_pages(file) for seal in _cut_out(file, page) or _seals_shown(page)]
    if not (seals := [seal for seal in seals if len(seal.points())]):
        raise InputError(f"{file}: no seal was found in this specimen. Crop it to the seal, or take it out.")
    if len(seals) > 1:
        raise InputError(f"{file}: this specimen shows {len(seals)} seals. Crop it to one of them.")
    return seals[0]


def _cut_out(file: Path, page: Page) -> list[Impression]:
    """Return the seal of a picture with a transparent ground. Its ink is known, and need not be found."""
    if page.format != "PNG" or max(page.rgb.shape) > 2 * MAX_CROP_SIDE:
        return []
    with Image.open(file) as image:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"), np.float32) / 255
    # A picture of a page or of a crop may have transparent corners, but its paper is opaque.
    if alpha.min() > 0 or alpha.shape != page.rgb.shape[:2]:
        return []
    if (page.rgb[alpha > 0.9].min(axis=1) > PAPER_LEVEL).sum() > alpha.sum() / 4:
        return []
    ink = np.pad(alpha, max(alpha.shape) // 4).astype(np.float32)
    return [Impression.of(ink, 0 * ink)]


def _seals_shown(page: PageLike) -> Iterator[Impression]:
    """Yield the seals in a specimen's picture, which may be a page or a crop."""
    rgb = as_rgb(page)
    found: Segmentation = classify(page)
    seals = [mark for mark in found.marks if mark.kind == "seal"]
    is_crop = max(rgb.shape) <= MAX_CROP_SIDE and not any(_are_two(*pair) for pair in combinations(seals, 2))
    if is_crop and _pieces(whole := one_seal(rgb, found)) <= MAX_PIECES:
        found = whole
    elif any(mark.shape != "line" for mark in seals):  # a stamped date beside a seal is not a second seal
        found = replace(found, marks=[mark for mark in found.marks if mark.shape != "line"])
    yield from _impressions(page, found).values()


def _are_two(one: Mark, other: Mark) -> bool:
    """Tell two seals from two pieces of one, which lie close together and do not each have a rim."""
    if min(one.score, other.score) < MIN_WHOLE_SCORE and not {one.shape, other.shape} <= {"round", "oval"}:
        return False
    if {one.shape, other.shape} <= {"round", "oval", "rectangle"}:
        return (one.box & other.box).area < min(one.box.area, other.box.area) / 2
    gap = max(min(mark.box.width, mark.box.height) for mark in (one, other))
    return not (one.box.grown(gap) & other.box).area


def _pieces(found: Segmentation) -> int:
    _, stats, _ = components(found.marks[0].ink)
    return int((stats[:, cv2.CC_STAT_AREA] > 12).sum())  # specks aside


def _impressions(page: PageLike, found: Segmentation) -> dict[int, Impression]:
    return {number: seal for number, (_, seal) in separated_seals(page, found).items()}


@threads.limited()
def separated_seals(page: PageLike, found: Segmentation) -> dict[int, tuple[Cutout, Impression]]:
    """Return each seal's cut-out, and its ink with where print or pen hides it, by its place in `found`."""
    rgb, (across, down) = page_of(page, found), stretch_of(page)
    places = [number for number, mark in enumerate(found.marks) if mark.kind == "seal"]
    seals, nearby = {}, np.ones((3, 3), np.uint8)
    for number, cutout in zip(places, extract(rgb, found, ("seal", "line")), strict=True):
        # Bare paper around the seal is evidence too: a specimen's ink there is missing, not hidden.
        box = cutout.box.grown(max(cutout.box.width, cutout.box.height) // 4) & Box.whole(rgb)
        ink = np.zeros((box.height, box.width), np.float32)
        ink[cutout.box.inside(box).slices] = cutout.rgba[..., 3] / 255
        # Print shows best in the channel that the seal's ink lets through.
        light = rgb[box.slices][..., np.argmax(cutout.mark.color)]
        paper = float(np.percentile(light[::3, ::3], 80))
        own = float(max(cutout.mark.color))
        if same_hue(cutout.mark.color, BLACK) and (ink > 0.5).any():  # its dense spots are as dark as print
            own = min(own, float(np.percentile(light[ink > 0.5], DENSE_PERCENTILE)))
        left = paper + min(own - paper, 0) * cv2.dilate(ink, nearby)
        hidden = (light < MAX_COVERED_LIGHT * left - 12) | (found.mask[box.slices] & Ink.SIGNATURE > 0)
        seal = Impression.of(ink, np.asarray(cv2.dilate(hidden.astype(np.float32), nearby), np.float32))
        seals[number] = (
            cutout,
            Impression(np.asarray(cv2.resize(seal.planes, None, fx=across, fy=down), np.uint8)),
        )
    return seals
