"""The models in `released/` were written by 0.1.0 and 0.2.0, from points on the sample invoice: its logo
labeled as a seal, its signature as one, and its seal as background."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import sealseg
from sealseg import Ink

RELEASED = Path(__file__).parents[1] / "released"
FORMAT1 = RELEASED / "format1.json"


@pytest.fixture(params=[1, 2], ids="format {}".format)
def file(request, tmp_path):
    if request.param == 1:
        return FORMAT1
    (unpacked := tmp_path / "format2.json").write_bytes(
        gzip.decompress((RELEASED / "format2.json.gz").read_bytes())
    )
    return unpacked


@pytest.mark.parametrize("saved_again", [False, True])
def test_its_lessons_still_hold(file, invoice, truth, saved_again, tmp_path):
    model = sealseg.load_model(file)
    if saved_again:
        sealseg.save_model(model, tmp_path / "model.json")
        model = sealseg.load_model(tmp_path / "model.json")
    found = sealseg.classify(invoice, model)
    assert [mark.kind for mark in found.marks] == ["seal", "signature"]
    assert found.mask[165, 165] == Ink.SEAL
    assert not found.mask[truth == Ink.SEAL].any()


def test_a_denied_mark_is_dropped_elsewhere_on_a_page_and_other_seals_are_not(file, invoice, cheque):
    model = sealseg.load_model(file)
    assert [mark.kind for mark in sealseg.classify(np.roll(invoice, 200, axis=1), model).marks] == [
        "signature"
    ]
    assert "seal" in [mark.kind for mark in sealseg.classify(cheque, model).marks]


def test_its_color_svms_and_samples_are_saved_again_as_they_were(file, tmp_path):
    sealseg.save_model(sealseg.load_model(file), tmp_path / "model.json")
    old, new = (json.loads(each.read_bytes()) for each in (file, tmp_path / "model.json"))
    assert all(old[key] == new[key] for key in ("features", "classifier", "description", "samples"))


@pytest.mark.parametrize(
    "damage",
    [{"class": "both"}, {"place": [0, 0, 2, 1]}, {"color": [1, 2, 300]}, {"color": 3}, {"thumbnail": "AAAA"}],
)
def test_a_damaged_lesson_is_refused(damage, tmp_path):
    document = json.loads(FORMAT1.read_bytes())
    document["lessons"][0] |= damage
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(sealseg.InputError, match="damaged"):
        sealseg.load_model(tmp_path / "model.json")
