"""Batches: two cores against one, Dask, the cost of reports, and memory against the number of pages."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from distributed import LocalCluster
from PIL import Image

from benchmarks.harness import SEALSEG, Bench, faster, peak_megabytes, row, seconds, within
from benchmarks.harness import run as run_command
from benchmarks.scaling import SPECIMENS

PAGES = 200
DIFFERENT_PAGES = 10
SMALL = (248, 351)  # pages for the memory runs, in which only their number matters
FEWER_PAGES = 60  # for the commands that take longer than `classify`
COMMANDS = ("classify", "remove", "extract", "read", "match", "flatten")


@mock.patch.dict(os.environ)  # Dask leaves settings behind that would slow the later benchmarks
def run(bench: Bench) -> None:
    os.environ["XDG_CACHE_HOME"] = str(bench.work / "cache")
    pages = [Image.fromarray(bench.page(index)) for index in range(DIFFERENT_PAGES)]
    _speed(bench, _folder(bench.work / "batch", pages, PAGES))
    fewer, small = _folder(bench.work / "fewer", pages, FEWER_PAGES), [page.resize(SMALL) for page in pages]
    folders = [_folder(bench.work / f"small-{count}", small, count) for count in (PAGES, 10 * PAGES)]
    for command in COMMANDS[1:]:
        _compare(bench, command, fewer, f"`{command}`, {FEWER_PAGES} A4 JPEGs")
    for command in COMMANDS:
        _memory(bench, command, folders)


def _words(bench: Bench, command: str, folder: Path, reported: bool = False) -> list[object]:
    words = [SEALSEG, command, folder, "--json"]
    words += {"read": [], "match": ["--specimens", SPECIMENS]}.get(command, ["-o", bench.work / "results"])
    if command != "flatten":
        reports = [f"--report={bench.work}/report.{kind}" for kind in ("html", "csv", "json") if reported]
        words += ["-m", "builtin", *reports]
    return words


def _time(*words: object) -> float:
    return seconds(lambda: run_command(*words), 1)


def _compare(bench: Bench, command: str, folder: Path, work: str) -> float:
    """Return the time on two cores, and report it beside that on one and that with all three reports."""
    one, two = (_time(*_words(bench, command, folder), "--jobs", jobs) for jobs in (1, 2))
    faster(f"{work}, `--jobs 2`", two, "`--jobs 1`", one)
    if command != "flatten":
        reported = _time(*_words(bench, command, folder, reported=True), "--jobs", 2)
        within(f"{work}, with HTML, CSV and COCO", reported, "without", two)
    return two


def _speed(bench: Bench, folder: Path) -> None:
    work = f"`classify`, {PAGES} A4 JPEGs to overlays and JSON"
    two = _compare(bench, "classify", folder, work)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
    ) as cluster:
        faster(
            f"{work}, two Dask workers",
            _time(*_words(bench, "classify", folder), "--scheduler", cluster.scheduler_address),
            "`--jobs 2`",
            two,
        )
    per_core = PAGES / two / 2
    row(
        "rate",
        f"{per_core:.2f} pages a second a core",
        "",
        f"{1e6 / 86_400 / per_core:.1f} cores for a million a day",
    )


def _memory(bench: Bench, command: str, folders: Sequence[Path]) -> None:
    few, many = (peak_megabytes(*_words(bench, command, folder, reported=True)) for folder in folders)
    verdict = f"{many / few:.2f}x its memory"
    row(
        f"`{command}`, peak memory, {10 * PAGES:,} small pages",
        f"{many:.0f} MB",
        f"{PAGES} pages: {few:.0f} MB",
        verdict,
    )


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
