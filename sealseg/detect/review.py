"""Further looks at a doubtful proposal.

The locator's verdict varies with a mark's size, and with how it falls on the cells. The mean of a few is
steadier, and more often right.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sealseg.detect.candidates import Candidate
from sealseg.detect.network import Network
from sealseg.detect.page_cache import PageCache
from sealseg.detect.proposals import LARGE, Proposal, best_match, proposals, run
from sealseg.imaging.filters import resize, rotate
from sealseg.types import Box, Turn

ZOOMS = (0.93, 1.12)  # times the coarse pass's
CONTEXT = 110  # coarse pixels around a box
DOUBT = 0.2  # a score that is nearer than this to 0 or 1 is settled
MAX_REVIEWS = 10  # on a page, which bounds the time


def doubtful(candidates: Sequence[Candidate]) -> list[int]:
    """Return the places of the candidates that need a review, the most doubtful first."""
    doubts = {
        number: min(each.presence, 1 - each.score)
        for number, each in enumerate(candidates)
        if max(each.box.width, each.box.height) < LARGE  # a larger one has little page around it
    }
    return sorted((n for n in doubts if doubts[n] > DOUBT), key=lambda n: -doubts[n])[:MAX_REVIEWS]


def looks(cache: PageCache, locator: Network, turned: Turn, first: Proposal) -> list[Proposal]:
    """Return what the locator proposes for the same mark at each other zoom, where it proposes anything."""
    upright = rotate(cache.rgb, -turned)
    page, seen = Box.whole(upright), list[Proposal]()
    window = first.box.grown(CONTEXT).scaled(1 / cache.zoom) & page
    for zoom in ZOOMS:
        picture = resize(upright[window.slices], zoom * cache.zoom)
        corner = window.scaled(zoom * cache.zoom)[:2]
        maps = run(locator, picture, corner, page.scaled(zoom * cache.zoom)[2:])
        placed = [
            replace(each, box=each.box.moved(*corner).scaled(1 / zoom))
            for each in proposals(maps, Box.whole(picture))
        ]
        seen += filter(None, [best_match(placed, first.ink, first.box)])
    return seen


def mean(views: Sequence[Candidate]) -> Candidate:
    """Return what the first look and the others agree on. One that saw nothing votes against the mark."""
    first, weights = views[0], [each.presence for each in views]
    box = Box(*np.average([each.box for each in views], 0, weights).round().astype(int).tolist())
    scores = {
        question: sum(each.scores[question] for each in views)
        / (len(views) if question == "signature" else 1 + len(ZOOMS))
        for question in first.scores
    }
    return first._replace(box=box, scores=scores)
