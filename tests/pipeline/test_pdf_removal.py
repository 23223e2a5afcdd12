import io
import pickle
import tracemalloc
import zlib

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from sealseg.io.documents import Document, Sheet, make_sheet
from sealseg.io.pages import read_page, read_pages
from sealseg.io.pdf.edits import Drawing, PageEdit
from sealseg.io.pdf.pictures import Picture
from sealseg.pipeline.documents import clean_sheet
from tests.stamped import (
    BLACK,
    RED,
    SIZE,
    encoded,
    found,
    mark,
    page,
    psnr,
    reddish,
    seal,
    stamped,
    text,
)

POINTS = (172.8, 134.4)  # the test page at 300 dpi
WHOLE = b"q 172.8 0 0 134.4 0 0 cm /Scan Do Q "
WORDS = b"BT /Font 9 Tf 10 60 Td (Pay the bearer on demand the sum) Tj ET "
CIRCLE = b"2 w 110 65 m 110 82 97 95 80 95 c 63 95 50 82 50 65 c 50 48 63 35 80 35 c 97 35 110 48 110 65 c S "


def image(pdf, rgb, how="DCTDecode", **entries):
    data = {
        "DCTDecode": lambda: encoded(rgb, "JPEG", quality=85),
        "JPXDecode": lambda: encoded(rgb, "JPEG2000", quality_layers=[12], irreversible=True),
        "FlateDecode": lambda: zlib.compress(rgb.tobytes()),
    }[how]()
    space = Name.DeviceRGB if rgb.ndim == 3 else Name.DeviceGray
    size = {"Width": rgb.shape[1], "Height": rgb.shape[0], "BitsPerComponent": 8}
    return pdf.make_stream(
        data, Subtype=Name.Image, ColorSpace=space, Filter=Name("/" + how), **size, **entries
    )


def seal_image(pdf):
    alpha = (255 * seal()[130:411, 200:481]).astype(np.uint8)
    ink = np.full((*alpha.shape, 3), RED, np.uint8)
    return image(pdf, ink, "FlateDecode", SMask=image(pdf, alpha, "FlateDecode"))


def resources(**objects):
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    return Dictionary(XObject=Dictionary(**objects), Font=Dictionary(Font=font))


def form(pdf, content, box=(0, 0, *POINTS), **objects):
    return pdf.make_stream(content, Subtype=Name.Form, BBox=list(box), Resources=resources(**objects))


def add_page(pdf, content, **objects):
    added = pdf.add_blank_page(page_size=POINTS)
    added.Contents, added.Resources = pdf.make_stream(content), resources(**objects)
    return added


def cleaned(pdf, folder, find=reddish, pages=None):
    """Return the PDF before and after, and each page's result."""
    source, target, results = folder / "in.pdf", folder / "out.pdf", []
    pdf.save(source)
    with target.open("w+b") as file, Document(file, source, "PDF") as document:
        for each in read_pages(source, pages):
            ink = find(each.rgb)
            marks = found(each.rgb, *([mark(each.rgb, ink)] if ink.sum() > 1000 else []))
            sheet, removed = clean_sheet(source, each, marks, ["seal"], "PDF")
            document.add(pickle.loads(pickle.dumps(sheet)))
            results += removed
    with pikepdf.open(target) as written:
        assert not written.check_pdf_syntax()
    return source, target, results


def images_in(path):
    with pikepdf.open(path) as pdf:
        streams = [thing for thing in pdf.objects if isinstance(thing, pikepdf.Stream)]
        return [thing.read_raw_bytes() for thing in streams if thing.get("/Subtype") == Name.Image]


def text_of(path):
    return pdfium.PdfDocument(path.read_bytes())[0].get_textpage().get_text_bounded()


@pytest.mark.parametrize("how", ["DCTDecode", "FlateDecode", "JPXDecode"])
def test_a_scan_is_cleaned_at_its_own_size_and_stays_searchable(tmp_path, how):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, WHOLE + b"3 Tr " + WORDS, Scan=image(pdf, case.rgb, how))
    add_page(pdf, WHOLE, Scan=image(pdf, case.twin, how))
    source, target, removed = cleaned(pdf, tmp_path)
    assert removed == ["full"]
    assert psnr(read_page(target).rgb, case.twin) > 28
    assert "Pay the bearer" in text_of(target)
    before, after = images_in(source), images_in(target)
    assert len(after) == 2
    assert set(before) & set(after) == {before[1]}
    assert target.stat().st_size < 1.5 * source.stat().st_size
    assert "sealseg" in pdfium.PdfDocument(target.read_bytes()).get_metadata_value("Producer")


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
    _, target, _ = cleaned(pdf, tmp_path)
    assert psnr(read_page(target).rgb, case.twin) > 30


def test_a_scan_within_a_form_on_pages_that_share_it_is_stored_once(tmp_path):
    pdf = pikepdf.new()
    holder = form(pdf, WHOLE, Scan=image(pdf, stamped().rgb))
    shared = pdf.make_indirect(resources(Holder=holder))
    for content in (b"/Holder Do", b"/Holder Do", WORDS):
        add_page(pdf, content).Resources = shared
    source, target, removed = cleaned(pdf, tmp_path)
    assert removed == ["full", "full"]
    assert len(images_in(target)) == 1
    assert images_in(target) != images_in(source)


def test_a_page_that_was_not_chosen_keeps_the_image_that_it_shares(tmp_path):
    pdf = pikepdf.new()
    scan = image(pdf, stamped().rgb)
    for _ in range(2):
        add_page(pdf, WHOLE, Scan=scan)
    source, target, _ = cleaned(pdf, tmp_path, pages=[2])
    assert np.array_equal(read_page(target, 1).rgb, read_page(source, 1).rgb)
    assert not reddish(read_page(target, 2).rgb).any()


def test_an_inline_scan_is_cleaned(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    data = zlib.compress(case.rgb.tobytes()).hex().encode()
    inline = b"BI /W %d /H %d /BPC 8 /CS /RGB /F [/AHx /Fl] ID %s> EI" % (*SIZE, data)
    add_page(pdf, WHOLE.replace(b"/Scan Do", inline))
    _, target, _ = cleaned(pdf, tmp_path)
    assert psnr(read_page(target).rgb, case.twin) > 30
    assert len(images_in(target)) == 1


def test_a_scan_with_a_palette_keeps_one(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    scan = Image.fromarray(case.rgb).quantize(64)
    indexed = image(pdf, np.asarray(scan), "FlateDecode")
    indexed.ColorSpace = [Name.Indexed, Name.DeviceRGB, 63, bytes(scan.getpalette()[:192])]
    add_page(pdf, WHOLE, Scan=indexed)
    source, target, _ = cleaned(pdf, tmp_path)
    assert psnr(read_page(target).rgb, case.twin) > 26
    assert target.stat().st_size < 1.3 * source.stat().st_size


def test_a_clear_layer_over_the_whole_page_loses_only_the_seal(tmp_path):
    pdf = pikepdf.new()
    alpha = image(pdf, (255 * np.maximum(seal(), text((20,)))).astype(np.uint8), "FlateDecode")
    ink = image(pdf, np.full((8, 8, 3), RED, np.uint8), "FlateDecode", SMask=alpha)
    add_page(pdf, WORDS + WHOLE, Scan=ink)
    add_page(pdf, WORDS)
    source, target, _ = cleaned(pdf, tmp_path, lambda rgb: seal() > 0.3, pages=[1])
    after = read_page(target).rgb.astype(int)
    assert abs(after - read_page(source).rgb)[:60].max() <= 2
    assert psnr(after, read_page(source, 2).rgb) > 35


def test_a_file_with_no_mark_keeps_every_byte(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, WORDS)
    source, target, _ = cleaned(pdf, tmp_path)
    assert target.read_bytes() == source.read_bytes()


def test_a_seal_image_on_a_typeset_page_leaves_the_file(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, WORDS + b"60 0 0 60 50 35 cm /Seal Do", Seal=seal_image(pdf))
    _, target, removed = cleaned(pdf, tmp_path)
    assert removed == ["full"]
    assert not images_in(target)
    assert "Pay the bearer" in text_of(target)


def test_a_vector_seal_goes_but_not_the_words_and_rules_under_it(tmp_path):
    pdf, plain = pikepdf.new(), WORDS + b"60 50 m 100 50 l S "
    add_page(pdf, plain + b"0 1 1 0 K 1 0 0 rg " + CIRCLE + b"BT /Font 9 Tf 68 75 Td (PAID) Tj ET")
    add_page(pdf, plain)
    _, target, removed = cleaned(pdf, tmp_path)
    assert removed == ["full"]
    assert np.array_equal(read_page(target, 1).rgb, read_page(target, 2).rgb)
    assert "PAID" not in text_of(target)


def test_a_colored_stencil_over_a_scan_goes_and_the_scan_is_untouched(tmp_path):
    pdf = pikepdf.new()
    bits = np.packbits(~((seal() > 0.3) | (text((20,)) > 0.5)), axis=1).tobytes()
    stencil = pdf.make_stream(bits, Subtype=Name.Image, ImageMask=True, Width=SIZE[0], Height=SIZE[1])
    scan = image(pdf, page((text((260,)), BLACK)))
    add_page(pdf, WHOLE + b"0.9 0 0 rg " + WHOLE.replace(b"Scan", b"Ink"), Scan=scan, Ink=stencil)
    _, target, removed = cleaned(pdf, tmp_path, lambda rgb: seal() > 0.3)
    assert removed == ["full"]
    assert scan.read_raw_bytes() in images_in(target)
    red = reddish(read_page(target).rgb)
    assert red[:60].sum() > 1000
    assert not red[60:].any()


@pytest.mark.parametrize("caption", [b"", b"BT /Font 9 Tf 0 62 Td (Signed) Tj ET "])
def test_a_signature_widget_loses_its_seal_and_the_user_is_told(tmp_path, caplog, caption):
    pdf = pikepdf.new()
    scan = image(pdf, stamped().twin)
    look = form(pdf, caption + b"60 0 0 60 0 0 cm /Seal Do", (0, 0, 60, 70), Seal=seal_image(pdf))
    signature = Dictionary(FT=Name.Sig, T="Seal", V=Dictionary(Contents=b"the seal again"))
    widget = pdf.make_indirect(signature)
    widget.Subtype, widget.F, widget.Rect, widget.AP = Name.Widget, 4, [50, 35, 120, 110], Dictionary(N=look)
    add_page(pdf, WHOLE, Scan=scan).Annots = [widget]
    pdf.Root.AcroForm = Dictionary(Fields=[widget], DR=Dictionary(XObject=Dictionary(FRM=look)))
    _, target, removed = cleaned(pdf, tmp_path)
    assert removed == ["full"]
    assert images_in(target) == [scan.read_raw_bytes()]
    assert "voids its digital signature" in caplog.text
    with pikepdf.open(target) as written:
        assert len(written.pages[0].Annots) == bool(caption)
        assert not any("/V" in thing for thing in written.objects if isinstance(thing, Dictionary))


def test_a_black_stamp_annotation_goes_whole(tmp_path):
    pdf = pikepdf.new()
    look = form(pdf, CIRCLE, (48, 33, 112, 97))
    stamp = Dictionary(Subtype=Name.Stamp, Rect=[48, 33, 112, 97], AP=Dictionary(N=look))
    add_page(pdf, b"BT /Font 9 Tf 62 60 Td (Total) Tj ET").Annots = [stamp]
    _, target, removed = cleaned(pdf, tmp_path, lambda rgb: rgb[..., 0] < 128)
    assert removed == ["full"]
    with pikepdf.open(target) as written:
        assert len(written.pages[0].Annots) == 0
    assert text_of(target) == "Total"


def test_a_seal_that_cannot_be_taken_out_is_not_called_removed(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, CIRCLE)
    source, target, removed = cleaned(pdf, tmp_path, lambda rgb: rgb[..., 0] < 128)
    assert removed == ["no"]
    assert target.read_bytes() == source.read_bytes()


def test_a_new_picture_replaces_the_scan_and_keeps_the_text(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, WHOLE + b"3 Tr " + WORDS, Scan=image(pdf, case.rgb)).Rotate = 90
    pdf.save(source := tmp_path / "in.pdf")
    picture, file = np.rot90(case.twin, -1).copy(), io.BytesIO()
    with Document(file, source, "PDF") as document:
        document.add(make_sheet(source, read_page(source), picture, "PDF"))
    (target := tmp_path / "out.pdf").write_bytes(file.getvalue())
    assert psnr(read_page(target).rgb, picture) > 30
    assert len(images_in(target)) == 1
    assert "Pay the bearer" in text_of(target)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_an_image_file_becomes_a_pdf_with_the_same_pixels(tmp_path, mode):
    Image.fromarray(stamped().rgb).convert(mode).save(source := tmp_path / "in.png", dpi=(200, 200))
    before, file = read_page(source), io.BytesIO()
    with Document(file, source, "PDF") as document:
        document.add(make_sheet(source, before, before.rgb, "PDF"))
    after = read_page(io.BytesIO(file.getvalue()))
    assert np.array_equal(after.rgb, before.rgb)
    assert after.dpi == pytest.approx((200, 200), abs=0.1)


def test_sheets_are_not_kept_in_memory(tmp_path):
    Image.new("L", (1, 1)).save(source := tmp_path / "in.png")
    entries = "/Subtype /Image /Width 1000 /Height 1000 /BitsPerComponent 8 /ColorSpace /DeviceGray"
    tracemalloc.start()
    with (tmp_path / "out.pdf").open("w+b") as file, Document(file, source, "PDF") as document:
        for number in range(1, 41):
            drawing = Drawing(b"/Scan Do", {"/Scan": (None, Picture(entries, bytes([number]) * 10**6))})
            document.add(Sheet(number, "in.png", PageEdit(drawing, size=POINTS)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(images_in(tmp_path / "out.pdf")) == 40
    assert peak < 10**7
