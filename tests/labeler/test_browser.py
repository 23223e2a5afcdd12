import io
import json
import re

import numpy as np
import pytest
from PIL import Image

import sealseg
from sealseg.types import INK_COLORS
from tests.drawn import POINTS, draw_page, run, save_page
from tests.labeler.browser import CHROMIUM, brush, click_points, labeling, on_screen, settle

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

SIZE = (320, 200)
GREEN = (20, 140, 60)


def shown(page, x, y):
    """Return the color on the screen at this position."""
    picture = page.screenshot(clip={"x": int(x), "y": int(y), "width": 1, "height": 1})
    return Image.open(io.BytesIO(picture)).convert("RGB").getpixel((0, 0))


def readout(page):
    return [int(number) for number in re.findall(r"\d+", page.inner_text("#pixel"))]


def saved(folder, name="page"):
    return json.loads((folder / f"{name}.labels.json").read_text())


def test_click_see_reload_save_and_classify(browser, tmp_path):
    image = save_page(tmp_path / "page.png", points=None, seal=GREEN)
    rgb, mask = draw_page(seal=GREEN)
    with labeling(browser, tmp_path, "page.png") as page:
        ring, pen = on_screen(page, SIZE, 140, 150), on_screen(page, SIZE, 216, 134)
        page.click("text=Color only")
        # Taught the wrong way round, so that no starting model could give this picture.
        click_points(page, SIZE, POINTS | {"seal": POINTS["signature"], "signature": POINTS["seal"]})
        settle(page)
        assert shown(page, *pen) == pytest.approx(INK_COLORS[sealseg.Ink.SEAL], abs=20)
        click_points(page, SIZE, POINTS)  # with no wait between clicks
        settle(page)
        assert shown(page, *ring) == pytest.approx(INK_COLORS[sealseg.Ink.SEAL], abs=25)
        assert shown(page, *pen) == pytest.approx(INK_COLORS[sealseg.Ink.SIGNATURE], abs=20)
        assert saved(tmp_path) == POINTS | {"handwriting": [], "boxes": []}

        page.reload()
        settle(page)
        assert page.inner_text("#points-background") == "5"
        page.click("#save")
        page.wait_for_selector("text=Saved sealseg.model.json")
        assert page.inner_text("#command") == "sealseg train page.png -o sealseg.model.json"
    model = tmp_path / "sealseg.model.json"
    assert model.read_bytes() == run("train", image, "-o", "-").stdout_bytes
    assert np.array_equal(sealseg.classify(rgb, sealseg.load_model(model), color_only=True).mask, mask)


def test_clicks_land_on_the_pixel_shown_at_every_zoom_of_a_rotated_photo(browser, tmp_path):
    stored = np.random.default_rng(0).integers(0, 256, (1200, 900, 3), np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    Image.fromarray(stored).save(tmp_path / "page.jpg", exif=exif, quality=95, subsampling=0)
    upright = np.rot90(np.asarray(Image.open(tmp_path / "page.jpg")), -1)
    with labeling(browser, tmp_path, "page.jpg") as page:
        page.click("text=Original")
        page.keyboard.press("3")
        left, top = map(round, on_screen(page, (1200, 900), 300, 200))
        page.mouse.move(left, top)
        assert readout(page)[:2] == pytest.approx([300, 200], abs=1)
        for _ in range(5):
            for _ in range(2):
                page.mouse.wheel(0, -230)
            page.mouse.down(button="right")
            page.mouse.move(left := left + 31, top := top + 17)
            page.mouse.up(button="right")
            page.mouse.click(left := left + 40, top)
            settle(page)
            x, y, *color = readout(page)
            assert [x, y] == saved(tmp_path)["background"][-1]
            assert color == upright[y, x].tolist()
        assert int(page.inner_text("#zoom").rstrip("%")) > 4000
        page.keyboard.press("Control+z")
        page.keyboard.press("ArrowRight")  # takes the cursor's ring and the point off that pixel
        page.keyboard.press("ArrowRight")
        settle(page)
        assert shown(page, left, top) == tuple(color)


def test_the_keyboard_alone_is_enough(browser, tmp_path):
    name = "<b>印章 & co"
    save_page(tmp_path / "page.png", points=None)
    save_page(tmp_path / f"{name}.png", points=None)
    with labeling(browser, tmp_path, "page.png", f"{name}.png") as page:
        page.keyboard.press("PageDown")
        settle(page)
        assert (
            page.inner_text("#title") == page.locator("#thumbnails span").last.inner_text() == f"{name}.png"
        )
        for key in (
            "2",
            "Shift+ArrowLeft",
            "Enter",
            "1",
            "ArrowUp",
            "Enter",
            "Control+z",
            "Control+Shift+Z",
            "v",
        ):
            page.keyboard.press(key)
        settle(page)
        x, y = readout(page)[:2]
        assert saved(tmp_path, name) == {
            "seal": [[x, y]],
            "signature": [[x, y + 1]],
            "handwriting": [],
            "background": [],
            "boxes": [],
        }
        assert page.inner_text("#views [aria-pressed=true]") == "Cleaned"


def test_a_brush_stroke_that_cannot_be_saved_says_so_until_it_is(browser, tmp_path):
    (tmp_path / "scans").mkdir()
    save_page(tmp_path / "scans/page.png", points=None)
    with labeling(browser, tmp_path, "scans/page.png") as page:
        (tmp_path / "scans").rename(tmp_path / "away")
        brush(page, SIZE, (45, 90), (45, 130))
        assert "not saved" in page.inner_text("#unsaved")
        (tmp_path / "away").rename(tmp_path / "scans")
        page.click("#retry")
        settle(page)
        assert page.is_hidden("#unsaved")
    assert {draw_page()[1][y, x] for x, y in saved(tmp_path / "scans")["seal"]} == {sealseg.Ink.SEAL}
