import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg import Box
from sealseg.imaging.filters import clusters, resize, rotate, within
from sealseg.imaging.hue import same_hue
from sealseg.imaging.paper import Paper
from sealseg.imaging.pixels import as_rgb


def test_paper_follows_the_light_and_ignores_ink():
    paper = np.broadcast_to(np.linspace(150, 250, 800)[:, None] * (1, 1, 0.9), (600, 800, 3)).astype(np.uint8)
    page = paper.copy()
    page[::5], page[300:350, 300:350] = 20, (160, 30, 30)
    inner = Box(60, 0, 740, 600)
    assert np.abs(Paper.of(page).under(inner).astype(int) - paper[inner.slices]).max() <= 6


def test_clusters_are_parted_by_gaps_and_reach_the_edges():
    bits = np.zeros((11, 13), bool)
    bits[0, 0] = bits[3, 4] = bits[10, 12] = True
    assert [(box, members.sum()) for box, members in clusters(bits, 3)] == [
        ((0, 0, 5, 4), 2),
        ((12, 10, 13, 11), 1),
    ]


@pytest.mark.parametrize("turn", [90, 180, 270, -90])
def test_a_box_turns_with_its_page(turn):
    box = Box(3, 1, 8, 4)
    assert Box.around(rotate(within(box, (6, 10)), turn)) == box.turned(turn, (10, 6))


def test_shrinking_averages_fine_lines():
    lines = np.resize(np.uint8([0, 255]), (401, 1, 1)).repeat(333, 1).repeat(3, 2)
    small = resize(lines, 0.2)
    assert small.shape == (80, 67, 3)
    assert np.abs(small - 127.5).max() < 2


def test_an_ink_has_one_hue_thin_or_dense():
    assert same_hue((250, 190, 195), (170, 20, 30))
    assert not same_hue((170, 20, 30), (40, 60, 180))
    assert not same_hue((170, 20, 30), (30, 30, 32))
    assert same_hue((30, 30, 36), (120, 118, 115))


GRAY = np.uint8([[0, 100], [200, 255]])


@pytest.mark.parametrize(
    "page",
    [
        GRAY,
        GRAY[..., None],
        GRAY.astype(np.uint16) * 257,
        Image.fromarray(GRAY),
        np.dstack([0 * GRAY] * 3 + [~GRAY]),
    ],
    ids=["gray", "one channel", "16 bits", "Pillow", "RGBA"],
)
def test_every_form_of_a_page_gives_the_same_pixels(page):
    assert np.array_equal(as_rgb(page), np.dstack([GRAY] * 3))


@pytest.mark.parametrize("page", ["scan.png", np.zeros((4, 4, 3)), np.zeros((3, 4, 5), np.uint8), GRAY[:0]])
def test_anything_else_is_refused(page):
    with pytest.raises(sealseg.InputError, match="The page is"):
        as_rgb(page)
