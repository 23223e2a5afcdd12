"""From the end of a stroke to the new preview on the screen, in a real browser."""

from statistics import median

import numpy as np

from benchmarks.harness import A4, Bench, row, within
from sealseg.io.labels import points_path
from sealseg.io.labels.points import encode_points
from sealseg.learn.labeled import LabeledPage
from sealseg.types import Box, Ink, Label
from tests.labeler.browser import CHROMIUM, labeling, on_screen, settle

POINTS, STROKES = 20, 9
# Resolves two frames after the page stops being busy, when the preview has been painted.
STOPWATCH = """() => { window.elapsed = new Promise((done) => addEventListener("pointerup", async (event) => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame(); while (document.body.ariaBusy !== "false");
    await frame();
    done((performance.now() - event.timeStamp) / 1000);
}, { once: true })) }"""


def run(bench: Bench) -> None:
    if not CHROMIUM:
        row("stroke to preview", "skipped: there is no chromium on PATH")
        return
    from playwright.sync_api import sync_playwright

    taught = LabeledPage.of(*bench.labeled_page(0))
    height, width = taught.labels.mask.shape
    rows, columns = np.divmod(taught.chosen(POINTS), width)
    points = {
        (int(x * A4[0] / width), int(y * A4[1] / height)): Label(int(taught.labels.mask[y, x]))
        for x, y in zip(columns, rows, strict=True)
    }
    labels = points_path(bench.bmp, 1, 1)
    labels.write_bytes(encode_points(points))
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as browser,
        labeling(browser, bench.work, bench.bmp) as page,
    ):
        page.keyboard.press("3")
        # Each one takes a slice off the seal, and so trains the pixels' SVMs again.
        seal = Box.around(taught.labels.mask == Ink.SEAL).scaled(A4[0] / width)
        times = [stroke(page, seal, y) for y in np.linspace(seal.y0, seal.y1, STROKES + 2)[1:-1]]
    labels.unlink()
    within("brush stroke to preview, A4", median(times), "copying the BMP", bench.copy_seconds())


def stroke(page, seal: Box, y: float) -> float:
    page.mouse.move(*on_screen(page, A4, seal.x0, y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, A4, seal.x1, y), steps=10)
    settle(page)
    page.evaluate(STOPWATCH)
    page.mouse.up()
    return page.evaluate("window.elapsed")
