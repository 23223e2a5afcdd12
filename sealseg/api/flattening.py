"""Even out the light and the paper's tint."""

from sealseg import threads
from sealseg.imaging.illumination import divide, fit_paper
from sealseg.imaging.paper import Paper
from sealseg.imaging.pixels import PageLike, as_rgb
from sealseg.types import Rgb


@threads.limited()
def flatten(page: PageLike) -> Rgb:
    """Return an H x W x 3 page with white paper all over, and its ink in its own colors."""
    rgb = as_rgb(page)
    return divide(rgb, fit_paper(Paper.of(rgb)))
