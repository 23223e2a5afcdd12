"""Every command on small and large pages, on hard pages and in each format, by the CLI and by Python."""

import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import sealseg
from benchmarks.harness import A4, SEALSEG, Bench, duration, peak_megabytes, row, seconds, within
from benchmarks.harness import run as run_command
from sealseg.api.recognizing import load_specimens, match, read
from sealseg.learn.inks import find_inks
from sealseg.types import Rgb

SMALL, LARGE = (1568, 2218), (4960, 7016)  # A4 at 190 and at 600 dpi: ten times the pixels
POINTS = 10  # labeled in each class
EXTENSIONS = ("bmp", "png", "jpg", "tif", "pdf")
PAGE = 17  # not one of the first few, which the other benchmarks use
SPECIMENS = Path(__file__).parents[1] / "samples/specimens"

_specimens = cache(lambda: load_specimens(SPECIMENS))

# The commands that need no labels, with the same work in Python.
ON_PAGES: dict[str, Callable[[Rgb], object]] = {
    "classify": sealseg.classify,
    "classify --color-only": lambda rgb: sealseg.classify(rgb, color_only=True),
    "remove": lambda rgb: sealseg.remove(rgb, sealseg.classify(rgb)),
    "extract": lambda rgb: sealseg.extract(rgb, sealseg.classify(rgb)),
    "read": lambda rgb: read(rgb, sealseg.classify(rgb)),
    "match": lambda rgb: match(rgb, sealseg.classify(rgb), _specimens()),
    "flatten": sealseg.flatten,
    "inks": find_inks,
}
ON_LABELS = ("sample", "train", "evaluate", "compare")


def run(bench: Bench) -> None:
    folder = bench.work / "scaling"
    folder.mkdir()
    small, large = (_labeled_page(bench, folder / f"{size[0]}.bmp", size) for size in (SMALL, LARGE))
    for work in ON_PAGES.values():
        work(bench.page(PAGE))  # so that no time in Python includes loading a model
    for command in (*ON_PAGES, *ON_LABELS):
        _growth(command, small, large)
    row("`inspect`", duration(seconds(lambda: run_command(SEALSEG, "inspect", "builtin"), 1)))
    _hard_pages(bench, folder)
    _formats(bench, folder)


def _growth(command: str, small: Path, large: Path) -> None:
    short, _ = _measure(command, small)
    long, megabytes = _measure(command, large)
    growth, per_pixel = long / short, megabytes * 1e6 / (LARGE[0] * LARGE[1])
    row(
        f"`{command}`, 35 million pixels",
        f"{duration(long)}{_in_python(command, large)}",
        f"a tenth of them: {duration(short)}{_in_python(command, small)}",
        f"{growth:.1f}x the time, {per_pixel:.1f} bytes a pixel",
    )


def _hard_pages(bench: Bench, folder: Path) -> None:
    pages = {
        "ordinary": bench.page(PAGE),
        "noise": np.random.default_rng(0).integers(0, 256, (A4[1], A4[0], 3), np.uint8),
        "halftone": np.dstack([_screen(degrees) for degrees in (15, 75, 0)]),
    }
    for name, rgb in pages.items():
        Image.fromarray(rgb).save(folder / f"{name}.bmp")
    for command in ON_PAGES:
        ordinary, *hard = (_measure(command, folder / f"{name}.bmp")[0] for name in pages)
        worst = list(pages)[1 + int(np.argmax(hard))]
        within(
            f"`{command}`, the slower of noise and halftone ({worst})",
            max(hard),
            "ordinary",
            ordinary,
        )


def _screen(degrees: float) -> Rgb:
    """Return one of a printer's screens of dots, which covers half of the paper."""
    y, x = np.ogrid[: A4[1], : A4[0]]
    turned = (x + 1j * y) * 0.9 * np.exp(1j * np.radians(degrees))
    return np.where(np.sin(turned.real) + np.sin(turned.imag) > 0, 245, 40).astype(np.uint8)


def _formats(bench: Bench, folder: Path) -> None:
    for extension in EXTENSIONS:
        path = folder / f"a4.{extension}"
        Image.fromarray(bench.page(PAGE)).save(path, dpi=(300, 300))
        times = [
            f"`{command}` {duration(_measure(command, path)[0])}"
            for command in ("classify", "remove", "flatten")
        ]
        reading = seconds(lambda path=path: list(sealseg.read_pages(path)), 3)
        row(
            f"A4 {extension.upper()}, file to file", ", ".join(times), "", f"`read_pages` {duration(reading)}"
        )


def _measure(command: str, page: Path) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one run."""
    name = command.split()[0]
    model = (
        ("-m", "builtin") if name in ("classify", "remove", "extract", "read", "match", "evaluate") else ()
    )
    more = {"train": ("-o", page.with_name("model.json")), "match": ("--specimens", SPECIMENS)}.get(name, ())
    start = time.perf_counter()
    megabytes = peak_megabytes(SEALSEG, *command.split(), page, *model, *more)
    return time.perf_counter() - start, megabytes


def _in_python(command: str, path: Path) -> str:
    """Time the same work in a process that is warm, without writing the result."""
    if command in ON_PAGES:
        taken = seconds(lambda: [ON_PAGES[command](page.rgb) for page in sealseg.read_pages(path)], 1)
    elif command == "train":
        taken = seconds(lambda: sealseg.train(path), 1)
    else:
        return ""
    return f" (Python: {duration(taken)})"


def _labeled_page(bench: Bench, path: Path, size: tuple[int, int]) -> Path:
    rgb, mask = bench.labeled_page(PAGE)
    Image.fromarray(rgb).resize(size, Image.Resampling.BICUBIC).save(path)
    random, scale = np.random.default_rng(0), np.divide(size, mask.shape[::-1])
    points = {
        name: ((random.choice(np.argwhere(mask == ink), POINTS)[:, ::-1] + 0.5) * scale).astype(int).tolist()
        for name, ink in (("seal", sealseg.Ink.SEAL), ("background", sealseg.Ink.BACKGROUND))
    }
    path.with_suffix(".labels.json").write_text(json.dumps(points))
    return path
