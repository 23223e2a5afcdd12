"""Stage 4: what a model remembers of the marks that its user labeled, and how that corrects a page."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sealseg.detect.assembling import LIKELY, same_ink
from sealseg.detect.grouping import guess_shape, mark_of
from sealseg.detect.labeled import colored_like, labeled_marks
from sealseg.detect.survey import Survey
from sealseg.types import INKS, Box, Color, Ink, Kind, Mark, Mask

SIDE = 16  # of a thumbnail: enough to know a mark again, too little to read or forge it
# How far two thumbnails may differ, as a share of their contrast.
SAME = 0.1  # the same page, saved another way
ALIKE = 0.3  # the same logo or stamp on another page
TAUGHT = 0.99  # the score of a mark that the user vouched for


@dataclass(frozen=True)
class Lesson:
    """One labeled mark: what it is, where it lay and how it looked."""

    ink: Ink
    place: tuple[float, ...]  # its box, in fractions of the page's width and height
    color: Color
    thumbnail: bytes

    def to_json(self) -> dict[str, Any]:
        thumbnail = base64.b64encode(self.thumbnail).decode()
        return {
            "class": self.ink.name.lower(),
            "place": self.place,
            "color": self.color,
            "thumbnail": thumbnail,
        }

    @classmethod
    def from_json(cls, data: Any) -> "Lesson":
        """Rebuild a lesson, or raise ValueError."""
        try:
            ink = {ink.name.lower(): ink for ink in (Ink.BACKGROUND, *INKS.values())}[data["class"]]
            x0, y0, x1, y1 = place = tuple(map(float, data["place"]))
            red, green, blue = bytes(list(data["color"]))
            thumbnail = base64.b64decode(data["thumbnail"], validate=True)
        except (KeyError, TypeError, OverflowError) as error:
            raise ValueError("a labeled mark lacks its class, place, color or thumbnail") from error
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1 and len(thumbnail) == 3 * SIDE**2):
            raise ValueError("a labeled mark has a wrong place or thumbnail")
        return cls(ink, place, (red, green, blue), thumbnail)

    @property
    def kind(self) -> Kind | None:
        return next((kind for kind, ink in INKS.items() if ink == self.ink), None)

    def box_on(self, survey: Survey) -> Box:
        return Box(*np.multiply(self.place, 2 * survey.paper.size).round().astype(int).tolist())

    def distance(self, thumbnail: bytes) -> float:
        own, other = (
            np.frombuffer(pixels, np.uint8).astype(np.float32) for pixels in (self.thumbnail, thumbnail)
        )
        return float(np.linalg.norm(own - other) / (np.linalg.norm(own - own.mean()) + SIDE))


def learn(survey: Survey, labels: Mask) -> tuple[Lesson, ...]:
    """Remember each labeled mark of a page, and each look-alike that is labeled background."""
    return tuple(
        Lesson(
            ink,
            tuple(np.divide(box, 2 * survey.paper.size).round(6).tolist()),
            color,
            _thumbnail(survey, box),
        )
        for ink, box, color in labeled_marks(survey, labels)
    )


def corrected(marks: Sequence[Mark], survey: Survey, lessons: Sequence[Lesson]) -> list[Mark]:
    """Give each candidate the class of a lesson that looks like it, and add the labeled marks missed."""
    if not lessons:
        return list(marks)
    marks = [_recognized(mark, _thumbnail(survey, mark.box), lessons) for mark in marks]
    for lesson in lessons:
        box = lesson.box_on(survey)
        if lesson.kind and box.area and lesson.distance(_thumbnail(survey, box)) < SAME:
            marks = list(_completed(marks, survey, lesson.kind, box, lesson.color))
    return marks


def _recognized(mark: Mark, thumbnail: bytes, lessons: Sequence[Lesson]) -> Mark:
    # A seal and a signature can share a box, so of two lessons equally near, the one of its own kind wins.
    nearest = min(lessons, key=lambda lesson: (lesson.distance(thumbnail), lesson.kind != mark.kind))
    if nearest.distance(thumbnail) > ALIKE or not same_ink(nearest.color, mark.color):
        return mark
    if nearest.kind is None:
        return replace(mark, score=1 - TAUGHT)
    shape = mark.shape if nearest.kind == mark.kind else guess_shape(nearest.kind, mark.ink)
    return replace(mark, kind=nearest.kind, shape=shape, score=max(mark.score, TAUGHT))


def _completed(marks: list[Mark], survey: Survey, kind: Kind, box: Box, color: Color) -> Iterator[Mark]:
    """Yield the marks, with one that fills `box`: the parts found, and the ink of its color around them."""
    parts = [mark for mark in marks if mark.kind == kind and (mark.box & box).area > 0.9 * mark.box.area]
    parts = [part for part in parts if part.score >= TAUGHT]
    if any(part.box.iou(box) > 0.8 for part in parts):
        yield from marks
        return
    ink = colored_like(survey, box, color)
    for mark in marks:
        shared = mark.box & box
        theirs, here = mark.ink[shared.inside(mark.box).slices], ink[shared.inside(box).slices]
        if any(mark is part for part in parts):
            here |= theirs
            continue
        if mark.kind != kind and mark.score >= LIKELY:
            here &= ~theirs
        if mark.kind != kind or shared.area < 0.9 * mark.box.area:
            yield mark
    if whole := mark_of(survey.rgb, kind, box, ink, TAUGHT):
        yield whole


def _thumbnail(survey: Survey, box: Box) -> bytes:
    """Return how a part of the page would look on white paper."""
    edges: NDArray[np.float64] = np.multiply(box, 2 * survey.picture.size) / (2 * survey.paper.size)
    x0, y0, x1, y1 = edges.tolist()
    small = survey.picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, (x0, y0, x1, y1))
    on_white = np.asarray(small) / np.maximum(survey.paper.under(box, (SIDE, SIDE)), 1) * 240
    return bytes(on_white.clip(0, 255).astype(np.uint8))
