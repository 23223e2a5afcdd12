import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as rle
from pycocotools.coco import COCO

from sealseg.documents.reading import read_page
from sealseg.report.coco import run_lengths
from sealseg.types import Box, Mark

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.mark.parametrize("box", [Box(0, 0, 7, 5), Box(2, 1, 5, 4), Box(4, 0, 7, 5), Box(6, 4, 7, 5)])
@pytest.mark.parametrize("density", [0, 0.5, 1])
def test_run_lengths_are_those_of_pycocotools(box, density):
    page = np.zeros((5, 7), np.uint8, order="F")
    page[box.slices] = ink = np.random.default_rng(0).random((box.height, box.width)) < density
    runs = run_lengths(Mark("seal", box, 1, (0, 0, 0), ink), 5, 7)
    assert rle.frPyObjects({"size": [5, 7], "counts": runs}, 5, 7) == rle.encode(page)


def test_pycocotools_loads_each_marks_mask_and_finds_its_page(sealseg, draw, finder):
    draw("in/支票.png")
    draw("in/a.tif", pages=2)
    Path("in/bad.png").touch()
    finder.pen = "handwriting"
    for _ in range(2):  # its own earlier file is no label file
        sealseg("classify", "in", "--require", "seal", "--report", "out/marks.json", status=3)
    coco = COCO("out/marks.json")
    pages = [(image["file_name"], image.get("page"), image["required"]) for image in coco.imgs.values()]
    met = {"seal": True}
    assert pages == [("a.tif.p1.png", 1, met), ("a.tif.p2.png", 2, met), ("支票.png", None, met)]
    assert [error["path"] for error in coco.dataset["errors"]] == ["../in/bad.png"]
    for number, image in coco.imgs.items():
        found = finder(read_page(Path("out", image["path"]), image.get("page", 1)).rgb)
        for ink, annotation in enumerate(coco.imgToAnns[number], 1):
            exact = coco.annToMask(annotation | {"segmentation": annotation["mask"]})
            assert np.array_equal(exact, found.mask == ink)
            assert coco.annToMask(annotation)[exact > 0].all()
            assert annotation["bbox"] == pytest.approx(rle.toBbox(coco.annToRLE(annotation)), abs=1)
        kinds = [coco.cats[each["category_id"]]["name"] for each in coco.imgToAnns[number]]
        assert kinds == ["seal", "handwriting"]


def test_a_resumed_batch_writes_the_same_files(sealseg, draw, finder):
    draw("in/a.png", "in/b.png")
    names = ("r.json", "r.csv", "r.html")
    words = ("remove", "in", "-o", "out", *(f"--report={name}" for name in names))
    sealseg(*words)
    first = [Path(name).read_bytes() for name in names]
    finder.shape = "line"  # so that a page done again would show
    sealseg(*words, "--resume")
    assert [Path(name).read_bytes() for name in names] == first
    assert len(json.loads(first[0])["annotations"]) == 4
