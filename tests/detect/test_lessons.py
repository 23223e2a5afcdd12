import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg import Box, Ink
from sealseg.detect import Lesson

LOGO, PAPER = (165, 165), [(20, 20), (600, 400), (900, 1650)]


def clicks(bits, count=4):
    return np.argwhere(bits.T)[:: bits.sum() // count].tolist()


def kinds(rgb, model):
    return sorted(mark.kind for mark in sealseg.classify(rgb, model).marks)


@pytest.fixture(scope="module")
def logo_is_a_seal(invoice):
    return sealseg.train(invoice, {"seal": [LOGO], "background": PAPER})


def test_labels_that_agree_change_nothing(invoice, truth):
    points = {
        "seal": clicks(truth == Ink.SEAL),
        "signature": clicks(truth == Ink.SIGNATURE),
        "background": PAPER,
    }
    taught = sealseg.classify(invoice, sealseg.train(invoice, points))
    assert np.array_equal(taught.mask, sealseg.classify(invoice).mask)


def test_a_labeled_mark_is_found_and_the_others_are_not_forgotten(invoice, logo_is_a_seal):
    found = sealseg.classify(invoice, logo_is_a_seal)
    assert found.mask[LOGO[::-1]] == Ink.SEAL
    assert [mark.kind for mark in found.marks] == ["seal", "seal", "signature"]


def test_a_labeled_mark_is_found_on_a_rescaled_copy(invoice, logo_is_a_seal):
    half = np.asarray(Image.fromarray(invoice).reduce(2))
    assert sealseg.classify(half, logo_is_a_seal).mask[82, 82] == Ink.SEAL


def test_a_labeled_mark_is_not_invented_where_it_is_absent(invoice, logo_is_a_seal):
    blank = invoice.copy()
    blank[100:230, 100:230] = invoice[20, 20]
    assert kinds(blank, logo_is_a_seal) == ["seal", "signature"]


def test_a_mark_labeled_background_is_dropped_wherever_it_lies(invoice, truth, cheque):
    points = {"signature": clicks(truth == Ink.SIGNATURE), "background": PAPER + clicks(truth == Ink.SEAL)}
    model = sealseg.train(invoice, points)
    assert kinds(invoice, model) == ["signature"]
    assert kinds(np.roll(invoice, 64, axis=1), model) == ["signature"]
    assert "seal" in kinds(cheque, model)


def test_a_mark_takes_the_class_of_its_label(invoice, truth):
    model = sealseg.train(invoice, {"seal": clicks(truth == Ink.SIGNATURE), "background": PAPER})
    assert kinds(invoice, model) == ["seal", "seal"]


def test_a_mask_of_the_seal_alone_does_not_deny_the_signature(invoice, truth):
    assert kinds(invoice, sealseg.train(invoice, truth & 1)) == ["seal", "signature"]


def test_a_click_on_bare_paper_makes_no_mark_and_hides_no_other_click(invoice):
    found = sealseg.classify(
        invoice, sealseg.train(invoice, {"seal": [(700, 60), LOGO], "background": PAPER})
    )
    assert not found.mask[Box(700, 60, 701, 61).grown(20).slices].any()
    assert found.mask[LOGO[::-1]] == Ink.SEAL


def test_lessons_survive_saving(logo_is_a_seal, tmp_path):
    sealseg.save_model(logo_is_a_seal, tmp_path / "model.json")
    assert sealseg.load_model(tmp_path / "model.json").lessons == logo_is_a_seal.lessons != ()


@pytest.mark.parametrize(
    "damage",
    [{"class": "both"}, {"place": [0, 0, 2, 1]}, {"color": [1, 2, 300]}, {"color": 3}, {"thumbnail": "AAAA"}],
)
def test_a_damaged_lesson_is_refused(logo_is_a_seal, damage):
    with pytest.raises(ValueError, match=r"labeled mark|range"):
        Lesson.from_json(logo_is_a_seal.lessons[0].to_json() | damage)
