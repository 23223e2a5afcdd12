"""One page through each command. Marks are given, so that nothing here depends on how well they are found."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sealseg.documents.reading import read_page, read_pages
from sealseg.io.models import BUILTIN
from sealseg.jobs import remove
from sealseg.separate.cleaning import Cleaned

pytestmark = pytest.mark.usefixtures("finder")


def is_red(rgb):
    return rgb[..., 0] > rgb[..., 2].astype(int) + 60


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("classify a.jpg", ["a.overlay.jpg"]),
        ("classify a.jpg --json", []),
        ("classify a.jpg --mask m.png", ["m.png"]),
        ("classify a.jpg -o b.bmp --mask masks/", ["b.bmp", "masks/a.mask.png"]),
        ("classify a.jpg --report r.html", ["r.html"]),
        ("remove a.jpg --json", ["a.clean.png"]),
        ("extract a.jpg", ["a.seal-1.png", "a.signature-1.png"]),
        ("extract a.jpg --kind seal -o cut.outs", ["cut.outs/a.seal-1.png"]),
        ("flatten a.jpg", ["a.flat.jpg"]),
    ],
)
def test_each_command_writes_only_what_is_asked_for(sealseg, draw, files, words, written):
    draw("a.jpg")
    sealseg(*words.split())
    assert files() == sorted(["a.jpg", *written])
    assert all(read_page(name).dpi == (200, 200) for name in written if name != "r.html")


def test_the_report_line(sealseg, draw):
    ring = int(is_red(draw("a.png")).sum())
    (line,) = sealseg("classify", "a.png", "--json").lines
    seal, signature = line.pop("marks")
    assert line == {"file": "a.png", "page": 1, "size": [240, 160], "model": "builtin", "turned": 0}
    assert (seal.pop("box"), seal.pop("color")) == ([20, 20, 101, 101], [205, 50, 60])
    assert seal == {"kind": "seal", "score": 0.95, "pixels": ring, "shape": "round"}
    assert "shape" not in signature


@pytest.mark.parametrize(
    ("command", "name", "format"), [("classify", "a.bmp", "BMP"), ("remove", "a.jpg", "PNG")]
)
def test_a_piped_page_is_piped_on(sealseg, draw, files, command, name, format):
    draw(name)
    result = sealseg(command, "-", stdin=Path(name).read_bytes())
    assert read_page(io.BytesIO(result.stdout_bytes)).format == format
    assert files() == [name]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--require seal", 0),
        ("--require seal:1,signature", 0),
        ("--require seal:2", 1),
        ("--require seal --require seal", 1),
        ("--require seal --require seal@0,0,120,160", 0),
        ("--require Seal,signature --region 0,0,240,160", 0),
        ("--require signature --region 0,0,120,160", 1),
        ("--require seal --require signature --region 120,0,999,999", 1),
        ("--require seal --region 500,0,600,100", 3),
    ],
)
def test_require_sets_the_status(sealseg, draw, options, status):
    draw("a.png")
    assert len(sealseg("classify", "a.png", "--json", *options.split(), status=status).lines) == 1


@pytest.mark.parametrize("turned", [0, 90, 180, 270])
def test_each_requirement_has_its_own_region_and_verdict(sealseg, draw, finder, turned):
    Image.fromarray(np.rot90(draw(), turned // 90)).resize((500, 400)).save("a.png")
    finder.turned, left, right = turned, "0%,0%,50%,100%", "50%,50%,100%,100%"
    words = ("--require", f"Seal@{left},signature@{left}", "--require", f"signature@{right}, handwriting")
    result = sealseg("classify", "a.png", "--json", *words, status=1)
    verdicts = {f"Seal@{left}": True, f"signature@{left}": False, f"signature@{right}": True}
    assert result.lines[0]["required"] == verdicts | {"handwriting": False}
    assert result.lines[0]["turned"] == turned
    assert f"a.png: no signature was found in {left}," in result.stderr
    (line,) = sealseg("classify", "a.png", "--json", "--region", right).lines
    assert [mark["kind"] for mark in line["marks"]] == ["signature"]


def test_a_doubtful_mark_meets_no_requirement(sealseg, draw, finder):
    draw("a.png")
    finder.score = 0.7
    assert "doubtful does not count" in sealseg("classify", "a.png", "--require", "seal", status=1).stderr


def test_handwriting_is_counted_required_and_removed_apart(sealseg, draw, finder):
    draw("a.png", "b.png")
    finder.pen = "handwriting"
    said = sealseg("classify", "a.png", "b.png", "--require", "signature", status=1).stderr
    assert "a.png: 1 seal, 1 piece of handwriting" in said
    assert "In all: 2 pages, 2 seals, 2 pieces of handwriting, 2 pages that fail --require." in said
    for kind, kept in (("signature", ["unasked", "unasked"]), ("handwriting", ["unasked", None])):
        (line,) = sealseg("remove", "a.png", "--kind", kind, "--json").lines
        assert [mark.get("kept") for mark in line["marks"]] == kept
    assert sealseg("extract", "a.png", "--kind", "handwriting").stdout == "a.handwriting-1.png\n"


@pytest.mark.parametrize(
    ("score", "kept", "warning"), [(0.6, "doubtful", "may be a printed emblem"), (0.9, None, "not removed")]
)
def test_a_seal_that_stays_gets_the_true_reason(sealseg, draw, finder, monkeypatch, score, kept, warning):
    draw("a.png")
    finder.score = score
    monkeypatch.setattr(remove, "clean", lambda _, rgb, *rest: Cleaned(rgb, ("no", "no")))
    (line,) = sealseg("remove", "a.png", "--json").lines
    assert [mark.get("kept") for mark in line["marks"]] == [kept, "unasked"]
    (said,) = line["warnings"]
    assert warning in said


def test_a_stamped_line_is_no_seal_and_is_kept_unless_asked_for(sealseg, draw, finder):
    page, finder.shape, finder.score = draw("a.png"), "line", 0.99
    assert "no seal was found" in sealseg("classify", "a.png", "--require", "seal", status=1).stderr
    said = sealseg("remove", "a.png").stderr
    assert "is content and was kept" in said
    assert "Warning" not in said
    assert np.array_equal(read_page("a.clean.png").rgb, page)
    sealseg("remove", "a.png", "--kind", "line")
    assert not is_red(read_page("a.clean.png").rgb).any()


def test_remove_reports_each_mark_and_says_so_in_the_file(sealseg, draw):
    draw("a.png")
    (line,) = sealseg("remove", "a.png", "--json").lines
    assert [mark["removed"] for mark in line["marks"]] == ["full", "no"]
    with Image.open("a.clean.png") as image:
        assert "sealseg" in image.info["Description"]


def test_a_page_with_nothing_to_remove_is_copied_byte_for_byte(sealseg, draw):
    draw("a.jpg")
    sealseg("remove", "a.jpg", "--region", "120,0,240,160", "-o", "b.jpg")
    assert Path("b.jpg").read_bytes() == Path("a.jpg").read_bytes()


def test_extract_names_its_files(sealseg, draw):
    draw("a.png")
    names = ["a.seal-1.png", "a.signature-1.png"]
    assert sealseg("extract", "a.png").stdout.split() == names
    assert [mark["file"] for mark in sealseg("extract", "a.png", "--json").lines[0]["marks"]] == names


@pytest.mark.parametrize("extension", ["tif", "pdf"])
def test_a_document_stays_one_file_and_pages_not_chosen_stay_as_they_are(sealseg, draw, extension):
    draw(f"a.{extension}", pages=3)
    result = sealseg("remove", f"a.{extension}", "--pages", "1,3", "--json", "-j", "1")
    assert [line["page"] for line in result.lines] == [1, 3]
    assert [is_red(page.rgb).any() for page in read_pages(f"a.clean.{extension}")] == [False, True, False]


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ("-o b.png --pages 2-", ["b.p2.png", "b.p3.png"]),
        ("-o b.png --pages 2", ["b.png"]),
        ("--mask . --pages 2", ["a.p2.mask.png"]),
        ("--mask a.labels.png --pages 1-2", ["a.p1.labels.png", "a.p2.labels.png"]),
    ],
)
def test_a_file_per_page_gets_its_number(sealseg, draw, files, options, written):
    draw("a.tif", pages=3)
    sealseg("classify", "a.tif", "-j", "1", *options.split())
    assert files() == sorted(["a.tif", *written])


def test_a_document_with_a_failed_page_is_not_written(sealseg, files):
    wide, narrow = (Image.new("RGB", (width, 50), "white") for width in (200, 50))
    wide.save("a.tif", save_all=True, append_images=[narrow, wide])
    lines = sealseg("remove", "a.tif", "--region", "99,0,150,50", "--json", "-j", "1", status=3).lines
    assert ["page 2 failed" in line["error"] for line in lines] == [True, False, True]
    assert files() == ["a.tif"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("classify", "Give an IMAGE"),
        ("classify a.png --require signature --color-only", "use --require signature@REGION"),
        ("classify a.png --require seal,logo", "'logo' is not one of"),
        ("classify a.png --require seal:0", "is no count"),
        ("classify a.png --require seal@", "is no region"),
        ("classify a.png --require seal@50%,50%,100,100", "all in percent"),
        ("classify a.png --require seal --region 0,0,9,9 --region 9,9,20,20", "give it once"),
        ("remove a.png --kind logo", "'logo' is not one of"),
        ("classify a.png --region 9,9,1,1", "left, top, right and bottom"),
        ("classify a.png --pages 0", "Count from 1"),
        ("classify a.png --pages 3-1", "Count from 1"),
        ("classify a.png -o - --json", "cannot share standard output"),
        ("classify a.png -o - --mask -", "cannot share standard output"),
        ("classify a.png -o b.png --mask ./b.png", "the same file"),
        ("classify a.png -o b.gif", "end a file in .bmp"),
        ("classify a.png --mask b.jpg", "end a file in .png"),
        ("classify a.png b.png -o c.png", "name a folder"),
        ("extract a.png -o -", "name a folder"),
        ("classify - -m -", "Only one of"),
        ("classify - a.png", "A pipe can only"),
        ("classify a.png -o - --scheduler 127.0.0.1:0", "cannot reach a pipe"),
        ("classify a.png --report a.png", "ends in .html"),
    ],
)
def test_wrong_usage(sealseg, draw, files, words, cause):
    draw("a.png")
    assert cause in sealseg(*words.split(), status=2).stderr
    assert files() == ["a.png"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("classify gone.png", "gone.png: cannot be read"),
        ("classify a.png -m gone.json", "gone.json"),
        ("classify a.png --pages 2", "a.png: there is no page 2"),
        ("classify a.png -o no/b.png", "no/b.png: cannot be written"),
        ("classify a.png --report a.png/r.html", "a.png: cannot be written"),
        ("classify a.png --report a.json", "would replace a label file"),
        ("classify --files-from list.csv --report list.csv", "would replace an input"),
        ("classify a.png --require seal@500,0,600,100", "a.png: the region lies outside the page"),
        ("inks a.png -o a.signature.png", "would replace a label file"),
        ("flatten a.png -o a.signature.png", "would replace a label file"),
        ("classify b.tif --mask -", "b.tif: one PNG stream cannot hold 2 pages"),
        ("classify --files-from gone.txt", "gone.txt: cannot be read"),
        ("remove a.png -o ./a.png", "would replace an input"),
        ("classify a.png --mask a.labels.png", "would replace a label file"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_line_and_nothing_changes(sealseg, draw, files, words, message):
    draw("a.png", "a.labels.png", "a.signature.png")
    Path("a.json").write_text('{"shapes": []}')
    Path("list.csv").write_text("a.png")
    draw("b.tif", pages=2)
    before = {name: Path(name).read_bytes() for name in files()}
    (line,) = sealseg(*words.split(), status=3).stderr.splitlines()
    assert message in line
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_the_model_is_chosen_in_order_and_named(sealseg, draw, monkeypatch):
    def chosen(*options):
        result = sealseg("classify", "a.png", "--json", *options)
        assert result.stderr == f"Model: {result.lines[0]['model']}\n"
        return result.lines[0]["model"]

    draw("a.png")
    for name in ("sealseg.model.json", "other.json"):
        Path(name).write_bytes((BUILTIN / "model.json").read_bytes())
    assert chosen() == "sealseg.model.json"
    monkeypatch.setenv("SEALSEG_MODEL", "other.json")
    assert (chosen(), chosen("-m", "builtin")) == ("other.json", "builtin")


def test_a_picture_is_not_written_to_a_terminal(start, draw):
    draw("a.png")
    screen, terminal = os.openpty()
    process = start("classify", "a.png", "-o", "-", stdout=terminal)
    assert b"binary data to the terminal" in process.communicate()[1]
    assert process.returncode == 2
    os.close(screen)
    os.close(terminal)


def test_one_page_by_color_imports_nothing_heavy(draw):
    draw("a.bmp")
    command = [sys.executable, "-X", "importtime", "-m", "sealseg", "classify", "a.bmp", "--color-only"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    heavy = {"scipy", "cvxopt", "tqdm", "pypdfium2", "pikepdf", "multiprocessing", "PIL.JpegImagePlugin"}
    assert imported & (heavy | {"numpy"}) == {"numpy"}


def test_the_shell_completes_commands_and_options():
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_SEALSEG_COMPLETE": "bash_complete"}
        return subprocess.check_output([sys.executable, "-m", "sealseg"], env=os.environ | words, text=True)

    assert complete("sealseg rem") == "plain,remove\n"
    assert complete("sealseg classify --col") == "plain,--color-only\n"
