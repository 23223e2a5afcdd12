import pytest

from sealseg import Box
from sealseg.detect.candidates import Candidate, accepted


def pen(*box, signature=0.0):
    return Candidate(Box(*box), {"pen": 0.9, "signature": signature})


def seal(*box, score=0.9):
    return Candidate(Box(*box), {"seal": score})


def test_pieces_of_one_line_of_handwriting_are_joined():
    assert [each.box for each in accepted([pen(10, 10, 110, 40), pen(100, 12, 200, 42)])] == [
        (10, 10, 200, 42)
    ]


def test_a_word_of_a_signature_is_no_handwriting_of_its_own():
    whole = pen(10, 10, 200, 60, signature=0.6)
    assert accepted([pen(120, 20, 190, 50), whole]) == [whole]


@pytest.mark.parametrize(
    "pair",
    [
        (pen(10, 10, 110, 40), pen(10, 35, 110, 65)),
        (seal(10, 10, 110, 110), pen(30, 30, 90, 70, signature=0.8)),
        (seal(10, 10, 110, 110), seal(60, 20, 160, 120, score=0.8)),
    ],
    ids=["the next line", "a signature in a seal", "overlapping seals"],
)
def test_neighbors_stay_apart(pair):
    assert accepted(pair) == list(pair)


def test_an_unlikely_candidate_is_no_mark():
    assert accepted([seal(10, 10, 110, 110, score=0.25)]) == []


def test_a_weak_box_around_a_list_of_signatures_does_not_join_them():
    signatures = [pen(10, top, 200, top + 40, signature=0.99) for top in (10, 70, 130)]
    assert accepted([*signatures, pen(0, 0, 220, 180, signature=0.6)]) == signatures
