import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from sealseg.cli import main
from sealseg.imaging.pixels import as_rgb
from sealseg.jobs import search
from sealseg.types import Box, Mark, Segmentation
from tests.drawn import save_page

FAULTY = Path(__file__).parent / "batch/faulty.py"
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="session")
def cheque():
    return np.asarray(Image.open(SAMPLES / "cheque.bmp"))


@pytest.fixture(scope="session")
def invoice():
    return np.asarray(Image.open(SAMPLES / "invoice.jpg"))


@pytest.fixture(scope="session")
def truth():
    """The invoice's exact mask."""
    return np.asarray(Image.open(SAMPLES / "invoice.labels.png"))


@pytest.fixture
def image(tmp_path, monkeypatch):
    """page.png with its points, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SEALSEG_MODEL", raising=False)
    return save_page(tmp_path / "page.png")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("SEALSEG_MODEL", raising=False)


@pytest.fixture
def draw(empty_folder):
    """Write small files. Each page has a blue stroke, and a red ring further right than the last one's."""

    def page(shift):
        image = Image.new("RGB", (240, 160), (245, 243, 238))
        pen = ImageDraw.Draw(image)
        pen.ellipse((20 + shift, 20, 100 + shift, 100), outline=(205, 50, 60), width=5)
        pen.line((140, 140, 170, 110, 190, 140, 220, 115), fill=(35, 50, 150), width=3)
        return image

    def draw(*names, pages=1):
        for number, name in enumerate(names):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            first, *rest = (page((number + index) % 30) for index in range(pages))
            first.save(name, dpi=(200, 200), **({"save_all": True, "append_images": rest} if rest else {}))
        return np.asarray(page(0))

    return draw


@pytest.fixture
def finder(monkeypatch):
    """Take red for a seal and blue for a pen, so that nothing depends on how well marks are found.

    The seal's `shape` and `score`, the pen's kind and the page's turn are this function's attributes.
    """

    def find(page, model=None, color_only=False, region=None):
        rgb = as_rgb(page)
        red, _, blue = np.moveaxis(rgb.astype(int), 2, 0)
        mask = np.zeros(rgb.shape[:2], np.uint8)
        area = (region.box(mask.shape[::-1], find.turned) if region else Box.whole(mask)).slices
        mask[area] = ((red > blue + 60) + 2 * (blue > red + 60))[area]
        marks = []
        for bit, kind, score, color, shape in (
            (1, "seal", find.score, (205, 50, 60), find.shape),
            (2, find.pen, 0.9, (35, 50, 150), None),
        ):
            if (ink := mask == bit).any():
                marks.append(Mark(kind, box := Box.around(ink), score, color, ink[box.slices], shape))
        return Segmentation(mask, tuple(marks), find.turned)

    find.shape, find.score, find.pen, find.turned = "round", 0.95, "signature", 0
    monkeypatch.setattr(search, "classify", find)
    return find


@pytest.fixture
def sealseg(empty_folder):
    """Run a command in this process. `.lines` is its JSON report."""

    def run(*words, status=0, stdin=None):
        result = CliRunner().invoke(main, words, stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        if "--json" in words:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture
def start(empty_folder):
    """Start a command as a process, with the faults of faulty.py in its decoder."""
    started = []

    def start(*words, env=(), **settings):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        command = [sys.executable, FAULTY, *words]
        started.append(
            subprocess.Popen(command, env=os.environ | dict(env), start_new_session=True, **streams)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def files():
    """List the files under a folder."""
    return lambda top=".": sorted(
        str(path.relative_to(top)) for path in Path(top).rglob("*") if path.is_file()
    )


@pytest.fixture
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait_until
