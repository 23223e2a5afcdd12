import json
import os
from pathlib import Path

import pytest

from sealseg.documents.reading import read_pages

CLASSIFY = ("classify", "--color-only")


def test_a_folder_is_mirrored_and_reported_in_order(sealseg, draw, files):
    draw("in/b.png", "in/sub/a.JPG", "in/a.bmp", "in/.hidden/c.png", "in/._b.png")
    draw("in/c.tif", pages=2)
    Path("in/notes.txt").touch()
    Path("in/sub/loop").symlink_to("..")
    lines = sealseg(*CLASSIFY, "in", "-o", "out", "--json").lines
    pages = [("in/a.bmp", 1), ("in/b.png", 1), ("in/c.tif", 1), ("in/c.tif", 2), ("in/sub/a.JPG", 1)]
    assert [(line["file"], line["page"]) for line in lines] == pages
    assert files("out") == ["a.overlay.bmp", "b.overlay.png", "c.overlay.tif", "sub/a.overlay.JPG"]


def test_a_list_as_windows_saves_it_is_mirrored_too(sealseg, draw, files):
    draw("in/x/a b.png", "in/y/a b.png")
    listed = b"\xef\xbb\xbfin/y/a b.png\r\n\r\nin/x/a b.png\r\n./in/y/a b.png\r\n"
    lines = sealseg(*CLASSIFY, "--files-from", "-", "-o", "out", "--json", stdin=listed).lines
    assert [line["file"] for line in lines] == ["in/y/a b.png", "in/x/a b.png"]
    assert files("out") == ["x/a b.overlay.png", "y/a b.overlay.png"]


@pytest.mark.parametrize(("listed", "cause"), [(b"\n", "is empty"), ("a.png".encode("utf-16"), "UTF-16")])
def test_a_list_with_no_usable_path_is_refused(sealseg, listed, cause):
    assert cause in sealseg(*CLASSIFY, "--files-from", "-", stdin=listed, status=3).stderr


def test_a_folder_with_no_pages_is_refused(sealseg):
    assert "no pages here" in sealseg(*CLASSIFY, ".", status=3).stderr


def test_inputs_that_would_share_a_name_keep_their_extension(sealseg, draw, files):
    draw("in/a.jpg", "in/a.png", "in/b.png", "in/c.p1.png")
    draw("in/c.tif", pages=2)
    sealseg(*CLASSIFY, "in", "--mask", "masks")
    names = ["a.jpg", "a.png", "b", "c.p1", "c.p1.png", "c.p2"]
    assert files("masks") == [f"{name}.mask.png" for name in names]


def test_a_kept_extension_does_not_clash_again(sealseg, draw, files):
    draw("in/a.jpg", "in/a.png", "in/a.png.bmp")
    sealseg(*CLASSIFY, "in", "--mask", "masks")
    assert len(files("masks")) == 3


def test_a_second_run_does_not_take_results_or_labels_for_pages(sealseg, draw):
    made = ["a.overlay.png", "a.clean.png", "a.p2.flat.png", "a.seal-1.png", "a.labels.png", "out/a.mask.png"]
    draw("a.png", "kitchen.clean.jpg", *made)
    lines = sealseg(*CLASSIFY, ".", "--json").lines
    assert [line["file"] for line in lines] == ["./a.png", "./kitchen.clean.jpg"]


@pytest.mark.parametrize(("command", "other"), [("remove", "a.clean.png"), ("extract", "a.seal-1.png")])
def test_a_result_does_not_replace_another_input(sealseg, draw, command, other):
    draw("a.png", other)
    before = Path(other).read_bytes()
    assert "would replace an input" in sealseg(command, "a.png", other, "--json", status=3).lines[0]["error"]
    assert Path(other).read_bytes() == before


def test_a_bad_file_costs_only_itself_and_outranks_require(sealseg, draw, files):
    draw("a.png", "d.png")
    Path("b.png").write_bytes(Path("a.png").read_bytes()[:200])
    words = (
        "a.png",
        "b.png",
        "c.png",
        "d.png",
        "-o",
        "out",
        "--json",
        "--require",
        "seal",
        "--region",
        "0,0,9,9",
    )
    lines = sealseg(*CLASSIFY, *words, status=3).lines
    assert [("marks" in line, "error" in line) for line in lines] == [(1, 0), (0, 1), (0, 1), (1, 0)]
    assert files("out") == ["a.overlay.png", "d.overlay.png"]


@pytest.mark.parametrize("name", ["a.pdf", "a.tif"])
def test_pages_of_one_document_come_out_the_same_on_any_number_of_cores(sealseg, draw, name):
    draw(name, pages=12)
    one, three = (sealseg(*CLASSIFY, name, "-j", jobs, "-o", jobs + name, "--json").lines for jobs in "13")
    assert [line["page"] for line in three] == list(range(1, 13))
    assert one == three
    one, three = ([page.rgb.tobytes() for page in read_pages(jobs + name)] for jobs in "13")
    assert one == three
    assert len(set(three)) == 12


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_chinese_names_work_in_any_locale(start, draw, files, locale):
    draw("扫描 件/支票 1.png")
    Path("list").write_text("扫描 件\n", "utf-8")
    env = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = start(*CLASSIFY, "--files-from", "list", "-o", "结果", "--json", "--report", "r.html", env=env)
    assert json.loads(process.communicate()[0])["file"] == "扫描 件/支票 1.png"
    assert files("结果") == ["支票 1.overlay.png"]
    assert "扫描 件/支票 1.png" in Path("r.html").read_text("utf-8")


def test_separate_runs_do_not_overwrite_one_anothers_results(sealseg, draw, files, finder):
    draw("a.jpg", "a.PNG", "b.png", "b.bmp")
    for name in ("a.jpg", "a.PNG", "b.png", "b.bmp"):
        sealseg("remove", name, "-o", "out")
    assert files("out") == ["a.PNG.clean.PNG", "a.jpg.clean.png", "b.clean.bmp", "b.clean.png"]


@pytest.mark.parametrize("words", [["in"], ["--files-from", "list"]])
def test_a_named_pipe_costs_an_error_line_and_no_wait(start, draw, words):
    draw("in/a.png")
    os.mkfifo("in/b.png")
    Path("list").write_text("in/b.png")
    process = start(*CLASSIFY, *words, "--json")
    assert (
        "in/b.png: it is a pipe" in json.loads(process.communicate(timeout=60)[0].splitlines()[-1])["error"]
    )
    assert process.returncode == 3


def test_a_folder_run_leaves_out_plots_of_any_name(sealseg, draw):
    draw("in/a.png")
    sealseg("sample", "in/a.png", "-n", "20", "--plot", "in/b.png")
    sealseg("sample", "in/a.png", "-n", "20", "--plot", "in/c.pdf")
    sealseg("inks", "in/a.png", "-o", "in/d.jpg")
    assert [line["file"] for line in sealseg(*CLASSIFY, "in", "--json").lines] == ["in/a.png"]
    assert len(sealseg(*CLASSIFY, "in/b.png", "--json").lines) == 1
