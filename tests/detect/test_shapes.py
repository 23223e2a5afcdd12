import pytest

from sealseg.detect.instances import mark_of
from sealseg.types import Box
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
