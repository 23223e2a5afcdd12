"""Removing a seal beside inpainting it, and the memory that a long PDF needs."""

import io
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pikepdf
from PIL import Image

import sealseg
from benchmarks.harness import SEALSEG, Bench, faster, peak_megabytes, row, seconds, within
from sealseg.detect.instances import ink_in
from sealseg.separate.policy import Selection
from sealseg.types import Box, Rgb


def run(bench: Bench) -> None:
    rgb = bench.sealed
    found = sealseg.classify(rgb)
    seals = Selection.of("seal").among(found).values()
    mask = np.any([ink_in(Box.whole(rgb), seal) for seal in seals], axis=0).astype(np.uint8)
    ours = seconds(lambda: sealseg.remove(rgb, found), 9)
    telea = seconds(lambda: cv2.inpaint(rgb, mask, 3, cv2.INPAINT_TELEA))
    faster(f"`remove`, A4, {mask.sum():,} pixels of ink", ours, "OpenCV Telea, radius 3", telea)

    within("the same", ours, "finding the page's marks", seconds(lambda: sealseg.classify(rgb), 9))

    Image.fromarray(rgb).save(bench.work / "a4.pdf", resolution=300, quality=90)
    Image.fromarray(rgb).save(bench.work / "a4.jpg", quality=90)
    for name in ("a4.jpg", "a4.pdf"):
        redact, remove = (
            seconds(partial(function, bench.work / name, bench.work / f"out.{name}"))
            for function in (sealseg.redact_files, sealseg.remove_files)
        )
        within(f"`redact_files`, an A4 {name[3:].upper()}", redact, "`remove_files`", remove)

    short, long = (_peak(rgb, pages, bench.work) for pages in (20, 200))
    verdict = f"{long / short:.2f}x its memory"
    row("`sealseg remove`, a PDF of 200 scans", f"{long:.0f} MB", f"20 scans: {short:.0f} MB", verdict)


def _peak(rgb: Rgb, pages: int, work: Path) -> float:
    """Clean a PDF with a seal on every page. Each scan differs, or the result would store it only once."""
    source, scan = work / f"{pages}.pdf", Image.fromarray(rgb).reduce(2)
    with pikepdf.new() as pdf:
        for number in range(pages):
            scan.paste((number,) * 3, (0, 0, 16, 16))
            scan.save(file := io.BytesIO(), "PDF", resolution=150, quality=90)
            with pikepdf.open(file) as single:
                pdf.pages.extend(single.pages)
        pdf.save(source)
    return peak_megabytes(SEALSEG, "remove", source, "-o", work / "clean.pdf", "-m", "builtin", "--jobs", 1)
