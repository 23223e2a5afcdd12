"""A page that is changed a little stays what it was."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from sealseg.documents.reading import count_pages, read_page
from sealseg.documents.writing import Document, encode_page
from sealseg.io.raster.retouching import write_retouched

DEEP = np.random.default_rng(0).integers(0, 2**16, (48, 70, 4), np.uint16)
RGB = (DEEP[..., :3] >> 8).astype(np.uint8)
SPOT = np.s_[10:20, 20:30]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
XMP = b"<x:xmpmeta><dc:title>Deed</dc:title><xmp:Thumbnails>as it was</xmp:Thumbnails></x:xmpmeta>"


def retouched(source, format=None, number=1, lossless=True):
    """Return a copy of a file in which a spot looks like the one below it."""
    page, target = read_page(source, number), source.with_name("out")
    picture = page.rgb.copy()
    picture[SPOT] = picture[10:][SPOT]
    with target.open("w+b") as file:
        if (format or page.format) == "TIFF":
            with Document(file, source, "TIFF") as document:
                document.add(encode_page(source, page, picture, "TIFF", retouched=True))
        else:
            write_retouched(file, source, page, picture, format or page.format, "Changed")
    error = np.abs(read_page(target, number).rgb.astype(int) - picture)
    assert error.max() == 0 if lossless else max(error[SPOT].mean(), error.mean()) < 12
    return target


def smooth(mode):
    return Image.fromarray(RGB[:4, :6]).resize((70, 48), Image.Resampling.BICUBIC).convert(mode)


@pytest.mark.parametrize(
    ("samples", "settings"),
    [
        (DEEP[..., :3], {}),
        (DEEP[..., :3], {"compression": "zlib", "predictor": True, "rowsperstrip": 7}),
        (DEEP[..., :3], {"byteorder": ">", "bigtiff": True, "compression": "zlib"}),
        (DEEP[..., :3], {"compression": "zlib", "predictor": True, "tile": (32, 32)}),
        (DEEP[..., :3].transpose(2, 0, 1), {"planarconfig": "separate"}),
        (
            DEEP[..., :3].transpose(2, 0, 1),
            {"planarconfig": "separate", "compression": "zlib", "tile": (16, 32)},
        ),
        (RGB.transpose(2, 0, 1), {"planarconfig": "separate"}),
        (DEEP, {"photometric": "separated"}),
        (DEEP[..., 0], {"photometric": "minisblack", "byteorder": ">"}),
        (RGB[..., 0] > 99, {"photometric": "miniswhite"}),
    ],
)
def test_a_tiff_keeps_its_samples_outside_the_change(tmp_path, samples, settings):
    tifffile.imwrite(source := tmp_path / "in.tif", samples, **{"photometric": "rgb"} | settings)
    if "photometric" not in settings:
        assert np.abs(read_page(source).rgb.astype(int) - RGB).max() <= 1
    with tifffile.TiffFile(source) as old, tifffile.TiffFile(retouched(source)) as new:
        assert (new.byteorder, new.is_bigtiff) == (old.byteorder, old.is_bigtiff)
        assert new.pages[0].photometric == old.pages[0].photometric
        before = samples.transpose(1, 2, 0) if "planarconfig" in settings else samples
        assert new.asarray().dtype == before.dtype
        assert np.array_equal(new.asarray()[20:], before[20:])


@pytest.mark.parametrize(
    ("format", "mode", "settings"),
    [
        *[("TIFF", "1", {"compression": how}) for how in ("group3", "group4", "packbits")],
        *[("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ("L", "P", "RGBA", "CMYK")],
        *[("TIFF", mode, {"compression": "jpeg"}) for mode in ("L", "RGB", "CMYK")],
        *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        *[("JPEG", mode, {"quality": 95}) for mode in ("L", "RGB", "CMYK")],
        *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB")],
        *[(format, "RGB", {"icc_profile": SWAPPED}) for format in ("TIFF", "PNG")],
        ("JPEG", "RGB", {"icc_profile": SWAPPED, "quality": 95}),
    ],
)
def test_a_page_keeps_its_mode(tmp_path, format, mode, settings):
    smooth(mode).save(source := tmp_path / "in", format, dpi=(204, 98), **settings)
    target = retouched(source, lossless="JPEG" not in (format, settings.get("compression", "").upper()))
    with Image.open(source) as old, Image.open(target) as new:
        assert new.mode == mode
        assert all(new.info.get(key) == old.info.get(key) for key in ("compression", "icc_profile"))
    assert read_page(target).dpi == (204, 98)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_png_keeps_sixteen_bits(tmp_path, channels):
    cv2.imwrite(source := tmp_path / "in.png", DEEP[..., :channels])
    after = np.atleast_3d(cv2.imread(retouched(source), cv2.IMREAD_UNCHANGED))
    assert np.array_equal(after[20:], DEEP[20:, :, :channels])


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize(
    ("format", "into"),
    [("JPEG", "JPEG"), ("PNG", "PNG"), ("TIFF", "TIFF"), ("JPEG", "PNG"), ("JPEG", "TIFF")],
)
def test_exif_carries_over_and_the_page_stays_upright(tmp_path, format, into, turn):
    exif = Image.Exif()
    exif.update({274: turn, 271: "A scanner", 34665: {36867: "2031:03:14 09:00:00"}})
    smooth("RGB").save(
        source := tmp_path / "in", format, exif=exif.tobytes(), quality=95 if format == "JPEG" else None
    )
    with Image.open(retouched(source, into, lossless=into != "JPEG")) as new:
        assert (new.getexif()[271], new.getexif()[305]) == ("A scanner", "sealseg")
        assert new.getexif().get_ifd(34665)[36867] == "2031:03:14 09:00:00"
        assert ImageOps.exif_transpose(new).size == read_page(source).size


def test_a_jpeg_loses_its_thumbnails(tmp_path):
    first = struct.pack("<HHHI4sI", 1, 271, 2, 4, b"Cam", 26)
    second = struct.pack("<H" + "HHII" * 2 + "I", 2, 513, 4, 1, 56, 514, 4, 1, 9, 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + first + second + b"as it was"
    smooth("RGB").save(source := tmp_path / "in.jpg", exif=exif, xmp=XMP, quality=95)
    data = retouched(source, lossless=False).read_bytes()
    assert (b"Cam" in data, b"Deed" in data, b"as it was" in data) == (True, True, False)


@pytest.mark.parametrize("packed", [False, True])
def test_a_png_keeps_its_text_and_loses_its_thumbnail(tmp_path, packed):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("Author", "Trần Hà")
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=packed)
    smooth("RGB").save(source := tmp_path / "in.png", pnginfo=text)
    with Image.open(retouched(source)) as new:
        assert new.text["Author"] == "Trần Hà"
        assert new.text["XML:com.adobe.xmp"] == "<x:xmpmeta><dc:title>Deed</dc:title></x:xmpmeta>"


@pytest.mark.parametrize(
    "exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\xff\xff\0\0", b"Exif\0\0MM\0*\0\0\0\x08\0\x09\x01"]
)
@pytest.mark.filterwarnings("ignore")
def test_broken_exif_does_no_harm(tmp_path, exif):
    smooth("RGB").save(source := tmp_path / "in.jpg", exif=exif, quality=95)
    assert read_page(retouched(source, lossless=False)).size == (70, 48)


def test_tags_carry_over_byte_for_byte_and_thumbnails_are_no_pages(tmp_path):
    words = "Hợp đồng 合同".encode(), "合同".encode("gbk")
    tags = [(269, 2, None, words[0], False), (315, 2, None, words[1], False), (65000, 12, 1, 0.1, False)]
    with tifffile.TiffWriter(source := tmp_path / "in.tif") as file:
        for _ in range(2):
            file.write(RGB, extratags=tags, software="A scanner", metadata=None)
            file.write(RGB[::4, ::4], subfiletype=1, metadata=None)
    assert count_pages(source) == 2
    target = retouched(source, number=2)
    assert [target.read_bytes().count(each + b"\0") for each in words] == [2, 2]
    with tifffile.TiffFile(source) as old, tifffile.TiffFile(target) as new:
        before, after = (
            {tag.code: tag.value for tag in it.pages[0].tags if tag.code != 273} for it in (old, new)
        )
        assert (after, len(new.pages)) == (before, 2)
        assert (new.pages[1].tags[65000].value, new.pages[1].software) == (0.1, "A scanner; sealseg")


def test_a_fax_stays_one_bit_in_another_format(tmp_path):
    smooth("1").save(source := tmp_path / "in.tif", compression="group4")
    page = read_page(source)
    write_retouched(file := io.BytesIO(), source, page, np.maximum(page.rgb, 30), "PNG", "Changed")
    with Image.open(file) as new:
        assert (new.mode, new.tobytes()) == ("1", smooth("1").tobytes())
