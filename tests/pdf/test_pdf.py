import io
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name

from sealseg.documents.reading import read_page, read_pages
from sealseg.errors import InputError

SCAN = np.random.default_rng(0).integers(0, 256, (1001, 707, 3), np.uint8)
WIDTH, HEIGHT = 707 * 72 / 110, 1001 * 72 / 110  # in points, at 110 dpi
DRAW_SCAN = f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm /Scan Do Q "


def document(content, scan=SCAN, size=(WIDTH, HEIGHT), pages=1):
    pdf = pikepdf.new()
    image = pdf.make_stream(
        zlib.compress(scan.tobytes(), 0),
        Subtype=Name.Image,
        Width=scan.shape[1],
        Height=scan.shape[0],
        ColorSpace=Name.DeviceRGB,
        BitsPerComponent=8,
        Filter=Name.FlateDecode,
    )
    form = pdf.make_stream(DRAW_SCAN.encode(), Subtype=Name.Form, BBox=[0, 0, WIDTH, HEIGHT])
    form.Resources = Dictionary(XObject=Dictionary(Scan=image))
    for _ in range(pages):
        page = pdf.add_blank_page()
        page.MediaBox = [0, 0, *size]
        page.Resources = Dictionary(XObject=Dictionary(Scan=image, Form=form))
        page.Contents = pdf.make_stream(content.encode())
    return pdf


def saved(pdf, **settings):
    file = io.BytesIO()
    pdf.save(file, **settings)
    file.seek(0)
    return file


@pytest.mark.parametrize("content", [DRAW_SCAN, "/Form Do"])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_scan_gives_its_own_pixels_upright(content, turns):
    pdf = document(content)
    pdf.pages[0].Rotate = 90 * turns
    page = read_page(saved(pdf))
    assert np.array_equal(page.rgb, np.rot90(SCAN, -turns))
    assert page.dpi == pytest.approx((110, 110))


def test_a_scan_inside_margins_is_not_resampled():
    page = read_page(saved(document("1 0 0 1 13.3 6.7 cm /Form Do", size=(WIDTH + 36, HEIGHT + 36))))
    assert np.array_equal(page.rgb[45:-10, 20:-35], SCAN)


def test_oblong_pixels_are_stretched_to_the_pages_shape():
    assert read_page(saved(document(DRAW_SCAN, SCAN[::2]))).size == (707, 1001)


@pytest.mark.parametrize("content", ["", "q 144 0 0 72 0 0 cm /Scan Do Q "])
def test_a_drawn_page_gets_300_dpi_even_over_a_backdrop(content):
    white = np.full((1, 2, 3), 255, np.uint8)
    page = read_page(saved(document(content + "1 0 0 rg 0 0 72 72 re f", white, (144, 72))))
    assert (page.size, page.dpi) == ((600, 300), (300, 300))
    assert page.rgb[150, [150, 450]].tolist() == [[255, 0, 0], [255, 255, 255]]


def test_an_electronic_seal_is_drawn_over_the_scan():
    pdf = document(DRAW_SCAN)
    look = pdf.make_stream(b"1 0 0 rg 0 0 9 9 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9])
    seal = Dictionary(
        Subtype=Name.Widget, FT=Name.Sig, T="seal", F=4, Rect=[0, 0, 50, 50], AP=Dictionary(N=look)
    )
    pdf.pages[0].Annots = [seal := pdf.make_indirect(seal)]
    pdf.Root.AcroForm = Dictionary(Fields=[seal])
    rgb = read_page(saved(pdf)).rgb
    assert (rgb[-70:, :70] == (255, 0, 0)).all()
    assert np.array_equal(rgb[:900], SCAN[:900])


def test_every_page_of_a_long_file_is_read():
    pages = read_pages(saved(document("0 0 1 rg 0 0 9 9 re f", SCAN[:1], (9, 9), pages=20)))
    assert [page.rgb[9, 9].tolist() for page in pages] == [[0, 0, 255]] * 20


def test_only_a_password_for_opening_is_refused():
    assert read_page(saved(document(DRAW_SCAN), encryption=pikepdf.Encryption(owner="a"))).size == (707, 1001)
    with pytest.raises(InputError, match="needs a password"):
        read_page(saved(document(DRAW_SCAN), encryption=pikepdf.Encryption(owner="a", user="b")))


def test_a_scan_that_cannot_be_decoded_does_not_pass_for_a_blank_page():
    pdf = document(DRAW_SCAN, np.full_like(SCAN, 255))
    assert read_page(saved(pdf)).rgb.min() == 255
    pdf.pages[0].Resources.XObject.Scan.write(b"junk" * 99, filter=Name.DCTDecode)
    with pytest.raises(InputError, match="its image cannot be decoded"):
        read_page(saved(pdf))


def test_a_huge_page_is_refused():
    with pytest.raises(InputError, match="60000x60000 pixels, over the limit"):
        read_page(saved(document("", size=(14400, 14400))))


@pytest.mark.parametrize("streams", list(pikepdf.ObjectStreamMode.__members__.values()))
def test_a_pages_own_unit_counts(streams):
    pdf = document(DRAW_SCAN)
    pdf.pages[0].UserUnit = 2
    assert read_page(saved(pdf, object_stream_mode=streams)).dpi == pytest.approx((55, 55))


@pytest.mark.parametrize(("flags", "shown"), [(32 + 4, True), (32, False), (2 + 4, False)])
def test_a_stamp_that_shows_only_in_print_is_drawn(flags, shown):
    pdf = document("", size=(9, 9))
    look = pdf.make_stream(b"0 0 9 9 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9])
    pdf.pages[0].Annots = [Dictionary(Subtype=Name.Stamp, F=flags, Rect=[0, 0, 9, 9], AP=Dictionary(N=look))]
    assert (read_page(saved(pdf)).rgb.min() == 0) == shown
