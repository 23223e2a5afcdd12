from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from sealseg import read_pages
from sealseg.io.raster import encoding

pillow_heif.register_heif_opener()


@pytest.mark.parametrize("extension", ["webp", "avif", "heic"])
def test_a_phones_photo_is_read_upright_and_written_in_a_common_format(
    sealseg, draw, finder, files, extension
):
    upright, exif = draw(), Image.Exif()
    exif[274] = 6
    Path("in").mkdir()
    Image.fromarray(np.rot90(upright)).save(f"in/a.{extension}", exif=exif.tobytes(), quality=95)
    (page,) = read_pages(f"in/a.{extension}")
    assert np.abs(page.rgb.astype(int) - upright).mean() < 3
    for command in ("classify", "remove"):
        sealseg(command, "in", "-o", "out")
    assert files("out") == ["a.clean.png", "a.overlay.jpg"]
    assert "end a file in" in sealseg("remove", f"in/a.{extension}", "-o", f"b.{extension}", status=2).stderr


def test_heic_without_its_extra_names_it(sealseg, draw, monkeypatch):
    Image.fromarray(draw()).save("a.heic")
    monkeypatch.setattr(encoding, "find_spec", lambda name: None)
    assert "needs the `heic` extra" in sealseg("classify", "a.heic", status=3).stderr


def test_an_ofd_file_in_a_folder_is_not_skipped_unseen(sealseg):
    with ZipFile("invoice.ofd", "w") as archive:
        archive.writestr("OFD.xml", "<ofd/>")
    assert "Convert it to PDF" in sealseg("classify", ".", status=3).stderr
