"""Fit the SVMs that classify proposals, and calibrate them on real pages that the network has not seen."""

import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from sealseg.detect.classifier import (
    QUESTIONS,
    Answers,
    CalibratedSvm,
    MarkClassifier,
    Question,
    features,
    fit,
)
from sealseg.detect.network import Network
from sealseg.detect.proposals import Proposal, propose
from sealseg.svm import Platt
from sealseg.types import KINDS, Ink, Matrix
from training.data.corpus import Split
from training.generator.rng import Rng
from training.metrics import MIN_IOU
from training.validation import ValidationPage, altered_pages, real_pages

COMPONENTS = 40  # of the embeddings
# Their length, beside the network's own verdicts. Only they tell a letterhead's emblem from a seal, but
# what they say of a signature does not carry over to other sources.
EMBEDDING_LENGTHS: dict[Question, float] = {"seal": 1, "pen": 0.25, "signature": 0.05}
MAX_ALTERED: dict[Question, int] = {"seal": 9000, "pen": 3000, "signature": 4000}  # examples of such pages
MAX_FITTED = 4000  # examples from the real pages that the network was fitted on
MIN_STRONG, WEAK_STEP = 0.3, 6  # of the false proposals with a weaker center, one in so many is kept
REPLAY_SAMPLES = 100  # plain examples of each answer that are kept for refitting with a user's labels
ALTERED_COPIES = 2  # of each real page
FOLDS = 3  # of sources, for the decision values that calibrate an SVM
MIN_CALIBRATION = 20  # real examples of each answer; with fewer, drawn ones calibrate too
UNCLEAR_IOU = 0.12  # a proposal whose IoU falls short of a match by less than this is neither right nor wrong
log = logging.getLogger(__name__)


class Example(NamedTuple):
    proposal: Proposal
    answers: Answers
    origin: Literal["real", "altered", "fitted"]  # the first two are held-out pages, as they are or not
    source: str


def examples(network: Network, fitted: Split, held_out: Split) -> Iterator[Example]:
    for origin, pages in (
        ("real", real_pages(held_out)),
        ("altered", altered_pages(held_out, ALTERED_COPIES)),
        ("fitted", real_pages(fitted)),  # they have many more notes and crests than the held-out ones
    ):
        for page in pages:
            for proposal in propose(network, page.coarse):
                yield Example(proposal, _answers(proposal, page), origin, page.source)


def _answers(proposal: Proposal, page: ValidationPage) -> Answers:
    """Return those answers that a page's labels bear out."""
    box, answers = proposal.box, dict[Question, bool]()
    if any(2 * (box & area).area > box.area for area in page.ignored):
        return answers
    for question in (question for question, ink in QUESTIONS.items() if ink == proposal.ink):
        kinds = (
            {kind for kind, ink in KINDS.items() if ink == Ink.SIGNATURE} if question == "pen" else {question}
        )
        overlap = max((mark.box.iou(box) for mark in page.marks if mark.kind in kinds), default=0)
        needed = MIN_IOU.get(question, MIN_IOU["signature"])
        if overlap >= needed or (overlap < needed - UNCLEAR_IOU and kinds <= page.kinds):
            answers[question] = overlap >= needed
    return answers


def fit_classifier(examples: Sequence[Example]) -> MarkClassifier:
    return MarkClassifier({question: _fit(question, examples) for question in QUESTIONS})


def _fit(question: Question, examples: Sequence[Example]) -> CalibratedSvm:
    asked = [each for each in examples if question in each.answers]
    Rng(question).shuffle(asked)
    limits = {"real": None, "altered": MAX_ALTERED[question], "fitted": MAX_FITTED}
    telling = [
        each
        for n, each in enumerate(asked)
        if each.proposal.strength > MIN_STRONG or each.answers[question] or n % WEAK_STEP == 0
    ]
    chosen = [
        each
        for origin, limit in limits.items()
        for each in [e for e in telling if e.origin == origin][:limit]
    ]
    projection = _principal_components([each.proposal for each in chosen], EMBEDDING_LENGTHS[question])
    X, y, folds = _arrays(chosen, question, projection)
    real = [each for each in asked if each.origin == "real"]
    yes = sum(each.answers[question] for each in real)
    X_real, y_real, its_folds = _arrays(
        real if min(yes, len(real) - yes) >= MIN_CALIBRATION else chosen, question, projection
    )
    # Each value comes from an SVM that has not seen its source, as every value in use will.
    values = np.zeros(len(y_real))
    for fold in np.unique(its_folds):
        others = folds != fold
        values[its_folds == fold] = fit(X[others], y[others], np.ones(others.sum()))(
            X_real[its_folds == fold]
        )
    calibration, machine = Platt.fit(values, y_real), fit(X, y, np.ones(len(y)))
    wrong = np.mean((calibration(values) > 0.5) != y_real)
    log.info(
        "%s: %d true of %d, %d support vectors, %.3f wrong",
        question,
        y.sum(),
        len(y),
        len(machine.weights),
        wrong,
    )
    plain = np.where(y, 1, -1) * machine(X) > 1.01
    replay = np.vstack([X[plain & (y == side)][:REPLAY_SAMPLES] for side in (True, False)])
    return CalibratedSvm(projection, replace(machine, weights=machine.weights.round(5)), calibration, replay)


def _arrays(examples: Sequence[Example], question: Question, projection: Matrix) -> tuple[np.ndarray, ...]:
    """Return the examples' features, their answers, and the folds of their sources."""
    return (
        features([each.proposal for each in examples], projection),
        np.array([each.answers[question] for each in examples]),
        np.array([zlib.crc32(each.source.encode()) % FOLDS for each in examples]),
    )


def _principal_components(proposals: Sequence[Proposal], length: float) -> Matrix:
    """Return the affine map to the embeddings' first components."""
    embeddings = np.array([each.embedding for each in proposals], np.float64)
    mean, scale = embeddings.mean(axis=0), embeddings.std(axis=0) + 0.1 * embeddings.std()
    _, lengths, axes = np.linalg.svd((embeddings - mean) / scale, full_matrices=False)
    basis = (axes[:COMPONENTS] / (lengths[:COMPONENTS, None] + 1e-6) ** 0.5 / scale).T  # half whitened
    basis *= length / np.linalg.norm((embeddings - mean) @ basis, axis=1).mean()
    return np.vstack([basis, -mean @ basis]).round(5)
