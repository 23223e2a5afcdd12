"""What a PDF holds of a mark besides what its page shows."""

import numpy as np
import pikepdf
import pytest
from pikepdf import AttachedFileSpec, Dictionary, Name

from sealseg import classify, read_pages, remove
from tests.pdf.pdfs import (
    PLACED,
    WHOLE,
    WORDS,
    add_page,
    annotate,
    cleaned,
    form,
    image,
    images_in,
    saved,
    seal_alpha,
    seal_image,
    text_of,
)
from tests.stamped import BLACK, RED, encoded, page, seal, stamped, text


def sealed_pdf():
    pdf = pikepdf.new()
    add_page(pdf, WORDS + PLACED, Seal=seal_image(pdf))
    return pdf


def test_the_source_of_a_hybrid_pdf_goes(tmp_path):
    pdf = sealed_pdf()
    pdf.trailer.AdditionalStreams = [
        Name("/application/vnd.oasis.opendocument.text"),
        pdf.make_stream(b"old source"),
    ]
    source = AttachedFileSpec(pdf, b"new source", mime_type="application/vnd.oasis.opendocument.text")
    pdf.attachments["Original.odt"] = source
    run = cleaned(pdf, tmp_path, compress_streams=False)
    assert b" source" in run.source.read_bytes()
    assert b" source" not in run.target.read_bytes()
    assert (run.removed, run.warnings) == (["full"], {})


def test_an_attached_picture_is_warned_of_and_an_invoices_xml_is_not(tmp_path):
    pdf = sealed_pdf()
    pdf.attachments["factur-x.xml"] = AttachedFileSpec(
        pdf, b"<?xml version='1.0'?><Invoice/>", filename="factur-x.xml"
    )
    assert not cleaned(pdf, tmp_path).warnings
    pdf.attachments["scan.png"] = AttachedFileSpec(pdf, encoded(stamped().rgb, "PNG"), filename="scan.png")
    run = cleaned(pdf, tmp_path)
    assert "'scan.png' may show the mark" in run.warnings[1]
    with pikepdf.open(run.target) as written:
        assert set(written.attachments) == {"factur-x.xml", "scan.png"}


@pytest.mark.parametrize(
    "copy",
    [b"q /Pale gs 90 0 0 90 20 20 cm /Seal Do Q", b"q 170 0 3 134 re W n 60 0 0 60 169 35 cm /Seal Do Q"],
)
def test_a_pale_copy_or_a_slice_of_the_picture_goes_from_every_chosen_page(tmp_path, copy):
    pdf = sealed_pdf()
    second = add_page(pdf, WORDS + copy, Seal=pdf.pages[0].Resources.XObject.Seal)
    second.Resources.ExtGState = Dictionary(Pale=Dictionary(ca=0.08))
    run = cleaned(pdf, tmp_path)
    assert not images_in(run.target)
    assert text_of(run.target, 1) == text_of(run.source, 1)
    assert "taken off this page too" in run.warnings[2]
    assert "still drawn on page 2" in cleaned(pdf, tmp_path, pages=[1]).warnings[1]


def test_a_picture_that_also_holds_something_else_stays_where_it_shows_that(tmp_path):
    pdf, alpha = pikepdf.new(), np.hstack([seal_alpha(), seal_alpha()])
    colors = np.hstack([np.full((281, 281, 3), color, np.uint8) for color in (RED, (20, 120, 60))])
    both = image(pdf, colors, "FlateDecode", SMask=image(pdf, alpha, "FlateDecode"))
    for left in (50, -10):
        add_page(pdf, b"q 50 35 60 60 re W n 120 0 0 60 %d 35 cm /Both Do Q" % left, Both=both)
    run = cleaned(pdf, tmp_path)
    assert np.array_equal(*(next(read_pages(file, [2])).rgb for file in (run.source, run.target)))
    assert "still drawn on page 2" in run.warnings[1]


def test_words_that_ocr_read_off_the_seal_go_and_the_pages_own_stay(tmp_path):
    pdf, scan = pikepdf.new(), page((text(rows=(30,)), BLACK), (seal(), RED))
    words = b"BT 3 Tr /Font 7 Tf 4 121 Td (Pay 41,907.25) Tj 57 -36 Td (NORTH BANK) Tj ET"
    add_page(pdf, WHOLE + words, Scan=image(pdf, scan))
    assert text_of(cleaned(pdf, tmp_path).target) == "Pay41,907.25"


def test_a_seals_words_in_one_run_with_the_pages_are_warned_of(tmp_path, caplog):
    pdf, scan = pikepdf.new(), page((text(rows=(30,)), BLACK), (seal(), RED))
    add_page(
        pdf,
        WHOLE + b"BT 3 Tr /Font 7 Tf 2 85 Td (Paid in full by the NORTH BANK) Tj ET",
        Scan=image(pdf, scan),
    )
    cleaned(pdf, tmp_path)
    assert "words that OCR read off" in caplog.text


def test_a_seal_that_the_cropbox_hides_is_warned_of(sealseg, invoice):
    pdf = pikepdf.new()
    sheet = add_page(pdf, b"1190 0 0 842 0 0 cm /Scan Do", Scan=image(pdf, np.hstack([invoice, invoice])))
    sheet.MediaBox, sheet.CropBox = [0, 0, 1190, 842], [0, 0, 595, 842]
    pdf.save("spread.pdf")
    (line,) = sealseg("remove", "spread.pdf", "--json").lines
    assert any("outside the page's CropBox" in warning for warning in line["warnings"])


@pytest.mark.parametrize(
    "look", [b"BT /Font 9 Tf 2 4 Td (for approval) Tj ET", b"1 1 0 rg 0 0 64 16 re f", None]
)
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_stamp_annotation_is_reported_and_removed_whatever_it_looks_like(sealseg, look, rotation):
    pdf = pikepdf.new()
    (sheet := add_page(pdf, WORDS)).Rotate = rotation
    (twin,) = read_pages(saved(pdf))
    annotate(pdf, sheet, "Stamp", look and form(pdf, look, (0, 0, 64, 16)), [40, 55, 104, 71])
    pdf.save("a.pdf")
    (line,) = sealseg("remove", "a.pdf", "--json").lines
    assert [(mark["kind"], mark["removed"]) for mark in line["marks"] if mark["score"] == 1] == [
        ("seal", "full")
    ]
    with pikepdf.open("a.clean.pdf") as written:
        assert not written.pages[0].Annots
    (stamped_page,) = read_pages("a.pdf")
    assert np.abs(remove(stamped_page, classify(stamped_page)).astype(int) - twin.rgb).max() <= 2


def test_run_length_content_is_read(tmp_path):
    pdf, content = sealed_pdf(), WORDS + PLACED
    pdf.pages[0].Contents.write(bytes([len(content) - 1]) + content + b"\x80", filter=Name.RunLengthDecode)
    run = cleaned(pdf, tmp_path, stream_decode_level=pikepdf.StreamDecodeLevel.none, compress_streams=False)
    assert (run.removed, images_in(run.target)) == (["full"], [])


@pytest.mark.parametrize("crop", [[0, 0, 0, 0], [10, 10, 10, 90]])
def test_an_empty_cropbox_stands_for_the_whole_page(tmp_path, crop):
    pdf = sealed_pdf()
    pdf.pages[0].CropBox = crop
    run = cleaned(pdf, tmp_path)
    assert (run.removed, images_in(run.target)) == (["full"], [])
