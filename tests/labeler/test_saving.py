"""What the saved model holds, and what it keeps of earlier ones."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import sealseg
from sealseg import Ink
from sealseg.color.cascade import Settings
from tests.drawn import POINTS, run, save_page
from tests.labeler.client import LABELS, PAGE, Labeler

pytestmark = pytest.mark.usefixtures("folder_with_page")


def test_one_class_is_saved_with_the_built_in_colors():
    labeler = Labeler()
    labeler.stroke("seal", [43, 110])
    assert "only one class" in labeler.preview("overlay")[0]["lack"]
    assert sealseg.classify(PAGE, model := labeler.save()).mask[110, 43] == Ink.SEAL
    assert np.array_equal(model.samples.colors, sealseg.load_model().samples.colors)


def test_the_command_shown_writes_the_same_model():
    names = ["page.png", save_page(Path("-a b.png")).name, save_page(Path("bare.png"), points=None).name]
    labeler = Labeler(*names, rgb="RB", kernel="rbf", C=3.0)
    labeler.stroke("seal", [43, 90], [43, 130])
    labeler.stroke("background", [30, 20], [200, 20], page=1)
    assert labeler.open("/token/model", "POST").status_code == 200
    model = Path("model.json").rename("from-labeler.json")
    assert run(*shlex.split(labeler.preview("original")[0]["command"])[1:]).exit_code == 0
    assert Path("model.json").read_bytes() == model.read_bytes()


def lessons(model):
    """Return the pages that a model has marks of, and the channels that are strongest in its seal colors."""
    seals = model.samples.colors[model.samples.classes == Ink.SEAL]
    return {each.page for each in model.detector.exemplars}, set(seals.argmax(axis=1).tolist())


@pytest.mark.parametrize(("start", "rgb"), [("builtin", None), ("model.json", None), ("model.json", "RG")])
def test_a_later_model_keeps_what_another_page_taught(start, rgb):
    LABELS.write_text(json.dumps(POINTS))
    first = Labeler(rgb=rgb).save()
    green = save_page(Path("green.png"), seal=(20, 140, 60))
    labeler = Labeler(str(green), start=start, rgb=rgb)
    second = labeler.save()
    pages, colors = lessons(second)
    assert len(pages) == 2
    assert colors == {0, 1}
    facts = labeler.preview("original")[0]
    assert facts["kept"]["marks"] == len(first.detector.exemplars)
    assert not facts["command"]  # none would write this model
    again = Labeler(str(green), start=start, rgb=rgb).save()
    assert len(again.samples) == len(second.samples)
    assert len(again.detector.exemplars) == len(second.detector.exemplars)


def test_labeling_a_page_again_replaces_what_it_taught():
    LABELS.write_text(json.dumps(POINTS))
    Labeler().save()
    labeler = Labeler(start="model.json")
    labeler.stroke("erase", [43, 110])
    labeler.save()
    assert labeler.preview("original")[0]["command"] == "sealseg train page.png -o model.json"
    assert Path("model.json").read_bytes() == run("train", "page.png", "-o", "-").stdout_bytes


def test_a_model_that_was_saved_meanwhile_is_kept_too():
    LABELS.write_text(json.dumps(POINTS))
    labeler = Labeler(str(save_page(Path("green.png"), seal=(20, 140, 60))))
    Labeler().save()
    assert lessons(labeler.save())[1] == {0, 1}


def test_an_undone_lesson_leaves_the_saved_model():
    labeler = Labeler()
    labeler.stroke("seal", [30, 20], [200, 20])
    assert labeler.save().detector.lessons
    labeler = Labeler(start="model.json")
    labeler.stroke("signature", [70, 110], [130, 110])
    labeler.save()
    labeler.post("undo")
    labeler.save()
    assert Path("model.json").read_bytes() == run("train", "page.png", "-o", "-").stdout_bytes


def test_deleted_labels_are_not_kept_as_learned_elsewhere():
    LABELS.write_text(json.dumps(POINTS))
    Labeler().save()
    LABELS.unlink()
    save_page(Path("first.png"), points=None, seed=1)
    assert not Labeler(start="model.json").preview("original")[0]["kept"]
    detector = Labeler("first.png", "page.png", start="model.json").save().detector
    assert not detector.exemplars + detector.lessons


def test_a_reopened_model_has_its_settings():
    LABELS.write_text(json.dumps(POINTS))
    model = sealseg.train("page.png", kernel="rbf", C=7.0, gamma=2.0, rgb="RB")
    assert Settings.of(model.features, model.classifier) == Settings(kernel="rbf", C=7, gamma=2, rgb="RB")
    assert Settings.of(model.features, model.classifier, "poly") == Settings(C=7, rgb="RB")
    builtin = sealseg.load_model()
    assert Settings.of(builtin.features, builtin.classifier) == Settings()
