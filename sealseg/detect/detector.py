"""The detector: three networks, the SVMs between them, and the marks that a user taught it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sealseg.detect import instances, review
from sealseg.detect.candidates import Candidate, accepted
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.locator import SAME_MARK, Proposal, locate
from sealseg.detect.network import Network
from sealseg.detect.orienter import orientation
from sealseg.detect.recall import darkest, ink_like, recalled
from sealseg.detect.scorer import Scorer
from sealseg.detect.strokes import GROWTH, Strokes, strokes_in
from sealseg.detect.survey import Survey
from sealseg.imaging.filters import resize, rotate
from sealseg.types import Box, Kind, Mark, Turn

FIRM, SURE = 0.6, 0.95  # a seal's scores
MOST = 0.6  # of its ink
BARE, LEAST_BARE = 0.7, 0.3  # bare paper keeps so much light, and fills so much of a seal's box


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    orienter: Network
    locator: Network
    tracer: Network
    scorer: Scorer
    fingerprint: str  # of the built-in files; results and taught SVMs hold only for the same one
    exemplars: tuple[Exemplar, ...] = ()

    def detect(self, survey: Survey) -> tuple[Turn, list[Mark]]:
        """Return how a page is turned, and its marks as they lie on it, the topmost first."""
        turned, _ = self.propose(survey)
        candidates = accepted(recalled(self.score(survey), self.exemplars, survey, turned))
        upright = rotate(survey.rgb, -turned)
        candidates = [each for each in candidates if not self._is_look_alike(survey, each, candidates)]
        seals = [each.box for each in candidates if each.kind == "seal"]
        marks = [mark for candidate in candidates if (mark := self._mark(survey, candidate, seals))]
        marks = sorted(instances.merged(upright, marks), key=lambda mark: (mark.box.y0, mark.box.x0))
        return turned, [instances.turned(mark, turned, upright.shape[1::-1]) for mark in marks]

    def propose(self, survey: Survey) -> tuple[Turn, list[Proposal]]:
        """Return how a page is turned, and the proposals on its upright coarse picture."""
        return survey.once(_locate, self.orienter, self.locator)

    def score(self, survey: Survey) -> list[Candidate]:
        """Return a candidate for each proposal. A doubtful one is looked at again."""
        turned, proposals = self.propose(survey)
        candidates = self._scored(proposals)
        for number in review.doubtful(candidates):
            looks = survey.once(review.looks, self.locator, turned, proposals[number])
            candidates[number] = review.mean([candidates[number], *self._scored(looks)])
        return candidates

    def strokes(self, survey: Survey, kind: Kind, box: Box, seals: Sequence[Box] = ()) -> Strokes:
        """Return the ink of the mark in a coarse box, on the upright page. A pen may run across `seals`."""
        crossed = tuple(seal for seal in seals if (seal & box.grown(GROWTH)).area and kind != "seal")
        return survey.once(_trace, self.tracer, self.propose(survey)[0], kind, box, crossed)

    def _scored(self, proposals: Sequence[Proposal]) -> list[Candidate]:
        scores = self.scorer(proposals)
        return [Candidate(each.box, own, each.shape) for each, own in zip(proposals, scores, strict=True)]

    def _is_look_alike(self, survey: Survey, seal: Candidate, others: Sequence[Candidate]) -> bool:
        """Return whether a candidate is a doubtful seal that turns out to be something else."""
        if seal.kind != "seal" or seal.score > SURE:
            return False
        return _is_picture(survey, self.propose(survey)[0], seal) or self._is_flourish(survey, seal, others)

    def _is_flourish(self, survey: Survey, seal: Candidate, others: Sequence[Candidate]) -> bool:
        """Return whether a seal is only the loop of a signature: the pen's trace has its ink."""
        area, ink, _ = self.strokes(survey, "seal", seal.box)
        pens = (each for each in others if each.kind != "seal" and each.box.iou(seal.box) > SAME_MARK)
        shared = (self.strokes(survey, pen.kind, pen.box).within(area) & ink for pen in pens)
        return any(np.count_nonzero(bits) > MOST * np.count_nonzero(ink) for bits in shared)

    def _mark(self, survey: Survey, candidate: Candidate, seals: Sequence[Box]) -> Mark | None:
        upright = rotate(survey.rgb, -self.propose(survey)[0])
        area, ink, _ = self.strokes(survey, candidate.kind, candidate.box, seals)
        box = candidate.box.scaled(1 / survey.zoom) & area
        traced = Box.around(ink).area if ink.any() else 0
        # The tracer takes a level stamp for print, but the user knows better, and so do the SVMs.
        if candidate.color or (candidate.kind == "seal" and candidate.score > FIRM and 3 * traced < box.area):
            alike = ink_like(upright[box.slices], candidate.color or darkest(upright[box.slices]))
            if 2 * np.count_nonzero(ink) < np.count_nonzero(alike):
                area, ink = box, alike
        return instances.mark_of(upright, candidate.kind, area, ink, candidate.score, candidate.shape)


def _is_picture(survey: Survey, turned: Turn, seal: Candidate) -> bool:
    """Return whether a seal is a part of a photo or a painting, where hardly any paper shows."""
    coarse = rotate(survey.coarse, -turned)
    light = (coarse[(seal.box & Box.whole(coarse)).slices] / np.maximum(survey.paper.color, 1)).min(axis=2)
    return bool(np.count_nonzero(light > BARE) < LEAST_BARE * light.size)


def _locate(survey: Survey, orienter: Network, locator: Network) -> tuple[Turn, list[Proposal]]:
    turned = orientation(orienter, survey.coarse)
    # Resizing rounds differently in each direction, so a turned page is resized again, upright.
    return turned, locate(
        locator, resize(rotate(survey.rgb, -turned), survey.zoom) if turned else survey.coarse
    )


def _trace(
    survey: Survey, tracer: Network, turned: Turn, kind: Kind, box: Box, seals: Sequence[Box]
) -> Strokes:
    crossed = [survey.once(_trace, tracer, turned, "seal", seal, ()) for seal in seals]
    return strokes_in(tracer, rotate(survey.rgb, -turned), kind, box.scaled(1 / survey.zoom), crossed)
