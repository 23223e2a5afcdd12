import numpy as np
import pytest

import sealseg
from sealseg.detect.regions import Region, Requirement
from sealseg.types import Box, Mark, Segmentation
from tests.drawn import draw_page


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("turned", [0, 90, 180, 270])
def test_percentages_follow_the_page_as_it_is_turned_and_scaled(turned, zoom):
    upright = np.zeros((100 * zoom, 200 * zoom), bool)
    upright[45 * zoom : 90 * zoom, 110 * zoom :] = True
    stored = np.rot90(upright, turned // 90)
    assert Region.parse("55%,45%,100%,90%").box(stored.shape[::-1], turned) == Box.around(stored)


def test_pixels_are_of_the_stored_page():
    assert Region.parse(" 10, 20,30 ,400").box((200, 100), 180) == Box(10, 20, 30, 100)


def test_full_width_signs_are_read():
    assert Region.parse("0%\uff0c0%\uff0c50\uff05\uff0c50%") == Region.parse("0,0,50%,50%")


def test_a_thin_region_has_a_pixel_and_zero_needs_no_unit():
    assert Region.parse("0,0,0.01%,50 %").box((200, 100)) == Box(0, 0, 1, 50)


@pytest.mark.parametrize(
    "text",
    ["", "1,2,3", "9,9,1,1", "5,5,50%,50%", "0%,0%,101%,50%", ".1,.1,.5,.5", "-1,0,5,5", "1,1,1,9"],
)
def test_what_is_no_region_is_refused(text):
    with pytest.raises(sealseg.InputError, match="is no region"):
        Region.parse(text)


@pytest.mark.parametrize(
    ("text", "turned", "met"),
    [
        ("Signature", 0, True),
        ("signature@50%,50%,100%,100%", 0, True),
        ("signature@50%,50%,100%,100%", 180, False),
        ("signature@0%,0%,50%,50%", 180, True),
        ("signature@0,0,200,200", 0, False),  # only its tail
        ("handwriting", 0, False),
        ("seal", 0, False),  # a stamped line is none
    ],
)
def test_a_requirement_is_met_by_its_kind_in_its_region(text, turned, met):
    _, mask = draw_page()
    marks = []
    for kind, ink, shape in (("seal", mask == 1, "line"), ("signature", mask == 2, None)):
        box = Box.around(ink)
        marks.append(Mark(kind, box, 0.9, (0, 0, 0), ink[box.slices], shape))
    assert bool(Requirement.parse(text).shortfall(Segmentation(mask, marks, turned))) is not met


def test_classify_takes_a_region_in_percent():
    rgb, _ = draw_page()
    half = sealseg.classify(rgb, color_only=True, region=Region.parse("50%,0%,100%,100%")).mask
    assert half.any()
    assert np.array_equal(half, sealseg.classify(rgb, color_only=True, region=(160, 0, 320, 200)).mask)
