import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sealseg.api.recognizing import load_engine
from sealseg.recognize.engines import Token
from sealseg.recognize.impression import Impression, blur
from sealseg.recognize.lines import legible_part, read_line, score
from sealseg.recognize.text import read_seal
from tests.recognize.seals import FONT, impression, ring, stamp
from training.generator import dies
from training.generator.lettering import Face, put, stretched

CHINESE = next(Path("/usr/share/fonts").rglob("wqy-zenhei.ttc"), None)
RUSSIAN = shutil.which("tesseract") and "rus" in subprocess.getoutput("tesseract --list-langs").split()


def lines(face, lang=None, **how):
    text = read_seal(impression(face, **how), load_engine(lang, None))
    return [line.replace(" ", "") for line, _ in text]


@pytest.mark.parametrize("angle", [0, 100, 215])
def test_a_ring_is_read_at_any_angle_with_its_title_first(angle):
    face = ring(bottom="SAMPLETOWN", middle="No 4721")
    assert lines(face, angle=angle) == ["HARBORSUPPLIESLTD", "SAMPLETOWN", "No4721"]


def test_a_blotted_letter_is_not_taken_for_the_star_between_the_ends_of_a_title():
    face = Image.new("L", (480, 480))
    dies.rim(face, 0, 9)
    dies.arc(face, FONT, "HARBOR●●●●LTD", 56, 64, 4.6, 255, 0)
    assert lines(face, angle=30)[0].startswith("HARBOR")


def test_an_oval_is_read():
    assert lines(ring(height=340), angle=-50) == ["HARBORSUPPLIESLTD"]


def test_two_rings_are_read_from_the_outside_in():
    assert lines(ring(inner="ACCOUNTS DEPARTMENT"), angle=40) == ["HARBORSUPPLIESLTD", "ACCOUNTSDEPARTMENT"]


@pytest.mark.parametrize(("angle", "framed"), [(12, False), (-35, True), (90, False), (172, True)])
def test_a_stamp_is_read_from_the_top_at_any_tilt(angle, framed):
    assert lines(stamp("RECEIVED", "14 March 2026", framed=framed), angle=angle) == [
        "RECEIVED",
        "14March2026",
    ]


@pytest.mark.skipif(not CHINESE, reason="needs the font WenQuanYi Zen Hei")
@pytest.mark.parametrize(("columns", "angle"), [(("王小", "明印"), 10), (("陈", "小林"), 200)])
def test_a_name_seal_is_read_down_its_columns_from_the_right(columns, angle):
    face = Image.new("L", (300, 300))
    ImageDraw.Draw(face).rectangle((0, 0, 299, 299), None, 255, 14)
    for x, column in zip((212, 88), columns, strict=True):
        for row, letter in enumerate(column):
            glyph = stretched(Face("chinese", CHINESE).set(letter, 100), 108, 220 / len(column))
            put(face, glyph, x, 26 + (row + 0.5) * 248 / len(column))
    assert lines(face, angle=angle) == ["".join(columns)]


@pytest.mark.skipif(not RUSSIAN, reason="needs Tesseract with Russian")
def test_tesseract_reads_the_scripts_that_rapidocr_lacks():
    assert lines(ring("СЕВЕРНАЯ КОМПАНИЯ"), "rus", angle=70) == ["СЕВЕРНАЯКОМПАНИЯ"]
    assert lines(stamp("ОПЛАЧЕНО", "БУХГАЛТЕРИЯ"), "rus", angle=15) == ["ОПЛАЧЕНО", "БУХГАЛТЕРИЯ"]


def test_a_ring_in_an_unknown_script_gives_no_guess_but_straight_text_in_a_ring_is_read():
    assert lines(ring("ЖДЛЩЮЯ ЦЖФЫЮД ЛЯЩЖ")) == []
    assert lines(ring("", middle="APPROVED"), angle=20) == ["APPROVED"]


def test_what_has_no_text_gives_no_line():
    blots = (blur(np.random.default_rng(0).normal(size=(200, 200)).astype(np.float32), 4) > 0.05) * 1.0
    for seal in (impression(ring("")), Impression.of(blots, 0 * blots), Impression.of(0 * blots, 0 * blots)):
        assert read_seal(seal, load_engine(None, None)) == ()


def test_of_a_half_worn_line_the_legible_half_is_kept():
    line = [Token(text, score, 0) for text, score in [("xqzkw ", 0.2), ("vvjq ", 0.3), ("SUPPLIES ", 0.95)]]
    assert "".join(token.text for token in legible_part(line)) == "… SUPPLIES "
    assert legible_part(line[:2]) == []
    assert (
        "".join(token.text for token in legible_part([*line[:2], Token("管理总局", 0.95, 0)])) == "… 管理总局"
    )


def test_words_keep_their_spaces_and_a_long_bottom_arc_is_a_line_of_its_own():
    text = read_seal(impression(ring(bottom="REG NO 0812"), angle=160), load_engine(None, None))
    assert [line for line, _ in text] == ["HARBOR SUPPLIES LTD", "REG NO 0812"]


@pytest.mark.parametrize(
    ("skipped", "said"), [(0, "…1234567"), (3, "012…4567"), (7, "0123456…"), (9, "01234567")]
)
def test_ink_that_no_character_explains_is_a_loss(skipped, said):
    strip = np.zeros((48, 200), np.float32)
    for digit in range(8):
        strip[8:40, 12 + 24 * digit : 16 + 24 * digit] = 1
    tokens = [Token(str(digit), 1.0, 14 + 24 * digit) for digit in range(8) if digit != skipped]
    line = read_line(strip, SimpleNamespace(read_line=lambda _: tokens))
    assert "".join(token.text for token in line) == said
    assert (score(line) < 0.9) == ("…" in said)
