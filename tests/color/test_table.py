import pickle

import numpy as np
import pytest

import sealseg
from sealseg import threads
from sealseg.color import table
from sealseg.color.features import WHITE, Balance
from sealseg.color.table import ColorTable
from tests.drawn import POINTS, draw_page


def by_sum(colors):
    return (colors @ np.array([1, 2, 4]) % 5).astype(np.uint8)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize(("rgb", "kernel"), [("G,R", "linear"), ("R,G,B", "rbf")])
def test_the_table_equals_the_svms_on_every_color(rgb, kernel):
    model = sealseg.train(draw_page()[0], POINTS, rgb=rgb, kernel=kernel)
    colors = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3]
    mask = model.classify_colors(colors)
    columns = ["RGB".index(name) for name in rgb.split(",")]
    for top in range(0, 4096, 16):
        direct = model.classifier.predict(colors[top : top + 16].reshape(-1, 3)[:, columns] / 255)
        assert np.array_equal(mask[top : top + 16].reshape(-1), direct)
    assert np.bincount(mask.reshape(-1)).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 70_000), (70_000, 1), (333, 777)])
def test_pages_of_any_shape(shape):
    page = noise(*shape)
    assert np.array_equal(ColorTable(by_sum).look_up(page), by_sum(page))


@pytest.mark.parametrize("paper", [None, np.array([200, 255, 90], np.uint8)])
def test_views_with_any_strides(paper):
    page = noise(300, 400)[::-1, 3::2, ::-1].swapaxes(0, 1)
    expected = by_sum(page if paper is None else Balance(paper)(page))
    assert np.array_equal(ColorTable(by_sum).look_up(page, paper), expected)


def test_threads_share_one_table(monkeypatch):
    monkeypatch.setattr(threads, "count", 4)
    monkeypatch.setattr(table, "BAND", 1000)
    page = noise(600, 500) & 0xF8
    assert np.array_equal(ColorTable(by_sum).look_up(page), by_sum(page))


def test_each_color_is_judged_once():
    asked = []
    colors = ColorTable(lambda new: asked.append(len(new)) or by_sum(new))
    page = noise(300, 400) & 0xC0
    colors.look_up(page)
    colors.look_up(page[::-1])
    assert sum(asked) == 4**3


@pytest.mark.parametrize("level", [0, 1, 17, 128, 239, 240, 255])
def test_balancing_keeps_the_order_of_tones(level):
    tones = np.arange(256, dtype=np.uint8)
    balanced = Balance(np.full(256, level, np.uint8))(tones).astype(int)
    assert (np.diff(balanced) >= 0).all()
    assert abs(balanced[max(level, 1)] - WHITE) <= 1


def test_a_model_travels_without_its_table():
    page, mask = draw_page()
    model = sealseg.train(page, POINTS)
    model.classify_colors(page)
    data = pickle.dumps(model)
    assert len(data) < 1 << 23  # half of the table
    assert np.array_equal(pickle.loads(data).classify_colors(page), mask)


@pytest.mark.parametrize("page", [np.zeros((4, 4, 3)), noise(0, 4), "page.png"])
def test_what_is_no_page_is_refused(page):
    with pytest.raises(sealseg.InputError, match="The page is"):
        sealseg.load_model("builtin").classify_colors(page)
