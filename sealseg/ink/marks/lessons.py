"""What a model remembers of the marks that its user labeled."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from sealseg.ink.marks.survey import Survey
from sealseg.ink.types import Box, Ink, Mask

SIDE = 12  # of a thumbnail: enough to know a mark again, too little to read or forge it


@dataclass(frozen=True)
class Lesson:
    """One labeled mark: what it is, where it lay and how it looked."""

    ink: Ink
    place: tuple[float, ...]  # its box, in fractions of the page's width and height
    thumbnail: bytes

    def to_json(self) -> dict[str, Any]:
        thumbnail = base64.b64encode(self.thumbnail).decode()
        return {"class": self.ink.name.lower(), "place": list(self.place), "thumbnail": thumbnail}

    @classmethod
    def from_json(cls, data: Any) -> "Lesson":
        """Rebuild a lesson, or raise ValueError."""
        try:
            ink = {ink.name.lower(): ink for ink in (Ink.BACKGROUND, Ink.SEAL, Ink.SIGNATURE)}[data["class"]]
            x0, y0, x1, y1 = place = tuple(map(float, data["place"]))
            thumbnail = base64.b64decode(data["thumbnail"], validate=True)
        except (KeyError, TypeError, OverflowError) as error:
            raise ValueError("a labeled mark lacks its class, place or thumbnail") from error
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1 and len(thumbnail) == 3 * SIDE**2):
            raise ValueError("a labeled mark has a wrong place or thumbnail")
        return cls(ink, place, thumbnail)


def learn(survey: Survey, labels: Mask) -> tuple[Lesson, ...]:
    """Remember each labeled mark of a page."""
    height, width = labels.shape
    lessons = []
    for ink in (Ink.SEAL, Ink.SIGNATURE):
        if (labeled := labels == ink).any():
            box = Box.around(labeled)
            place = tuple(np.divide(box, (width, height, width, height)).tolist())
            thumbnail = Image.fromarray(survey.rgb[box.slices]).resize((SIDE, SIDE)).tobytes()
            lessons.append(Lesson(ink, place, thumbnail))
    return tuple(lessons)
