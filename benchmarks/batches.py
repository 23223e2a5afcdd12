"""Batches: two cores against one, Dask against local workers, and memory against the number of pages."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from distributed import LocalCluster
from PIL import Image

from benchmarks.harness import SEALSEG, Bench, faster, peak_megabytes, row, seconds
from benchmarks.harness import run as run_command

PAGES = 200
DIFFERENT_PAGES = 10
SMALL = (248, 351)  # pages for the memory runs, in which only their number matters
FLAT = 1.1


@mock.patch.dict(os.environ)  # Dask leaves settings behind that would slow the later benchmarks
def run(bench: Bench) -> None:
    os.environ["XDG_CACHE_HOME"] = str(bench.work / "cache")
    pages = [Image.fromarray(bench.page(index)) for index in range(DIFFERENT_PAGES)]
    _speed(bench, _folder(bench.work / "batch", pages, PAGES))
    _memory(bench, [page.resize(SMALL) for page in pages])


def _speed(bench: Bench, folder: Path) -> None:
    def time(*options: object) -> float:
        command = (SEALSEG, "classify", folder, "-m", "builtin", "--json", "-o", bench.work / "overlays")
        return seconds(lambda: run_command(*command, *options), 1)

    one, two = time("--jobs", 1), time("--jobs", 2)
    work = f"`classify`, {PAGES} A4 JPEGs to overlays and JSON"
    faster(f"{work}, `--jobs 2`", two, "`--jobs 1`", one, 1.8)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
    ) as cluster:
        faster(
            f"{work}, two Dask workers",
            time("--scheduler", cluster.scheduler_address),
            "`--jobs 2`",
            two,
            0.85,
        )
    per_core = PAGES / two / 2
    row(
        "rate",
        f"{per_core:.2f} pages a second a core",
        "",
        f"{1e6 / 86_400 / per_core:.1f} cores for a million a day",
    )


def _memory(bench: Bench, pages: Sequence[Image.Image]) -> None:
    few, many = (
        peak_megabytes(
            *(SEALSEG, "classify", _folder(bench.work / f"small-{count}", pages, count), "-m", "builtin"),
            *("--color-only", "--json", "-o", bench.work / "small", "--report", bench.work / "report.html"),
        )
        for count in (PAGES, 10 * PAGES)
    )
    verdict = f"{many / few:.2f}x (limit {FLAT}x{', **missed**' if many / few > FLAT else ''})"
    row(f"peak memory, {10 * PAGES:,} small pages", f"{many:.0f} MB", f"{PAGES} pages: {few:.0f} MB", verdict)


def _folder(folder: Path, pages: Sequence[Image.Image], count: int) -> Path:
    """Fill a folder with JPEGs, going round the pages."""
    folder.mkdir()
    for number in range(count):
        path = folder / f"{number:04}.jpg"
        if number < len(pages):
            pages[number].save(path, quality=90, dpi=(300, 300))
        else:
            path.hardlink_to(folder / f"{number % len(pages):04}.jpg")
    return folder
