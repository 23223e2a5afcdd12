import io
import tracemalloc
import zlib

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from sealseg.documents.reading import read_page
from sealseg.documents.writing import Document, EncodedPage, encode_page
from sealseg.pdf.edit.edits import Drawing, PageEdit
from sealseg.pdf.edit.pictures import Picture
from tests.pdf.pdfs import (
    CIRCLE,
    PLACE,
    POINTS,
    WHOLE,
    WORDS,
    add_page,
    annotate,
    cleaned,
    form,
    image,
    images_in,
    resources,
    seal_image,
    text_of,
)
from tests.stamped import (
    BLACK,
    RED,
    SIZE,
    page,
    psnr,
    reddish,
    seal,
    stamped,
    text,
)


@pytest.mark.parametrize("how", ["DCTDecode", "FlateDecode", "JPXDecode"])
def test_a_scan_is_cleaned_at_its_own_size_and_stays_searchable(tmp_path, how):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, WHOLE + b"3 Tr " + WORDS, Scan=image(pdf, case.rgb, how))
    add_page(pdf, WHOLE, Scan=image(pdf, case.twin, how))
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["full"]
    assert psnr(read_page(run.target).rgb, case.twin) > 28
    assert "Paythebearer" in text_of(run.target)
    before, after = images_in(run.source), images_in(run.target)
    assert len(after) == 2
    assert set(before) & set(after) == {before[1]}
    assert run.target.stat().st_size < 1.5 * run.source.stat().st_size
    assert "sealseg" in pdfium.PdfDocument(run.target.read_bytes()).get_metadata_value("Producer")


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_and_shifted_page_is_cleaned_in_the_right_place(tmp_path, turns):
    case, pdf = stamped(), pikepdf.new()
    width, height = POINTS[::-1] if turns % 2 else POINTS
    content = f"{width} 0 0 {height} 20 30 cm /Scan Do".encode()
    sheet = add_page(pdf, content, Scan=image(pdf, np.rot90(case.rgb, turns).copy(), "FlateDecode"))
    sheet.MediaBox, sheet.CropBox, sheet.Rotate = (
        [0, 0, 300, 300],
        [20, 30, 20 + width, 30 + height],
        90 * turns,
    )
    run = cleaned(pdf, tmp_path)
    assert psnr(read_page(run.target).rgb, case.twin) > 30


def test_a_scan_within_a_form_on_pages_that_share_it_is_stored_once(tmp_path):
    pdf = pikepdf.new()
    holder = form(pdf, WHOLE, Scan=image(pdf, stamped().rgb))
    shared = pdf.make_indirect(resources(Holder=holder))
    for content in (b"/Holder Do", b"/Holder Do", WORDS):
        add_page(pdf, content).Resources = shared
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["full", "full"]
    assert len(images_in(run.target)) == 1
    assert images_in(run.target) != images_in(run.source)


def test_a_page_that_was_not_chosen_keeps_the_image_that_it_shares(tmp_path):
    pdf = pikepdf.new()
    scan = image(pdf, stamped().rgb)
    for _ in range(2):
        add_page(pdf, WHOLE, Scan=scan)
    run = cleaned(pdf, tmp_path, pages=[2])
    assert np.array_equal(read_page(run.target, 1).rgb, read_page(run.source, 1).rgb)
    assert not reddish(read_page(run.target, 2).rgb).any()


def test_an_inline_scan_is_cleaned(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    data = zlib.compress(case.rgb.tobytes()).hex().encode()
    inline = b"BI /W %d /H %d /BPC 8 /CS /RGB /F [/AHx /Fl] ID %s> EI" % (*SIZE, data)
    add_page(pdf, WHOLE.replace(b"/Scan Do", inline))
    run = cleaned(pdf, tmp_path)
    assert psnr(read_page(run.target).rgb, case.twin) > 30
    assert len(images_in(run.target)) == 1


def test_a_scan_with_a_palette_keeps_one(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    scan = Image.fromarray(case.rgb).quantize(64)
    indexed = image(pdf, np.asarray(scan), "FlateDecode")
    indexed.ColorSpace = [Name.Indexed, Name.DeviceRGB, 63, bytes(scan.getpalette()[:192])]
    add_page(pdf, WHOLE, Scan=indexed)
    run = cleaned(pdf, tmp_path)
    assert psnr(read_page(run.target).rgb, case.twin) > 26
    assert run.target.stat().st_size < 1.3 * run.source.stat().st_size


def test_a_clear_layer_over_the_whole_page_loses_only_the_seal(tmp_path):
    pdf = pikepdf.new()
    alpha = image(pdf, (255 * np.maximum(seal(), text((20,)))).astype(np.uint8), "FlateDecode")
    ink = image(pdf, np.full((8, 8, 3), RED, np.uint8), "FlateDecode", SMask=alpha)
    add_page(pdf, WORDS + WHOLE, Scan=ink)
    add_page(pdf, WORDS)
    run = cleaned(pdf, tmp_path, lambda rgb: seal() > 0.3, pages=[1])
    after = read_page(run.target).rgb.astype(int)
    assert abs(after - read_page(run.source).rgb)[:60].max() <= 2
    assert psnr(after, read_page(run.source, 2).rgb) > 35


def test_a_file_with_no_mark_keeps_every_byte(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, WORDS)
    run = cleaned(pdf, tmp_path)
    assert run.target.read_bytes() == run.source.read_bytes()


def test_a_seal_image_on_a_typeset_page_leaves_the_file(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, WORDS + b"60 0 0 60 50 35 cm /Seal Do", Seal=seal_image(pdf))
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["full"]
    assert not images_in(run.target)
    assert "Paythebearer" in text_of(run.target)


def test_a_vector_seal_goes_but_not_the_words_and_rules_under_it(tmp_path):
    pdf, plain = pikepdf.new(), WORDS + b"60 50 m 100 50 l S "
    add_page(pdf, plain + b"0 1 1 0 K 1 0 0 rg " + CIRCLE + b"BT /Font 9 Tf 68 75 Td (PAID) Tj ET")
    add_page(pdf, plain)
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["full"]
    assert np.array_equal(read_page(run.target, 1).rgb, read_page(run.target, 2).rgb)
    assert "PAID" not in text_of(run.target)


def test_a_colored_stencil_over_a_scan_goes_and_the_scan_is_untouched(tmp_path):
    pdf = pikepdf.new()
    bits = np.packbits(~((seal() > 0.3) | (text((20,)) > 0.5)), axis=1).tobytes()
    stencil = pdf.make_stream(bits, Subtype=Name.Image, ImageMask=True, Width=SIZE[0], Height=SIZE[1])
    scan = image(pdf, page((text((260,)), BLACK)))
    add_page(pdf, WHOLE + b"0.9 0 0 rg " + WHOLE.replace(b"Scan", b"Ink"), Scan=scan, Ink=stencil)
    run = cleaned(pdf, tmp_path, lambda rgb: seal() > 0.3)
    assert run.removed == ["full"]
    assert scan.read_raw_bytes() in images_in(run.target)
    red = reddish(read_page(run.target).rgb)
    assert red[:60].sum() > 1000
    assert not red[60:].any()


@pytest.mark.parametrize("caption", [b"", b"BT /Font 9 Tf 0 62 Td (Signed) Tj ET "])
def test_a_signature_widget_loses_its_seal_and_the_user_is_told(tmp_path, caption):
    pdf = pikepdf.new()
    scan = image(pdf, stamped().twin)
    look = form(pdf, caption + b"60 0 0 60 0 0 cm /Seal Do", (0, 0, 60, 70), Seal=seal_image(pdf))
    signature = Dictionary(FT=Name.Sig, T="Seal", V=Dictionary(Contents=b"the seal again"))
    widget = pdf.make_indirect(signature)
    widget.Subtype, widget.F, widget.Rect, widget.AP = Name.Widget, 4, [50, 35, 120, 110], Dictionary(N=look)
    add_page(pdf, WHOLE, Scan=scan).Annots = [widget]
    pdf.Root.AcroForm = Dictionary(Fields=[widget], DR=Dictionary(XObject=Dictionary(FRM=look)))
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["full"]
    assert images_in(run.target) == [scan.read_raw_bytes()]
    assert "voids its digital signature" in run.warnings[1]
    with pikepdf.open(run.target) as written:
        assert written.pages[0].Annots[0].T == written.Root.AcroForm.Fields[0].T == "Seal"
        assert not any("/V" in thing for thing in written.objects if isinstance(thing, Dictionary))


def test_a_black_stamp_annotation_goes_whole(tmp_path):
    pdf = pikepdf.new()
    look = form(pdf, CIRCLE, (48, 33, 112, 97))
    stamp = Dictionary(Subtype=Name.Stamp, Rect=[48, 33, 112, 97], AP=Dictionary(N=look))
    add_page(pdf, b"BT /Font 9 Tf 62 60 Td (Total) Tj ET").Annots = [stamp]
    run = cleaned(pdf, tmp_path, lambda rgb: rgb[..., 0] < 128)
    assert run.removed == ["full"]
    with pikepdf.open(run.target) as written:
        assert len(written.pages[0].Annots) == 0
    assert text_of(run.target) == "Total"


def test_a_comment_that_looks_like_a_seal_stays(tmp_path):
    pdf = pikepdf.new()
    annotate(pdf, add_page(pdf, WORDS), "Circle", form(pdf, b"1 0 0 RG " + CIRCLE, PLACE))
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["no"]
    assert "comment" in run.reasons[0]
    assert run.target.read_bytes() == run.source.read_bytes()


def test_a_new_picture_replaces_the_scan_and_keeps_the_text(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, WHOLE + b"3 Tr " + WORDS, Scan=image(pdf, case.rgb)).Rotate = 90
    pdf.save(source := tmp_path / "in.pdf")
    picture, file = np.rot90(case.twin, -1).copy(), io.BytesIO()
    with Document(file, source, "PDF") as document:
        document.add(encode_page(source, read_page(source), picture, "PDF"))
    (target := tmp_path / "out.pdf").write_bytes(file.getvalue())
    assert psnr(read_page(target).rgb, picture) > 30
    assert len(images_in(target)) == 1
    assert "Paythebearer" in text_of(target)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_an_image_file_becomes_a_pdf_with_the_same_pixels(tmp_path, mode):
    Image.fromarray(stamped().rgb).convert(mode).save(source := tmp_path / "in.png", dpi=(200, 200))
    before, file = read_page(source), io.BytesIO()
    with Document(file, source, "PDF") as document:
        document.add(encode_page(source, before, before.rgb, "PDF"))
    after = read_page(io.BytesIO(file.getvalue()))
    assert np.array_equal(after.rgb, before.rgb)
    assert after.dpi == pytest.approx((200, 200), abs=0.1)


def test_sheets_are_not_kept_in_memory(tmp_path):
    Image.new("L", (1, 1)).save(source := tmp_path / "in.png")
    entries = "/Width 1000 /Height 1000 /BitsPerComponent 8 /ColorSpace /DeviceGray"
    tracemalloc.start()
    with (tmp_path / "out.pdf").open("w+b") as file, Document(file, source, "PDF") as document:
        for number in range(1, 41):
            drawing = Drawing(b"/Scan Do", {"/Scan": ("", Picture(entries, bytes([number]) * 10**6))})
            document.add(EncodedPage(number, "in.png", PageEdit(drawing, size=POINTS)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(images_in(tmp_path / "out.pdf")) == 40
    assert peak < 10**7
