import json
import logging
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg import Box, Ink
from sealseg.detect.page_cache import PageCache
from sealseg.io.models import decode_model, encode_model
from tests.conftest import SAMPLES
from tests.drawn import BLACK, POINTS, draw_page

PAPER = [(20, 20), (600, 400), (900, 1650)]
NAME = Box(240, 115, 690, 175)  # "Harbor Supplies", printed in color


def clicks(bits, count=4):
    return np.argwhere(bits.T)[:: bits.sum() // count].tolist()


def kinds(rgb, model):
    return sorted(mark.kind for mark in sealseg.classify(rgb, model).marks)


def ink_in(rgb, box):
    bits = np.zeros(rgb.shape[:2], bool)
    bits[box.slices] = rgb[box.slices].min(axis=2) < 90
    return bits


def boxed(rgb, folder, *shapes):
    """Return the model of a page with labelme boxes."""
    listed = [
        {"label": kind, "shape_type": "rectangle", "points": [box[:2], box[2:]]} for kind, box in shapes
    ]
    (folder / "boxes.json").write_text(json.dumps({"shapes": listed}))
    return sealseg.train(rgb, folder / "boxes.json")


@pytest.fixture(scope="module")
def name_is_a_seal(invoice):
    return sealseg.train(invoice, {"seal": clicks(ink_in(invoice, NAME), 20), "background": PAPER})


@pytest.fixture(scope="module")
def twenty(invoice, truth):
    printed = ink_in(invoice, Box(100, 500, 1100, 1000))
    agreed = np.where(truth == sealseg.classify(invoice).mask, truth, 0)
    points = {"seal": clicks(agreed == Ink.SEAL, 6), "signature": clicks(agreed == Ink.SIGNATURE, 6)}
    return points | {"background": PAPER + clicks(printed)}


def test_labels_that_agree_change_nothing(invoice, twenty):
    taught = sealseg.classify(invoice, sealseg.train(invoice, twenty))
    assert np.array_equal(taught.mask, sealseg.classify(invoice).mask)


def test_a_lesson_about_one_mark_leaves_the_scores_of_unlike_ones(invoice):
    detector = sealseg.load_model().detector
    proposals = [each for each in detector.propose(PageCache(invoice))[1] if each.ink == Ink.SEAL]
    svm = detector.classifier.svms["seal"]
    stranger = replace(proposals[0], evidence=proposals[0].evidence + 9)
    taught = svm.refit([stranger, stranger], [True, False])
    assert np.abs(taught.machine(svm.machine.vectors) - svm.machine(svm.machine.vectors)).mean() < 0.05


def test_a_taught_mark_is_found_and_nothing_else_changes(invoice, name_is_a_seal):
    found, before = sealseg.classify(invoice, name_is_a_seal), sealseg.classify(invoice)
    assert found.mask[ink_in(invoice, NAME)].mean() > 0.8
    assert (Box.around(found.mask != before.mask) | NAME.grown(15)) == NAME.grown(15)


@pytest.mark.parametrize(("angle", "zoom"), [(0, 1), (25, 0.8), (200, 1.25)])
def test_a_taught_mark_is_known_elsewhere_turned_and_rescaled(invoice, name_is_a_seal, angle, zoom):
    page, paper = Image.fromarray(invoice), tuple(invoice[20, 20].tolist())
    name = page.crop(NAME).resize(
        (round(NAME.width * zoom), round(NAME.height * zoom)), Image.Resampling.LANCZOS
    )
    name = name.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    page.paste(paper, NAME)
    assert kinds(page, name_is_a_seal) == ["seal", "signature"]
    page.paste(name, (43, 1451))
    assert (
        sealseg.classify(page, name_is_a_seal).marks[-1].box.iou(Box(0, 0, *name.size).moved(43, 1451)) > 0.5
    )
    assert kinds(page, name_is_a_seal) == ["seal", "seal", "signature"]


def test_a_mark_labeled_background_is_dropped_wherever_it_lies(invoice, truth, cheque):
    points = {"signature": clicks(truth == Ink.SIGNATURE), "background": PAPER + clicks(truth == Ink.SEAL)}
    model = sealseg.train(invoice, points)
    assert kinds(invoice, model) == ["signature"]
    assert kinds(np.roll(invoice, 164, axis=1), model) == ["signature"]
    assert "seal" in kinds(cheque, model)


def test_handwriting_is_a_label(invoice, truth, tmp_path):
    pen = truth == Ink.SIGNATURE
    by_points = sealseg.train(invoice, {"handwriting": clicks(pen), "background": PAPER})
    by_box = boxed(invoice, tmp_path, ("handwriting", Box.around(pen)))
    assert kinds(invoice, by_points) == kinds(invoice, by_box) == ["handwriting", "seal"]


def test_signature_points_mean_any_pen_unless_the_labels_know_handwriting(cheque):
    model = sealseg.train(SAMPLES / "cheque.bmp")
    assert kinds(cheque, model) == ["handwriting"] * 3 + ["seal", "signature"]


def test_a_taught_signature_is_not_invented_on_the_unsigned_form(invoice, truth, tmp_path):
    pen = truth == Ink.SIGNATURE
    model = boxed(invoice, tmp_path, ("signature", Box.around(pen).grown(60)))
    unsigned = invoice.copy()
    unsigned[Box.around(pen).grown(3).slices] = invoice[20, 20]
    assert kinds(unsigned, model) == ["seal"]


def test_a_mask_of_the_seal_alone_does_not_deny_the_signature(invoice, truth):
    assert kinds(invoice, sealseg.train(invoice, truth & 1)) == ["seal", "signature"]


@pytest.mark.parametrize("slip", ["seal on print", "seal on paper", "background on the seal"])
def test_one_wrong_point_is_named_and_changes_only_its_pixel(invoice, truth, twenty, slip, caplog):
    label, point = {
        "seal on print": ("seal", clicks(ink_in(invoice, Box(100, 1150, 400, 1200)))[1]),
        "seal on paper": ("seal", [700, 60]),
        "background on the seal": ("background", np.add(twenty["seal"][2], (0, 1)).tolist()),
    }[slip]
    right = sealseg.train(invoice, twenty | {"background": [*twenty["background"], (40, 900), (70, 60)]})
    assert not caplog.records
    points = twenty | {"background": [*twenty["background"], (40, 900), (70, 60)]}
    with caplog.at_level(logging.WARNING):
        wrong = sealseg.train(invoice, points | {label: [*points[label], point]})
    assert f"the point {point} is labeled {label}" in caplog.text
    assert np.array_equal(wrong.classify_colors(invoice), right.classify_colors(invoice))
    expected, found = sealseg.classify(invoice, right), sealseg.classify(invoice, wrong)
    expected.mask[point[1], point[0]] = Ink[label.upper()]
    assert np.array_equal(found.mask, expected.mask)
    assert [mark.kind for mark in found.marks] == [mark.kind for mark in expected.marks]


def test_swapped_classes_get_a_warning(invoice, twenty, caplog):
    sealseg.train(invoice, twenty | {"seal": twenty["signature"], "signature": twenty["seal"]})
    assert "the seal and signature points look swapped" in caplog.text


@pytest.mark.parametrize("detector", [None, "of an earlier release"])
def test_a_saved_model_finds_the_same_also_with_other_networks(invoice, truth, detector, tmp_path):
    model = boxed(invoice, tmp_path, ("seal", NAME), ("handwriting", Box.around(truth == Ink.SIGNATURE)))
    sealseg.save_model(model, file := tmp_path / "model.json")
    if detector:
        document = json.loads(file.read_bytes())
        file.write_text(json.dumps(document | {"scorer": {"detector": detector}}))
    assert kinds(invoice, file) == kinds(invoice, model) != kinds(invoice, "builtin")


def test_clicks_far_apart_on_one_missed_rim_teach_it_and_scattered_ones_nothing():
    rgb, mask = draw_page(seal=BLACK)
    model = sealseg.train(rgb, {"seal": POINTS["seal"], "background": [[5, 5], [300, 190]]})
    (seal,) = (mark for mark in sealseg.classify(rgb, model).marks if mark.kind == "seal")
    assert seal.box.iou(Box.around(mask == Ink.SEAL)) > 0.8
    scattered = {"seal": [[200, 20], [100, 110], [240, 110]], "background": [[5, 5], [300, 190]]}
    assert not any(each.answers.get("seal") for each in sealseg.train(rgb, scattered).detector.exemplars)


def with_a_tail(invoice, truth, shift=0):
    """Return the invoice with a green bar at the end of its signature, and that bar's pixels."""
    pen, page = Box.around(truth == Ink.SIGNATURE), invoice.copy()
    y, x = np.argwhere((truth == Ink.SIGNATURE) & (np.arange(len(truth[0])) == pen.x1 - 1))[0]
    bar = np.zeros(truth.shape, bool)
    bar[y - 5 + shift : y + 5 + shift, x + 2 : x + 50] = True
    page[bar] = (40, 170, 70)
    return page, bar


def test_what_strokes_teach_carries_over_to_a_like_page_and_not_to_print(invoice, truth):
    (page, bar), (other, its_bar) = with_a_tail(invoice, truth), with_a_tail(invoice, truth, shift=3)
    before = sealseg.classify(other)
    assert before.mask[its_bar].mean() < 0.5
    points = {"signature": clicks(bar, 40), "boxes": []}
    found = sealseg.classify(other, decode_model(encode_model(sealseg.train(page, points))))
    assert (found.mask[its_bar] == Ink.SIGNATURE).mean() > 0.9
    assert np.count_nonzero((found.mask != before.mask) & ~its_bar) < 0.1 * its_bar.sum()
    assert [mark.kind for mark in found.marks] == [mark.kind for mark in before.marks]

    black = sealseg.train(page, {"seal": clicks(ink_in(page, Box(100, 500, 400, 560)), 60), "boxes": []})
    assert np.array_equal(sealseg.classify(other, black).mask, before.mask)


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_every_labeled_pixel_comes_out_as_labeled_on_a_turned_page(invoice, turns):
    page, rng = np.ascontiguousarray(np.rot90(invoice, turns)), np.random.default_rng(turns)
    places = rng.permutation(np.argwhere(page.min(axis=2).T < 160))[:90].reshape(3, 30, 2)
    names = ("background", "seal", "signature")
    model = sealseg.train(page, dict(zip(names, places.tolist(), strict=True)) | {"boxes": []})
    found = sealseg.classify(page, model)
    assert found.turned == 90 * turns
    assert (found.mask[places[..., 1], places[..., 0]] == [[0], [1], [2]]).all()
    assert sorted(mark.kind for mark in found.marks) == ["seal", "signature"]
