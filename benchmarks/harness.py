"""What the benchmarks share: pages to work on, a stopwatch, and the table of results."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from PIL import Image

import sealseg
from sealseg.types import Mask, Rgb

A4 = (2480, 3508)  # at 300 dpi
MAX_TRIED = 20
SEALSEG = str(Path(sys.executable).with_name("sealseg"))
COPY = "import sys, numpy, click; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2])"


@dataclass(frozen=True)
class Bench:
    """One run. `scans` is a folder of real pages with NAME.seal.png masks, or None for generated ones."""

    work: Path
    scans: Path | None

    def page(self, index: int = 0) -> Rgb:
        """Return an A4 page at 300 dpi, a different one for each index."""
        rgb, _ = self.labeled_page(index)
        return np.asarray(Image.fromarray(rgb).resize(A4, Image.Resampling.BICUBIC))

    def labeled_page(self, index: int) -> tuple[Rgb, Mask]:
        """Return a page at its own size, with its true mask."""
        if self.scans is None:
            return _generated_page(index)
        masks = sorted(self.scans.glob("*.seal.png"))
        mask = masks[index % len(masks)]
        name = mask.name.removesuffix(".seal.png")
        image = next(path for path in self.scans.glob(f"{name}.*") if path.stem == name)
        seal = np.asarray(Image.open(mask).convert("L")) > 127
        return np.asarray(Image.open(image).convert("RGB")), seal.astype(np.uint8)

    @cached_property
    def sealed(self) -> Rgb:
        """The first A4 page from which a seal is removed. On any other, there would be no removal to time."""
        for page in map(self.page, range(MAX_TRIED)):
            if set(sealseg.clean(page, sealseg.classify(page)).removed) - {"no"}:
                return page
        raise SystemExit(f"None of the first {MAX_TRIED} pages has a seal that sealseg removes.")

    @cached_property
    def bmp(self) -> Path:
        """The first A4 page as a BMP file."""
        path = self.work / "a4.bmp"
        Image.fromarray(self.page()).save(path)
        return path

    def copy_seconds(self) -> float:
        """Time the yardstick for whole commands: a process that only copies the BMP."""
        return seconds(lambda: run(sys.executable, "-c", COPY, self.bmp, self.work / "copy.bmp"), 9)


@cache
def _generated_page(index: int) -> tuple[Rgb, Mask]:
    from training.samples import invoice

    return invoice(seed=index, size=A4)


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)


def peak_megabytes(*command: object) -> float:
    """Return the most memory that one of a command's processes held."""
    # A child's peak starts at its parent's size, so a small process in between does the measuring.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output([sys.executable, "-c", measure, *map(str, command)])
    return int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def row(work: str, ours: str, peer: str = "", verdict: str = "") -> None:
    """Print one line of the results, as a row of a Markdown table."""
    print(f"| {work} | {ours} | {peer} | {verdict} |", flush=True)


def faster(work: str, ours: float, peer: str, theirs: float) -> None:
    """Report two times, and how many times as fast ours is."""
    ratio = theirs / ours
    row(work, duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:.{2 if ratio < 10 else 0}f}x as fast")


def within(work: str, ours: float, peer: str, theirs: float) -> None:
    """Report two times, and ours as a multiple of theirs."""
    row(work, duration(ours), f"{peer}: {duration(theirs)}", f"{ours / theirs:.2f}x its time")


def duration(time: float) -> str:
    return f"{time * 1000:.3g} ms" if time < 0.9995 else f"{time:.3g} s"
