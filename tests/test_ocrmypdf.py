"""The plugin, in the real OCRmyPDF."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sealseg import read_pages
from tests.pdf.pdfs import text_of
from training.samples import TERMS, Page

pytestmark = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


def test_ocr_reads_the_text_under_a_seal_that_the_page_keeps(empty_folder):
    page = Page(1, (1654, 1100), 210)
    page.print(20, 40, TERMS, 4)
    page.stamp(90, 50, ("HARBOR SUPPLIES", "OFFICE"), (60, 70, 190))
    Image.fromarray(page.scan((250, 250, 246))[0]).save("in.pdf", dpi=(200, 200), quality=90)

    def lines_read(*options):
        command = [
            sys.executable,
            "-m",
            "ocrmypdf",
            "--output-type",
            "pdf",
            "-O0",
            *options,
            "in.pdf",
            "out.pdf",
        ]
        subprocess.run(command, check=True, capture_output=True)
        return sum("".join(line.split()) in text_of(Path("out.pdf")) for line in TERMS.splitlines())

    assert lines_read() < lines_read("--plugin", "sealseg.ocrmypdf") == 4
    assert np.array_equal(*(next(read_pages(name)).rgb for name in ("in.pdf", "out.pdf")))
