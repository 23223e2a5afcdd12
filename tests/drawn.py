"""A plain page whose every pixel's class is known, and ways to run the command on it."""

import json
import subprocess
import sys

import numpy as np
from click.testing import CliRunner
from PIL import Image, ImageDraw

from sealseg.cli import main

RED, BLUE, BLACK, PAPER = (200, 40, 50), (30, 50, 160), (25, 25, 25), (240, 238, 230)
POINTS = {
    "seal": [[43, 110], [157, 110], [100, 53], [100, 167]],
    "signature": [[200, 150], [240, 110], [280, 150]],
    "background": [[5, 5], [300, 190], [60, 20], [200, 20], [100, 110]],
}
SEALSEG = [sys.executable, "-m", "sealseg"]


def draw_page(seal=RED, paper=PAPER, seed=0):
    """Return a noisy page with a ring, a zigzag and two bars of print, and its true mask."""
    page, mask = Image.new("RGB", (320, 200), paper), Image.new("L", (320, 200))
    for image, colors in ((page, (BLACK, seal, BLUE)), (mask, (0, 1, 2))):
        draw = ImageDraw.Draw(image)
        draw.rectangle((20, 17, 300, 23), colors[0])
        draw.rectangle((70, 107, 130, 113), colors[0])
        draw.circle((100, 110), 60, outline=colors[1], width=7)
        draw.line([(190, 160), (242, 108), (290, 160)], colors[2], width=7)
    noise = np.random.default_rng(seed).integers(-6, 7, (200, 320, 3))
    return np.clip(np.asarray(page) + noise, 0, 255).astype(np.uint8), np.array(mask)


def save_page(path, points=POINTS, **drawing):
    Image.fromarray(draw_page(**drawing)[0]).save(path)
    if points:
        path.with_name(f"{path.stem}.labels.json").write_text(json.dumps(points))
    return path


def run(*words, stdin=None):
    """Run a command in this process."""
    return CliRunner().invoke(main, list(map(str, words)), input=stdin)


def spawn(*words, **streams):
    """Run a command as a process, for what depends on real streams."""
    return subprocess.run([*SEALSEG, *map(str, words)], capture_output=True, timeout=60, **streams)
