"""The detector: three networks, the SVMs between them, and the marks that a user taught it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sealseg.detect import instances, review
from sealseg.detect.candidates import Candidate, accepted
from sealseg.detect.classifier import Scorer
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.masks import GROWTH, Strokes, strokes_in
from sealseg.detect.network import Network
from sealseg.detect.orientation import orientation
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import SAME_MARK, Proposal, locate
from sealseg.detect.templates import darkest, ink_like, recalled
from sealseg.imaging.filters import resize, rotate
from sealseg.types import Box, Kind, Mark, Turn

FIRM, SURE = 0.6, 0.95  # a seal's scores
MOST = 0.6  # of its ink
BARE, LEAST_BARE = 0.7, 0.3  # bare paper keeps so much light, and fills so much of a seal's box


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    orienter: Network
    locator: Network
    segmenter: Network
    scorer: Scorer
    fingerprint: str  # of the built-in files; results and taught SVMs hold only for the same one
    exemplars: tuple[Exemplar, ...] = ()

    def detect(self, cache: PageCache) -> tuple[Turn, list[Mark]]:
        """Return how a page is turned, and its marks as they lie on it, the topmost first."""
        turned, _ = self.propose(cache)
        candidates = accepted(recalled(self.score(cache), self.exemplars, cache, turned))
        upright = rotate(cache.rgb, -turned)
        candidates = [each for each in candidates if not self._is_look_alike(cache, each, candidates)]
        seals = [each.box for each in candidates if each.kind == "seal"]
        marks = [mark for candidate in candidates if (mark := self._mark(cache, candidate, seals))]
        marks = sorted(instances.merged(upright, marks), key=lambda mark: (mark.box.y0, mark.box.x0))
        return turned, [instances.turned(mark, turned, upright.shape[1::-1]) for mark in marks]

    def refit(self, exemplars: Sequence[Exemplar]) -> "Detector":
        """Return this built-in detector with its SVMs fitted again, with these labeled marks too."""
        # A class that no label mentions is treated as unlabeled, not as absent.
        named = {question for each in exemplars for question, yes in each.answers.items() if yes}
        kept = [each for each in exemplars if each.pinned or named & set(each.answers)]
        examples = [(proposal, each.answers) for each in kept if (proposal := each.proposed_by(self.locator))]
        return replace(self, scorer=self.scorer.taught(examples), exemplars=tuple(kept))

    def propose(self, cache: PageCache) -> tuple[Turn, list[Proposal]]:
        """Return how a page is turned, and the proposals on its upright coarse picture."""
        return cache.once(_locate, self.orienter, self.locator)

    def score(self, cache: PageCache) -> list[Candidate]:
        """Return a candidate for each proposal. A doubtful one is looked at again."""
        turned, proposals = self.propose(cache)
        candidates = self._scored(proposals)
        for number in review.doubtful(candidates):
            looks = cache.once(review.looks, self.locator, turned, proposals[number])
            candidates[number] = review.mean([candidates[number], *self._scored(looks)])
        return candidates

    def strokes(self, cache: PageCache, kind: Kind, box: Box, seals: Sequence[Box] = ()) -> Strokes:
        """Return the ink of the mark in a coarse box, on the upright page. A pen may run across `seals`."""
        crossed = tuple(seal for seal in seals if (seal & box.grown(GROWTH)).area and kind != "seal")
        return cache.once(_trace, self.segmenter, self.propose(cache)[0], kind, box, crossed)

    def _scored(self, proposals: Sequence[Proposal]) -> list[Candidate]:
        scores = self.scorer(proposals)
        return [Candidate(each.box, own, each.shape) for each, own in zip(proposals, scores, strict=True)]

    def _is_look_alike(self, cache: PageCache, seal: Candidate, others: Sequence[Candidate]) -> bool:
        """Return whether a candidate is a doubtful seal that turns out to be something else."""
        if seal.kind != "seal" or seal.score > SURE:
            return False
        return _is_picture(cache, self.propose(cache)[0], seal) or self._is_flourish(cache, seal, others)

    def _is_flourish(self, cache: PageCache, seal: Candidate, others: Sequence[Candidate]) -> bool:
        """Return whether a seal is only the loop of a signature: the pen's trace has its ink."""
        area, ink, _ = self.strokes(cache, "seal", seal.box)
        pens = (each for each in others if each.kind != "seal" and each.box.iou(seal.box) > SAME_MARK)
        shared = (self.strokes(cache, pen.kind, pen.box).within(area) & ink for pen in pens)
        return any(np.count_nonzero(bits) > MOST * np.count_nonzero(ink) for bits in shared)

    def _mark(self, cache: PageCache, candidate: Candidate, seals: Sequence[Box]) -> Mark | None:
        upright = rotate(cache.rgb, -self.propose(cache)[0])
        area, ink, _ = self.strokes(cache, candidate.kind, candidate.box, seals)
        box = candidate.box.scaled(1 / cache.zoom) & area
        traced = Box.around(ink).area if ink.any() else 0
        # The segmenter takes a level stamp for print, but the user knows better, and so do the SVMs.
        if candidate.color or (candidate.kind == "seal" and candidate.score > FIRM and 3 * traced < box.area):
            alike = ink_like(upright[box.slices], candidate.color or darkest(upright[box.slices]))
            if 2 * np.count_nonzero(ink) < np.count_nonzero(alike):
                area, ink = box, alike
        return instances.mark_of(upright, candidate.kind, area, ink, candidate.score, candidate.shape)


def _is_picture(cache: PageCache, turned: Turn, seal: Candidate) -> bool:
    """Return whether a seal is a part of a photo or a painting, where hardly any paper shows."""
    coarse = rotate(cache.coarse, -turned)
    light = (coarse[(seal.box & Box.whole(coarse)).slices] / np.maximum(cache.paper.color, 1)).min(axis=2)
    return bool(np.count_nonzero(light > BARE) < LEAST_BARE * light.size)


def _locate(cache: PageCache, orienter: Network, locator: Network) -> tuple[Turn, list[Proposal]]:
    turned = orientation(orienter, cache.coarse)
    # Resizing rounds differently in each direction, so a turned page is resized again, upright.
    return turned, locate(locator, resize(rotate(cache.rgb, -turned), cache.zoom) if turned else cache.coarse)


def _trace(
    cache: PageCache, segmenter: Network, turned: Turn, kind: Kind, box: Box, seals: Sequence[Box]
) -> Strokes:
    crossed = [cache.once(_trace, segmenter, turned, "seal", seal, ()) for seal in seals]
    return strokes_in(segmenter, rotate(cache.rgb, -turned), kind, box.scaled(1 / cache.zoom), crossed)
