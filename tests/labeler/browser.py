"""Drives `sealseg label` in a real Chromium, for the tests and the benchmark."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def labeling(browser, folder, *words, size=(1366, 680)):
    """Start the labeler in a folder, and give its page once the first preview is drawn."""
    command = [sys.executable, "-m", "sealseg", "label", "--no-browser", "-m", "builtin", *map(str, words)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            with browser.new_context(viewport={"width": size[0], "height": size[1]}) as context:
                page = context.new_page()
                page.server = server
                page.goto(server.stdout.readline().decode())
                settle(page)
                yield page
        finally:
            server.terminate()


def settle(page):
    """Wait until every stroke is answered and the last preview is drawn."""
    page.evaluate("""async () => {
        const frame = () => new Promise(requestAnimationFrame);
        do await frame(); while (document.body.ariaBusy !== "false");
        await frame();
    }""")


def on_screen(page, size, x, y):
    """Return where the middle of a pixel is, on a fitted page of this width and height."""
    stage = page.locator("#stage").bounding_box()
    room = stage["width"], stage["height"] - 44
    scale = min((room[0] - 40) / size[0], (room[1] - 40) / size[1])
    return (
        stage["x"] + room[0] / 2 + (x + 0.5 - size[0] / 2) * scale,
        stage["y"] + room[1] / 2 + (y + 0.5 - size[1] / 2) * scale,
    )


def brush(page, size, *path):
    page.mouse.move(*on_screen(page, size, *path[0]))
    page.mouse.down()
    for point in path[1:]:
        page.mouse.move(*on_screen(page, size, *point), steps=5)
    page.mouse.up()
    settle(page)


def click_points(page, size, points):
    for key, name in enumerate(("seal", "signature", "background"), 1):
        page.keyboard.press(str(key))
        for x, y in points.get(name, ()):
            page.mouse.click(*on_screen(page, size, x, y))
