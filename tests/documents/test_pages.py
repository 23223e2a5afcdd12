import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from sealseg.documents.reading import PageChoice, count_pages, open_pages, read_page, read_pages
from sealseg.errors import InputError

RGB = np.random.default_rng(0).integers(0, 256, (7, 5, 3), np.uint8)


def encoded(pixels, format, **settings):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, format, **settings)
    file.seek(0)
    return file


def gray_tiff(*levels, **settings):
    first, *rest = (Image.new("L", (4, 3), level) for level in levels)
    return encoded(first, "TIFF", save_all=True, append_images=rest, **settings)


@pytest.mark.parametrize("format", ["BMP", "PNG", "TIFF"])
def test_lossless_formats_give_their_pixels_whatever_the_extension(tmp_path, format):
    (tmp_path / "page.jpg").write_bytes(encoded(RGB, format).read())
    (page,) = read_pages(tmp_path / "page.jpg")
    assert np.array_equal(page.rgb, RGB)
    assert (page.format, page.size, page.rgb.flags.writeable) == (format, (5, 7), True)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 401])
def test_bmp_rows_of_every_padding(width):
    rgb = np.random.default_rng(width).integers(0, 256, (600, width, 3), np.uint8)
    assert np.array_equal(read_page(encoded(rgb, "BMP")).rgb, rgb)


def test_a_top_down_bmp_is_not_flipped():
    data = bytearray(encoded(RGB[::-1], "BMP").read())
    struct.pack_into("<i", data, 22, -len(RGB))
    assert np.array_equal(read_page(io.BytesIO(data)).rgb, RGB)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_gray_is_scaled_not_clipped(format):
    deep = np.array([[0, 257 * 100, 65535]], np.uint16)
    assert read_page(encoded(deep, format)).rgb[0, :, 0].tolist() == [0, 100, 255]


def test_transparency_shows_white():
    rgba = np.array([[[0, 0, 0, 0], [255, 0, 0, 128], [1, 2, 3, 255]]], np.uint8)
    assert read_page(encoded(rgba, "PNG")).rgb.tolist() == [[[255, 255, 255], [255, 127, 127], [1, 2, 3]]]


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_orientation_turns_the_pixels_and_the_resolution(tmp_path, format):
    exif = Image.Exif()
    exif[274] = 6
    (tmp_path / "page").write_bytes(encoded(RGB, format, exif=exif, dpi=(200, 100)).read())
    page = read_page(tmp_path / "page")
    assert np.array_equal(page.rgb, np.rot90(RGB, -1))
    assert page.dpi == (100, 200)


def test_a_color_profile_is_applied_and_an_srgb_or_broken_one_changes_nothing():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    red = np.array([[[255, 0, 0]]], np.uint8)
    assert read_page(encoded(red, "PNG", icc_profile=swapped)).rgb[0, 0] == pytest.approx([0, 0, 255], abs=2)
    for profile in (srgb, b"not a profile"):
        assert np.array_equal(read_page(encoded(RGB, "PNG", icc_profile=profile)).rgb, RGB)


@pytest.mark.parametrize("format", ["BMP", "PNG", "JPEG", "TIFF"])
def test_resolution_is_read_exactly(format):
    assert read_page(encoded(RGB, format, dpi=(300, 200))).dpi == (300, 200)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF"])
def test_no_resolution_is_invented(format):
    exif = Image.Exif()
    exif[271] = "a camera"
    assert read_page(encoded(RGB, format, exif=exif)).dpi is None


@pytest.mark.parametrize("big_tiff", [False, True])
def test_pages_come_in_any_order_and_more_than_once(big_tiff):
    with tifffile.TiffWriter(data := io.BytesIO(), bigtiff=big_tiff) as writer:
        for level in (10, 20, 30):
            writer.write(np.full((3, 5), level, np.uint8))
    with open_pages(data.getvalue()) as file:
        assert [file.page(number).rgb[0, 0, 0] for number in (3, 1, 1, 2, 3)] == [30, 10, 10, 20, 30]


def test_a_choice_of_pages_stops_at_the_end_of_the_file():
    chosen = read_pages(gray_tiff(1, 2, 3, 4), PageChoice(((3, 9), (1, 1), (4, None))))
    assert [(page.number, page.count) for page in chosen] == [(1, 4), (3, 4), (4, 4)]


@pytest.mark.parametrize("choice", [[3], [0], PageChoice(((3, None),))])
def test_a_page_that_is_not_there_is_refused(choice):
    with pytest.raises(InputError, match=r"there is no page \d. The last one is page 2"):
        list(read_pages(gray_tiff(1, 2), choice))


def test_a_tiff_cut_between_pages_does_not_pass_for_a_shorter_one():
    data = gray_tiff(1, 2, 3).read()
    with pytest.raises(InputError, match="damaged or truncated"):
        list(read_pages(io.BytesIO(data[: len(data) // 3])))


@pytest.mark.parametrize("format", ["BMP", "PNG", "JPEG", "TIFF", "PDF"])
def test_a_truncated_file_is_refused_by_name(tmp_path, format):
    data = encoded(np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8), format).read()
    (tmp_path / "cut").write_bytes(data[: len(data) * 3 // 4])
    with pytest.raises(InputError, match="cut: the file is damaged or truncated"):
        read_page(tmp_path / "cut")


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"hi", "not an image")]
)
def test_what_is_no_image_is_refused_by_name(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=f"a.png: .*{cause}"):
        read_page(tmp_path / "a.png")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["BMP", "PNG", "JPEG", "TIFF"])
def test_damaged_bytes_give_a_page_or_an_input_error(format):
    random, data, refused = np.random.default_rng(1), encoded(RGB, format).read(), 0
    for _ in range(60):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(0, len(data), 3)] = random.integers(0, 40, 3)
        try:
            assert read_page(io.BytesIO(damaged.tobytes())).rgb.shape[2] == 3
        except InputError:
            refused += 1
    assert refused


def test_a_damaged_tiff_raises_and_prints_nothing(capfd):
    data = bytearray(encoded(RGB, "TIFF", compression="tiff_lzw").read())
    data[12:60] = b"\xff" * 48
    with pytest.raises(InputError, match="damaged"):
        read_page(io.BytesIO(data))
    assert capfd.readouterr().err == ""


def test_too_many_pages_are_refused():
    def with_empty_pages(count):
        data = bytearray(gray_tiff(1).read())
        (tags,) = struct.unpack_from("<H", data, 8)
        link = 10 + 12 * tags
        for _ in range(count):
            struct.pack_into("<I", data, link, len(data))
            link, data = len(data) + 2, data + bytes(6)
        return io.BytesIO(data)

    assert count_pages(with_empty_pages(9_999)) == 10_000
    with pytest.raises(InputError, match="more than 10,000 pages"):
        count_pages(with_empty_pages(10_000))


def test_a_page_does_not_inherit_the_last_ones_resolution():
    second = Image.new("L", (2, 2))
    second.encoderinfo = {"resolution_unit": 1, "resolution": 5, "dpi": None}
    file = encoded(RGB, "TIFF", dpi=(200, 200), save_all=True, append_images=[second])
    assert [page.dpi for page in read_pages(file)] == [(200, 200), None]


def test_pillows_own_pixel_limit_does_not_apply(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(read_page(encoded(RGB, "TIFF")).rgb, RGB)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_the_bytes_of_a_file_are_read_like_the_file(kind):
    (page,) = read_pages(kind(encoded(RGB, "PNG").read()))
    assert np.array_equal(page.rgb, RGB)
    with pytest.raises(InputError, match="the bytes: it is not an image"):
        read_page(kind(b"page.png"))
