import numpy as np
import pytest
from PIL import Image, ImageFilter

from sealseg.recognize.impression import Impression
from sealseg.recognize.match import Specimens, match_seal
from tests.recognize.seals import impression, pressed, ring, stamp

DIES = {
    "harbor": ring(),
    "arbour": ring("ARBOUR SUPPLIES LTD"),
    "oval": ring(height=330),
    "paid": stamp("PAID IN FULL"),
    "received": stamp("RECEIVED", "Accounts office", framed=True),
}


@pytest.fixture(scope="module")
def specimens():
    return Specimens.of(list(DIES), [impression(face) for face in DIES.values()])


def verdict(seal, specimens):
    match, _ = match_seal(seal, specimens)
    return match.specimen, match.verdict


@pytest.mark.parametrize("name", DIES)
@pytest.mark.parametrize(("angle", "zoom", "weight"), [(133, 0.45, 1), (-20, 1.2, -1)])
def test_angle_resolution_and_pressure_do_not_matter(specimens, name, angle, zoom, weight):
    assert verdict(impression(DIES[name], angle=angle, zoom=zoom, weight=weight), specimens) == (name, "same")


@pytest.mark.parametrize(
    ("name", "face"),
    [("harbor", ring("HARBOR SUPPLIES LXD")), ("oval", ring("HARBOR SUPPLAES LTD", height=330)),
     ("paid", stamp("PAID IN FOLK"))],
)  # fmt: skip
def test_a_look_alike_is_different(specimens, name, face):
    assert verdict(impression(face, angle=50), specimens) == (name, "different")


def test_the_same_text_cut_again_is_different(specimens):
    y, x = np.indices((480, 480))
    # Half a millimeter.
    dx, dy = (6 * np.sin([y / 9, x / 9]) * (np.hypot(x - 240, y - 240) < 222)).astype(int)
    again = Image.fromarray(np.asarray(ring())[y + dy, x + dx])
    assert verdict(impression(again), specimens) == ("harbor", "different")


def test_what_print_hides_counts_neither_for_nor_against(specimens):
    ink, hidden = pressed(ring()), np.zeros_like(pressed(ring()))
    hidden[100:130] = 1
    ink[102:128] = np.roll(ink, 9, axis=1)[102:128]
    assert verdict(Impression.of(ink, hidden), specimens) == ("harbor", "same")


def test_too_little_to_go_by_is_unsure(specimens):
    ink, hidden = pressed(ring()), np.ones_like(pressed(ring()))
    hidden[:110] = 0
    for seal in (Impression.of(ink, hidden), impression(ring(), zoom=0.11), Impression.of(0 * ink, 0 * ink)):
        assert verdict(seal, specimens)[1] == "unsure"


@pytest.mark.parametrize("face", [ring(""), stamp("PAID IN FULL").filter(ImageFilter.MaxFilter(21))])
def test_neither_a_bare_rim_nor_a_blot_is_the_same(specimens, face):
    assert verdict(impression(face), specimens)[1] != "same"


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (3, 2), (300, 300)])
def test_ink_of_any_shape_gets_a_verdict(specimens, shape):
    assert verdict(Impression.of(np.ones(shape), np.zeros(shape)), specimens)[1] != "same"


def test_the_right_one_is_found_among_more_alike_seals_than_the_shortlist_holds():
    chance = np.random.default_rng(0)
    faces = [ring("".join(chance.choice(list("ABCDEFGHKLMNOPRSTU"), 6)) + " SUPPLIES LTD") for _ in range(40)]
    many = Specimens.of(list(map(str, range(40))), [impression(face) for face in faces])
    assert verdict(impression(faces[31], angle=77, weight=1), many) == ("31", "same")
