import io
import os
import stat
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sealseg.documents.reading import read_page
from sealseg.errors import OutputError
from sealseg.io.images import MASK_COLORS, save_picture, write_mask, write_picture
from sealseg.io.outputs import open_output, refuse_to_replace, write_output
from sealseg.report.overlay import INK_COLORS, overlay
from sealseg.types import Ink

RGB = np.random.default_rng(0).integers(0, 256, (300, 401, 3), np.uint8)


@pytest.fixture(params=["unnamed drafts", "named drafts"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "named drafts":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / "out").write_bytes(b"old")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_interrupted_output_leaves_the_old_file(folder):
    def interrupted():
        with open_output(folder / "out") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert contents(folder) == {"out": b"old"}


def test_a_replaced_file_keeps_its_permissions_and_links(folder):
    (folder / "out").chmod(0o600)
    (folder / "link").symlink_to("out")
    write_output(folder / "link", b"new")
    assert contents(folder) == {"out": b"new", "link": b"new"}
    assert stat.S_IMODE((folder / "out").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["missing/a.png", "out/a.png", ".", "x" * 300])
def test_an_unwritable_output_is_named(folder, name):
    with pytest.raises(OutputError, match="cannot be written"):
        write_output(folder / name, b"new")
    assert contents(folder) == {"out": b"old"}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a hidden draft stays behind")
def test_a_kill_in_mid_write_leaves_nothing(tmp_path):
    script = """
import os; from sealseg.io.outputs import open_output
with open_output("out") as file: file.write(b"half"); file.flush(); os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("drafts", ["", "del os.O_TMPFILE"])
def test_a_worker_that_ends_just_before_its_draft_is_renamed_leaves_nothing(tmp_path, drafts):
    script = f"""
import os, pathlib; from sealseg.io.outputs import exit_at_once, write_output
{drafts if hasattr(os, "O_TMPFILE") else ""}
pathlib.Path.replace = lambda *_: exit_at_once()
write_output("out", b"whole")
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (1, b"")
    assert contents(tmp_path) == {}


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_output(tmp_path / "pipe", b"data")
    assert os.read(reader, 9) == b"data"
    os.close(reader)


def test_an_input_is_protected_under_any_name(tmp_path):
    (tmp_path / "page").touch()
    (tmp_path / "link").symlink_to("page")
    with pytest.raises(OutputError, match="would replace an input"):
        refuse_to_replace(tmp_path / "link", [tmp_path / "gone", tmp_path / "page"])


@pytest.mark.parametrize("name", ["a.bmp", "a.PNG", "a.tif"])
def test_pictures_keep_their_pixels_and_resolution(tmp_path, name):
    save_picture(tmp_path / name, RGB, (300, 150))
    with Image.open(tmp_path / name) as image:
        assert np.array_equal(image, RGB)
        assert image.info["dpi"] == pytest.approx((300, 150), abs=0.02)


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(OutputError, match="names no format"):
        save_picture(tmp_path / "a.xyz", RGB)


def test_a_jpeg_is_compressed_as_its_source_was(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.jpg", quality=63, subsampling=1)
    page, file = read_page(tmp_path / "a.jpg"), io.BytesIO()
    write_picture(file, page.rgb, "JPEG", jpeg=page.jpeg)
    with Image.open(tmp_path / "a.jpg") as source, Image.open(file) as copy:
        assert (copy.quantization, copy.layer) == (source.quantization, source.layer)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF"])
def test_a_note_goes_into_the_metadata(format):
    write_picture(file := io.BytesIO(), RGB, format, note="Changed")
    with Image.open(file) as image:
        assert (image.info.get("Description") or image.getexif()[270]) == "Changed"


def test_a_mask_holds_the_classes_as_indices_and_as_five_colors():
    mask = np.array([[0, 1, 2, 3, 255]], np.uint8)
    write_mask(file := io.BytesIO(), mask)
    with Image.open(file) as image:
        assert np.array_equal(image, mask)
        assert np.array_equal(image.convert("RGB"), [[MASK_COLORS[ink] for ink in Ink]])
    assert len(set(MASK_COLORS.values())) == 5


def test_the_overlay_changes_only_marked_pixels():
    mask = np.random.default_rng(1).choice(np.array([0, 0, 1, 2, 3, 255], np.uint8), RGB.shape[:2])
    page = RGB.copy()
    assert np.array_equal((overlay(page, mask) != RGB).any(axis=2), np.isin(mask, (1, 2, 3)))
    assert np.array_equal(page, RGB)


def test_the_overlay_shows_black_ink_in_full_color_and_keeps_print_under_red_ink_dark():
    page = np.array([[(200, 60, 70)] * 2 + [(50, 20, 20), (30, 30, 30)]], np.uint8)
    ink, _, print_under_ink, black_pen = overlay(page, np.array([[1, 1, 1, 2]], np.uint8))[0].tolist()
    assert (tuple(ink), tuple(black_pen)) == (INK_COLORS[Ink.SEAL], INK_COLORS[Ink.SIGNATURE])
    assert max(print_under_ink) < 100


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o444, 0o644)])
def test_an_output_is_no_more_readable_than_its_source(folder, given, expected):
    (folder / "source").touch()
    (folder / "source").chmod(given)
    (folder / "out").chmod(0o644)
    for name in ("out", "new"):
        with open_output(folder / name, [folder / "source"]):
            pass
    assert stat.S_IMODE((folder / "out").stat().st_mode) == expected
    assert not (folder / "new").stat().st_mode & 0o077 & ~expected
