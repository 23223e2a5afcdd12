import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg.io.images import write_mask
from sealseg.learn.evaluating import (
    FALSE,
    MISSED,
    OUTCOME_COLORS,
    RIGHT,
    SWAPPED,
    Score,
    draw_errors,
    score,
)
from tests.drawn import POINTS, SEALSEG, draw_page, run, save_page, spawn

PAGE, MASK = draw_page()


def table(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def save_mask(path, mask=MASK):
    with Path(path).open("wb") as file:
        write_mask(file, mask)


def svms(text):
    return json.loads(text)["classifier"]


def test_sample_prints_the_labeled_pixels(image):
    rows = table(run("sample", "--rgb", "b,r"))
    assert list(rows[0]) == ["file", "page", "x", "y", "B", "R", "class"]
    assert {tuple(row.values())[2:] for row in rows} == {
        (*map(str, (x, y, *PAGE[y, x, [2, 0]])), name) for name, points in POINTS.items() for x, y in points
    }


def test_sample_takes_an_unlabeled_page_all_over(image):
    save_page(Path("=1+%d,.png"), points=None)
    rows = table(run("sample", "=1+%d,.png", "-n", 50))
    assert len(rows) == 50
    assert {(row["file"], row["class"]) for row in rows} == {("'=1+%d,.png", "")}


def test_sample_all_gives_every_pixel(image):
    rows = table(run("sample", image, "--all", "--rgb", "R,G,B"))
    assert [int(row["G"]) for row in rows] == PAGE[..., 1].reshape(-1).tolist()
    assert sum(bool(row["class"]) for row in rows) == 12


def test_sample_ends_quietly_when_the_reader_leaves(image):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SEALSEG, "sample", image, "--all"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_sample_prints_nothing_if_a_later_file_fails(image):
    result = run("sample", image, "missing.png")
    assert (result.exit_code, result.stdout) == (3, "")


@pytest.mark.parametrize("rgb", ["R,G", "R,G,B"])
def test_sample_plots(image, rgb):
    assert len(table(run("sample", "--rgb", rgb, "--plot", "plot.png"))) == 12
    assert np.asarray(Image.open("plot.png").convert("L")).std() > 5


@pytest.mark.parametrize("rgb", [(), ("--rgb", "G,R")])
def test_the_pipeline_gives_the_same_svms_as_train(image, rgb):
    save_mask("mask.png")
    source = (image, "--labels", "mask.png", *rgb)
    piped = spawn("train", "-o", "-", input=run("sample", *source).stdout_bytes)
    assert svms(piped.stdout) == svms(run("train", *source, "-o", "-").stdout)
    assert b"margin" in piped.stderr


def test_bare_train_takes_the_folder_and_repeats_itself(image):
    save_page(Path("unlabeled.png"), points=None)
    done = spawn("train", stdin=subprocess.DEVNULL)
    assert done.stdout.count(b"support vectors, 0 training errors in 12 samples") == 2
    assert Path("sealseg.model.json").read_bytes() == run("train", "page.png", "-o", "-").stdout_bytes


def test_an_empty_pipe_is_an_error(image):
    done = spawn("train", input=b"")
    assert done.returncode == 3
    assert b"standard input: it is empty" in done.stderr
    assert not Path("sealseg.model.json").exists()


def test_train_takes_the_labeled_pages_of_a_document(image):
    Image.new("RGB", (9, 9)).save("two.tif", save_all=True, append_images=[Image.fromarray(PAGE)])
    Path("two.p2.labels.json").write_text(json.dumps(POINTS))
    expected = run("train", image, "-o", "-").stdout
    assert run("train", "two.tif", "-o", "-").stdout == expected
    assert run("train", "two.tif", "--pages", 2, "--labels", "page.labels.json", "-o", "-").stdout == expected
    assert "--pages" in run("train", "two.tif", "--labels", "page.labels.json").stderr


def test_train_says_when_a_class_was_not_learned(image):
    assert "No sample comes out as signature" in run("train", image, "-C", 0.01).stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["missing.png"], 3, "missing.png: cannot be read"),
        (["bare.png"], 3, "bare.png: it has no labels"),
        (["page.png", "--labels", "one.json"], 3, "one.json: only one class"),
        (["mixed.csv", "-C", "inf"], 3, "mixed.csv: These classes cannot be separated"),
        (["mixed.csv", "--rgb", "R,B"], 3, "lack the channel B"),
        (["page.png", "-o", "page.png"], 3, "would replace an input"),
        (["page.png", "-o", "page.labels.json"], 3, "would replace"),
        (["mixed.csv", "-o", "page.labels.json"], 3, "would replace a label file"),
        (["page.png", "-o", "page.png/model.json"], 3, "cannot be written"),
        (["page.png", "--rgb", "R"], 2, "two or three channels"),
        (["page.png", "-C", "nan"], 2, "above 0"),
        (["page.png", "--form", "primal", "--kernel", "rbf"], 2, "linear only"),
        (["page.png", "bare.png", "--labels", "one.json"], 2, "for one IMAGE"),
    ],
)
def test_train_fails_cleanly(image, words, status, message):
    save_page(Path("bare.png"), points=None)
    Path("one.json").write_text('{"seal": [[1, 1]]}')
    Path("mixed.csv").write_text("R,G,class\n0,0,seal\n9,9,background\n20,20,seal\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("train", *words)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_scores_count_labeled_pixels_only():
    labels = np.array([[1, 1, 3, 0, 255, 2, 0]], np.uint8)
    mask = np.array([[1, 0, 1, 1, 1, 1, 0]], np.uint8)
    seal, signature = score(mask, labels).values()
    assert (seal, signature) == (Score(right=2, found=4, labeled=3), Score(right=0, found=0, labeled=2))
    assert (seal.precision, seal.recall, seal.f) == (2 / 4, 2 / 3, 4 / 7)
    assert (signature.precision, signature.f) == (None, 0)


def test_errors_are_drawn_by_outcome():
    mask = MASK.copy()
    mask[110, 43], mask[5, 5], mask[110, 240] = 0, 1, 1
    drawn = draw_errors(PAGE, mask, MASK)[[110, 110, 5, 110], [157, 43, 5, 240]]
    assert np.array_equal(drawn, OUTCOME_COLORS[[RIGHT, MISSED, FALSE, SWAPPED]])


def test_evaluate_adds_up_the_pages(image):
    sealseg.save_model(sealseg.train(image), "sealseg.model.json")
    save_page(Path("black.png"), seal=(25, 25, 25))
    result = run("evaluate", "--color-only")
    assert result.stdout.splitlines()[1].split() == ["seal", "1.000", "0.500", "0.667", "8", "4"]
    assert Image.open("black.errors.png").getpixel((45, 110)) == tuple(OUTCOME_COLORS[MISSED])
    assert Image.open("page.errors.png").getpixel((45, 110)) == tuple(OUTCOME_COLORS[RIGHT])


def test_evaluate_as_json_draws_nothing_unasked(image):
    sealseg.save_model(sealseg.train(image), "m.json")
    save_mask("mask.png")
    report = json.loads(
        run("evaluate", image, "--labels", "mask.png", "-m", "m.json", "--color-only", "--json").stdout
    )
    assert (report["seal"]["f"], report["signature"]["labeled"]) == (1, np.count_nonzero(MASK == 2))
    assert not list(Path().glob("*.errors.*"))


def test_evaluate_keeps_pages_of_one_name_apart(image):
    Path("more").mkdir()
    assert (
        run("evaluate", image, save_page(Path("more/page.png")), "--color-only", "-o", "out").exit_code == 0
    )
    assert len(list(Path("out").iterdir())) == 2
    assert run("evaluate", image, "-o", image).exit_code == 3
