"""All that may be a mark of some kinds, for redaction. Here doubt counts against the page's content."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from sealseg import threads
from sealseg.detect import instances
from sealseg.detect.candidates import MIN_SCORE, Candidate
from sealseg.detect.declared import with_annotations
from sealseg.detect.detector import Detector
from sealseg.detect.page_cache import PageCache
from sealseg.imaging.filters import placed, rotate
from sealseg.types import Box, Kind, Mark, Rgb, Segmentation

MIN_COVERED_SCORE = 0.06
USUAL_SHARE = 0.025  # of a page, that a mark takes
MIN_LISTED_SCORE = 0.025  # a suspect that scores between the two is a near miss, for a person to look at
MARGIN, MIN_MARGIN = 0.05, 4  # of a mark's size, and in coarse pixels: for faint ends of strokes
MAX_OVERLAP = 0.8  # a suspect that lies more than this within a likelier one adds no mark of its own


@threads.limited()
def suspects(detector: Detector, page: PageCache, kinds: Collection[Kind]) -> Segmentation:
    """Return a page's suspects. Each one's box covers all its ink."""
    cache, kept = page.square, list[Mark]()
    turned, _ = detector.propose(cache)
    upright = rotate(cache.rgb, -turned)
    for score, kind, candidate in sorted(
        _scored(detector.candidates(cache), kinds), key=lambda each: -each[0]
    ):
        box = candidate.box.scaled(1 / cache.zoom) & Box.whole(upright)
        area, ink, _ = detector.segment(cache, kind, candidate.box)
        box |= Box.around(ink).moved(*area[:2]) if ink.any() else box
        box = box.grown(round(MARGIN * box.area**0.5 + MIN_MARGIN / cache.zoom)) & Box.whole(upright)
        ink = placed(ink, area, box) if ink.any() else np.ones((box.height, box.width), bool)
        within = (
            n
            for n, other in enumerate(kept)
            if other.kind == kind
            and is_covered(other, upright)
            and (other.box & box).area > MAX_OVERLAP * box.area
        )
        if (number := next(within, None)) is None:
            shape = (candidate.shape or "text") if kind == "seal" else None
            kept.append(Mark(kind, box, score, instances.usual_color(upright[box.slices], ink), ink, shape))
        elif score >= MIN_COVERED_SCORE:
            both = kept[number].box | box
            kept[number] = replace(kept[number], box=both, ink=instances.ink_in(both, kept[number]))
    marks = instances.as_stored(kept, upright, turned, page.stretch)
    brushed = (mark for mark in detector.detect(page)[1] if mark.taught) if detector.lessons else ()
    marks += [
        mark
        for mark in brushed
        if mark.kind in kinds and mark.score
        if not any(is_covered(each, page.rgb) and each.box & mark.box == mark.box for each in marks)
    ]
    marks += with_annotations(page.rgb, [], page.stamps if "seal" in kinds else ())
    return Segmentation(instances.mask_of(marks, page.rgb.shape[:2]), marks, turned)


def is_covered(mark: Mark, page: Rgb) -> bool:
    """Return whether a suspect is blacked out. A large box hides much, so it needs a higher score."""
    size = max(mark.box.area / Box.whole(page).area / USUAL_SHARE, 1)
    return mark.score >= min(MIN_COVERED_SCORE * size, MIN_SCORE)


def _scored(
    candidates: Collection[Candidate], kinds: Collection[Kind]
) -> Iterator[tuple[float, Kind, Candidate]]:
    """Yield each candidate with its probability of being one of these kinds, and the likeliest of them."""
    for candidate in candidates:
        scores = candidate.scores
        by_kind: dict[Kind, float] = {"seal": scores.get("seal", 0), "signature": scores.get("signature", 0)}
        by_kind["handwriting"] = scores.get("pen", 0) * (1 - by_kind["signature"])
        if (score := sum(by_kind[kind] for kind in kinds)) >= MIN_LISTED_SCORE:
            yield min(score, 1), max(kinds, key=by_kind.__getitem__), candidate
