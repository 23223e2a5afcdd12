"""What a user does in the browser changes what was meant, and nothing else."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from sealseg.types import INK_COLORS, Ink
from tests.drawn import POINTS, save_page
from tests.labeler.browser import CHROMIUM, brush, labeling, on_screen, settle

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

SIZE = (320, 200)


def stage(page):
    """Return the canvas as it is on the screen, with the cursor and the last sentence off it."""
    page.hover("#stage")
    page.mouse.move(0, 0)
    settle(page)
    page.evaluate("document.getElementById('change').hidden = true")
    return np.asarray(Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB"), int)


def saved(folder):
    return json.loads((folder / "page.labels.json").read_text())


def test_pixels_away_from_a_stroke_keep_their_class(browser, tmp_path, cheque):
    Image.fromarray(cheque).save(tmp_path / "page.png")
    size = cheque.shape[1::-1]
    with labeling(browser, tmp_path, "page.png") as page:
        page.keyboard.press("ArrowUp")  # or the frame that shows the focus would come later
        tagged = stage(page)
        page.keyboard.press("t")
        page.keyboard.press("p")
        before = stage(page)
        assert (before != tagged).any()
        page.keyboard.press("3")
        brush(page, size, (755, 404), (930, 404))  # along print that touches the seal's rim
        assert saved(tmp_path)["background"]
        assert np.array_equal(stage(page), before)

        page.keyboard.press("1")
        brush(page, size, (50, 324), (270, 324))  # the account number, which is like all other print
        after, corner = stage(page), page.locator("#stage").bounding_box()
        (x0, y0), (x1, y1) = (
            np.subtract(on_screen(page, size, *place), (corner["x"], corner["y"])).astype(int)
            for place in ((20, 300), (300, 340))
        )
        changed = (after != before).any(axis=2)
        assert np.count_nonzero(np.abs(after - INK_COLORS[Ink.SEAL]).max(axis=2)[changed] < 70) > 100
        changed[y0:y1, x0:x1] = False
        assert not changed.any()


def test_two_tabs_undo_their_own_strokes_and_see_each_others(browser, tmp_path):
    save_page(tmp_path / "page.png", points=None)
    with labeling(browser, tmp_path, "page.png") as first:
        brush(first, SIZE, (45, 90), (45, 130))
        second = first.context.new_page()
        second.goto(first.url)
        settle(second)
        assert second.is_disabled("#undo")
        second.keyboard.press("h")
        brush(second, SIZE, (200, 150), (240, 110))
        written = saved(tmp_path)["handwriting"]
        first.wait_for_selector(f"#points-handwriting:text-is('{len(written)}')")
        first.reload()
        settle(first)
        first.click("#undo")
        settle(first)
    assert written
    assert saved(tmp_path) == {
        "seal": [],
        "signature": [],
        "handwriting": written,
        "background": [],
        "boxes": [],
    }


def test_closing_the_help_and_pinching_label_nothing(browser, tmp_path):
    save_page(tmp_path / "page.png", points=None)
    with labeling(browser, tmp_path, "page.png") as page:
        page.click("#help")
        page.mouse.click(*on_screen(page, SIZE, 10, 110))
        assert page.is_hidden("#keys")

        zoom, screen = int(page.inner_text("#zoom")[:-1]), page.context.new_cdp_session(page)
        for event, places in (
            ("touchStart", [400]),
            ("touchStart", [400, 500]),
            ("touchMove", [350, 550]),
            ("touchEnd", []),
            ("touchStart", [400]),
            ("touchCancel", []),
        ):
            fingers = [{"x": x, "y": 300, "id": finger} for finger, x in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": fingers})
        settle(page)
        assert int(page.inner_text("#zoom")[:-1]) == pytest.approx(2 * zoom, abs=2)
        assert not (tmp_path / "page.labels.json").exists()


def test_a_failed_page_and_a_stopped_server_are_told(browser, tmp_path):
    save_page(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with labeling(browser, tmp_path, ".") as page:
        page.keyboard.press("PageDown")
        settle(page)
        assert "b.png" in page.inner_text("#error")
        assert page.inner_text("#status") == "This page cannot be opened"
        assert set(page.locator("#counts td").all_inner_texts()) == {""}
        page.keyboard.press("PageUp")
        settle(page)
        assert page.inner_text("#status") == "Labels saved in a.labels.json"
        page.server.terminate()
        page.wait_for_selector("#error:has-text('nothing is being saved')")
        assert page.inner_text("#status") == "Not connected"


def test_a_slip_is_pointed_out_and_undone_without_trace(browser, tmp_path):
    save_page(tmp_path / "page.png", POINTS | {"background": [[x, 190] for x in range(10, 60, 10)]})
    before = (tmp_path / "page.labels.json").read_bytes()
    with labeling(browser, tmp_path, "page.png") as page:
        page.mouse.click(*on_screen(page, SIZE, 300, 60))
        settle(page)
        assert "1 pixel changed, outside any mark" in page.inner_text("#change")
        assert "the point [300, 60] is labeled seal" in page.inner_text("#doubts")
        page.click("#undo")
        settle(page)
        assert page.is_hidden("#doubts")
    assert (tmp_path / "page.labels.json").read_bytes() == before


def test_the_brush_is_as_large_as_its_ring_and_focus_shows(browser, tmp_path):
    everywhere = [[x, y] for x in range(40) for y in range(30)]
    Image.new("RGB", (40, 30), "white").save(tmp_path / "page.png")
    (tmp_path / "page.labels.json").write_text(json.dumps({"background": everywhere}))
    with labeling(browser, tmp_path, "page.png") as page:
        for key in "4p]]]]]":
            page.keyboard.press(key)
        unfocused = stage(page)
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        settle(page)
        picture = np.asarray(Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB"), int)
    assert (picture[1, 1] != unfocused[1, 1]).any()
    ring = np.flatnonzero((picture[..., 0] > picture[..., 1] + 60).any(axis=0))
    erased = {x for x, y in everywhere if [x, y] not in saved(tmp_path)["background"]}
    assert np.ptp(ring) == pytest.approx(8 * len(erased), abs=2)  # so small a page is shown at 800%
