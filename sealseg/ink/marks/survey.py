"""A page, with all that can be worked out about it before a model is chosen."""

from functools import cached_property

from sealseg.ink.paper import Paper
from sealseg.ink.types import Rgb


class Survey:
    def __init__(self, rgb: Rgb) -> None:
        self.rgb = rgb

    @cached_property
    def paper(self) -> Paper:
        return Paper.of(self.rgb)
