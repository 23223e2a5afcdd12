"""From scored boxes to the marks that they stand for, one box for each."""

from collections.abc import Iterable
from typing import NamedTuple

from sealseg.detect.classifier import Scores
from sealseg.types import KINDS, Box, Color, Kind, Shape

MIN_SCORE = 0.3  # of a mark that is reported: it gives the best F on held-out sources
MAX_OVERLAP = 0.7  # a box that lies more than this within a likelier one of its ink is a part of that mark
MIN_LINE_OVERLAP = 0.6  # of their height: pieces of handwriting side by side that share this are one line


class Candidate(NamedTuple):
    """A box on the upright coarse page, and the probability of each answer about it."""

    box: Box
    scores: Scores
    shape: Shape | None = None
    color: Color | None = None  # of its ink, if a user's label vouches for it
    exact: bool = False  # whether a user drew this very box

    @property
    def kind(self) -> Kind:
        if "seal" in self.scores:
            return "seal"
        return "signature" if self.scores["signature"] >= MIN_SCORE else "handwriting"

    @property
    def presence(self) -> float:
        """The probability that it is a mark of any kind."""
        return max(self.scores.values())

    @property
    def score(self) -> float:
        """The probability that it is a mark of its kind."""
        return (
            self.presence * (1 - self.scores["signature"])
            if self.kind == "handwriting"
            else self.scores[self.kind]
        )


def accepted(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the likely candidates, with the parts of one mark made one."""
    kept: list[Candidate] = []
    likely = (each for each in candidates if each.presence >= MIN_SCORE)
    for each in sorted(likely, key=lambda each: (not each.exact, each.kind == "handwriting", -each.score)):
        wholes = [other for other in kept if not each.exact and _belongs(each, other)]
        # A box around several likelier signatures is of the whole list, and would join them.
        is_list = len(wholes) > 1 and each.kind == "signature"
        if not wholes:
            kept.append(each)
        elif (whole := wholes[0]).kind == each.kind != "seal" and not whole.exact and not is_list:
            kept[kept.index(whole)] = whole._replace(box=whole.box | each.box)
    return kept


def _belongs(part: Candidate, whole: Candidate) -> bool:
    if KINDS[part.kind] != KINDS[whole.kind]:
        return False
    shared = part.box & whole.box
    if part.kind == whole.kind == "handwriting":
        height = max(part.box.height, whole.box.height)
        beside = part.box._replace(x0=part.box.x0 - height, x1=part.box.x1 + height) & whole.box
        if beside.area and beside.height > MIN_LINE_OVERLAP * height:
            return True
    return shared.area > MAX_OVERLAP * (
        min(part.box.area, whole.box.area) if part.kind == whole.kind else part.box.area
    )
