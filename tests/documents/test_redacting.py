"""`redact`, with poppler as a second reader of what it writes."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pikepdf
import pytest
from pikepdf import AttachedFileSpec, Dictionary
from PIL import Image

import sealseg as library
from sealseg import Box, read_pages
from sealseg.detect.candidates import Candidate
from sealseg.detect.detector import Detector
from sealseg.documents import redacting
from tests.conftest import SAMPLES
from tests.pdf.pdfs import add_page, annotate, form, image, text_of
from tests.stamped import encoded

needs_poppler = pytest.mark.skipif(not shutil.which("pdfimages"), reason="needs poppler")
A4 = b"q 595 0 0 842 0 0 cm /Scan Do Q "


def poppler(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def a4_page(pdf, content, **objects):
    page = add_page(pdf, content, **objects)
    page.MediaBox = [0, 0, 595, 842]
    return page


def shown(x, y, words, mode=0):
    return b"BT %d Tr /Font 11 Tf %d %d Td (%s) Tj ET " % (mode, x, y, words)


@pytest.mark.parametrize("extension", ["png", "jpg", "bmp", "tif", "pdf"])
def test_every_stroke_is_covered_and_the_rest_stays(sealseg, invoice, truth, extension):
    shutil.copy(SAMPLES / "invoice.jpg", "a.jpg")
    (line,) = sealseg("redact", "a.jpg", "-o", f"b.{extension}", "--json").lines
    (page,) = read_pages(f"b.{extension}")
    assert page.rgb[truth > 0].max() <= 8
    assert np.abs(page.rgb[:1000].astype(int) - invoice[:1000]).mean() < 1.5
    assert sum(Box(*box).area for box in line["redacted"]) < 0.1 * truth.size


def test_only_the_kinds_asked_for_and_the_added_boxes_are_covered(sealseg, invoice, truth):
    Image.fromarray(invoice).save("a.png")
    sealseg("redact", "a.png", "--kind", "signature", "--also", "10,10,90,50", "--also", "1:0%,50%,10%,55%")
    (page,) = read_pages("a.redacted.png")
    assert page.rgb[truth == 2].max() == page.rgb[10:50, 10:90].max() == page.rgb[877:964, :124].max() == 0
    assert np.array_equal(page.rgb[truth == 1], invoice[truth == 1])
    assert "names page 2" in sealseg("redact", "a.png", "--also", "2:10,10,90,50", status=3).stderr


def test_a_weak_suspect_is_covered_and_a_near_miss_goes_to_a_person(sealseg, invoice, monkeypatch):
    Image.fromarray(invoice).save("a.png")
    weak = [
        Candidate(Box(50, y, 150, y + 40), {"pen": 0.9, "signature": score})
        for y, score in ((50, 0.15), (600, 0.04), (900, 0.01))
    ]
    monkeypatch.setattr(Detector, "candidates", lambda *_: weak)
    (report,) = library.redact_files("a.png", reports="r.html")
    assert ([mark["redacted"] for mark in report.marks], report.status) == ([True, False], ["uncovered"])
    assert "holds unredacted pictures" in Path("r.html").read_text()


def test_a_mark_that_its_user_dismissed_is_not_covered(sealseg, invoice, truth):
    Image.fromarray(invoice).save("a.png")
    on_seal, on_pen = (np.argwhere(ink == truth.T)[::300].tolist() for ink in (1, 2))
    model = library.train(invoice, {"background": [*on_seal, (20, 20)], "signature": on_pen})
    library.redact_files("a.png", model=model)
    (page,) = read_pages("a.redacted.png")
    assert page.rgb[truth == 2].max() == 0
    assert np.array_equal(page.rgb[truth == 1], invoice[truth == 1])


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_no_metadata_comes_along(sealseg, invoice, extension):
    exif = Image.Exif()
    exif[315] = "Signed by A. Private"
    Image.fromarray(invoice).save(f"a.{extension}", exif=exif)
    sealseg("redact", f"a.{extension}")
    assert b"A. Private" in Path(f"a.{extension}").read_bytes()
    assert b"A. Private" not in Path(f"a.redacted.{extension}").read_bytes()


@needs_poppler
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_second_reader_recovers_nothing_from_a_pdf(sealseg, invoice, truth, rotation):
    pdf, seal = pikepdf.new(), Box.around(truth & 1 > 0)
    x, y = (seal.x0 + seal.x1) // 2 * 595 // 1240, 842 - (seal.y0 + seal.y1) // 2 * 842 // 1754
    words = (
        shown(x - 15, y, b"SECRET", 3)
        + shown(60, 100, b"Public notice")
        + b"0 g 55 45 90 20 re f "
        + shown(60, 50, b"SECRET")
    )
    first = a4_page(pdf, A4 + words, Scan=(scan := image(pdf, invoice)))
    first.Rotate, first.Thumb = rotation, image(pdf, invoice[::8, ::8].copy())
    annotate(
        pdf, first, "Widget", form(pdf, b""), [x, y, x + 9, y + 9], FT=pikepdf.Name.Tx, T="name", V="SECRET"
    )
    a4_page(pdf, shown(60, 700, b"Second page") + b"q 595 0 0 842 600 0 cm /Scan Do Q", Scan=scan)
    pdf.attachments["copy.png"] = AttachedFileSpec(pdf, encoded(invoice, "PNG"))
    pdf.Root.PieceInfo, pdf.docinfo["/Author"] = Dictionary(Editor=pdf.make_stream(b"SECRET")), "SECRET"
    pdf.save("a.pdf")
    sealseg("redact", "a.pdf", "--pages", "1")

    assert " ".join(poppler("pdftotext", "a.redacted.pdf", "-").split()) == "Public notice Second page"
    assert text_of(Path("a.redacted.pdf")) == "Publicnotice"
    assert poppler("pdfdetach", "-list", "a.redacted.pdf").startswith("0 embedded")
    poppler("pdfimages", "-png", "a.redacted.pdf", "found")
    one, two = (np.asarray(Image.open(file).convert("RGB")) for file in sorted(Path().glob("found-*")))
    assert np.rot90(one, rotation // 90)[truth > 0].max() <= 8
    assert np.ptp(two, axis=2).max() == 0
    with pikepdf.open("a.redacted.pdf") as written:
        written.save(
            "plain.pdf", compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.generalized
        )
    assert b"SECRET" not in Path("plain.pdf").read_bytes()


@pytest.mark.parametrize("extension", ["png", "tif", "pdf"])
def test_a_result_that_fails_its_check_is_not_written(sealseg, invoice, files, monkeypatch, extension):
    Image.fromarray(invoice).save("a.png")
    monkeypatch.setattr(redacting, "blacked_out", lambda rgb, boxes: rgb)
    assert (
        "a box on page 1 is not black" in sealseg("redact", "a.png", "-o", f"b.{extension}", status=3).stderr
    )
    assert files() == ["a.png"]
