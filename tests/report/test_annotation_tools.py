"""COCO files through the libraries of real annotation tools, and back into `train`. See `make tools`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg.learn.labeled import labeled_pages


@pytest.fixture
def marks(empty_folder, cheque):
    """Write a COCO file for a document and a rotated photo, and return the boxes on each page."""
    Path("images").mkdir()
    Image.fromarray(cheque).save(
        "images/two pages.tif", save_all=True, append_images=[Image.fromarray(cheque[:, 90:])]
    )
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    Image.fromarray(np.rot90(cheque)).save("images/photo.jpg", exif=exif, quality=95)
    reports = sealseg.classify_files("images", reports=["annotations/instances_default.json"], jobs=1)
    return {
        (Path(each.file).name, each.page): [(mark["kind"], *mark["box"]) for mark in each.marks]
        for each in reports
    }


def assert_comes_back(file, marks):
    pages = list(labeled_pages(["images"], file))
    assert {(Path(page.name).name, page.number) for page in pages} == set(marks)
    for page in pages:
        expected = sorted(marks[Path(page.name).name, page.number])
        areas = sorted((kind, *box) for kind, box in page.labels.areas)
        assert [area[0] for area in areas] == [mark[0] for mark in expected] != []
        assert np.abs(np.subtract([area[1:] for area in areas], [mark[1:] for mark in expected])).max() <= 2
    assert sealseg.train("images", file).detector.exemplars


def test_label_studio_imports_the_file_and_its_export_trains(marks):
    converter = pytest.importorskip("label_studio_sdk.converter")
    from label_studio_sdk.converter.imports.coco import convert_coco_to_ls

    convert_coco_to_ls(
        "annotations/instances_default.json", "tasks.json", image_root_url=f"{Path.cwd()}/images/"
    )
    tasks = json.loads(Path("tasks.json").read_text())
    for number, task in enumerate(tasks):  # as the server numbers them
        task["id"] = task["annotations"][0]["id"] = number + 1
    Path("tasks.json").write_text(json.dumps(tasks))
    exporter = converter.Converter(Path("tasks.label_config.xml").read_text(), ".", download_resources=False)
    exporter.convert_to_coco("tasks.json", "export", is_dir=False)
    sizes = {
        (each["width"], each["height"])
        for each in json.loads(Path("export/result.json").read_text())["images"]
    }
    assert (500, 1100) in sizes  # the photo as it is stored
    assert_comes_back("export/result.json", marks)


def test_datumaro_imports_the_file_and_its_export_trains(marks):
    datumaro = pytest.importorskip("datumaro")
    dataset = datumaro.Dataset.import_from("annotations/instances_default.json", "coco_instances")
    assert len(dataset) == len(marks)
    assert dataset.get("photo").media.has_data
    dataset.export("export", "coco_instances")
    (file,) = Path("export/annotations").glob("*.json")
    assert_comes_back(file, marks)
