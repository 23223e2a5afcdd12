"""Sort the seals of all pages by their die."""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image

from sealseg import threads
from sealseg.api.arguments import ModelLike
from sealseg.api.recognizing import separated_seals
from sealseg.batch.tasks import Result
from sealseg.detect.regions import RegionLike
from sealseg.io.formats import Page
from sealseg.io.images import write_picture
from sealseg.io.outputs import make_folder, write_output
from sealseg.jobs.request import BatchOptions, Files, Request
from sealseg.jobs.search import Search
from sealseg.recognize.grouping import group, quality
from sealseg.recognize.impression import Impression
from sealseg.report.page import Fields, PageReport
from sealseg.types import File

MAX_CUTOUTS = 3  # that are written for each die
_OWN_CUTOUT = re.compile(r"die-\d+/impression-\d+\.png")

Seal = tuple[PageReport, Fields]  # a page, and what its job carried along of one seal


def group_files(
    files: Files,
    output: File | None = None,
    *,
    crop: bool = False,
    model: ModelLike = None,
    region: RegionLike | None = None,
    **options: Unpack[BatchOptions],
) -> list[PageReport]:
    """Return reports in which the seals of one die have the same `die`, as `sealseg group` does.

    `output` gets a folder for each die with its best cut-outs, and then serves `match_files` as specimens.
    """
    request, folder = Request("group", files, options), Path(output) if output else None
    search = Search.of(request, model, region, crop=crop)
    job, passed_over = Group(search, bool(folder)), [folder] if folder else []
    return request.run(job, search.name, passed_over=passed_over, finish=partial(_with_dies, folder))


@dataclass(frozen=True)
class Group:
    """Finds and separates a page's seals. They are compared once all pages are done."""

    search: Search
    keeps_cutouts: bool

    def __call__(self, page: Page, result: Result) -> None:
        found, report = self.search.find(page, result), result.report
        # A stamped date differs every day, and is no die to look for.
        report.take(found, ("seal", "line") if self.search.crop else ("seal",))
        for place, (cutout, seal) in separated_seals(page, found).items():
            if place in report.subjects:
                carried = {"place": place, "quality": quality(seal), "impression": _png(seal.planes)}
                report.carried.append(
                    carried | ({"cutout": _png(cutout.rgba, page)} if self.keeps_cutouts else {})
                )
        self.search.illustrate(page, found, report)


def _with_dies(folder: Path | None, pages: Iterator[PageReport]) -> list[PageReport]:
    if folder:
        make_folder(folder)  # so that a bad name fails before the work, and not after it
    reports = list(pages)
    seals = [(report, carried) for report in reports for carried in report.carried]

    def impression(number: int) -> Impression:
        return Impression(np.array(Image.open(io.BytesIO(base64.b64decode(seals[number][1]["impression"])))))

    with threads.limited():
        dies = group([carried["quality"] for _, carried in seals], impression)
    named = {f"die-{number}": [seals[member] for member in members] for number, members in enumerate(dies, 1)}
    for name, members in named.items():
        for report, carried in members:
            (report.marks or [])[carried["place"]]["die"] = name
    if folder:
        _write_specimens(folder, named)
    for report in reports:
        report.carried = []
    return reports


def _write_specimens(folder: Path, dies: dict[str, list[Seal]]) -> None:
    # An earlier run numbered other dies, and its cut-outs would be taken for impressions of these.
    for old in sorted(folder.glob("die-*/impression-*.png")):
        if _OWN_CUTOUT.fullmatch(old.relative_to(folder).as_posix()):
            old.unlink()
            with suppress(OSError):  # it holds more
                old.parent.rmdir()
    for name, members in dies.items():
        make_folder(folder / name)
        for rank, (report, carried) in enumerate(members[:MAX_CUTOUTS], 1):
            target = folder / name / f"impression-{rank}.png"
            write_output(target, base64.b64decode(carried["cutout"]), [report.file])
            (report.marks or [])[carried["place"]]["file"] = str(target)
            report.written.append(str(target))


def _png(pixels: np.ndarray, page: Page | None = None) -> str:
    write_picture(file := io.BytesIO(), pixels, "PNG", page.dpi if page else None)
    return base64.b64encode(file.getvalue()).decode()
