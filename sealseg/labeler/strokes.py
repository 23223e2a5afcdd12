"""What a click, a brush stroke or the eraser does to a page's points."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, sqrt
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sealseg.color.areas import marks_own
from sealseg.color.samples import is_ink
from sealseg.detect.page_cache import PageCache
from sealseg.errors import InputError
from sealseg.imaging.filters import dilate
from sealseg.io.labels.points import class_named, coordinates
from sealseg.labeler.history import Entries
from sealseg.types import Bits, Box, Label, MarkBox, Mask, Rgb

MAX_RADIUS = 1000
SPACING, PAPER_SPACING = 2.5, 12  # coarse pixels between a stroke's points on ink, and on bare paper
MAX_POINTS = 600  # of one stroke, about; those of a larger one lie farther apart
# Of the ink that a background stroke follows, the share in marks: it only crosses them, or is meant for one.
MAX_CROSSING, MIN_ON_MARK = 0.08, 0.5


@dataclass(frozen=True)
class Stroke:
    """A path in page pixels. One of a single point is a click, which labels exactly that pixel."""

    label: Label | None  # None erases
    path: list[tuple[int, int]]
    radius: int  # pixels that the brush reaches beyond those of the path

    @classmethod
    def from_json(cls, data: Any) -> Stroke:
        match data:
            case {"tool": tool, "path": [_, *_] as path, "radius": int(radius)} if 0 <= radius <= MAX_RADIUS:
                label = None if tool == "erase" else class_named(tool)
                return cls(label, [(floor(x), floor(y)) for x, y in map(coordinates, path)], radius)
        raise InputError("A stroke needs a tool, a path and a radius.")

    def applied(self, entries: Entries, cache: PageCache, mask: Mask) -> Entries:
        """Return a page's labels as they are after this stroke. `mask` is what the screen shows."""
        xs, ys = zip(*self.path, strict=True)
        reach = Box(min(xs), min(ys), max(xs) + 1, max(ys) + 1)
        is_click = len(self.path) == 1 and self.label is not None
        box = reach.grown(0 if is_click else self.radius) & Box.whole(cache.rgb)
        if not box.area:
            return entries
        if is_click and self.label is not None:
            return entries | {self.path[0]: self.label}
        covered, crop = self._covered(box), cache.rgb[box.slices]
        ink = covered if self.label is None else self._followed(cache, box, covered, mask)
        # Ink fades out at its edges, so what lies beside it is not surely paper.
        paper = covered & ~dilate(is_ink(crop, cache.paper.under(box)), 2) & (self.label == Label.BACKGROUND)
        meant = ink | paper

        def is_meant(place: tuple[int, int] | MarkBox) -> bool:
            if isinstance(place, MarkBox):
                return False
            x, y = place[0] - box.x0, place[1] - box.y0
            return 0 <= x < box.width and 0 <= y < box.height and bool(meant[y, x])

        kept = {place: own for place, own in entries.items() if own == self.label or not is_meant(place)}
        if self.label is None:
            return kept
        points = [
            *_darkest(crop, ink, box, SPACING / cache.zoom),
            *_darkest(crop, paper, box, PAPER_SPACING / cache.zoom),
        ]
        return kept | dict.fromkeys(points, self.label)

    def _followed(self, cache: PageCache, box: Box, covered: Bits, mask: Mask) -> Bits:
        """Return the covered ink that the stroke runs along, and not other inks that it meets."""
        assert self.label is not None
        followed = marks_own(self.label.ink, cache.rgb, cache.paper, box, covered, self.path)
        marked = covered & (mask[box.slices] > 0)
        share = float(marked[followed].mean()) if followed.any() else 0
        if self.label or MAX_CROSSING < share < MIN_ON_MARK:
            return followed
        # A false mark on a picture may be of any colors, and print that crosses a true one has its ink too.
        return followed | marked if share >= MIN_ON_MARK else followed & ~marked

    def _covered(self, box: Box) -> Bits:
        canvas = Image.new("1", (box.width, box.height))
        draw, path = ImageDraw.Draw(canvas), [(x - box.x0, y - box.y0) for x, y in self.path]
        draw.line(path, fill=1, width=2 * self.radius + 1)
        for point in path:
            draw.circle(point, self.radius, fill=1)
        return np.array(canvas)


def _darkest(crop: Rgb, bits: Bits, box: Box, spacing: float) -> Iterator[tuple[int, int]]:
    """Yield the darkest set pixel in each cell of a grid on the page. Neighbors only repeat each other."""
    y, x = np.nonzero(bits)
    order = np.argsort(crop[y, x].min(axis=1), kind="stable")
    x, y, side = (
        x[order] + box.x0,
        y[order] + box.y0,
        max(round(spacing), round(sqrt(len(x) / MAX_POINTS)), 1),
    )
    _, first = np.unique(x // side * box.y1 + y // side, return_index=True)
    return zip(x[first].tolist(), y[first].tolist(), strict=True)
