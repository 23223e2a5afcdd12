"""Strokes correct pixels and boxes correct marks, in a browser, at Fit and zoomed in."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import sealseg
from sealseg import Box, Ink
from sealseg.imaging.filters import dilate, within
from tests.labeler.browser import CHROMIUM, labeling, on_screen, settle

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

NAME = Box(330, 300, 520, 322)  # a line of red print, under a black one that touches it


class Screen:
    """The labeler on one page, which is left without labels after each test."""

    def __init__(self, page, folder, rgb, zooms):
        self.page, self.folder, self.rgb, self.zooms = page, folder, rgb, zooms
        self.before = sealseg.classify(rgb)

    def mark(self, kind, found=None):
        return next(mark for mark in (found or self.before).marks if mark.kind == kind)

    def look_at(self, x, y):
        self.page.keyboard.press("0")
        self.anchor = np.array(on_screen(self.page, self.rgb.shape[1::-1], x, y))
        self.page.mouse.move(*self.anchor)
        for _ in range(self.zooms):
            self.page.keyboard.press("+")

    def at(self, x, y):
        fitted = on_screen(self.page, self.rgb.shape[1::-1], x, y)
        return self.anchor + (fitted - self.anchor) * 1.5**self.zooms

    def picture(self):
        self.page.mouse.move(0, 0)
        settle(self.page)
        hidden = "#notices, #kinds, #views { visibility: hidden } #stage { outline: none !important }"
        self.page.evaluate(
            "css => (document.adoptedStyleSheets = [new CSSStyleSheet()])[0].replace(css)", hidden
        )
        shot = self.page.screenshot(clip=self.page.locator("#stage").bounding_box())
        self.page.evaluate("document.adoptedStyleSheets = []")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)

    def drag(self, key, *path, within=None):
        """Drag with a tool. Outside a box of the page, neither the screen nor the mask may change."""
        self.look_at(*np.mean(path, axis=0))
        self.page.keyboard.press(key)
        before = within and self.picture()
        self.page.mouse.move(*self.at(*path[0]))
        self.page.mouse.down()
        for point in path[1:]:
            self.page.mouse.move(*self.at(*point), steps=6)
        self.page.mouse.up()
        settle(self.page)
        if within:
            corner = [self.page.locator("#stage").bounding_box()[axis] for axis in "xy"]
            edges = np.concatenate([self.at(*within[:2]) - corner, self.at(*within[2:]) - corner])
            assert not outside(
                Box(*edges.astype(int)).grown(3), (np.abs(self.picture() - before) > 30).any(axis=2)
            )
            assert not outside(within, self.found().mask != self.before.mask)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        settle(self.page)

    def found(self):
        """Return what the commands find with the saved model."""
        self.press("Control+s")
        assert self.page.inner_text("#saved").startswith("Saved")
        return sealseg.classify(self.rgb, self.folder / "sealseg.model.json")

    def labels(self):
        return json.loads((self.folder / "page.labels.json").read_text())

    @property
    def said(self):
        return self.page.inner_text("#change")


def outside(box, bits):
    return np.count_nonzero(bits & ~within(box, bits.shape))


def kinds(found):
    return sorted(mark.kind for mark in found.marks)


@pytest.fixture(scope="module", params=[0, 3], ids=["fit", "zoomed"])
def opened(request, browser, tmp_path_factory, cheque):
    image, folder = Image.fromarray(cheque), tmp_path_factory.mktemp("labeling")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(18)
    draw.text(NAME[:2], "Branch manager, East", (205, 40, 50), font)
    draw.text((NAME.x0, NAME.y0 - 14), "Payable at par anywhere", (20, 20, 20), font)
    image.save(folder / "page.png")
    with labeling(browser, folder, "page.png") as page:
        page.keyboard.press("t")
        page.keyboard.press("p")
        yield Screen(page, folder, np.asarray(image), request.param)


@pytest.fixture
def screen(opened):
    yield opened
    opened.press("Escape")
    opened.page.click("#views >> text=Overlay")
    while opened.page.is_enabled("#undo"):
        opened.press("Control+z")


def test_background_takes_the_brushed_letters_from_a_line_and_leaves_the_line(screen):
    screen.drag("3", (135, 150), (175, 150), within=Box(120, 125, 195, 175))
    found = screen.found()
    assert kinds(found) == kinds(screen.before)
    assert screen.before.mask[147:153, 140:170].any()
    assert not found.mask[148:152, 140:170].any()
    assert "The handwriting lost" in screen.said


def test_brushed_ink_joins_the_mark_that_it_touches(screen):
    screen.drag("2", (365, 163), (420, 163), within=Box(345, 145, 440, 185))  # the rule that a tail crosses
    found = screen.found()
    assert kinds(found) == kinds(screen.before)
    assert all(found.mask[y, x] == Ink.SIGNATURE for x, y in screen.labels()["signature"])
    assert screen.mark("handwriting", found).pixels > screen.mark("handwriting").pixels + 40


def test_a_pen_that_is_brushed_across_a_seal_leaves_the_seal(screen):
    seal, pen = screen.mark("seal"), screen.mark("signature")
    screen.drag("2", (715, 345), (810, 340), within=seal.box | pen.box)
    found = screen.found()
    assert kinds(found) == kinds(screen.before)
    assert screen.mark("seal", found).pixels > 0.93 * seal.pixels
    assert screen.rgb[found.mask == Ink.SIGNATURE].min(axis=1).max() < 235  # no paper is flooded


def test_seal_along_red_letters_takes_none_of_the_black_ones(screen):
    screen.drag("1", (NAME.x0, 312), (NAME.x1 - 10, 312), within=NAME.grown(12))
    found, (red, green, _) = screen.found(), np.moveaxis(screen.rgb.astype(int), 2, 0)
    letters = within(NAME, red.shape) & (red > green + 100)
    black = within(NAME.grown(12), red.shape) & (red < 70) & ~dilate(letters, 1)
    assert (found.mask[letters] == Ink.SEAL).mean() > 0.85
    assert not found.mask[black].any()
    cleaned = sealseg.remove(screen.rgb, found, ["seal", "line"])
    assert (cleaned[black].max(axis=1) < 110).all()
    assert (cleaned[letters][:, 1] > 150).mean() > 0.85
    screen.page.click("#views >> text=Cleaned")
    screen.page.wait_for_selector("#remarks:has-text('one line of text')")


def test_background_on_a_false_seal_says_how_to_drop_it_and_a_box_does(screen):
    seal = screen.mark("seal")
    screen.drag("3", (600, 260), (680, 260), within=seal.box)
    assert "choose Nothing" in screen.said
    screen.press("b")
    screen.page.mouse.click(*screen.at(640, 260))
    screen.press("3")
    assert "Dropped a seal" in screen.said
    assert kinds(screen.found()) == [kind for kind in kinds(screen.before) if kind != "seal"]


@pytest.mark.parametrize(("key", "place"), [("1", (110, 324)), ("3", (700, 197))])
def test_a_click_that_slips_makes_no_mark_and_drops_none(screen, key, place):
    screen.look_at(*place)
    slip = 6 / (screen.at(1, 0) - screen.at(0, 0))[0]
    screen.drag(key, place, np.add(place, (slip, 0)), within=Box(*place, *place).grown(10))
    assert sum(map(len, screen.labels().values())) == 1
    assert kinds(screen.found()) == kinds(screen.before)


def test_a_box_adds_a_mark_whose_edges_can_be_moved(screen):
    screen.drag("b", NAME.grown(3)[:2], NAME.grown(3)[2:])
    assert not (screen.folder / "page.labels.json").exists()
    screen.press("1")
    assert screen.said == "Added a seal."
    screen.page.mouse.click(*screen.at(400, 310))
    screen.page.mouse.move(*screen.at(NAME.x1 + 3, 310))
    screen.page.mouse.down()
    screen.page.mouse.move(*screen.at(420, 310), steps=4)
    screen.page.mouse.up()
    settle(screen.page)
    (box,) = screen.labels()["boxes"]
    assert box["box"] == pytest.approx([*NAME.grown(3)[:2], 420, NAME.y1 + 3], abs=2)
    (added,) = (mark for mark in screen.found().marks if (mark.box & NAME).area)
    assert added.kind == "seal"
    assert 405 < added.box.x1 <= 423


def test_marks_are_named_moved_added_and_reset_from_the_keyboard(screen):
    first = screen.before.marks[0]
    screen.press("0", "m", "2")
    assert screen.said.startswith("The handwriting is now a signature.")
    screen.press("m", "e", *["Shift+ArrowLeft"] * 3, "Enter")
    assert screen.labels()["boxes"][0]["box"][2] < first.box.x1 - 50
    screen.press("r")
    assert np.array_equal(screen.found().mask, screen.before.mask)
    screen.press("ArrowUp", "Enter", "Shift+ArrowLeft", "Shift+ArrowUp", "h")
    assert [box["kind"] for box in screen.labels()["boxes"]] == ["handwriting"]


def test_redacted_shows_the_boxes_that_redact_then_draws(screen):
    screen.drag("b", NAME[:2], NAME[2:])
    screen.press("2")
    screen.look_at(640, 260)
    screen.page.mouse.click(*screen.at(640, 260))
    screen.press("Delete")
    screen.page.click("#views >> text=Redacted")
    screen.found()
    model, output = screen.folder / "sealseg.model.json", screen.folder / "redacted.png"
    (report,) = sealseg.redact_files(screen.folder / "page.png", output, model=model)
    assert not report.error
    written = np.asarray(Image.open(output).convert("RGB"))
    for place, is_black in (((400, 310), True), ((600, 330), False)):
        screen.look_at(*place)
        x, y = screen.at(*place) - [screen.page.locator("#stage").bounding_box()[axis] for axis in "xy"]
        assert (not screen.picture()[int(y), int(x)].any()) == is_black == (not written[place[::-1]].any())


def test_a_folder_shows_its_place_and_goes_to_the_next_doubtful_page(browser, tmp_path, cheque):
    for name in "abd":
        Image.new("RGB", (300, 200), "white").save(tmp_path / f"{name}.png")
    (tmp_path / "c.png").write_bytes(b"no picture")
    Image.fromarray(cheque).save(tmp_path / "e.png")
    with labeling(browser, tmp_path, ".") as page:
        assert page.inner_text("#place") == "1 of 5"
        page.wait_for_selector("#thumbnails button:last-child rect.seal")
        page.keyboard.press("n")
        settle(page)
        assert page.inner_text("#place") == "3 of 5"
        page.keyboard.press("PageUp")
        settle(page)
        Image.fromarray(cheque).save(tmp_path / "b.png")
        page.wait_for_selector("#found-seal:text-is('1')")
