"""What the methods do on a page: compare, inspect, inks, flatten and the plots."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sealseg.api.flattening import flatten
from sealseg.io.models import load_model
from sealseg.learn.inks import find_inks
from sealseg.report import plots
from sealseg.svm import KERNELS, STRATEGIES
from sealseg.types import Ink
from tests.drawn import BLACK, BLUE, RED, draw_page, run, save_page


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SEALSEG_MODEL", raising=False)
    save_page(tmp_path / "page.png")


def test_compare_shows_that_primal_and_dual_agree():
    heading, primal, dual = map(str.split, run("compare", "page.png").stdout.splitlines())
    assert (heading[-1], primal[0], dual[0]) == ("agreement", "primal", "dual")
    assert primal[-3:] == dual[-3:]
    assert dual[-1] == "100.000%"


def test_compare_adds_a_row_with_accuracy_for_each_choice():
    result = run("compare", "page.png", "--kernel", "all", "--strategy", "all", "--loss", "squared")
    rows = [line.split() for line in result.stdout.splitlines()[2:]]
    assert [row[1] for row in rows[:5]] == list(KERNELS)
    assert [row[2] for row in rows[5:-1]] == list(STRATEGIES[1:])
    assert rows[-1][3] == "squared"
    assert all(float(row[-1].rstrip("%")) > 80 for row in rows)


def test_compare_says_why_a_row_is_missing():
    result = run("compare", "page.png", "-C", "inf", "--loss", "squared")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 3)
    assert "no hard margin" in result.stderr


def test_compare_names_labels_that_cannot_be_trained_on():
    Path("page.labels.json").write_text('{"seal": [[43, 110]]}')
    result = run("compare", "page.png")
    assert (result.exit_code, result.stdout) == (3, "")
    assert "page.labels.json: only one class" in result.stderr


def test_inspect_prints_the_numbers_of_each_machine():
    run("train", "page.png", "--rgb", "R,G,B")
    lines = [line.split() for line in run("inspect").stdout.splitlines() if line]
    machines = load_model("sealseg.model.json").classifier.machines_
    for name, attribute in {"w": "w", "b": "bias", "margin": "margin"}.items():
        printed = [float(word) for first, *words in lines if first == name for word in words]
        assert printed == pytest.approx(np.ravel([getattr(m, attribute) for m in machines]), rel=1e-3)
    assert sum(line[-1][0] in "+-" and len(line) == 4 and line[0] != "w" for line in lines) == sum(
        len(machine.vectors) for machine in machines
    )


@pytest.mark.parametrize("options", [("--rgb", "R,G"), ("--rgb", "R,G,B"), ("--kernel", "rbf")])
def test_inspect_draws_samples_and_boundaries(options):
    run("train", "page.png", *options, "-o", "m.json")
    assert run("inspect", "m.json", "--plot", "plot.svg").exit_code == 0
    drawing = Path("plot.svg").read_text()
    assert all(word in drawing for word in ("seal against", "support vector", "#e69f00", "stroke-dasharray"))


def test_a_drawn_plane_is_where_the_decision_value_is():
    run("train", "page.png", "--rgb", "R,G,B")
    machine = load_model("sealseg.model.json").classifier.machines_[0]
    corners = plots._plane(machine, 1, np.array([[0.0, 1.0]] * 3))
    assert len(corners) >= 3
    assert machine(corners) == pytest.approx(1)


def test_a_plot_replaces_no_model_and_needs_a_known_format():
    run("train", "page.png", "-o", "m.png")
    assert "replace an input" in run("inspect", "m.png", "--plot", "m.png").stderr
    assert ".png, .svg or .pdf" in run("inspect", "m.png", "--plot", "plot.doc").stderr
    assert not Path("plot.doc").exists()


def test_inks_are_found_with_their_colors_and_shares():
    rgb, mask = draw_page()
    found = find_inks(rgb).found
    assert np.abs(np.array([ink.color for ink in found]) - [RED, BLACK, BLUE]).max() < 8
    assert found[0].share / found[2].share == pytest.approx((mask == 1).sum() / (mask == 2).sum(), rel=0.02)


def test_thin_and_thick_ink_are_one_and_a_blend_joins_no_two():
    density = np.zeros((300, 400, 3))
    thickness = np.linspace(0.4, 1.5, 400)[:, None]
    red, black = np.array([0.15, 1.2, 1.1]), np.ones(3) * 1.5
    density[10:280:6], density[11:280:6] = thickness * black, thickness * black
    density[285:290] = thickness * red
    density[294, :150] = np.linspace(red, black, 150)
    inks = find_inks((240 * np.exp(-density)).astype(np.uint8))
    assert set(inks.layers[10]) == {0}
    assert set(inks.layers[287]) == {1}


@pytest.mark.parametrize("shape", [(1, 1, 3), (60, 2500, 3)])
def test_a_blank_page_has_no_inks(shape):
    Image.fromarray(np.full(shape, 230, np.uint8)).save("blank.png")
    result = run("inks", "blank.png")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 1)
    assert "no ink" in result.stderr


def test_inks_draws_a_layer_for_each():
    assert len(run("inks", "page.png").stdout.splitlines()) == 4
    sheet = np.asarray(Image.open("page.inks.png")).astype(int)
    blue = (np.abs(sheet - BLUE).max(axis=2) < 10).sum()
    assert blue == 2 * (draw_page()[1] == 2).sum()  # on the page, and in its own layer


def test_named_inks_become_points_that_train_takes():
    Path("page.labels.json").unlink()
    assert run("inks", "page.png", "--seal", "1", "--signature", "3").exit_code == 0
    rgb, mask = draw_page()
    for name, points in json.loads(Path("page.labels.json").read_text()).items():
        assert {mask[y, x] for x, y in points} == {Ink[name.upper()]}
    run("train", "page.png")
    assert (load_model("sealseg.model.json").classify_colors(rgb) == mask).all()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (("--seal", "1"), 3, "never replaced"),
        (("--seal", "9", "--points", "new.json"), 3, "page.png: there is no ink 9"),
        (("--seal", "1", "--signature", "1"), 2, "both"),
        (("--seal", "red"), 2, "numbers"),
        (("--points", "new.json"), 2, "--seal"),
        (("-o", "page.png"), 3, "replace an input"),
    ],
)
def test_inks_refuses_and_changes_nothing(options, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("inks", "page.png", *options)
    assert result.exit_code == status
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def photographed(page):
    """Light a page with a warm lamp from one side, and cast a soft shadow on a corner."""
    y, x = np.mgrid[: page.shape[0], : page.shape[1]] / max(page.shape)
    light = (0.95 - 0.3 * x) * (1 - 0.3 / (1 + np.exp(-15 * (x + y - 1.3))))
    return (page * light[..., None] * [1, 0.92, 0.8]).round().astype(np.uint8)


def test_flatten_restores_white_paper_and_the_inks():
    page = draw_page(paper=(255, 255, 255))[0]
    error = np.abs(flatten(photographed(page)).astype(int) - page)
    assert error.mean() < 3
    assert error.max() < 16


@pytest.mark.parametrize("fill", [(20, 20, 20), (150, 150, 150), (250, 170, 170)])
def test_flatten_takes_no_large_picture_for_a_shadow(fill):
    page = np.full((400, 300, 3), 255, np.uint8)
    page[60:260, 50:250] = fill
    assert np.abs(flatten(photographed(page)).astype(int) - page).max() < 20


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (50, 50, 3)])
def test_flatten_leaves_white_and_black_pages_alone(shape):
    assert flatten(np.full(shape, 255, np.uint8)).min() == 255
    assert flatten(np.zeros(shape, np.uint8)).max() == 0
