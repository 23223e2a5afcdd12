"""From scored boxes to the marks that they stand for, one box for each."""

from collections.abc import Iterable
from typing import NamedTuple

from sealseg.detect.classifier import Scores
from sealseg.types import KINDS, Box, Color, Kind, Shape

LIKELY = 0.5
PART = 0.7  # a box that lies this much within a likelier one of its ink is a part of that mark
ONE_LINE = 0.6  # of their height: pieces of handwriting side by side that share this much are one line


class Candidate(NamedTuple):
    """A box on the upright coarse page, and the chance of each answer about it."""

    box: Box
    scores: Scores
    shape: Shape | None = None
    color: Color | None = None  # of its ink, if a user's label vouches for it

    @property
    def kind(self) -> Kind:
        if "seal" in self.scores:
            return "seal"
        return "signature" if self.scores["signature"] >= LIKELY else "handwriting"

    @property
    def presence(self) -> float:
        """The chance that it is a mark of any kind."""
        return self.scores["seal" if self.kind == "seal" else "pen"]

    @property
    def score(self) -> float:
        """The chance that it is a mark of its kind."""
        signed = self.scores.get("signature", 1)
        return self.presence * max(signed, 1 - signed)


def accepted(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the likely candidates, with the parts of one mark made one."""
    kept: list[Candidate] = []
    likely = (each for each in candidates if each.presence >= LIKELY)
    for each in sorted(likely, key=lambda each: (each.kind == "handwriting", -each.score)):
        whole = next((other for other in kept if _belongs(each, other)), None)
        if whole is None:
            kept.append(each)
        elif whole.kind == each.kind != "seal":
            kept[kept.index(whole)] = whole._replace(box=whole.box | each.box)
    return kept


def _belongs(part: Candidate, whole: Candidate) -> bool:
    if KINDS[part.kind] != KINDS[whole.kind]:
        return False
    shared = part.box & whole.box
    if part.kind == whole.kind == "handwriting":
        height = max(part.box.height, whole.box.height)
        beside = part.box._replace(x0=part.box.x0 - height, x1=part.box.x1 + height) & whole.box
        if beside.area and beside.height > ONE_LINE * height:
            return True
    return shared.area > PART * (
        min(part.box.area, whole.box.area) if part.kind == whole.kind else part.box.area
    )
