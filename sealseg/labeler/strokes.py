"""What a click, a brush stroke or the eraser does to a page's points."""

from dataclasses import dataclass
from itertools import pairwise
from math import dist, floor
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sealseg.color.areas import marks_own
from sealseg.color.samples import choose, is_ink
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError
from sealseg.imaging.filters import dilate
from sealseg.io.labels.points import Points, class_named, coordinates
from sealseg.types import Bits, Box, Ink, Label

MAX_RADIUS = 1000
MIN_POINTS, MOST = 6, 60  # points that a brush stroke leaves: neighbors would only repeat each other
SPACING = 7  # coarse pixels of the path for each point, so that the points hang together as one mark


@dataclass(frozen=True)
class Stroke:
    """A path in page pixels. One of a single point is a click, which labels exactly that pixel."""

    label: Label | None  # None erases
    path: list[tuple[int, int]]
    radius: int  # pixels that the brush reaches beyond those of the path

    @classmethod
    def from_json(cls, data: Any) -> "Stroke":
        match data:
            case {"tool": tool, "path": [_, *_] as path, "radius": int(radius)} if 0 <= radius <= MAX_RADIUS:
                label = None if tool == "erase" else class_named(tool)
                return cls(label, [(floor(x), floor(y)) for x, y in map(coordinates, path)], radius)
        raise InputError("A stroke needs a tool, a path and a radius.")

    def applied(self, points: Points, cache: PageCache) -> Points:
        """Return the points as they are after this stroke."""
        xs, ys = zip(*self.path, strict=True)
        reach = Box(min(xs), min(ys), max(xs) + 1, max(ys) + 1)
        is_click = len(self.path) == 1 and self.label is not None
        box = reach.grown(0 if is_click else self.radius) & Box.whole(cache.rgb)
        if not box.area:
            return points
        if is_click and self.label is not None:
            return points | {self.path[0]: self.label}
        meant = self._meant(cache, box)
        kept = {
            (x, y): ink
            for (x, y), ink in points.items()
            if ink == self.label
            or not (box.x0 <= x < box.x1 and box.y0 <= y < box.y1 and meant[y - box.y0, x - box.x0])
        }
        if self.label is None:
            return kept
        length = sum(dist(*ends) for ends in pairwise(self.path))
        count = min(MIN_POINTS + int(length * cache.zoom / SPACING), MOST)
        crop = cache.rgb[box.slices]
        labels = np.where(meant, np.uint8(self.label.ink), np.uint8(Ink.UNLABELED))
        if box.width > box.height:  # `choose` spreads its pixels evenly over the rows
            x, y = np.divmod(choose(crop.swapaxes(0, 1), labels.T, cache.paper.color, count), box.height)
        else:
            y, x = np.divmod(choose(crop, labels, cache.paper.color, count), box.width)
        added = zip((x + box.x0).tolist(), (y + box.y0).tolist(), strict=True)
        return kept | dict.fromkeys(added, self.label)

    def _meant(self, cache: PageCache, box: Box) -> Bits:
        """Return the pixels of a box that the stroke speaks of: not those of other inks that it meets."""
        covered = self._covered(box)
        if self.label is None:
            return covered
        followed = marks_own(self.label.ink, cache.rgb, cache.paper, box, covered, self.path)
        if self.label:
            return followed
        # Ink fades out at its edges, so what lies beside it is not surely paper.
        return followed | (covered & ~dilate(is_ink(cache.rgb[box.slices], cache.paper.under(box)), 2))

    def _covered(self, box: Box) -> Bits:
        canvas = Image.new("1", (box.width, box.height))
        draw, path = ImageDraw.Draw(canvas), [(x - box.x0, y - box.y0) for x, y in self.path]
        draw.line(path, fill=1, width=2 * self.radius + 1)
        for point in path:
            draw.circle(point, self.radius, fill=1)
        return np.array(canvas)
