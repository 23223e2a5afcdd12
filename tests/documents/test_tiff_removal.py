import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from sealseg.documents.reading import read_pages
from sealseg.documents.writing import Document, encode_page
from tests.stamped import stamped


def write(path, *pages):
    with TiffImagePlugin.AppendingTiffWriter(path, True) as file:
        for image, settings in pages:
            image.save(file, "TIFF", **settings)
            file.newFrame()
    return path


def rewritten(source, pictures):
    target = source.with_name("out.tif")
    with target.open("w+b") as file, Document(file, source, "TIFF") as document:
        for page in read_pages(source):
            document.add(encode_page(source, page, pictures.get(page.number, page.rgb), "TIFF"))
    return target


def test_only_the_changed_page_changes(tmp_path):
    case = stamped()
    scan = Image.fromarray(case.rgb)
    source = write(
        tmp_path / "in.tif",
        (scan.convert("1"), {"compression": "group4", "dpi": (204, 196)}),
        (scan, {"compression": "tiff_lzw", "dpi": (300, 300)}),
        (scan, {"compression": "jpeg", "dpi": (150, 150)}),
        (scan.convert("P"), {"tiffinfo": {274: 6}}),
    )
    target = rewritten(source, {2: case.twin})
    for before, after in zip(read_pages(source), read_pages(target), strict=True):
        assert np.array_equal(after.rgb, case.twin if before.number == 2 else before.rgb)
        assert after.dpi == before.dpi
    with Image.open(target) as first:
        assert first.info["compression"] == "group4"
        first.seek(1)
        assert first.tag_v2[TiffImagePlugin.SOFTWARE] == "sealseg"


def test_big_endian_samples_of_16_bits_keep_their_values(tmp_path):
    deep = Image.frombytes("I;16B", (64, 4), (np.arange(256) * 200).astype(">u2").tobytes())
    source = write(tmp_path / "in.tif", (deep, {}), (deep, {}))
    picture = np.full((4, 64, 3), (9, 99, 199), np.uint8)
    first, second = read_pages(rewritten(source, {2: picture}))
    assert np.array_equal(first.rgb, next(read_pages(source)).rgb)
    assert np.array_equal(second.rgb, picture)


@pytest.mark.parametrize("compression", ["jpeg", "tiff_lzw", "tiff_adobe_deflate"])
def test_a_changed_page_is_not_much_larger(tmp_path, compression):
    case = stamped(quality=85)
    source = write(tmp_path / "in.tif", (Image.fromarray(case.rgb), {"compression": compression}))
    assert rewritten(source, {1: case.twin}).stat().st_size < 1.5 * source.stat().st_size


def test_a_file_with_no_changed_page_keeps_every_byte(tmp_path):
    source = write(tmp_path / "in.tif", *[(Image.fromarray(stamped().rgb), {})] * 2)
    assert rewritten(source, {}).read_bytes() == source.read_bytes()
