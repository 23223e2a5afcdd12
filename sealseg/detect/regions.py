"""Parts of a page, and the marks that a page is required to have in them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor

from sealseg.detect.instances import cut
from sealseg.errors import InputError, UsageError
from sealseg.types import KINDS, Box, Segmentation

Edges = tuple[float, float, float, float]  # left, top, right and bottom

_PIXELS = re.compile(r"\d{1,9}")
_PERCENTAGE = re.compile(r"0|\d{1,3}(\.\d+)?%")


@dataclass(frozen=True)
class Region:
    """Four pixel positions in the page as it is stored, or four percentages of the upright page."""

    edges: Edges
    in_percent: bool = False

    @classmethod
    def parse(cls, text: str) -> Region:
        """Return the region that `900,400,1600,700` or `55%,45%,100%,100%` stands for."""
        plain = unicodedata.normalize("NFKC", text)  # Chinese keyboards give full-width commas
        words, in_percent = [word.strip() for word in plain.replace(" %", "%").split(",")], "%" in plain
        if len(words) == 4 and all(map((_PERCENTAGE if in_percent else _PIXELS).fullmatch, words)):
            x0, y0, x1, y1 = (float(word.removesuffix("%")) for word in words)
            if x0 < x1 and y0 < y1 and not (in_percent and max(x1, y1) > 100):
                return cls((x0, y0, x1, y1), in_percent)
        raise UsageError(
            f"{text!r} is no region. Give the left, top, right and bottom edge, "
            "all in percent, as in 55%,45%,100%,100%, or all in pixels, as in 900,400,1600,700"
        )

    @classmethod
    def of(cls, region: RegionLike) -> Region:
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


@dataclass(frozen=True)
class PageRegion:
    """A region of one page, or of every page."""

    region: Region
    page: int | None = None

    @classmethod
    def parse(cls, text: str) -> PageRegion:
        """Return what `900,400,1600,700` or `2:55%,45%,100%,100%` stands for."""
        number, colon, place = map(str.strip, unicodedata.normalize("NFKC", text).rpartition(":"))
        if colon and not re.fullmatch(r"[1-9]\d{,8}", number):
            raise UsageError(f"{number!r} is no page. Count from 1, as in 2:55%,45%,100%,100%")
        return cls(Region.parse(place), int(number) if colon else None)


RegionLike = Region | str | tuple[int, int, int, int]


def _around(x0: float, y0: float, x1: float, y1: float) -> Box:
    return Box(floor(x0), floor(y0), ceil(x1), ceil(y1))


@dataclass(frozen=True)
class Requirement:
    """So many marks of a kind that a page must have, anywhere or in a region."""

    text: str  # as it was typed
    kind: str
    count: int = 1
    region: Region | None = None

    @classmethod
    def parse(cls, text: str) -> Requirement:
        """Return the requirement that `seal`, `seal:2` or `signature@55%,45%,100%,100%` stands for."""
        head, at, place = text.partition("@")
        word, colon, count = map(str.strip, unicodedata.normalize("NFKC", head).partition(":"))
        if (kind := word.lower()) not in KINDS:
            raise UsageError(f"{word!r} is not one of {', '.join(KINDS)}.")
        if colon and not re.fullmatch(r"[1-9]\d{,3}", count):
            raise UsageError(f"{count!r} is no count. Write a number from 1, as in {kind}:2")
        return cls(text.strip(), kind, int(count or 1), Region.parse(place) if at else None)

    @classmethod
    def parse_all(cls, lists: str | Iterable[str]) -> tuple[Requirement, ...]:
        """Return the requirements in some lists such as `seal,signature`. One that is repeated counts up."""
        merged: dict[tuple[str, Region | None], Requirement] = {}
        for listed in [lists] if isinstance(lists, str) else lists:
            # A comma before a word begins another requirement, and one before a number goes on with a region.
            for each in map(cls.parse, re.split(r",(?=\s*[^\W\d])", listed)):
                if earlier := merged.get((each.kind, each.region)):
                    count, place = earlier.count + each.count, "".join(each.text.partition("@")[1:])
                    each = cls(f"{each.kind}:{count}{place}", each.kind, count, each.region)
                merged[each.kind, each.region] = each
        return tuple(merged.values())

    def shortfall(self, found: Segmentation) -> str:
        """Return a sentence on what the page lacks, or nothing if it meets the requirement.

        A doubtful mark does not count, and a stamped line of text, such as a date, is no seal.
        """
        marks = [mark for mark in found.marks if mark.kind == self.kind and mark.shape != "line"]
        if self.region:
            marks = list(
                cut(marks, self.region.box((found.mask.shape[1], found.mask.shape[0]), found.turned))
            )
        if (sure := sum(not mark.is_doubtful for mark in marks)) >= self.count:
            return ""
        place = f" in {self.text.partition('@')[2]}" if self.region else ""
        seen = f"only {sure} {self.kind}{'s were' if sure > 1 else ' was'}" if sure else f"no {self.kind} was"
        doubts = " What is doubtful does not count." if len(marks) > sure else ""
        return (
            f"{seen} found{place}, and --require asks for {self.count if self.count > 1 else 'it'}.{doubts}"
        )
