import json
import shutil

import pytest

import sealseg
from sealseg import Box, Ink
from sealseg.learn.labeled import labeled_pages
from tests.conftest import SAMPLES
from tests.drawn import run


@pytest.fixture
def coco(tmp_path, truth, monkeypatch):
    """A COCO document for scans/invoice.jpg in the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()
    shutil.copy(SAMPLES / "invoice.jpg", tmp_path / "scans")
    boxes = [Box.around(truth & ink > 0) for ink in (Ink.SEAL, Ink.SIGNATURE)]
    return {
        "images": [{"id": 7, "file_name": "scans/invoice.jpg", "width": 1240, "height": 1754}],
        "categories": [
            {"id": 0, "name": "marks"},
            {"id": 1, "name": "Stamp"},
            {"id": 2, "name": "signature"},
        ],
        "annotations": [
            {"image_id": 7, "category_id": number, "bbox": [box.x0, box.y0, box.width, box.height]}
            for number, box in enumerate(boxes, 1)
        ],
    }


@pytest.mark.parametrize(
    ("name", "images", "labels"),
    [
        ("scans/invoice.jpg", ["coco.json"], None),
        ("scans\\invoice.jpg", [], "coco.json"),
        ("invoice.jpg", ["scans"], "coco.json"),
        ("elsewhere/invoice.jpg", ["scans/invoice.jpg"], "coco.json"),
    ],
)
def test_its_boxes_are_read_wherever_the_images_lie(coco, truth, tmp_path, name, images, labels):
    coco["images"][0]["file_name"] = name
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    (page,) = labeled_pages(images, labels)
    assert page.labels.areas == [
        (ink.name.lower(), Box.around(truth & ink > 0)) for ink in (Ink.SEAL, Ink.SIGNATURE)
    ]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"annotations": [{"image_id": 8, "category_id": 1, "bbox": [1, 1, 9, 9]}]}, "damaged"),
        ({"categories": [{"id": 1, "name": "logo"}, {"id": 2, "name": "seal"}]}, "logo"),
        ({"images": [{"id": 7, "file_name": "scans/invoice.jpg", "width": 620, "height": 877}]}, "620x877"),
    ],
)
def test_a_wrong_file_is_named_with_its_cause(coco, tmp_path, damage, cause):
    (tmp_path / "coco.json").write_text(json.dumps(coco | damage))
    with pytest.raises(sealseg.InputError, match=f"coco.json.*{cause}"):
        sealseg.train("coco.json")


def test_evaluate_scores_marks_by_their_boxes(coco, tmp_path):
    coco["annotations"][1]["bbox"] = [100, 100, 200, 100]
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    marks = json.loads(run("evaluate", "coco.json", "--json").stdout)["marks"]
    assert [(each["right"], each["found"], each["labeled"]) for each in marks.values()] == [
        (1, 1, 1),
        (0, 1, 1),
        (0, 0, 0),
    ]


@pytest.mark.usefixtures("coco")
def test_a_report_goes_back_into_train():
    assert run("classify", "scans", "--report", "out/marks.json").exit_code == 0
    answers = [each.answers for each in sealseg.train("out/marks.json").detector.exemplars if each.pinned]
    assert answers == [{"seal": True}, {"pen": True, "signature": True}]


def test_evaluate_takes_a_folder_with_its_labels_in_a_coco_file(coco, tmp_path):
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    done = run("evaluate", "scans", "--labels", "coco.json", "--json")
    assert json.loads(done.stdout)["marks"]["seal"]["labeled"] == 1
