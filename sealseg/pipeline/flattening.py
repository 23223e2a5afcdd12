"""Even out the light and the paper's tint."""

from sealseg.ink.flatten import divide, fit_paper
from sealseg.ink.model import as_rgb
from sealseg.ink.paper import Paper
from sealseg.ink.types import Rgb


def flatten(rgb: Rgb) -> Rgb:
    """Return an H x W x 3 page with white paper all over, and its ink in its own colors."""
    rgb = as_rgb(rgb)
    return divide(rgb, fit_paper(Paper.of(rgb)))
