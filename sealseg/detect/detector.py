"""The detector: its networks, the SVMs between them, and the marks that a user taught it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sealseg.detect import instances
from sealseg.detect.brush.canvas import Canvas
from sealseg.detect.brush.joining import joined
from sealseg.detect.brush.lesson import Lesson, no_points, teach
from sealseg.detect.candidates import Candidate, accepted
from sealseg.detect.classifier import MarkClassifier
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.masks import GROWTH, Instance, instance_in
from sealseg.detect.network import Network
from sealseg.detect.orientation import orientation
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import Proposal, propose
from sealseg.detect.second_opinion import SegmenterPair
from sealseg.detect.segmenter import Segmenter
from sealseg.detect.templates import darkest, ink_like, matched
from sealseg.imaging.filters import placed, resize, rotate
from sealseg.imaging.paper import Paper
from sealseg.types import KINDS, Box, Kind, Mark, Turn


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    orientation: Network
    network: Network  # proposes boxes
    segmenters: SegmenterPair
    classifier: MarkClassifier
    fingerprint: str  # of the built-in files; results and refitted SVMs hold only for the same one
    exemplars: tuple[Exemplar, ...] = ()
    lessons: tuple[Lesson, ...] = ()

    def detect(self, page: PageCache) -> tuple[Turn, list[Mark]]:
        """Return how a page is turned, and its marks as they lie on it, the topmost first.

        A few brushed pixels that belong to no mark come as one with a score of 0.
        """
        turned, canvas = self.canvas(cache := page.square)
        points = teach(canvas, self.lessons, cache.checksum, turned) if self.lessons else no_points()
        return turned, instances.as_stored(joined(canvas, points), canvas.rgb, turned, page.stretch)

    def canvas(self, cache: PageCache) -> tuple[Turn, Canvas]:
        """Return how a page with square pixels is turned, and its upright marks before any lesson."""
        turned, _ = self.propose(cache)
        candidates = accepted(self.candidates(cache))
        upright = rotate(cache.rgb, -turned)
        marks = instances.merged(
            upright, filter(None, (self._mark(cache, each, candidates) for each in candidates))
        )
        marks = [mark for mark in marks if not instances.is_lettering(mark, marks)]
        verdicts = [
            (KINDS[each.kind], self.segment(cache, each.kind, each.box, candidates)) for each in candidates
        ]
        return turned, Canvas(upright, partial(cache.once, _upright_paper, turned), marks, verdicts)

    def refit(self, exemplars: Sequence[Exemplar]) -> Detector:
        """Return this built-in detector with its SVMs fitted again, with these labeled marks too."""
        # A class that no label mentions is treated as unlabeled, not as absent.
        named = {question for each in exemplars for question, yes in each.answers.items() if yes}
        kept = [each for each in exemplars if each.pinned or named & set(each.answers)]
        examples = [(proposal, each.answers) for each in kept if (proposal := each.proposed_by(self.network))]
        return replace(self, classifier=self.classifier.refit(examples), exemplars=tuple(kept))

    def propose(self, cache: PageCache) -> tuple[Turn, list[Proposal]]:
        """Return how a page is turned, and the proposals on its upright coarse picture."""
        return cache.once(_propose, self.orientation, self.network)

    def classify(self, cache: PageCache) -> list[Candidate]:
        """Return a candidate for each proposal."""
        _, proposals = self.propose(cache)
        scores = self.classifier(proposals)
        return [Candidate(each.box, own, each.shape) for each, own in zip(proposals, scores, strict=True)]

    def candidates(self, cache: PageCache) -> list[Candidate]:
        """Return the classified proposals, corrected wherever the page shows a mark that its user labeled."""
        return matched(self.classify(cache), self.exemplars, cache, self.propose(cache)[0])

    def segment(self, cache: PageCache, kind: Kind, box: Box, others: Sequence[Candidate] = ()) -> Instance:
        """Return the ink of the mark in a coarse box, on the upright page. It may cross `others`."""
        near = [each for each in others if KINDS[each.kind] != KINDS[kind] and _are_near(each.box, box)]
        seals = tuple(each.box for each in near if each.kind == "seal")
        return cache.once(_segment, self.segmenters, self.propose(cache)[0], kind, box, seals, bool(near))

    def _mark(self, cache: PageCache, candidate: Candidate, others: Sequence[Candidate]) -> Mark | None:
        upright = rotate(cache.rgb, -self.propose(cache)[0])
        area, ink, _ = self.segment(cache, candidate.kind, candidate.box, others)
        box = candidate.box.scaled(1 / cache.zoom) & area
        spans = ink.any() and 3 * Box.around(ink).area >= box.area
        # The segmenter may take a level stamp for print, but the user knows better, and so do the SVMs.
        if box.area and (candidate.color or (candidate.kind == "seal" and not spans)):
            alike = ink_like(upright[box.slices], candidate.color or darkest(upright[box.slices]))
            if 2 * np.count_nonzero(ink) < np.count_nonzero(alike):
                area, ink = box, alike
        if candidate.exact:
            area, ink = (
                (edges := candidate.box.scaled(1 / cache.zoom) & Box.whole(upright)),
                placed(ink, area, edges),
            )
        mark = instances.mark_of(upright, candidate.kind, area, ink, candidate.score, candidate.shape)
        return instances.unless_a_stroke(mark) if mark and not candidate.color else mark  # a label stands


def _are_near(one: Box, other: Box) -> bool:
    return bool((one & other.grown(GROWTH)).area)


def _upright_paper(cache: PageCache, turned: Turn) -> Paper:
    return Paper.of(rotate(cache.rgb, -turned)) if turned else cache.paper


def _propose(cache: PageCache, orientation_network: Network, network: Network) -> tuple[Turn, list[Proposal]]:
    turned = orientation(orientation_network, cache.coarse)
    # Resizing rounds differently in each direction, so a turned page is resized again, upright.
    coarse = resize(rotate(cache.rgb, -turned), cache.zoom) if turned else cache.coarse
    return turned, propose(network, coarse)


def _segment(
    cache: PageCache,
    segmenters: SegmenterPair,
    turned: Turn,
    kind: Kind,
    box: Box,
    seals: Sequence[Box],
    is_crossed: bool,
) -> Instance:
    crossed = [cache.once(_segment, segmenters, turned, "seal", seal, (), True) for seal in seals]
    # Alone, the main segmenter confuses a pen and a seal of like color.
    segmenter: Segmenter = segmenters if is_crossed else segmenters.main
    return instance_in(segmenter, rotate(cache.rgb, -turned), kind, box.scaled(1 / cache.zoom), crossed)
