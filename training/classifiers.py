"""Fit the SVMs that classify proposals, on whole pages that the network has not seen."""

import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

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

COMPONENTS = 24  # of the embeddings
EMBEDDING_LENGTH = 0.25  # beside the network's own verdicts
MAX_EXAMPLES = 6000  # for each SVM
MIN_STRONG = 0.25  # of a proposal's center
REPLAY_SAMPLES = 100  # plain examples of each answer that are kept for refitting with a user's labels
ALTERED_COPIES = 2  # of each real page
FOLDS = 3  # of sources, for the decision values that calibrate an SVM
MIN_CALIBRATION = 20  # real examples of each answer; with fewer, drawn ones calibrate too
UNCLEAR_IOU = 0.12  # a proposal whose IoU falls short of a match by less than this is neither right nor wrong
log = logging.getLogger(__name__)


class Example(NamedTuple):
    proposal: Proposal
    answers: Answers
    is_real: bool  # from a real page, as it is
    source: str


def examples(network: Network, split: Split) -> Iterator[Example]:
    for page in chain(real_pages(split), altered_pages(split, ALTERED_COPIES)):
        for proposal in propose(network, page.coarse):
            yield Example(proposal, _answers(proposal, page), page.group == "real", page.source)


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
    # Real pages are kept whole, for the calibration. Of the others, most proposals are weak and false.
    asked = [
        each
        for n, each in enumerate(asked)
        if each.is_real or each.proposal.strength > MIN_STRONG or n % 4 == 0
    ]
    asked = sorted(asked, key=lambda each: not each.is_real)[:MAX_EXAMPLES]
    proposals, y = [each.proposal for each in asked], np.array([each.answers[question] for each in asked])
    projection = _principal_components(proposals)
    X, weights = features(proposals, projection), np.ones(len(y))
    # Each value comes from an SVM that has not seen its source, as every value in use will.
    folds, values = np.array([zlib.crc32(each.source.encode()) % FOLDS for each in asked]), np.zeros(len(y))
    for fold in (folds == number for number in np.unique(folds)):
        values[fold] = fit(X[~fold], y[~fold], weights[~fold])(X[fold])
    real = np.array([each.is_real for each in asked])
    real |= min(y[real].sum(), (~y[real]).sum()) < MIN_CALIBRATION
    calibration, machine = Platt.fit(values[real], y[real]), fit(X, y, weights)
    wrong = np.mean((calibration(values[real]) > 0.5) != y[real])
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


def _principal_components(proposals: Sequence[Proposal]) -> Matrix:
    """Return the affine map to the embeddings' first components."""
    embeddings = np.array([each.embedding for each in proposals], np.float64)
    mean, scale = embeddings.mean(axis=0), embeddings.std(axis=0) + 0.1 * embeddings.std()
    _, lengths, axes = np.linalg.svd((embeddings - mean) / scale, full_matrices=False)
    basis = (axes[:COMPONENTS] / (lengths[:COMPONENTS, None] + 1e-6) ** 0.5 / scale).T  # half whitened
    basis *= EMBEDDING_LENGTH / np.linalg.norm((embeddings - mean) @ basis, axis=1).mean()
    return np.vstack([basis, -mean @ basis]).round(5)
