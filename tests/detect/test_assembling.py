import numpy as np
import pytest

from sealseg import Box, Mark
from sealseg.detect.assembling import joined
from sealseg.detect.hues import colored_ink, like, near_hue

BLUE, RED = (60, 70, 200), (210, 50, 50)
PAGE = np.full((300, 400, 3), BLUE, np.uint8)


def mark(kind, box, score, shape=None, color=BLUE):
    box = Box(*box)
    return Mark(kind, box, score, color, np.ones((box.height, box.width), bool), shape)


WORD = mark("signature", (10, 10, 110, 40), 0.9)
DRAWING = mark("seal", (10, 10, 110, 110), 0.9, "text")
RING = mark("seal", (10, 10, 110, 110), 0.9, "round")


@pytest.mark.parametrize(
    ("whole", "piece", "box"),
    [
        (WORD, mark("signature", (115, 12, 200, 42), 0.8), (10, 10, 200, 42)),
        (DRAWING, mark("signature", (40, 20, 130, 100), 0.3), (10, 10, 130, 110)),
        (DRAWING, mark("seal", (20, 90, 100, 120), 0.7, "line"), (10, 10, 110, 120)),
    ],
    ids=["the next word", "a drawing's long lines", "its caption"],
)
def test_pieces_of_one_mark_are_joined(whole, piece, box):
    assert [(each.kind, each.box) for each in joined(PAGE, [piece, whole])] == [(whole.kind, box)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WORD, mark("signature", (10, 35, 110, 65), 0.8)),
        (WORD, mark("signature", (115, 12, 200, 42), 0.8, color=RED)),
        (DRAWING, mark("signature", (40, 20, 130, 100), 0.8)),
        (RING, mark("seal", (20, 90, 100, 120), 0.7, "line")),
    ],
    ids=["the next line", "another pen", "a signature on a stamp", "a date on a round seal"],
)
def test_neighbors_stay_apart(first, second):
    assert joined(PAGE, [second, first]) == [first, second]


def test_an_unlikely_candidate_is_no_mark():
    assert joined(PAGE, [mark("seal", (10, 10, 110, 110), 0.4, "round")]) == []


def test_a_hue_tells_a_seal_from_the_print_beside_it():
    darkness = np.zeros((1, 12, 3), np.float32)
    darkness[0, :2], darkness[0, 2:10] = (0.15, 0.8, 0.8), 0.9
    seal, printed = np.arange(12)[None] < 2, darkness[..., 0] > 0.5
    ink = colored_ink(darkness, seal)
    assert np.array_equal(like(darkness, ink), seal)
    assert np.array_equal(near_hue(darkness, ink), np.arange(12)[None] < 4)
    assert colored_ink(darkness, printed) is None
