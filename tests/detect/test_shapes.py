import numpy as np
import pytest
from PIL import Image

from sealseg.detect.instances import mark_of
from sealseg.detect.shapes import shape_of
from sealseg.types import SHAPES, Box
from tests.stamped import RED, layer, page, seal, text

OVAL = (150, 150, 570, 400)


@pytest.mark.parametrize(
    ("ink", "shape"),
    [
        (seal(OVAL), "oval"),
        (seal(), "round"),
        (text(), "text"),
        (text() * layer(lambda draw: draw.ellipse(OVAL, 255)), "text"),
    ],
    ids=["an oval", "a ring", "lines", "centered lines"],
)
def test_only_a_whole_rim_overrules_the_networks_bare_text(ink, shape):
    rgb = page((ink, RED))
    assert mark_of(rgb, "seal", Box.whole(rgb), ink > 0.5, 0.9, "text").shape == shape


def slanted(ink):
    return np.asarray(Image.fromarray(np.float32(ink)).rotate(35))


FRAME = layer(lambda draw: draw.rectangle((220, 170, 500, 390), outline=255, width=5))
THREE_LINES = layer(
    lambda draw: draw.text((220, 220), "Harbor Works Ltd.\nQuay Street 2\nNo. 3645 8716", 255, font_size=34)
)


@pytest.mark.parametrize(
    ("ink", "proposed", "shape"),
    [
        (FRAME + THREE_LINES, "round", "rectangle"),
        (slanted(FRAME + THREE_LINES), "text", "rectangle"),
        (slanted(THREE_LINES), "round", "text"),
        (slanted(seal(OVAL)), "round", "oval"),
        (seal() * layer(lambda draw: draw.rectangle((0, 0, 330, 999), 255)), "round", "round"),
    ],
    ids=["a frame", "a slanted frame", "slanted lines", "a slanted oval", "a slice of a ring"],
)
def test_the_outline_corrects_the_networks_shape(ink, proposed, shape):
    assert shape_of(ink > 0.5, proposed) == shape


@pytest.mark.filterwarnings("error")
def test_a_few_pixels_have_a_shape():
    rng = np.random.default_rng(0)
    for _ in range(300):
        ink = rng.random(rng.integers(1, 9, 2)) < 0.4
        ink[0, 0] = True
        assert shape_of(ink, "round") in SHAPES
