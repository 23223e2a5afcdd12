"""Parts of a page, and the marks that a page is required to have in them."""

import re
import unicodedata
from dataclasses import dataclass
from math import ceil, floor

from sealseg.detect.instances import cut
from sealseg.errors import InputError
from sealseg.types import KINDS, Box, Rgb, Segmentation

Edges = tuple[float, float, float, float]  # left, top, right and bottom

_PIXELS = re.compile(r"\d{1,9}")
_PERCENTAGE = re.compile(r"0|\d{1,3}(\.\d+)?%")


@dataclass(frozen=True)
class Region:
    """Four pixel positions in the page as it is stored, or four percentages of the upright page."""

    edges: Edges
    in_percent: bool = False

    @classmethod
    def parse(cls, text: str) -> "Region":
        """Return the region that `900,400,1600,700` or `55%,45%,100%,100%` stands for."""
        plain = unicodedata.normalize("NFKC", text)  # Chinese keyboards give full-width commas
        words, in_percent = [word.strip() for word in plain.replace(" %", "%").split(",")], "%" in plain
        if len(words) == 4 and all(map((_PERCENTAGE if in_percent else _PIXELS).fullmatch, words)):
            x0, y0, x1, y1 = (float(word.removesuffix("%")) for word in words)
            if x0 < x1 and y0 < y1 and not (in_percent and max(x1, y1) > 100):
                return cls((x0, y0, x1, y1), in_percent)
        raise InputError(
            f"{text!r} is no region. Give the left, top, right and bottom edge, "
            "all in percent, as in 55%,45%,100%,100%, or all in pixels, as in 900,400,1600,700"
        )

    @classmethod
    def of(cls, region: "RegionLike") -> "Region":
        """Return a region that is given itself, as text, or as four pixel positions."""
        if isinstance(region, Region):
            return region
        if isinstance(region, str):
            return cls.parse(region)
        try:
            x0, y0, x1, y1 = map(float, region)
        except (TypeError, ValueError) as error:
            raise InputError(f"{region!r} is no region. Give x0, y0, x1, y1 in pixels.") from error
        return cls((x0, y0, x1, y1))

    def box(self, size: tuple[int, int], turned: int = 0) -> Box:
        """Return the region's pixels on a stored page of this width and height. It must have some."""
        (width, height), (x0, y0, x1, y1) = size, self.edges
        if self.in_percent:
            across, down = upright = size[::-1] if turned % 180 else size
            box = _around(x0 * across / 100, y0 * down / 100, x1 * across / 100, y1 * down / 100)
            x0, y0, x1, y1 = box.turned(turned, upright)
        if (box := _around(x0, y0, x1, y1) & Box(0, 0, width, height)).area:
            return box
        raise InputError(
            f"the region lies outside the page, which is {width}x{height} pixels. "
            "Give one within that, or give it in percent."
        )


RegionLike = Region | str | tuple[int, int, int, int]


def _around(x0: float, y0: float, x1: float, y1: float) -> Box:
    return Box(floor(x0), floor(y0), ceil(x1), ceil(y1))


@dataclass(frozen=True)
class Requirement:
    """A kind of mark that a page must have, anywhere or in a region."""

    text: str  # as it was typed
    kind: str
    region: Region | None = None

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Return the requirement that `seal` or `signature@55%,45%,100%,100%` stands for."""
        word, at, place = text.partition("@")
        if (kind := word.strip().lower()) not in KINDS:
            raise InputError(f"{word!r} is not one of {', '.join(KINDS)}.")
        return cls(text.strip(), kind, Region.parse(place) if at else None)

    def is_met(self, rgb: Rgb, found: Segmentation) -> bool:
        """Return whether the page has such a mark. A stamped line of text, such as a date, is no seal."""
        marks = [mark for mark in found.marks if mark.kind == self.kind and mark.shape != "line"]
        if self.region:
            return any(cut(marks, self.region.box((rgb.shape[1], rgb.shape[0]), found.turned)))
        return bool(marks)
