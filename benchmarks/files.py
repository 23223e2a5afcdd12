"""Reading and writing pages beside Pillow, and cleaning a PDF whose page has a million strokes."""

import io
from functools import partial

import numpy as np
import pikepdf
from pikepdf import Name
from PIL import Image

import sealseg
from benchmarks.harness import A4, SEALSEG, Bench, duration, faster, peak_megabytes, row, seconds, within
from sealseg.documents.reading import read_page
from sealseg.io.images import write_picture

PILLOWS_QUICKEST = {"compress_level": 1, "compress_type": 3}  # zlib's run-length strategy
STROKES, STRIP_ROWS = 1_000_000, 32


def run(bench: Bench) -> None:
    Image.fromarray(bench.page()).save(source := bench.work / "a4.png", dpi=(300, 300))

    def ours() -> int:
        page = read_page(source)
        write_picture(file := io.BytesIO(), page.rgb, "PNG", page.dpi, note="Changed")
        return file.tell()

    def pillow() -> int:
        with Image.open(source) as image:
            Image.fromarray(np.asarray(image)).save(file := io.BytesIO(), "PNG", **PILLOWS_QUICKEST)
        return file.tell()

    faster("A4 PNG in, PNG out", seconds(ours), "Pillow at its quickest", seconds(pillow))
    size, theirs = ours() / 1e6, pillow() / 1e6
    row(
        "the file that it writes",
        f"{size:.2f} MB",
        f"Pillow: {theirs:.2f} MB",
        f"{size / theirs:.2f}x its size",
    )
    _strips(bench)
    _strokes(bench)


def _strips(bench: Bench) -> None:
    page, times = bench.sealed, []
    for rows in (STRIP_ROWS, len(page)):
        with pikepdf.new() as pdf:
            sheet, point = pdf.add_blank_page(page_size=np.multiply(A4, 72 / 300).tolist()), 72 / 300
            for top in range(0, len(page), rows):
                Image.fromarray(strip := page[top : top + rows]).save(
                    file := io.BytesIO(), "JPEG", quality=90
                )
                image = pdf.make_stream(
                    file.getvalue(), Subtype=Name.Image, Width=A4[0], Height=len(strip), BitsPerComponent=8,
                    ColorSpace=Name.DeviceRGB, Filter=Name.DCTDecode,
                )  # fmt: skip
                placing = np.multiply([A4[0], 0, 0, len(strip), 0, len(page) - top - len(strip)], point)
                name = sheet.add_resource(image, Name.XObject)
                sheet.contents_add(f"q {' '.join(map(str, placing))} cm {name} Do Q ".encode())
            pdf.save(source := bench.work / "strips.pdf")
        times.append(seconds(partial(sealseg.remove_files, source, bench.work / "clean.pdf"), 3))
    within(f"`remove_files`, an A4 scan in strips of {STRIP_ROWS} rows", times[0], "as one image", times[1])


def _strokes(bench: Bench) -> None:
    Image.fromarray(bench.sealed).save(scan := io.BytesIO(), "PDF", resolution=300, quality=90)
    starts = np.random.default_rng(0).integers(0, 595, (STROKES, 2)).tolist()
    lines = b"".join(b"%d %d m %d %d l S\n" % (x, y, x + 2, y + 1) for x, y in starts)
    with pikepdf.open(scan) as pdf:
        pdf.pages[0].contents_add(pdf.make_stream(lines), prepend=True)
        pdf.save(source := bench.work / "strokes.pdf")
    peaks, command = [], (SEALSEG, "remove", source, "-o", bench.work / "clean.pdf", "-m", "builtin")
    time = seconds(lambda: peaks.append(peak_megabytes(*command)), 1)
    row(f"`sealseg remove`, a PDF page of {STROKES:,} strokes", f"{duration(time)}, {peaks[0]:.0f} MB")
