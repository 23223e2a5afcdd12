import pickle
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rapidocr
from PIL import Image

import sealseg
from sealseg import InputError, Segmentation
from sealseg.api import recognizing
from sealseg.imaging.pixels import as_rgb
from sealseg.recognize import engines, picture
from tests.recognize.seals import BLUE, on_paper, pressed, ring, stamp

SAMPLES = Path(sealseg.__file__).parent.parent / "samples"
MODELS = Path(rapidocr.__file__).with_name("models")
PRINT = "Pay to the order of the bearer the sum of"


def save(path, face):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(on_paper(pressed(face))[0]).save(path)


@pytest.fixture
def blind(monkeypatch):
    """A finder that sees nothing."""
    monkeypatch.setattr(recognizing, "classify", lambda page: Segmentation(0 * as_rgb(page)[..., 0], []))


def test_the_sample_cheque_is_read_and_matches_its_specimen():
    (page,) = sealseg.read_pages(SAMPLES / "cheque.bmp")
    found = sealseg.match(page.rgb, sealseg.read(page.rgb, sealseg.classify(page.rgb)), SAMPLES / "specimens")
    (seal,) = (mark for mark in found.marks if mark.kind == "seal")
    assert "TRADINGLTD" in seal.text[0].line.replace(" ", "")
    assert (seal.match.specimen, seal.match.verdict) == ("example-trading", "same")
    assert {(mark.text, mark.match) for mark in found.marks if mark is not seal} == {(None, None)}


def test_specimens_are_named_by_file_or_subfolder_and_color_and_print_do_not_matter(tmp_path, blind):
    save(tmp_path / "paid.v2.PNG", stamp("PAID IN FULL"))
    save(tmp_path / "harbor ltd." / "first.png", ring())
    for litter in ("notes.txt", "._paid.png"):
        (tmp_path / litter).write_text("no picture")
    specimens = pickle.loads(pickle.dumps(sealseg.load_specimens(tmp_path)))
    assert specimens.names == ("harbor ltd.", "paid.v2")
    (mark,) = sealseg.match(*on_paper(pressed(ring(), angle=200), BLUE, PRINT), specimens).marks
    assert (mark.match.specimen, mark.match.verdict) == ("harbor ltd.", "same")


def test_a_cut_out_serves_as_a_specimen(tmp_path):
    rgb, found = on_paper(pressed(ring()), printed=PRINT)
    Image.fromarray(sealseg.extract(rgb, found)[0].rgba).save(tmp_path / "harbor.png")
    assert sealseg.match(*on_paper(pressed(ring(), angle=90)), tmp_path).marks[0].match.verdict == "same"


def test_the_picture_shows_differences_in_color(tmp_path, blind):
    save(tmp_path / "harbor.png", ring())
    counts = []
    for face in (ring(), ring("HARBOR SUPPLIES LXD")):
        rgb, found = on_paper(pressed(face, angle=30))
        _, comparisons = recognizing.compared(rgb, found, sealseg.load_specimens(tmp_path))
        overlay = np.array_split(picture.draw(comparisons[0]), 3, 1)[2]
        counts += [
            (np.abs(overlay - np.array(c)).max(2) < 40).sum() for c in (picture.SEAL, picture.SPECIMEN)
        ]
    assert max(counts[:2]) < 10
    assert min(counts[2:]) > 50


def test_a_folder_without_specimens_is_refused(tmp_path):
    with pytest.raises(InputError, match="no specimens here"):
        sealseg.load_specimens(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        sealseg.load_specimens(tmp_path / "absent")


@pytest.mark.parametrize("page", [Image.new("L", (300, 300), 0), stamp(*["Terms and conditions"] * 13)])
def test_a_specimen_with_no_seal_is_refused(tmp_path, blind, page):
    Image.fromarray(255 - np.asarray(page)).save(tmp_path / "empty.png")
    with pytest.raises(InputError, match=r"empty\.png: no seal"):
        sealseg.load_specimens(tmp_path)


def test_a_specimen_with_two_seals_is_refused(tmp_path, monkeypatch):
    rgb, found = on_paper(pressed(ring()))
    marks = [*found.marks, replace(found.marks[0], box=found.marks[0].box.moved(rgb.shape[1], 0))]
    monkeypatch.setattr(recognizing, "classify", lambda _: Segmentation(np.hstack([found.mask] * 2), marks))
    Image.fromarray(np.hstack([rgb] * 2)).save(tmp_path / "both.png")
    with pytest.raises(InputError, match=r"both\.png: this specimen shows 2 seals"):
        sealseg.load_specimens(tmp_path)


def test_the_cells_of_one_large_stamp_are_one_specimen(monkeypatch, tmp_path):
    rgb, found = on_paper(pressed(ring()), BLUE)
    (seal,) = found.marks
    middle = seal.box.x0 + seal.box.width // 2
    cells = [
        replace(seal, box=box, ink=seal.ink[box.inside(seal.box).slices], score=0.8, shape="rectangle")
        for box in (seal.box._replace(x1=middle), seal.box._replace(x0=middle))
    ]
    monkeypatch.setattr(recognizing, "classify", lambda _: replace(found, marks=cells))
    Image.fromarray(rgb).save(tmp_path / "table.png")
    assert list(sealseg.load_specimens(tmp_path).names) == ["table"]


def test_a_crop_in_which_nothing_is_found_is_its_main_ink(blind):
    ink = pressed(ring())
    one_bit = np.dstack([255 * (ink < 0.5)] * 3).astype(np.uint8)
    for rgb in (one_bit, on_paper(ink, BLUE, PRINT)[0]):
        found = recognizing.as_one_seal(rgb)
        assert len(found.marks) == 1
        assert np.mean(found.mask != (ink > 0.5)) < 0.02


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (90, 90)])
def test_a_blank_crop_is_one_seal_with_no_text_and_no_verdict(shape):
    rgb = np.full((*shape, 3), 255, np.uint8)
    found = sealseg.match(rgb, sealseg.read(rgb, recognizing.as_one_seal(rgb)), SAMPLES / "specimens")
    assert [(mark.text, mark.match.verdict) for mark in found.marks] == [((), "unsure")]


def test_a_users_model_reads_and_nothing_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a host was looked up"))
    shutil.copy(max(MODELS.glob("*rec*.onnx")), tmp_path / "mine.onnx")
    (mark,) = sealseg.read(*on_paper(pressed(stamp("RECEIVED"))), recognizer=tmp_path).marks
    assert mark.text[0].line == "RECEIVED"


def test_a_folder_without_a_recognition_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"found 0 \.onnx"):
        recognizing.load_engine(None, tmp_path)
    shutil.copy(max(MODELS.glob("*det*.onnx")), tmp_path)
    with pytest.raises(InputError, match="no PP-OCR recognition model"):
        recognizing.load_engine(None, tmp_path)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no language 'klingon'.*chi_sim"):
        recognizing.load_engine("eng+klingon", None)


def test_a_missing_engine_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(engines, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="pip install rapidocr"):
        engines.RapidOcr()
    with pytest.raises(InputError, match="apt install tesseract-ocr-vie"):
        engines.Tesseract("vie")


def test_a_widely_spaced_bottom_arc_is_a_line_of_its_own(cheque):
    (seal,) = [mark for mark in sealseg.read(cheque, sealseg.classify(cheque)).marks if mark.text]
    assert [each.line for each in seal.text] == ["EXAMPLE TRADING LTD", "FINANCE"]


def test_a_bad_specimen_is_left_out_with_a_warning(tmp_path, blind, caplog):
    save(tmp_path / "harbor.png", ring())
    (tmp_path / "broken.png").write_bytes(b"no picture")
    assert sealseg.load_specimens(tmp_path).names == ("harbor",)
    assert "broken.png" in caplog.text


@pytest.mark.parametrize("angle", [35, 200])
def test_a_straightened_cut_out_has_its_title_at_the_top(angle):
    (cutout,) = sealseg.extract(*on_paper(pressed(ring(), angle=angle)), straighten=True)
    upright = Image.fromarray(np.asarray(ring()))
    ours, theirs = (
        np.ravel(each.crop(each.getbbox()).resize((40, 40)))
        for each in (Image.fromarray(cutout.rgba[..., 3]), upright)
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.8


def test_the_folder_that_group_writes_serves_as_specimens(tmp_path):
    pages = [SAMPLES / "cheque.bmp", SAMPLES / "invoice.jpg", SAMPLES / "specimens" / "example-trading.jpg"]
    reports = sealseg.group_files(pages, tmp_path / "dies", reports=tmp_path / "dies.html", jobs=1)
    dies = [[mark["die"] for mark in report.marks if "die" in mark] for report in reports]
    assert dies == [["die-1"], ["die-2"], ["die-1"]]
    assert "die-2" in (tmp_path / "dies.html").read_text("utf-8")
    (report,) = sealseg.match_files(pages[1], tmp_path / "dies")
    assert [mark["match"]["specimen"] for mark in report.marks if mark.get("shape") == "round"] == ["die-2"]
