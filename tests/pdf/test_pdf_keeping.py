"""What a PDF keeps when a seal goes, and that it keeps no copy of the seal."""

import io
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from sealseg.documents.reading import read_page
from sealseg.documents.writing import Document, encode_page
from sealseg.pdf import content
from sealseg.pdf.edit import excerpt
from sealseg.pdf.edit.edits import Drawing
from tests.pdf.pdfs import (
    CIRCLE,
    PLACE,
    PLACED,
    WHOLE,
    WORDS,
    add_page,
    annotate,
    cleaned,
    form,
    image,
    images_in,
    lettering,
    saved,
    seal_image,
    text_of,
)
from tests.stamped import BLACK, RED, SIZE, page, psnr, reddish, seal, stamped, text

IN_RED = b"0.85 0.15 0.2 rg 0.85 0.15 0.2 RG "
TOTAL = b"BT /Font 6 Tf 66 60 Td (Total due) Tj ET "
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/">
<pdfaid:part>1</pdfaid:part><xmp:Thumbnails>the page as it was</xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def hidden_layer(pdf, page):
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    page.Resources.Properties = Dictionary(Notes=layer)


def only_image(path):
    pdf = pikepdf.open(path)
    (scan,) = pdf.pages[0].Resources.XObject.values()
    return pdf, scan


def repainted(pdf, folder, picture):
    pdf.save(source := folder / "in.pdf")
    with (folder / "out.pdf").open("w+b") as file, Document(file, source, "PDF") as document:
        document.add(encode_page(source, read_page(source), picture, "PDF"))
    return folder / "out.pdf"


def test_text_of_the_seals_color_that_may_be_the_seals_is_kept_and_reported(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, IN_RED + TOTAL + CIRCLE + lettering())
    run = cleaned(pdf, tmp_path)
    assert (run.removed, text_of(run.target)) == (["partial"], "Totaldue")
    assert "cannot be told" in run.reasons[0]


def test_text_in_a_style_of_the_page_is_kept_even_right_after_the_seal(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, IN_RED + TOTAL.replace(b"66 60", b"5 5") + CIRCLE + lettering() + TOTAL)
    run = cleaned(pdf, tmp_path, lambda rgb: reddish(rgb) & (np.arange(SIZE[0]) > 190))
    assert text_of(run.target) == "Totaldue" * 2


def test_text_that_runs_into_a_seal_is_kept_even_in_the_seals_block(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, b"q " + IN_RED + CIRCLE + b"74 58 10 10 re f " + TOTAL + b"Q")
    run = cleaned(pdf, tmp_path)
    assert (run.removed, text_of(run.target)) == (["partial"], "Totaldue")


def test_a_heading_that_was_taken_for_a_seal_stays(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, b"q " + IN_RED + b"BT /Font 20 Tf 20 60 Td (OVERDUE) Tj ET Q")
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["partial"]
    assert run.target.read_bytes() == run.source.read_bytes()


def test_a_black_box_of_a_table_that_was_taken_for_a_seal_keeps_its_text(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, b"60 50 40 25 re S " + TOTAL)
    run = cleaned(pdf, tmp_path, lambda rgb: rgb[..., 0] < 128)
    assert (run.removed, text_of(run.target)) == (["partial"], "Totaldue")


def test_hidden_layers_and_hidden_text_under_a_vector_seal_stay(tmp_path):
    pdf = pikepdf.new()
    hidden = b"/OC /Notes BDC " + TOTAL + PLACED + b"EMC q 3 Tr " + TOTAL + b"Q "
    hidden_layer(pdf, add_page(pdf, IN_RED + CIRCLE + hidden + lettering(), Seal=seal_image(pdf)))
    run = cleaned(pdf, tmp_path)
    assert (run.removed, text_of(run.target).count("T")) == (["full"], text_of(run.source).count("Totaldue"))
    assert len(images_in(run.target)) == 2
    assert read_page(run.target).rgb.min() == 255


def test_a_stamp_that_has_a_comment_keeps_it(tmp_path):
    pdf = pikepdf.new()
    annotate(pdf, add_page(pdf, WORDS), "Stamp", form(pdf, IN_RED + CIRCLE, PLACE), Contents="Check the sum")
    run = cleaned(pdf, tmp_path)
    assert not reddish(read_page(run.target).rgb).any()
    with pikepdf.open(run.target) as written:
        assert written.pages[0].Annots[0].Contents == "Check the sum"


@pytest.mark.parametrize(("mistaken", "removed"), [(0, "full"), (1, "partial")])
def test_a_seal_image_goes_and_a_scan_with_print_of_its_color_is_untouched(tmp_path, mistaken, removed):
    pdf = pikepdf.new()
    scan = image(pdf, page((text(), RED)))
    add_page(pdf, WHOLE + b"q 67.44 0 0 67.44 48 35.76 cm /Seal Do Q", Scan=scan, Seal=seal_image(pdf))
    ink = np.zeros(SIZE[::-1], bool)
    ink[130:411, 200:481] = np.maximum(seal(), mistaken * text())[130:411, 200:481] > 0.3
    run = cleaned(pdf, tmp_path, lambda rgb: ink)
    assert (run.removed, images_in(run.target)) == ([removed], [scan.read_raw_bytes()])


def test_a_picture_of_a_seal_and_a_name_keeps_the_name(tmp_path):
    pdf, cover = pikepdf.new(), np.maximum(seal(), text((200,)))[130:411, 200:481]
    colors = np.where(seal()[130:411, 200:481, None] > 0.05, RED, BLACK).astype(np.uint8)
    both = image(pdf, colors, "FlateDecode", SMask=image(pdf, (255 * cover).astype(np.uint8), "FlateDecode"))
    add_page(pdf, PLACED, Seal=both)
    run = cleaned(pdf, tmp_path)
    before, after = read_page(run.source).rgb, read_page(run.target).rgb
    assert reddish(after).sum() < 0.03 * reddish(before).sum()
    assert (after.max(axis=2) < 100).sum() > 0.9 * (before.max(axis=2) < 100).sum()


def test_a_scan_in_tiles_is_cleaned_and_has_no_hole(tmp_path):
    case, pdf, tiles, steps = stamped(under=[], paper=(235, 230, 210)), pikepdf.new(), {}, b""
    for y, x in np.ndindex(7, 9):
        tiles[f"T{y}{x}"] = image(pdf, case.rgb[80 * y :, 80 * x :][:80, :80], "FlateDecode")
        steps += b"q 19.2 0 0 19.2 %f %f cm /T%d%d Do Q " % (19.2 * x, 19.2 * (6 - y), y, x)
    add_page(pdf, steps, **tiles)
    assert psnr(read_page(cleaned(pdf, tmp_path).target).rgb, case.twin) > 28


def test_a_layered_scan_loses_the_seal_from_its_colors_too(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    colors = np.where(seal()[2::4, 2::4, None] > 0.02, RED, BLACK).astype(np.uint8)
    bits = np.packbits(np.maximum(seal(), text()) < 0.4, axis=1).tobytes()
    mask = pdf.make_stream(bits, Subtype=Name.Image, ImageMask=True, Width=SIZE[0], Height=SIZE[1])
    ground = image(pdf, page((0.3 * seal(), RED))[1::3, 1::3].copy())
    add_page(
        pdf,
        WHOLE + WHOLE.replace(b"Scan", b"Ink"),
        Scan=ground,
        Ink=image(pdf, colors, "FlateDecode", Mask=mask),
    )
    run = cleaned(pdf, tmp_path)
    assert reddish(read_page(run.target).rgb).sum() < 0.1 * reddish(case.rgb).sum()
    assert not set(images_in(run.source)) & set(images_in(run.target))
    with pikepdf.open(run.target) as written:
        (ink,) = (it for it in written.pages[0].Resources.XObject.values() if "/Mask" in it)
        assert (ink.Width, ink.Mask.Width, ink.Mask.ImageMask) == (SIZE[0] // 4, SIZE[0], True)


@pytest.mark.parametrize("stored", ["16 bits", "CMYK", "CMYK JPEG", "inverted"])
def test_a_scan_keeps_its_depth_and_color_space(tmp_path, stored):
    def scan(pdf, rgb):
        cmyk = Image.fromarray(rgb).convert("CMYK")
        cmyk.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        data, entries = {
            "16 bits": ((rgb.astype(">u2") * 257).astype(">u2").tobytes(), {"BitsPerComponent": 16}),
            "CMYK": (cmyk.tobytes(), {"ColorSpace": Name.DeviceCMYK}),
            "CMYK JPEG": (jpeg.getvalue(), {"ColorSpace": Name.DeviceCMYK, "Decode": [1, 0] * 4}),
            "inverted": ((~rgb).tobytes(), {"Decode": [1, 0] * 3}),
        }[stored]
        stream = image(pdf, rgb, **entries)
        stream.write(
            *[data] if "JPEG" in stored else [zlib.compress(data, 1)],
            filter=Name.DCTDecode if "JPEG" in stored else Name.FlateDecode,
        )
        add_page(pdf, WHOLE, Scan=stream)
        return pdf

    case = stamped()
    run = cleaned(scan(pikepdf.new(), case.rgb), tmp_path, lambda rgb: seal() > 0.3)
    assert psnr(read_page(run.target).rgb, read_page(saved(scan(pikepdf.new(), case.twin))).rgb) > 26
    (_old, old), (_new, new) = only_image(run.source), only_image(run.target)
    assert all(
        old.get(key) == new.get(key) for key in ("/ColorSpace", "/BitsPerComponent", "/Decode", "/Filter")
    )


def test_a_fax_stays_a_fax(tmp_path):
    Image.fromarray(np.maximum(seal(), text((20,))) < 0.3).save(file := io.BytesIO(), "PDF", resolution=300)
    run = cleaned(pikepdf.open(file), tmp_path, lambda rgb: seal() > 0.3)
    _pdf, scan = only_image(run.target)
    assert (scan.BitsPerComponent, scan.Filter) == (1, Name.CCITTFaxDecode)
    before, after = read_page(run.source).rgb, read_page(run.target).rgb
    assert np.array_equal(after[:100], before[:100])
    assert (after[100:] == 0).sum() < 0.2 * (before[100:] == 0).sum()  # level text may stay


def test_no_copy_stays_in_the_structure_tree_unused_resources_or_thumbnails(tmp_path):
    pdf, rgb = pikepdf.new(), stamped().rgb
    scan, copy = image(pdf, rgb, StructParent=0), image(pdf, rgb)
    sheet = add_page(pdf, WHOLE, Scan=scan)
    sheet.Thumb = image(pdf, rgb[::8, ::8].copy())
    add_page(pdf, WORDS, Unused=scan, Copy=copy)
    figure = Dictionary(S=Name.Figure, K=Dictionary(Type=Name.OBJR, Obj=scan))
    pdf.Root.StructTreeRoot, pdf.Root.Metadata = (
        Dictionary(K=[figure]),
        pdf.make_stream(XMP, Type=Name.Metadata),
    )
    run = cleaned(pdf, tmp_path)
    assert len(images_in(run.target)) == 1
    assert b"the page as it was" not in run.target.read_bytes()
    written, new = only_image(run.target)
    assert (written.Root.StructTreeRoot.K[0].K.Obj.objgen, new.StructParent) == (new.objgen, 0)


def test_an_archival_file_keeps_its_level(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, WORDS + PLACED, Seal=seal_image(pdf))
    pdf.Root.Metadata, pdf.docinfo["/Producer"] = pdf.make_stream(XMP, Type=Name.Metadata), "A scanner"
    run = cleaned(pdf, tmp_path, force_version="1.4")
    with pikepdf.open(run.target) as written, written.open_metadata() as xmp:
        assert (written.pdf_version, xmp["pdfaid:part"], xmp["pdf:Producer"]) == (
            "1.4",
            "1",
            written.docinfo.Producer,
        )
        assert "/Filter" not in written.Root.Metadata
    assert b"/ObjStm" not in run.target.read_bytes()


def test_an_encrypted_file_stays_encrypted(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, WHOLE, Scan=image(pdf, case.rgb))
    locks = pikepdf.Encryption(owner="secret", allow=pikepdf.Permissions(extract=False))
    run = cleaned(pdf, tmp_path, encryption=locks)
    assert psnr(read_page(run.target).rgb, case.twin) > 28
    with pikepdf.open(run.target) as written, pikepdf.open(run.target, password="secret") as owned:
        assert (written.is_encrypted, written.allow.extract, owned.owner_password_matched) == (
            True,
            False,
            True,
        )


@pytest.mark.parametrize("saving", [{}, {"encryption": pikepdf.Encryption(owner="secret")}])
def test_other_streams_are_copied_as_they_are(tmp_path, saving):
    pdf = pikepdf.new()
    add_page(pdf, PLACED, Seal=seal_image(pdf))
    add_page(pdf, WHOLE, Scan=(scan := image(pdf, stamped().twin, "FlateDecode")))
    assert images_in(cleaned(pdf, tmp_path, **saving).target) == [scan.read_raw_bytes()]


def test_a_comment_keeps_the_resources_that_it_borrows_from_its_page(tmp_path):
    pdf = pikepdf.new()
    sheet = add_page(pdf, PLACED, Seal=seal_image(pdf), Box=form(pdf, b"0 0 9 9 re f"))
    annotate(pdf, sheet, "Square", pdf.make_stream(b"/Box Do", BBox=[0, 0, 9, 9]), [0, 0, 9, 9])
    assert read_page(cleaned(pdf, tmp_path).target).rgb[-30:, :30].max() == 0


def test_a_signature_that_inherits_its_type_is_warned_of(tmp_path):
    pdf = pikepdf.new()
    add_page(pdf, PLACED, Seal=seal_image(pdf))
    field = pdf.make_indirect(Dictionary(FT=Name.Sig, T="seal"))
    field.Kids = [pdf.make_indirect(Dictionary(Parent=field, T="first", V=Dictionary()))]
    pdf.Root.AcroForm = Dictionary(Fields=[field])
    assert "voids its digital signature" in cleaned(pdf, tmp_path).warnings[1]


@pytest.mark.parametrize("rest", [b"", b"3 Tr "])
def test_an_edit_that_loses_more_than_the_seal_is_not_written(tmp_path, monkeypatch, rest):
    pdf = pikepdf.new()
    add_page(pdf, PLACED + rest + WORDS, Seal=seal_image(pdf))
    monkeypatch.setattr(excerpt, "revised", lambda *_: Drawing())
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["partial"]
    assert "changed the rest" in run.reasons[0]
    assert run.target.read_bytes() == run.source.read_bytes()


def test_a_seal_that_still_shows_is_not_called_gone(tmp_path, monkeypatch):
    pdf = pikepdf.new()
    add_page(pdf, PLACED, Seal=seal_image(pdf))
    monkeypatch.setattr(excerpt, "revised", lambda *_: Drawing(PLACED))
    run = cleaned(pdf, tmp_path)
    assert run.removed == ["partial"]
    assert "still shows" in run.reasons[0]


def test_a_page_too_long_to_parse_still_loses_a_seal_image(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MAX_WORDS", 10)
    pdf, lines = pikepdf.new(), b"q 10 60 m 150 70 l S Q " * 20 + WORDS
    add_page(pdf, lines + PLACED, Seal=seal_image(pdf))
    add_page(pdf, lines)
    run = cleaned(pdf, tmp_path)
    assert (run.removed, images_in(run.target)) == (["full"], [])
    assert np.array_equal(read_page(run.target, 1).rgb, read_page(run.target, 2).rgb)


@pytest.mark.parametrize("start", [b"0.5 0 0 0.5 0 0 cm q 2 0 0 2 0 0 cm ", b"Q 0.5 0 0 0.5 0 0 cm Q "])
def test_a_new_picture_covers_a_page_whose_q_and_big_q_do_not_match(tmp_path, start):
    case, pdf = stamped(), pikepdf.new()
    add_page(pdf, start + WHOLE, Scan=image(pdf, case.rgb))
    assert psnr(read_page(repainted(pdf, tmp_path, case.twin)).rgb, case.twin) > 25


def test_a_new_picture_leaves_hidden_layers(tmp_path):
    case, pdf = stamped(), pikepdf.new()
    note = image(pdf, case.rgb[:50].copy())
    hidden_layer(
        pdf, add_page(pdf, WHOLE + b"/OC /Notes BDC " + PLACED + b"EMC", Scan=image(pdf, case.rgb), Seal=note)
    )
    assert note.read_raw_bytes() in images_in(repainted(pdf, tmp_path, case.twin))
