"""What a page's labels say of its marks: the examples that the SVMs are retrained on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sealseg.detect.candidates import MIN_SCORE
from sealseg.detect.classifier import QUESTIONS, Answers, Question
from sealseg.detect.detector import Detector
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import Proposal, best_match
from sealseg.detect.templates import darkest, ink_like
from sealseg.imaging.filters import clusters, dilate, rotate
from sealseg.types import INKS, KINDS, Bits, Box, Color, Ink, Kind, Labels

ANSWERS: dict[Kind, Answers] = {
    "seal": {"seal": True},
    "signature": {"pen": True, "signature": True},
    "handwriting": {"pen": True, "signature": False},
}
MIN_FIRM_SCORE = 0.9  # a verdict this sure is not overturned by one or two points, which may be slips
QUORUM = 3  # points that overturn it, or that make a mark where none was proposed
MOST = 0.85  # of the labeled pixels near a weak proposal, which must lie in its box
PLAIN = 0.05  # an unlabeled proposal that scores less has nothing to teach
GAP = 20  # coarse pixels: labeled pixels farther apart are of different marks,
WIDE_GAP = 150  # unless they lie on one piece of ink, as clicks around a rim do
REACH = 0.5  # of the gap: how far a mark that was not proposed may reach past its labeled pixels


def learn(detector: Detector, cache: PageCache, labels: Labels) -> tuple[Exemplar, ...]:
    """Return an exemplar of each mark that a page's labels name, and of each look-alike that they deny."""
    page = _Page(detector, cache.square, _stretched(labels, *cache.stretch))
    return (*page.by_areas(), *page.by_pixels(), *page.by_silence())


def _stretched(labels: Labels, across: int, down: int) -> Labels:
    """Return a page's labels as they lie once its pixels are made square."""
    if across == down:
        return labels

    def stretched(plane: Any) -> Any:
        return plane if plane is None else plane.repeat(down, 0).repeat(across, 1)

    areas = [
        (kind, Box(x0 * across, y0 * down, x1 * across, y1 * down)) for kind, (x0, y0, x1, y1) in labels.areas
    ]
    return replace(
        labels, pixels=stretched(labels.pixels), handwriting=stretched(labels.handwriting), areas=areas
    )


class _Page:
    """A labeled page, turned upright. Boxes are in coarse pixels, and labels in the page's own."""

    def __init__(self, detector: Detector, cache: PageCache, labels: Labels) -> None:
        self.detector, self.cache, self.labels = detector, cache, labels
        self.turned, proposals = detector.propose(cache)
        self.scored = dict(zip(proposals, detector.classify(cache), strict=True))
        self.open = sorted(proposals, key=self.presence, reverse=True)  # those that no label has spoken of
        self.rgb, self.coarse = (rotate(each, -self.turned) for each in (cache.rgb, cache.coarse))

    def presence(self, proposal: Proposal) -> float:
        return self.scored[proposal].presence

    def by_areas(self) -> Iterator[Exemplar]:
        for kind, stored in self.labels.areas:
            box = stored.turned(-self.turned, self.cache.rgb.shape[1::-1]).scaled(self.cache.zoom)
            inside = [each for each in self.open if 2 * (each.box & box).area > each.box.area]
            if kind is None:
                yield from (self._denied(each) for each in inside if self.presence(each) > PLAIN)
            elif match := best_match(self.open, KINDS[kind], box):
                yield self._exemplar(match.box, ANSWERS[kind], match)
            elif (box := box & Box.whole(self.coarse)).area:
                yield self._exemplar(box, ANSWERS[kind])
            self.open = [
                each for each in self.open if each not in inside or (kind and each.ink != KINDS[kind])
            ]

    def by_pixels(self) -> Iterator[Exemplar]:
        """Yield the proposals that points or a mask vote on, and the marks that they show beside those."""
        if self.labels.pixels is None:
            return
        pixels = rotate(self.labels.pixels, -self.turned)
        unexplained = {ink: (pixels == ink.value) | (pixels == Ink.BOTH.value) for ink in INKS.values()}
        # A mask of the seals alone calls all else background, and denies no handwriting.
        deniable = [ink for ink, bits in unexplained.items() if bits.any()] or list(unexplained)
        for proposal in list(self.open):
            box = proposal.box.scaled(1 / self.cache.zoom) & Box.whole(pixels)
            own, inside, presence = unexplained[proposal.ink], pixels[box.slices], self.presence(proposal)
            labeled, vote = inside != Ink.UNLABELED.value, None
            if presence < MIN_SCORE and own[box.slices].any():
                vote = self._vote(proposal, pixels, own) if self._fits(box, own) else None
            elif presence > PLAIN and labeled.all() and not (inside & proposal.ink.value).any():
                vote = self._denied(proposal) if proposal.ink in deniable else None
            elif presence > PLAIN and labeled.any():
                vote = self._vote(proposal, pixels, own)
            if vote:
                yield vote
        for ink, bits in unexplained.items():
            for gap in (GAP, WIDE_GAP) if bits.any() else ():
                for box, members in list(clusters(bits, round(gap / self.cache.zoom) + 1)):
                    if np.count_nonzero(members) >= QUORUM:
                        bits[box.slices] &= ~members
                        if missed := self._missed(ink, box, members, gap):
                            yield missed

    def by_silence(self) -> Iterator[Exemplar]:
        """Yield the look-alikes outside all areas, on a page where every mark is meant to have one."""
        for proposal in self.open if self.labels.complete else ():
            question: Question = "seal" if proposal.ink == Ink.SEAL else "signature"
            if self.scored[proposal].scores[question] > PLAIN:
                yield replace(self._exemplar(proposal.box, {question: False}, proposal), pinned=False)

    def _fits(self, box: Box, labeled: Bits) -> bool:
        """Return whether a weak proposal is what some labeled pixels mean: no part of that, and no more."""
        near = box.grown(round(2 * GAP / self.cache.zoom)) & Box.whole(labeled)
        inside, stroke = np.count_nonzero(labeled[box.slices]), Box.around(labeled[near.slices])
        spans = inside < QUORUM or 2 * max(stroke.width, stroke.height) > max(box.width, box.height)
        return spans and bool(inside >= MOST * np.count_nonzero(labeled[near.slices]))

    def _vote(self, proposal: Proposal, pixels: np.ndarray, unexplained: Bits) -> Exemplar | None:
        """Return what the labels on a proposal's ink make of it. Those that it explains are struck off."""
        kind: Kind = "seal" if proposal.ink == Ink.SEAL else "signature"
        area, ink, _ = self.detector.segment(self.cache, kind, proposal.box)
        around, own, presence = pixels[area.slices], unexplained[area.slices], self.presence(proposal)
        labeled = around != Ink.UNLABELED.value
        agreeing = np.count_nonzero(own & dilate(ink, 2))  # clicks miss thin strokes
        others = labeled & (around & proposal.ink.value == 0)
        against = np.count_nonzero(others & ink)
        # Masks are loose, and strokes cross other marks, so a few labels for it outweigh more against.
        if agreeing >= (1 if presence > 1 - MIN_FIRM_SCORE else QUORUM) and 3 * agreeing >= against:
            answers = self._answers(proposal.ink, area, own)
            own[:] = False
            return self._exemplar(proposal.box, answers, proposal)
        if (labeled & ~others).any() or against < (QUORUM if presence > MIN_FIRM_SCORE else 1):
            return None
        # A stroke along some print also meets the marks that cross it, but only here and there.
        dark = self.rgb[area.slices].min(axis=2) < 0.7 * self.cache.paper.color.min()
        return self._denied(proposal) if 3 * against >= 2 * np.count_nonzero(others & (dark | ink)) else None

    def _missed(self, ink: Ink, box: Box, members: Bits, gap: int) -> Exemplar | None:
        """Return the mark at some labeled pixels: the ink of their color close by."""
        red, green, blue = np.median(self.rgb[box.slices][members], axis=0).astype(int).tolist()
        window = box.grown(round(REACH * gap / self.cache.zoom)) & Box.whole(self.rgb)
        labeled = np.zeros((window.height, window.width), bool)
        labeled[box.inside(window).slices] = members
        alike = ink_like(self.rgb[window.slices], (red, green, blue))
        words = clusters(alike, max(round(1.5 / self.cache.zoom), 1))
        if gap == GAP:
            touched = [place for place, _ in words if (place & box.inside(window)).area]
        else:
            touched = [
                place for place, bits in words if np.count_nonzero(bits & labeled[place.slices]) >= QUORUM
            ]
        if not touched or 2 * np.count_nonzero(labeled & dilate(alike, 1)) < np.count_nonzero(members):
            return None
        extent = Box(*np.min(touched, axis=0)[:2].tolist(), *np.max(touched, axis=0)[2:].tolist())
        coarse = extent.moved(*window[:2]).scaled(self.cache.zoom).grown(1) & Box.whole(self.coarse)
        return self._exemplar(coarse, self._answers(ink, box, members), color=(red, green, blue))

    def _answers(self, ink: Ink, area: Box, labeled: Bits) -> Answers:
        """Return what labeled pixels say. Only labels that know handwriting can name a signature."""
        if ink == Ink.SEAL:
            return ANSWERS["seal"]
        if self.labels.handwriting is None:
            return {"pen": True}
        written = np.count_nonzero(rotate(self.labels.handwriting, -self.turned)[area.slices] & labeled)
        return ANSWERS["handwriting" if 2 * written > np.count_nonzero(labeled) else "signature"]

    def _denied(self, proposal: Proposal) -> Exemplar:
        answers = {question: False for question, ink in QUESTIONS.items() if ink == proposal.ink}
        return self._exemplar(proposal.box, answers, proposal)

    def _exemplar(
        self, box: Box, answers: Answers, proposal: Proposal | None = None, color: Color | None = None
    ) -> Exemplar:
        scores = self.scored[proposal].scores if proposal else {}
        wrong = any((scores.get(question, 0) >= MIN_SCORE) != yes for question, yes in answers.items())
        self.open = [each for each in self.open if each is not proposal]
        exemplar = Exemplar.cut(self.coarse, box, answers, color or darkest(self.coarse[box.slices]))
        return replace(exemplar, sought=wrong, page=self.cache.checksum, proposal=proposal)
