"""A page, with all that has been worked out about it so far."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from sealseg.detect.proposals import coarse_zoom
from sealseg.imaging.filters import resize
from sealseg.imaging.paper import Paper
from sealseg.imaging.pixels import PageLike, as_rgb, stretch_of
from sealseg.types import Box, Pasted, Rgb, StampAnnotation


class PageCache:
    """Each part is worked out on first use and kept, so trying another model on the page is quick."""

    def __init__(self, page: PageLike) -> None:
        self.rgb, self.stretch = as_rgb(page), stretch_of(page)
        self.stamps: Sequence[StampAnnotation] = getattr(page, "stamps", ())
        self.pasted: Sequence[Pasted] = getattr(page, "pasted", ())
        self.zoom = coarse_zoom(Box.whole(self.rgb))
        self._kept: dict[Hashable, Any] = {}

    @property
    def square(self) -> PageCache:
        """This page with square pixels, on which marks are looked for. Only a fax's are not square."""
        return self if self.stretch == (1, 1) else self._stretched

    @cached_property
    def _stretched(self) -> PageCache:
        return PageCache(np.asarray(cv2.resize(self.rgb, None, fx=self.stretch[0], fy=self.stretch[1])))

    @cached_property
    def paper(self) -> Paper:
        return Paper.of(self.rgb)

    @cached_property
    def coarse(self) -> Rgb:
        """The page at `zoom`: about a megapixel."""
        return resize(self.rgb, self.zoom)

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.square.coarse.data)

    def once[Result](self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """Return `work(self, *arguments)`, which is called only the first time."""
        key = (work, *arguments)
        if key not in self._kept:
            self._kept[key] = work(self, *arguments)
        result: Result = self._kept[key]
        return result
