"""The review page, in a real Chromium."""

import base64
import io
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from PIL import Image

from sealseg.documents.reading import count_pages
from sealseg.report.files import Run, open_report
from sealseg.report.html import SHOWN
from sealseg.report.page import PageReport
from sealseg.report.previews import previews
from tests.labeler.browser import CHROMIUM
from tests.pdf.pdfs import text_of

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, empty_folder):
    """Open a report. It must ask for no other file, and raise no error."""
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.endswith(".html") or faults.append(request.url))

        def show(name="r.html"):
            page.goto(Path(name).absolute().as_uri())
            return page

        yield show
    assert not faults


def write(*reports):
    with open_report("r.html", Run("remove", "builtin", (), [])) as add:
        for report in reports:
            add(report)


def page_with(name, warnings=(), **fields):
    seal = {"kind": "seal", "score": 0.99} | fields
    return PageReport(name, 1, marks=[seal], subjects=[0], warnings=list(warnings))


def titles(page):
    return page.locator("article h2 a").all_inner_texts()


def red_share(image):
    jpeg = base64.b64decode(image.get_attribute("src").partition(",")[2])
    rgb = np.asarray(Image.open(io.BytesIO(jpeg)), int)
    return np.mean(rgb[..., 0] > rgb[..., 2] + 60)


def test_what_needs_a_person_comes_first_and_can_be_filtered(show):
    ordered = [
        PageReport("error", 1, error="unreadable"),
        PageReport("unmet", 1, marks=[], required={"seal": False}, warnings=["no seal"]),
        page_with("partial", ["partly"], removed="partial"),
        page_with("different", match={"specimen": "Acme", "verdict": "different"}),
        page_with("unsure", match={"specimen": "Acme", "verdict": "unsure"}),
        page_with("unread", text=[]),
        page_with("voided", ["void"], removed="full"),
        page_with("left alone", ["emblem"], removed="no", kept="doubtful", score=0.55),
        page_with("doubtful", score=0.7),
        page_with("fine", text=[{"line": "ACME 公司", "score": 0.99}]),
        PageReport("empty", 1, marks=[]),
    ]
    write(*reversed(ordered))
    page = show()
    assert titles(page) == [report.file for report in ordered]
    assert page.inner_text("h1") == "9 of 11 pages need a look"
    page.get_by_role("button", name="2 Doubtful mark").click()
    assert titles(page) == ["left alone", "doubtful"]
    page.get_by_role("button", name="2 No mark").click()
    assert titles(page) == ["unmet", "empty"]
    page.get_by_role("button", name="11 All").click()
    page.fill("input", "acme")
    assert titles(page) == ["unsure", "fine"]  # the other one's specimen was only the nearest


@pytest.mark.parametrize("extension", ["png", "pdf"])
def test_remove_shows_before_and_after_and_links_to_the_result(show, sealseg, draw, finder, extension):
    draw(f"in/a #1%20.{extension}")
    sealseg("remove", "in", "-o", "out", "--report", "reports/r.html")
    page = show("reports/r.html")
    before, after = page.locator("figure img").all()
    assert red_share(before) > 0.05
    assert red_share(after) < 0.001
    assert page.inner_text("h1") == "No page needs a look"
    assert "Kept on purpose: 1 signature" in page.inner_text("article")
    link = page.locator("li a").evaluate("link => link.href")
    assert Path(unquote(urlsplit(link).path)).samefile(f"out/a #1%20.clean.{extension}")


@pytest.mark.parametrize("turned", [0, 90, 180, 270])
def test_a_marks_place_is_drawn_on_the_upright_page(show, sealseg, draw, finder, turned):
    Image.fromarray(np.rot90(draw(), turned // 90)).save("a.png")
    finder.turned = turned
    sealseg("classify", "a.png", "--require", "signature@0,0,50%,100%", "--report", "r.html", status=1)
    page = show()
    picture, seal = (page.locator(f".page {name}").bounding_box() for name in ("img", "span.seal"))
    zoom = picture["width"] / 240
    place = seal["x"] - picture["x"], seal["y"] - picture["y"], seal["width"], picture["height"]
    assert np.divide(place, zoom) == pytest.approx((20, 20, 81, 160), abs=1.5)
    assert red_share(page.locator("figure.unmet img")) > 0.03  # the left half, which has the ring
    assert "lacks signature@0,0,50%,100%" in page.inner_text("article")


def test_names_and_messages_stay_text(show, sealseg, draw, finder):
    names = ['javascript:"><img src=x onerror=alert(1)>&amp;.png', "<script>{{1}}.png"]
    draw(names[0])
    sealseg("classify", *names, "--report", "r.html", status=3)
    page = show()
    assert titles(page) == names[::-1]
    assert page.locator("script").count() == 1
    assert page.locator("a").evaluate_all("links => links.map(link => link.protocol)") == ["file:"] * 2


def test_ten_thousand_pages_are_shown_a_few_at_a_time(show):
    write(*(page_with(f"{number}.png") for number in range(10_000)))
    page = show()
    assert page.inner_text("output") == f"Showing {SHOWN} of 10,000"
    page.keyboard.press("End")
    page.wait_for_selector(f"article >> nth={SHOWN}", state="attached")
    page.fill("input", "9999.")
    assert titles(page) == ["9999.png"]


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("Suhas Automotives", "SUHASAUTOMOTIVES"),
        ("quang ngai", "QUẢNG NGÃI"),
        ("dong hop", "HỢP ĐỒNG"),
        ("ACME", "Acme"),
    ],
)
def test_search_ignores_case_accents_spaces_and_word_order(show, typed, line):
    write(
        *(page_with(name, text=[{"line": text, "score": 1}]) for name, text in (("a", line), ("b", "other")))
    )
    page = show()
    page.fill("input", typed)
    assert titles(page) == ["a"]


def test_a_search_starts_at_the_top_tells_of_other_filters_and_outlasts_a_reload(show):
    write(*(page_with(f"bad {number}", score=0.6) for number in range(40)), page_with("good 1"))
    page = show()
    page.get_by_role("button", name="40 To check").click()
    page.evaluate("scrollTo(0, 2000)")
    page.fill("input", "1")
    assert page.evaluate("scrollY") == 0
    page.reload()
    assert len(titles(page)) == 13
    assert "1 more under other filters" in page.inner_text("#elsewhere")
    page.get_by_role("button", name="Show them").click()
    assert titles(page)[-1] == "good 1"


def test_printing_gives_every_card_of_the_filter(show):
    write(*(page_with(f"page-{number}-end", score=0.6) for number in range(3 * SHOWN)), page_with("fine-end"))
    page = show()
    page.get_by_role("button", name="To check").click()
    printed = page.pdf()
    texts = [text_of(printed, index) for index in range(count_pages(printed))]
    assert "".join(texts).count("-end") == 3 * SHOWN


def test_a_click_shows_a_mark_large_with_before_and_after_in_one_place(show, sealseg, draw, finder):
    draw("a.png")
    sealseg("remove", "a.png", "--report", "r.html")
    page = show()
    page.click("figure button")
    large = page.locator("dialog img")
    place = large.bounding_box()
    assert (place["width"] > 400, red_share(large) > 0.05) == (True, True)
    page.keyboard.press("Space")
    assert (large.bounding_box(), red_share(large) < 0.001) == (place, True)


def test_a_page_from_which_nothing_was_removed_is_not_fine(show, sealseg, draw, finder):
    draw("a.png")
    sealseg("remove", "a.png", "--region", "120,0,240,160", "--report", "r.html")
    assert show().get_by_role("button", name="1 Nothing removed").is_visible()


def test_the_numbers_of_close_marks_do_not_cover_each_other():
    marks = [{"kind": "seal", "score": 1, "box": [500 + n, 500, 700, 700]} for n in range(4)]
    report = PageReport("a", 1, marks=marks, subjects=[0, 1, 2, 3])
    places = [
        each["number"]
        for each in previews(np.zeros((2000, 2000, 3), np.uint8), report, {}, (), None)["marks"]
    ]
    assert all(np.abs(np.subtract(*pair)).max() >= 7 for pair in combinations(places, 2))
