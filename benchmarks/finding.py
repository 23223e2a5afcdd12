"""Finding marks on A4 pages, beside a neural page detector that gives only boxes."""

import logging
from functools import partial
from statistics import median

import cv2
from rapid_layout import RapidLayout

import sealseg
from benchmarks import harness
from benchmarks.harness import A4, SEALSEG, Bench, faster, peak_megabytes, row, seconds, within

PAGES = 8


def run(bench: Bench) -> None:
    logging.disable(logging.INFO)  # the peer logs each call
    pages, peer = [bench.page(index) for index in range(PAGES)], RapidLayout()
    ours, theirs = (
        median(seconds(partial(find, page)) for page in pages) for find in (sealseg.classify, peer)
    )
    faster("`sealseg.classify`", ours, "rapid-layout", theirs)

    command = (SEALSEG, "classify", bench.bmp, "-m", "builtin", "-o", bench.work / "overlay.bmp")
    whole = seconds(lambda: harness.run(*command), 9)
    within("`sealseg classify`, BMP to BMP", whole, "copying the BMP", bench.copy_seconds())
    row("its memory", f"{peak_megabytes(*command):.0f} MB")

    masks = [cv2.resize(bench.labeled_page(n)[1], A4, interpolation=cv2.INTER_NEAREST) for n in range(PAGES)]
    teaching = seconds(lambda: sealseg.train(pages, masks), 3)
    within(f"`sealseg.train`, {PAGES} pages with masks", teaching, "classifying them", PAGES * ours)
