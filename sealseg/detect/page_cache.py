"""A page, with all that has been worked out about it so far."""

import zlib
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import resize
from sealseg.imaging.paper import Paper
from sealseg.types import Box, Rgb

Result = TypeVar("Result")


class PageCache:
    """Each part is worked out on first use and kept, so trying another model on the page is quick."""

    def __init__(self, rgb: Rgb) -> None:
        self.rgb, self.zoom = rgb, coarse_zoom(Box.whole(rgb))
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def paper(self) -> Paper:
        return Paper.of(self.rgb)

    @cached_property
    def coarse(self) -> Rgb:
        """The page at `zoom`: about a megapixel."""
        return resize(self.rgb, self.zoom)

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.coarse.data)

    def once(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """Return `work(self, *arguments)`, which is called only the first time."""
        key = (work, *arguments)
        if key not in self._kept:
            self._kept[key] = work(self, *arguments)
        result: Result = self._kept[key]
        return result
