"""Stage 1: glance at the whole page, small, for the places that deserve a close look."""

import math
from dataclasses import dataclass

from PIL import Image

from sealseg.detect.network import CELL, INKED, Network
from sealseg.detect.views import Spot, View
from sealseg.imaging.filters import connected, spread, within
from sealseg.imaging.paper import Paper
from sealseg.types import INKS, Box, Floats

# Every page is glanced at with this many pixels, about 95 dpi for A4, so its size and DPI tag do not matter.
GLANCE_PIXELS = 850_000
GLANCE_SIDE = 4000  # at most, for a till roll
MAX_ZOOM = 1.4  # enlarging a small picture any more would only show its blur
STEP_BACK = 3.5  # a second glance, this much smaller, finds the mark that fills a tight crop
LARGE = 380  # pixels of the first glance: a mark any wider is more than the network takes in at once
CLOSER = 2  # than the glance, in a close look
CONTEXT = 2  # cells around a mark that its close look takes in too
CLOSE_PIXELS = 2_500_000  # in all close looks together, which bounds the time for a page of noise


@dataclass(frozen=True)
class Place:
    """An area to look at closely, and what the glance saw there."""

    area: Box
    zoom: float  # of the close look
    glance_zoom: float
    spots: tuple[Spot, ...]


def glance_zoom(page: Box) -> float:
    return min(math.sqrt(GLANCE_PIXELS / page.area), GLANCE_SIDE / max(page), MAX_ZOOM)


def find_places(picture: Image.Image, paper: Paper, network: Network) -> list[Place]:
    """Return the places, which do not overlap, given a reduced picture of the page."""
    page = Box(0, 0, *paper.size)
    zoom = glance_zoom(page)
    view, opinions, spots = _glance(picture, paper, network, zoom / STEP_BACK)
    if any(_fills(spot, page, zoom) for spot in spots):
        zoom /= STEP_BACK
    else:
        view, opinions, spots = _glance(picture, paper, network, zoom)

    close = min(CLOSER * zoom, max(zoom, 1))
    inked = {kind: spread(opinions[..., INKED][..., index] > -0.5) for index, kind in enumerate(INKS)}
    places: list[Place] = []
    for spot in spots:
        # A pen's tails and a stamp's loose parts reach past the box, so follow the ink from it.
        cells = within(view.from_page(spot.box, CELL), opinions.shape)
        extent = Box.around(connected(inked[spot.kind] | cells, cells)).grown(CONTEXT)
        merged = _merged(places, Place(view.to_page(extent, CELL), close, zoom, (spot,)))
        if sum(place.area.area for place in merged) * close**2 <= CLOSE_PIXELS or not places:
            places = merged
    return places


def _glance(
    picture: Image.Image, paper: Paper, network: Network, zoom: float
) -> tuple[View, Floats, list[Spot]]:
    view = View.of(picture, paper, Box(0, 0, *paper.size), zoom)
    opinions, *_ = network.locate(view.darkness)
    return view, opinions, view.spots(opinions)


def _fills(spot: Spot, page: Box, zoom: float) -> bool:
    """Tell whether the page is hardly more than this one mark."""
    large = max(spot.box.width, spot.box.height) * zoom > LARGE
    return spot.strength > 0.55 and large and spot.box.area > page.area / 5


def _merged(places: list[Place], new: Place) -> list[Place]:
    for place in places:
        if (place.area & new.area).area:
            both = Place(place.area | new.area, new.zoom, new.glance_zoom, place.spots + new.spots)
            return _merged([other for other in places if other is not place], both)
    return [*places, new]
