import numpy as np
import pytest
from PIL import Image, ImageFilter

from sealseg.recognize.grouping import group, quality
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
        match, _ = match_seal(seal, specimens)
        assert match.verdict == "unsure"
        assert match.reason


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


GENERAL, FINANCE = ring(), ring(bottom="FINANCE")


def test_a_die_that_lacks_a_word_is_another_die_in_both_directions():
    for known, seen in ((GENERAL, FINANCE), (FINANCE, GENERAL)):
        match, _ = match_seal(impression(seen, angle=40), Specimens.of(["known"], [impression(known)]))
        assert match.verdict == "different"


def test_of_two_dies_of_one_firm_the_right_one_is_named_if_their_difference_shows():
    both = Specimens.of(["general", "finance"], [impression(GENERAL), impression(FINANCE)])
    assert verdict(impression(GENERAL, angle=70), both) == ("general", "same")
    assert verdict(impression(FINANCE, angle=70), both) == ("finance", "same")
    ink, hidden = pressed(FINANCE), np.zeros_like(pressed(FINANCE))
    hidden[285:] = 1
    match, _ = match_seal(Impression.of(ink * (1 - hidden), hidden), both)
    assert match.verdict == "unsure"
    assert "cannot be seen" in match.reason


def test_one_other_digit_is_not_the_same():
    known = Specimens.of(["known"], [impression(ring(bottom="NO 08123456"))])
    assert verdict(impression(ring(bottom="NO 08123456"), angle=25), known)[1] == "same"
    assert verdict(impression(ring(bottom="NO 08123458"), angle=25), known)[1] != "same"


def test_impressions_are_grouped_by_die_and_a_look_alike_stays_apart():
    faces = [
        ring(),
        stamp("PAID IN FULL"),
        ring(),
        ring("HARBOR SUPPLIES LXD"),
        ring(),
        stamp("PAID IN FULL"),
    ]
    seals = [impression(face, angle=7 * number) for number, face in enumerate(faces)]
    dies = group(list(map(quality, seals)), seals.__getitem__)
    assert list(map(sorted, dies)) == [[0, 2, 4], [1, 5], [3]]


def test_a_tiny_or_partly_hidden_seal_matches_its_own_cut_out():
    ink = pressed(ring())
    hidden = np.zeros_like(ink)
    hidden[: len(ink) * 2 // 5] = 1
    for seal in (impression(ring(), zoom=0.12), Impression.of(ink, hidden)):
        own = Specimens.of(["own"], [Impression.of(seal.ink, 0 * seal.ink)])
        assert verdict(seal, own) == ("own", "same")
