import json
import mimetypes
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg import Ink, InputError
from sealseg.detect.page_cache import PageCache
from sealseg.io.labels import find_labels, labeled_images
from sealseg.labeler.strokes import Stroke
from sealseg.report.overlay import overlay
from sealseg.types import Label
from tests.drawn import BLACK, BLUE, POINTS, RED, draw_page, save_page
from tests.labeler.client import LABELS, MASK, PAGE, Labeler, saved

pytestmark = pytest.mark.usefixtures("folder_with_page")


@pytest.mark.parametrize(
    ("path", "more"),
    [
        ("/", {}),
        ("/wrong/pages", {}),
        ("/main.js", {}),
        ("/token/pages", {"host": "labels.example:8000"}),
        ("/token/pages", {"headers": {"Origin": "http://labels.example"}}),
        ("/token/model", {"method": "POST", "headers": {"Origin": "http://127.0.0.1:9000"}}),
    ],
)
def test_only_the_printed_address_is_served(path, more):
    assert Labeler().open(path, **more).status_code == 403


@pytest.mark.parametrize("path", ["page.png", "pages/1/pixels", "../server.py"])
def test_only_the_named_pages_are_served(path):
    assert Labeler().open(f"/token/{path}").status_code == 404


def test_every_change_is_saved_and_can_be_undone():
    labeler = Labeler()
    labeler.preview("overlay")
    assert not LABELS.exists()
    labeler.stroke("seal", [43.9, 110.2])
    labeler.stroke("background", [5, 5])
    labeler.stroke("erase", [47, 112])
    assert saved() == {"seal": [], "signature": [], "handwriting": [], "background": [[5, 5]], "boxes": []}
    assert labeler.post("undo")["points"]["seal"] == saved()["seal"] == [[43, 110]]
    assert not labeler.post("redo")["canRedo"]
    assert Labeler().open("/token/pages/0/labels").json["points"] | {"boxes": []} == saved()


def test_a_brush_takes_only_the_marks_own_ink_and_corrects_what_was_there():
    stroke = Stroke(Label.SEAL, [(60, 68), (44, 95), (43, 110), (50, 140)], radius=35)
    points = stroke.applied({(43, 110): Label.SIGNATURE, (72, 110): Label.BACKGROUND}, PageCache(PAGE), MASK)
    assert points.pop((72, 110)) == Ink.BACKGROUND
    assert len(points) >= 6
    assert {(ink, MASK[y, x]) for (x, y), ink in points.items()} == {(Ink.SEAL, Ink.SEAL)}


def test_a_brush_takes_the_ink_that_it_follows():
    page = draw_page(seal=BLUE)[0]
    stroke = Stroke(Label.SIGNATURE, [(x, 110) for x in range(70, 130, 5)], radius=40)
    colors = [page[y, x] for x, y in stroke.applied({}, PageCache(page), np.zeros(page.shape[:2], np.uint8))]
    assert np.abs(np.array(colors) - BLACK).max() < 10


@pytest.mark.parametrize(
    "body", [[], {"tool": "seal", "path": [], "radius": 3}, {"tool": "seal", "path": [1], "radius": 3}]
)
def test_a_malformed_stroke_changes_nothing(body):
    assert "error" in Labeler().post("stroke", body)
    assert not LABELS.exists()


def test_views_show_what_the_pipeline_gives():
    LABELS.write_text(json.dumps(POINTS))
    labeler, found = Labeler(), sealseg.classify(PAGE, sealseg.train("page.png"))
    assert np.array_equal(labeler.preview("original")[1], PAGE)
    assert np.array_equal(labeler.preview("colors")[1], overlay(PAGE, MASK))
    assert np.array_equal(labeler.preview("overlay")[1], overlay(PAGE, found.mask))
    assert np.array_equal(labeler.preview("cleaned")[1], sealseg.remove(PAGE, found))
    assert len(labeler.preview("marks")[0]["tiles"]) == len(found.marks)


@pytest.mark.parametrize(
    ("settings", "query"), [({}, ""), ({}, "axis=R&axis=B"), ({"rgb": "BR"}, "axis=G&axis=R")]
)
def test_the_plot_puts_each_sample_in_its_own_region(settings, query):
    LABELS.write_text(json.dumps(POINTS))
    plot = Labeler(**settings).preview("original", query=query)[0]["plot"]
    regions, samples = np.reshape(plot["regions"], (plot["cells"], -1)), np.array(plot["samples"])
    columns, rows = (samples[:, :2].T * plot["cells"]).astype(int)
    assert np.array_equal(regions[rows, columns], samples[:, 2])
    assert all(np.abs(samples[:, :2] - vector).sum(axis=1).min() < 0.003 for vector in plot["vectors"])


def test_another_programs_labels_are_a_start_and_stay():
    Image.fromarray(MASK).save("page.labels.png")
    before = Path("page.labels.png").read_bytes()
    answer = Labeler().stroke("background", [5, 5])
    assert "page.labels.png" in answer["note"]
    assert {MASK[y, x] for x, y in saved()["signature"]} == {Ink.SIGNATURE}
    assert Path("page.labels.png").read_bytes() == before


@pytest.mark.parametrize("text", ['{"shapes": []}', '{"seal": [[1, 2]', '{"seal": [], "logo": []}'])
def test_what_is_not_a_points_file_is_never_overwritten(text):
    LABELS.write_text(text)
    labeler = Labeler()
    assert "Rename it" in labeler.stroke("seal", [43, 110])["error"]
    labeler.post("save")
    assert LABELS.read_text() == text


def test_points_added_from_outside_are_kept():
    labeler = Labeler()
    labeler.stroke("seal", [43, 110])
    LABELS.write_text('{"seal": [[43, 110], [157, 110]]}')
    assert labeler.stroke("seal", [100, 53])["points"]["seal"] == [[43, 110], [157, 110], [100, 53]]


def test_a_failed_save_is_reported_and_can_be_repeated():
    Path("scans").mkdir()
    labeler = Labeler(str(save_page(Path("scans/a.png"), points=None)))
    labeler.preview("original")
    Path("scans").rename("away")
    assert "cannot be written" in labeler.stroke("seal", [43, 110])["saveError"]
    assert "must be saved first" in labeler.open("/token/model", "POST").json["error"]
    Path("away").rename("scans")
    assert not labeler.post("save")["saveError"]
    assert json.loads(Path("scans/a.labels.json").read_text())["seal"] == [[43, 110]]


def test_each_page_of_a_document_has_its_own_labels():
    Image.new("RGB", (9, 9)).save("two.tif", save_all=True, append_images=[Image.fromarray(PAGE)])
    Labeler("two.tif").stroke("seal", [43, 110], page=1)
    assert [path.name for path in Path().glob("*.json")] == ["two.p2.labels.json"]


def test_scripts_have_their_type_whatever_the_system_says(monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    labeler = Labeler()
    types = [labeler.open(f"/token/{name}").mimetype for name in ("", "main.js", "style.css", "icon.svg")]
    assert types == ["text/html", "text/javascript", "text/css", "image/svg+xml"]


def test_a_background_stroke_leaves_out_a_rim_that_it_meets():
    points = Stroke(Label.BACKGROUND, [(x, 110) for x in range(50, 130, 5)], 5).applied(
        {}, PageCache(PAGE), MASK
    )
    assert {MASK[y, x] for x, y in points} == {Ink.BACKGROUND}
    assert sum(PAGE[y, x].max() < 50 for x, y in points) >= len(points) // 3


def test_a_wide_brush_leaves_points_all_along_its_path():
    page = np.full((1000, 1000, 3), 240, np.uint8)
    page[490:510, 100:400] = RED
    points = Stroke(Label.SEAL, [(100, 500), (400, 500)], 60).applied(
        {}, PageCache(page), np.zeros(page.shape[:2], np.uint8)
    )
    assert np.diff(sorted([100, *(x for x, _ in points), 400])).max() < 15


def test_undo_takes_back_only_its_own_tabs_stroke():
    labeler = Labeler()
    labeler.stroke("seal", [43, 110])
    labeler.stroke("seal", [157, 110])
    labeler.stroke("signature", [157, 110], tab="second")
    labeler.post("undo")
    assert not labeler.post("undo")["canUndo"]
    assert (saved()["seal"], saved()["signature"]) == ([], [[157, 110]])
    labeler.post("redo")
    assert (saved()["seal"], saved()["signature"]) == ([[43, 110]], [[157, 110]])


def test_undoing_everything_gives_a_mask_back_its_say():
    Image.fromarray(MASK).save("page.labels.png")
    labeler = Labeler()
    before = labeler.preview("original")[0]["machines"]
    labeler.stroke("background", [5, 5])
    assert LABELS.exists()
    labeler.post("undo")
    assert not LABELS.exists()
    assert labeler.preview("original")[0]["machines"] == before


def test_signature_means_any_pen_until_the_handwriting_brush_is_used():
    LABELS.write_text(text := json.dumps(POINTS))
    labeler = Labeler()
    labeler.stroke("background", [9, 9])
    assert "handwriting" not in saved()
    labeler.stroke("handwriting", [241, 110])
    assert saved()["handwriting"] == [[241, 110]]
    labeler.post("undo")
    assert "handwriting" not in saved()
    labeler.post("undo")
    assert LABELS.read_text() == text


def test_a_drawings_handwriting_stays_handwriting():
    shape = {"label": "handwriting", "shape_type": "rectangle", "points": [[180, 100], [300, 170]]}
    Path("page.json").write_text(json.dumps({"shapes": [shape]}))
    points = Labeler().stroke("background", [5, 5])["points"]
    assert points["handwriting"]
    assert not points["signature"]


def test_the_plot_counts_the_samples_that_its_plane_misplaces():
    LABELS.write_text(json.dumps(POINTS))
    assert not Labeler().preview("original")[0]["plot"]["misplaced"]
    # Only blue tells this seal from the print, and the plot is not of blue.
    save_page(Path("dark.png"), POINTS | {"signature": []}, seal=(25, 25, 200))
    assert Labeler("dark.png", rgb="RGB").preview("original", query="axis=R&axis=G")[0]["plot"]["misplaced"]


def test_a_folder_is_opened_and_files_of_one_name_are_told_apart():
    for name in ("a", "b"):
        Path("scans", name).mkdir(parents=True)
        save_page(Path("scans", name, "page.png"), points=None)
    Image.fromarray(MASK).save("scans/a/page.labels.png")
    pages = Labeler("scans").open("/token/pages").json
    assert [(Path(page["title"]), page["labeled"]) for page in pages] == [
        (Path("a/page.png"), True),
        (Path("b/page.png"), False),
    ]


def test_images_of_one_stem_share_no_labels():
    labeler = Labeler("page.png", str(save_page(Path("page.bmp"), points=None)))
    labeler.stroke("seal", [43, 110])
    assert not labeler.open("/token/pages/1/labels").json["points"]["seal"]
    assert [path.name for path in Path().glob("*.json")] == ["page.png.labels.json"]
    assert labeled_images(Path()) == [Path("page.png")]


def test_labels_named_by_a_shared_stem_are_found_but_never_given_to_both():
    save_page(Path("page.bmp"))
    assert find_labels(Path("page.png")) == LABELS
    with pytest.raises(InputError, match=r"page\.bmp\.labels\.json"):
        labeled_images(Path())
    both = Labeler("page.png", "page.bmp").open("/token/pages/0/labels").json
    assert not both["points"]["seal"]
    assert "rename it page.png.labels.json" in both["note"]
    assert sorted(Labeler().stroke("background", [9, 9])["points"]["seal"]) == sorted(POINTS["seal"])
    assert saved() == POINTS


def test_a_damaged_image_with_labels_stops_no_other_page():
    save_page(Path("bad.png")).write_bytes(Path("page.png").read_bytes()[:50])
    labeler = Labeler(".")
    labeler.stroke("seal", [43, 110], page=1)
    (doubt,) = labeler.preview("overlay", page=1)[0]["doubts"]
    assert doubt.startswith("bad.png")
    assert labeler.save().detector.lessons


def test_points_that_dropped_a_mark_become_a_box_when_the_page_is_edited(invoice, truth):
    Image.fromarray(invoice).save("page.png")
    LABELS.write_text(json.dumps({"background": np.argwhere(truth.T == Ink.SEAL)[::500].tolist()}))
    labeler = Labeler()
    labeler.stroke("background", [5, 5])
    assert [box.get("not") for box in saved()["boxes"]] == ["seal"]
    assert [mark.kind for mark in sealseg.classify(invoice, labeler.save()).marks] == ["signature"]


@pytest.mark.parametrize(
    "body", [{}, {"new": {"kind": "logo", "box": [1, 1, 9, 9]}}, {"new": {"kind": "seal"}}]
)
def test_a_malformed_box_changes_nothing(body):
    assert "error" in Labeler().post("box", body)
    assert not LABELS.exists()
