import numpy as np
import pytest

from sealseg.recognize.impression import straighten
from sealseg.recognize.rectify import find_bands, find_rim, runs
from tests.recognize.seals import impression, pressed, ring, stamp


@pytest.mark.parametrize("angle", [-70, -8, 25, 130])
def test_a_tilted_stamp_is_made_level(angle):
    level, tilted = (straighten(impression(stamp("PAID IN FULL"), angle=each), 200) for each in (0, angle))
    assert tilted.size == pytest.approx(level.size, rel=0.08)


def test_the_rim_of_a_turned_oval_is_fitted_despite_a_gap_and_a_stroke():
    ink = pressed(ring(height=320), angle=30, zoom=1)
    ink[:, :130], ink[100:104, 400:] = 0, 1
    rim = find_rim(ink)
    assert sorted(rim.radii) == pytest.approx([160, 240], abs=3)
    assert rim.center == pytest.approx(np.divide(ink.shape[::-1], 2), abs=3)


@pytest.mark.parametrize("face", [stamp("PAID IN FULL"), stamp(*["PAID IN FULL"] * 7, framed=True)])
def test_a_stamp_has_no_rim(face):
    assert find_rim(pressed(face)) is None


def test_each_ring_of_text_is_a_band():
    ink = pressed(ring(inner="ACCOUNTS DEPARTMENT"))
    bands = np.array(list(find_bands(ink, find_rim(ink)))) * 240
    assert bands == pytest.approx(np.array([[24, 68], [99, 133]]), abs=7)


def test_runs_include_those_at_the_ends():
    assert runs(np.array([1, 1, 0, 0, 1, 0, 1], bool)) == [(0, 2), (4, 5), (6, 7)]
