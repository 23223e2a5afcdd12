import numpy as np
import pytest

from sealseg import Box, Ink
from sealseg.detect import review
from sealseg.detect.candidates import Candidate
from sealseg.detect.page_cache import PageCache
from sealseg.io.models import load_detector

BOX = Box(100, 100, 200, 160)


def test_only_doubtful_candidates_are_reviewed_and_the_most_doubtful_first():
    scores = [
        {"seal": 0.99},
        {"seal": 0.3},
        {"seal": 0.02},
        {"pen": 0.99, "signature": 0.55},  # surely from a pen, but of which kind?
        {"pen": 0.05, "signature": 0.5},
    ]
    assert review.doubtful([Candidate(BOX, each) for each in scores]) == [3, 1]
    assert len(review.doubtful([Candidate(BOX, {"seal": 0.5})] * 100)) == review.MAX_REVIEWS


def test_a_look_that_sees_nothing_votes_against_the_mark_but_not_on_its_kind():
    first, second = (
        Candidate(BOX, {"pen": 0.3, "signature": 0.6}),
        Candidate(BOX.moved(12, 0), {"pen": 0.9, "signature": 0.8}),
    )
    agreed = review.mean([first, second])
    assert agreed.scores == pytest.approx({"pen": 0.4, "signature": 0.7})
    assert agreed.box == BOX.moved(9, 0)


@pytest.mark.parametrize("turn", [0, 90])
def test_each_look_at_a_seal_finds_it_in_the_same_place(invoice, turn):
    cache, detector = PageCache(np.rot90(invoice, turn // 90)), load_detector()
    turned, proposals = detector.propose(cache)
    seal = next(each for each in proposals if each.ink == Ink.SEAL)
    looks = review.looks(cache, detector.locator, turned, seal)
    assert [each.box.iou(seal.box) > 0.8 for each in looks] == [True, True]
