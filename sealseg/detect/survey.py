"""A page, with all that can be worked out about it before a model is chosen."""

from functools import cached_property

from PIL import Image

from sealseg.detect.finder import builtin_finder
from sealseg.detect.network import Network
from sealseg.detect.spotting import find_places, glance_zoom
from sealseg.detect.tracing import Candidate, trace
from sealseg.detect.views import reduced
from sealseg.imaging.paper import Paper
from sealseg.types import Box, Rgb


class Survey:
    """Each part is worked out on first use and kept, so trying another model on the page is quick."""

    def __init__(self, rgb: Rgb) -> None:
        self.rgb = rgb

    @cached_property
    def paper(self) -> Paper:
        return Paper.of(self.rgb)

    @cached_property
    def picture(self) -> Image.Image:
        """The page at about a megapixel."""
        return reduced(self.rgb, glance_zoom(Box.whole(self.rgb)))

    @cached_property
    def candidates(self) -> list[Candidate]:
        return self.candidates_of(builtin_finder().network)

    def candidates_of(self, network: Network) -> list[Candidate]:
        places = find_places(self.picture, self.paper, network)
        return [candidate for place in places for candidate in trace(self.rgb, self.paper, network, place)]
