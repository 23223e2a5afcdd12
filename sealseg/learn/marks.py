"""What a page's labels say of its marks: the examples that the SVMs are retrained on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sealseg.color.areas import marks_own
from sealseg.color.samples import is_ink, pool
from sealseg.detect.candidates import MIN_SCORE
from sealseg.detect.classifier import QUESTIONS, Answers, Question
from sealseg.detect.detector import Detector
from sealseg.detect.exemplars import Exemplar
from sealseg.detect.instances import usual_color
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import Proposal, best_match
from sealseg.detect.templates import darkest, ink_like
from sealseg.imaging.filters import clusters, dilate, rotate
from sealseg.imaging.hue import same_hue
from sealseg.types import INKS, KINDS, Bits, Box, Color, Ink, Kind, Labels, MarkBox

ANSWERS: dict[Kind, Answers] = {
    "seal": {"seal": True},
    "signature": {"pen": True, "signature": True},
    "handwriting": {"pen": True, "signature": False},
}
MIN_FIRM_SCORE = 0.9  # a verdict this sure is not overturned by one or two points, which may be slips
MIN_VOTES = 3  # points that overturn it, or that make a mark where none was proposed
MIN_INSIDE = 0.85  # of the labeled pixels near a weak proposal, which must lie in its box
MAX_PLAIN_SCORE = 0.05  # an unlabeled proposal that scores less has nothing to teach
MAX_COLORS, MAX_CROSSED = 100, 0.3  # labeled pixels that are compared, and the share that may lie on print
GAP = 20  # coarse pixels: labeled pixels farther apart are of different marks,
WIDE_GAP = 150  # unless they lie on one piece of ink, as clicks around a rim do
REACH = 0.5  # of the gap: how far a mark that was not proposed may reach past its labeled pixels


def learn_marks(detector: Detector, cache: PageCache, labels: Labels) -> tuple[Exemplar, ...]:
    """Return an exemplar of each mark that labels name, and of each look-alike that they deny.

    The page's pixels must be square.
    """
    if labels.boxes is not None:  # most strokes in the labeler leave these as they were
        return cache.once(_boxed, detector, tuple(labels.boxes))
    page = _Page(detector, cache)
    return (
        *page.by_areas(labels),
        *page.by_pixels(labels),
        *page.by_colors(labels),
        *page.implicit_negatives(labels),
    )


def _boxed(cache: PageCache, detector: Detector, boxes: Sequence[MarkBox]) -> tuple[Exemplar, ...]:
    return tuple(_Page(detector, cache).by_boxes(boxes))


def stretched_labels(labels: Labels, across: int, down: int) -> Labels:
    """Return a page's labels as they lie once its pixels are made square."""
    if across == down:
        return labels

    def stretched(plane: Any) -> Any:
        return plane if plane is None else plane.repeat(down, 0).repeat(across, 1)

    def larger(box: Box) -> Box:
        return Box(box.x0 * across, box.y0 * down, box.x1 * across, box.y1 * down)

    return replace(
        labels,
        pixels=stretched(labels.pixels),
        handwriting=stretched(labels.handwriting),
        areas=[(kind, larger(box)) for kind, box in labels.areas],
        boxes=labels.boxes and [each._replace(box=larger(each.box)) for each in labels.boxes],
    )


def _denial(ink: Ink) -> Answers:
    return {question: False for question, asked in QUESTIONS.items() if asked == ink}


class _Page:
    """A labeled page, turned upright. Boxes are in coarse pixels, and labels in the page's own."""

    def __init__(self, detector: Detector, cache: PageCache) -> None:
        self.detector, self.cache = detector, cache
        self.turned, proposals = detector.propose(cache)
        self.scored = dict(zip(proposals, detector.classify(cache), strict=True))
        self.open = sorted(proposals, key=self.presence, reverse=True)  # those that no label has spoken of
        self.rgb, self.coarse = (rotate(each, -self.turned) for each in (cache.rgb, cache.coarse))

    def presence(self, proposal: Proposal) -> float:
        return self.scored[proposal].presence

    def by_boxes(self, boxes: Sequence[MarkBox]) -> Iterator[Exemplar]:
        for kind, stored, present in sorted(boxes, key=lambda each: each.present):
            if (box := self._coarse(stored) & Box.whole(self.coarse)).area:
                answers = ANSWERS[kind] if present else _denial(KINDS[kind])
                match, color = best_match(self.open, KINDS[kind], box), self._color(kind, stored)
                yield replace(self._exemplar(box, answers, match, color), exact=True)

    def by_areas(self, labels: Labels) -> Iterator[Exemplar]:
        for kind, stored in labels.areas:
            box = self._coarse(stored)
            inside = [each for each in self.open if 2 * (each.box & box).area > each.box.area]
            if kind is None:
                yield from (self._denied(each) for each in inside if self.presence(each) > MAX_PLAIN_SCORE)
            elif match := best_match(self.open, KINDS[kind], box):
                yield self._exemplar(match.box, ANSWERS[kind], match, self._color(kind, stored))
            elif (box := box & Box.whole(self.coarse)).area:
                yield self._exemplar(box, ANSWERS[kind], color=self._color(kind, stored))
            self.open = [
                each for each in self.open if each not in inside or (kind and each.ink != KINDS[kind])
            ]

    def by_pixels(self, labels: Labels) -> Iterator[Exemplar]:
        """Yield the proposals that points or a mask vote on, and the marks that they show beside those."""
        if labels.pixels is None:
            return
        pixels = rotate(labels.pixels, -self.turned)
        self.handwriting = None if labels.handwriting is None else rotate(labels.handwriting, -self.turned)
        unexplained = {ink: (pixels == ink.value) | (pixels == Ink.BOTH.value) for ink in INKS.values()}
        # A mask of the seals alone calls all else background, and denies no handwriting.
        deniable = [ink for ink, bits in unexplained.items() if bits.any()] or list(unexplained)
        for proposal in list(self.open):
            box = proposal.box.scaled(1 / self.cache.zoom) & Box.whole(pixels)
            own, inside, presence = unexplained[proposal.ink], pixels[box.slices], self.presence(proposal)
            labeled, vote = inside != Ink.UNLABELED.value, None
            if presence < MIN_SCORE and own[box.slices].any():
                vote = self._vote(proposal, pixels, own) if self._fits(box, own) else None
            elif presence > MAX_PLAIN_SCORE and labeled.all() and not (inside & proposal.ink.value).any():
                vote = self._denied(proposal) if proposal.ink in deniable else None
            elif presence > MAX_PLAIN_SCORE and labeled.any():
                vote = self._vote(proposal, pixels, own)
            if vote:
                yield vote
        for ink, bits in unexplained.items():
            for gap in (GAP, WIDE_GAP) if bits.any() else ():
                for box, members in list(clusters(bits, round(gap / self.cache.zoom) + 1)):
                    if np.count_nonzero(members) >= MIN_VOTES:
                        bits[box.slices] &= ~members
                        if missed := self._missed(ink, box, members, gap):
                            yield missed

    def by_colors(self, labels: Labels) -> Iterator[Exemplar]:
        """Yield the doubtful seals whose color the labels give to the background, and to no seal."""
        if labels.pixels is None:
            return
        seals, others = (
            self.cache.rgb[np.divmod(pool(labels.pixels == ink.value, MAX_COLORS), labels.pixels.shape[1])]
            for ink in (Ink.SEAL, Ink.BACKGROUND)
        )
        others = others[is_ink(others, self.cache.paper.color)]
        for proposal in self.open if min(len(seals), len(others)) >= MIN_VOTES else ():
            if proposal.ink == Ink.SEAL and MIN_SCORE <= self.presence(proposal) < MIN_FIRM_SCORE:
                color = darkest(self.coarse[proposal.box.slices])
                of_seals, of_others = (
                    np.mean([same_hue(each, color) for each in group]) for group in (seals, others)
                )
                if of_seals < MAX_CROSSED < 1 - MAX_CROSSED < of_others:
                    yield replace(self._denied(proposal), sought=False)

    def implicit_negatives(self, labels: Labels) -> Iterator[Exemplar]:
        """Yield the look-alikes outside all areas, on a page where every mark is meant to have one."""
        for proposal in self.open if labels.complete else ():
            question: Question = "seal" if proposal.ink == Ink.SEAL else "signature"
            if self.scored[proposal].scores[question] > MAX_PLAIN_SCORE:
                yield replace(self._exemplar(proposal.box, {question: False}, proposal), pinned=False)

    def _coarse(self, stored: Box) -> Box:
        return stored.turned(-self.turned, self.cache.rgb.shape[1::-1]).scaled(self.cache.zoom)

    def _color(self, kind: Kind, stored: Box) -> Color | None:
        """Return the color of the ink that a box is meant for, which may cross darker print."""
        box = stored & Box.whole(self.cache.rgb)
        own = marks_own(
            KINDS[kind], self.cache.rgb, self.cache.paper, box, np.ones((box.height, box.width), bool)
        )
        return usual_color(self.cache.rgb[box.slices], own) if own.any() else None

    def _fits(self, box: Box, labeled: Bits) -> bool:
        """Return whether a weak proposal is what some labeled pixels mean: no part of that, and no more."""
        near = box.grown(round(2 * GAP / self.cache.zoom)) & Box.whole(labeled)
        inside, stroke = np.count_nonzero(labeled[box.slices]), Box.around(labeled[near.slices])
        spans = inside < MIN_VOTES or 2 * max(stroke.width, stroke.height) > max(box.width, box.height)
        return spans and bool(inside >= MIN_INSIDE * np.count_nonzero(labeled[near.slices]))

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
        if agreeing >= (1 if presence > 1 - MIN_FIRM_SCORE else MIN_VOTES) and 3 * agreeing >= against:
            answers = self._answers(proposal.ink, area, own)
            own[:] = False
            return self._exemplar(proposal.box, answers, proposal)
        if (labeled & ~others).any() or against < (MIN_VOTES if presence > MIN_FIRM_SCORE else 1):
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
                place for place, bits in words if np.count_nonzero(bits & labeled[place.slices]) >= MIN_VOTES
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
        if self.handwriting is None:
            return {"pen": True}
        written = np.count_nonzero(self.handwriting[area.slices] & labeled)
        return ANSWERS["handwriting" if 2 * written > np.count_nonzero(labeled) else "signature"]

    def _denied(self, proposal: Proposal) -> Exemplar:
        return self._exemplar(proposal.box, _denial(proposal.ink), proposal)

    def _exemplar(
        self, box: Box, answers: Answers, proposal: Proposal | None = None, color: Color | None = None
    ) -> Exemplar:
        scores = self.scored[proposal].scores if proposal else {}
        wrong = any((scores.get(question, 0) >= MIN_SCORE) != yes for question, yes in answers.items())
        self.open = [each for each in self.open if each is not proposal]
        exemplar = Exemplar.cut(self.coarse, box, answers, color or darkest(self.coarse[box.slices]))
        return replace(exemplar, sought=wrong, page=self.cache.checksum, proposal=proposal)
