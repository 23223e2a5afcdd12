"""The words that the whole product shares: pages, masks, boxes and marks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]  # H x W x 3, sRGB
Mask = NDArray[np.uint8]  # H x W, holding Ink values
Bits = NDArray[np.bool_]
Floats = NDArray[np.float32]
Matrix = NDArray[np.float64]
Color = tuple[int, int, int]
Kind = Literal["seal", "signature", "handwriting"]
Shape = Literal["round", "oval", "rectangle", "text", "line"]
Removed = Literal["full", "partial", "no"]
Turn = Literal[0, 90, 180, 270]  # degrees anticlockwise from upright
# Why a mark did not go cleanly: some of it is `left`, or it had `hidden` some content. Each has its sentence.
Troubles = dict[Literal["left", "hidden"], str]
File = str | os.PathLike[str]
# A mark that scores less is doubtful. A seal needs more, since a sure one is erased.
MIN_SURE_SCORES: dict[Kind, float] = {"seal": 0.9, "signature": 0.7, "handwriting": 0.7}
MIN_TEXT_SCORE = 0.95  # for erasing a stamp that has no rim or frame, which diagrams and headings resemble
TURNS: tuple[Turn, ...] = get_args(Turn)
SHAPES: tuple[Shape, ...] = get_args(Shape)


class Ink(IntEnum):
    """What lies on a pixel. SEAL and SIGNATURE are bits, and BOTH is their union."""

    BACKGROUND = 0
    SEAL = 1
    SIGNATURE = 2
    BOTH = 3
    UNLABELED = 255


class Label(IntFlag):
    """What a person says of a pixel or an area. The first three have the values of their `Ink`."""

    BACKGROUND = 0
    SEAL = 1
    SIGNATURE = 2
    HANDWRITING = 4

    @property
    def ink(self) -> Ink:
        return Ink(self & Ink.BOTH.value | Ink.SIGNATURE * (Label.HANDWRITING in self))


# Pixels and marks have different classes: all that a pen writes is one ink, which masks call "signature".
INKS: dict[Kind, Ink] = {"seal": Ink.SEAL, "signature": Ink.SIGNATURE}
KINDS: dict[Kind, Ink] = INKS | {"handwriting": Ink.SIGNATURE}

# From Okabe and Ito's palette, which holds up under all three kinds of color blindness. They are not
# the usual red and dark blue of ink, so that what was missed stands out from what was found.
INK_COLORS: dict[Ink, Color] = {
    Ink.SEAL: (230, 159, 0),  # orange
    Ink.SIGNATURE: (86, 180, 233),  # sky blue
    Ink.BOTH: (120, 40, 140),  # purple: not in that palette, and told from the others by its darkness
}


class Box(NamedTuple):
    """A rectangle of pixels, the end exclusive."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, bits: Bits) -> Box:
        """Return the smallest box that holds every set pixel. There must be one."""
        columns, rows = np.flatnonzero(bits.any(axis=0)), np.flatnonzero(bits.any(axis=1))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @classmethod
    def whole(cls, array: NDArray[np.generic]) -> Box:
        return cls(0, 0, array.shape[1], array.shape[0])

    @property
    def width(self) -> int:
        return max(self.x1 - self.x0, 0)

    @property
    def height(self) -> int:
        return max(self.y1 - self.y0, 0)

    @property
    def center(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    def grown(self, margin: int) -> Box:
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def moved(self, dx: int, dy: int) -> Box:
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, zoom: float) -> Box:
        return Box(*(round(edge * zoom) for edge in self))

    def turned(self, turn: int, size: tuple[int, ...]) -> Box:
        """Return where this box lies once its page, of this width and height, is turned anticlockwise."""
        if not turn % 360:
            return self
        return Box(self.y0, size[0] - self.x1, self.y1, size[0] - self.x0).turned(turn - 90, size[::-1])

    def iou(self, other: Box) -> float:
        """Return the area that two boxes share, over the area that they cover."""
        shared = (self & other).area
        return shared / max(self.area + other.area - shared, 1)

    def inside(self, outer: Box) -> Box:
        """Return this box in the coordinates of a crop at `outer`."""
        return self.moved(-outer.x0, -outer.y0)

    def __or__(self, other: Box) -> Box:
        return Box(*map(min, self[:2], other[:2], strict=False), *map(max, self[2:], other[2:], strict=False))

    def __and__(self, other: Box) -> Box:
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, max(x0, min(self.x1, other.x1)), max(y0, min(self.y1, other.y1)))


class TextLine(NamedTuple):
    """One line of a seal's text."""

    line: str
    score: float  # the recognizer's confidence, from 0 to 1


class Match(NamedTuple):
    """How a seal compares with the specimen that is most like it."""

    specimen: str
    score: float  # the chance that both come from one die
    verdict: Literal["same", "different", "unsure"]
    reason: str | None = None  # for a person; every `unsure` has one


@dataclass(frozen=True, eq=False)
class StampAnnotation:
    """What a PDF itself calls a stamp."""

    index: int  # among its page's annotations
    box: Box
    ink: Bits  # the pixels within `box` that it changes
    under: Rgb  # that box without it


class Pasted(NamedTuple):
    """Where a PDF lays something over its page: a signature field, or else a picture across its text."""

    box: Box
    is_field: bool


class Taught(NamedTuple):
    """What a user's strokes decided of the pixels in a box around a mark."""

    box: Box
    own: Bits  # those that have its ink and nothing else
    others: Bits  # those that have none of it


class MarkBox(NamedTuple):
    """A box from the labeler. It has the very edges of a mark, or of what is no mark of that kind's ink."""

    kind: Kind
    box: Box
    present: bool = True


@dataclass(frozen=True)
class Mark:
    """One seal, one signature, or one piece of other handwriting."""

    kind: Kind
    box: Box
    score: float  # the chance that this is a mark of this kind
    color: Color  # of its ink, as it looks on this page
    ink: Bits = field(repr=False, compare=False)  # its pixels within `box`, also where print crosses it
    shape: Shape | None = None  # seals only
    whole: Box | None = None  # the box of all of it, if a region cut it
    text: tuple[TextLine, ...] | None = None  # seals that were read: the title first
    match: Match | None = None  # seals that were matched
    annotation: StampAnnotation | None = field(default=None, repr=False, compare=False)  # if it is one
    taught: Taught | None = field(default=None, repr=False, compare=False)

    @property
    def is_doubtful(self) -> bool:
        """Whether it is likely enough to report, but not to erase or to meet a requirement."""
        return self.score < MIN_SURE_SCORES[self.kind]

    @property
    def pixels(self) -> int:
        return int(np.count_nonzero(self.ink))


@dataclass(frozen=True)
class Labels:
    """What a person said of a page, by pixels and by areas."""

    mask: Mask = field(repr=False)  # each pixel's Ink, as far as it follows from all that was said
    pixels: Mask | None = field(default=None, repr=False)  # those that were labeled one by one, or by a mask
    # Which of those are handwriting other than a signature; None if "signature" stands for any pen's ink.
    handwriting: Bits | None = field(default=None, repr=False)
    areas: Sequence[tuple[Kind | None, Box]] = ()  # around whole marks; None is background
    complete: bool = False  # whether every mark is meant to have an area
    # None if the labels have no list of boxes. Their pixels then also say which marks there are.
    boxes: Sequence[MarkBox] | None = None


@dataclass(frozen=True)
class Segmentation:
    """What was found on a page."""

    mask: Mask = field(repr=False)
    marks: Sequence[Mark]
    turned: Turn = 0  # boxes and the mask are of the page as it is stored, however it is turned
    region: Box | None = None  # outside which nothing was looked for, and nothing is to be changed
