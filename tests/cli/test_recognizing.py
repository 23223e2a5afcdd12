"""`read` and `match` as batch commands. What they recognize is given, and tested with the pipeline."""

import csv
import os
from dataclasses import replace
from pathlib import Path

import pytest

from sealseg.api import recognizing
from sealseg.types import Match, TextLine


@pytest.fixture(autouse=True)
def _recognizer(monkeypatch, finder):
    def with_seal(found, **fields):
        marks = [replace(mark, **fields) if mark.kind == "seal" else mark for mark in found.marks]
        return replace(found, marks=marks)

    def load_specimens(folder):
        with Path("loads").open("a") as loads:  # a file, so that workers' loads count too
            loads.write("once")
        return min(os.listdir(folder))  # noqa: PTH208

    def read(page, found, lang, recognizer):
        return with_seal(found, text=(TextLine("示例公司", 0.97), TextLine(f"{lang}", 0.5)))

    def compared(page, found, name):
        return with_seal(found, match=Match(name, 0.4, "unsure")), {}

    monkeypatch.setattr(recognizing, "load_engine", lambda lang, recognizer: None)
    monkeypatch.setattr(recognizing, "load_specimens", load_specimens)
    monkeypatch.setattr(recognizing, "read", read)
    monkeypatch.setattr(recognizing, "compared", compared)


def row(name):
    return next(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_read_prints_a_line_for_each_seal_and_fills_the_reports(sealseg, draw):
    draw("a.png")
    result = sealseg("read", "a.png", "--lang", "vie", "--report", "r.csv", "--report", "r.html")
    assert result.stdout == "a.png\t示例公司\tvie\n"
    assert row("r.csv")["text"] == "示例公司 / vie"
    assert "<bdi>示例公司</bdi>" in Path("r.html").read_text("utf-8")
    seal, pen = sealseg("read", "a.png", "--json").lines[0]["marks"]
    assert (seal["text"][0], "text" in pen) == ({"line": "示例公司", "score": 0.97}, False)


def test_match_loads_its_specimens_once_and_takes_them_for_no_pages(sealseg, draw, files):
    draw("in/a.png", "in/b.png", "in/known/acme.png")
    result = sealseg("match", "in", "--specimens", "in/known", "-j", "2", "-o", "out", "--report", "r.csv")
    assert result.stdout == "in/a.png\tunsure\tacme.png\t0.400\nin/b.png\tunsure\tacme.png\t0.400\n"
    assert Path("loads").read_text() == "once"
    assert files("out") == ["a.match-1.png", "b.match-1.png"]
    cells = [row("r.csv")[column] for column in ("status", "match", "specimen", "match score")]
    assert cells == ["unsure", "unsure", "acme.png", "0.4"]


def test_resume_notices_a_new_specimen(sealseg, draw):
    draw("in/a.png", "in/b.png", "known/z.png")
    words = ("match", "in", "--specimens", "known", "--resume")
    assert "z.png" in sealseg(*words).stdout
    draw("known/y.png")
    assert "z.png" not in sealseg(*words).stdout


def test_a_page_with_no_seal_does_not_pass_for_matched(sealseg, draw):
    draw("a.png", "known/z.png")
    result = sealseg(
        "match", "a.png", "--specimens", "known", "--region", "50%,0,100%,100%", "--report", "r.csv"
    )
    assert "no seal was found" in result.stderr
    assert (result.stdout, row("r.csv")["status"]) == ("", "warning")


def test_a_crop_has_exactly_one_mark(sealseg, draw):
    draw("a.png")
    (mark,) = sealseg("read", "a.png", "--crop", "--json").lines[0]["marks"]
    assert mark["text"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match a.png", "--specimens"),
        ("match a.png --specimens . -o b.png", "name a folder"),
        ("read a.png --crop --region 0,0,9,9", "Leave out --region"),
        ("read a.png --lang vie --recognizer .", "Give one of them"),
    ],
)
def test_wrong_usage(sealseg, words, cause):
    assert cause in sealseg(*words.split(), status=2).stderr
