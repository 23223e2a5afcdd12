"""Fit the SVMs that score proposals, on whole pages that the locator has not seen."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sealseg.detect.classifier import QUESTIONS, Answers, Judge, Question, Scorer, features, fit
from sealseg.detect.network import Network
from sealseg.detect.proposals import Proposal, locate
from sealseg.learn.marks import ANSWERS
from sealseg.svm import Platt
from sealseg.types import KINDS, Ink, Matrix
from training.corpus import Corpus, Sheet
from training.generator.rng import Rng
from training.pages import MarkedPage, Truth
from training.scans import PEN_LIKE

COMPONENTS = 24  # of the embeddings
SPREAD = 0.5  # their length, beside the locator's own verdicts
EXAMPLES = 4000  # for each SVM; as many again calibrate it
ANCHORS = 100  # plain examples of each answer that are kept for teaching
# What a false proposal weighs beside a true one. Real marks look less like the generated ones than real print
# does, so doubt goes to the mark.
FALSE_WEIGHT: dict[Question, float] = {"seal": 0.6, "pen": 0.3, "signature": 1.0}
PLAIN, THINNING = 0.2, 2  # of the false proposals that are weaker than this, one in so many is kept
RIGHT, WRONG = 0.45, 0.35  # IoUs with a mark: a proposal between the two is neither
PIECE = 0.1  # and that from which it is a piece of the mark
log = logging.getLogger(__name__)

Example = tuple[Proposal, Answers]


def examples(locator: Network, corpus: Corpus) -> Iterator[Example]:
    for pages in corpus.pages(held_out=True):
        for number, sheet in enumerate(pages * (2 if pages[0].real else 1)):
            page = MarkedPage(Rng(f"scoring {number} {len(pages)}"), sheet, corpus.stock)
            rgb, marks, _ = page.scanned(page.box)
            for proposal in locate(locator, rgb):
                yield proposal, _answers(proposal, marks, sheet)


def _answers(proposal: Proposal, marks: Sequence[Truth], sheet: Sheet) -> Answers:
    """Return those answers that a page's labels bear out."""
    own = [(mark.box.iou(proposal.box), mark.kind) for mark in marks if KINDS[mark.kind] == proposal.ink]
    overlap, kind = max(own, default=(0, None))
    if kind and overlap >= RIGHT:
        return ANSWERS[kind]
    if proposal.ink == Ink.SEAL:
        return {"seal": False} if overlap <= WRONG and "seal" in sheet.kinds else {}
    # Whether it is a signature is asked only of what may be a pen's, as real pages' notes and logos are.
    unsigned = kind == "handwriting" if overlap > PIECE else sheet.real and proposal.strength > PEN_LIKE
    denied = {
        "pen": overlap <= WRONG and not sheet.real,
        "signature": unsigned and "signature" in sheet.kinds,
    }
    return {question: False for question in denied if denied[question]}


def fit_scorer(examples: Sequence[Example]) -> Scorer:
    return Scorer({question: _fit_judge(question, examples) for question in QUESTIONS})


def _fit_judge(question: Question, examples: Sequence[Example]) -> Judge:
    asked = [(proposal, answers[question]) for proposal, answers in examples if question in answers]
    asked = [each for n, each in enumerate(asked) if each[1] or each[0].strength > PLAIN or n % THINNING == 0]
    proposals, answers = zip(*Rng(question).sample(asked, min(len(asked), 2 * EXAMPLES)), strict=True)
    projection = _principal_components(proposals)
    X, y = features(proposals, projection), np.array(answers)
    weights = np.where(y, 1, FALSE_WEIGHT[question])
    machine = fit(X[::2], y[::2], weights[::2])
    calibration = Platt.fit(machine(X[1::2]), y[1::2], weights[1::2])
    wrong = np.mean((calibration(machine(X[1::2])) > 0.5) != y[1::2])
    log.info(
        "%s: %d true of %d, %d support vectors, %.3f wrong",
        question,
        y.sum(),
        len(y),
        len(machine.weights),
        wrong,
    )
    plain = np.where(y, 1, -1) * machine(X) > 1.01
    anchors = np.vstack([X[plain & (y == side)][:ANCHORS] for side in (True, False)])
    rounded = replace(machine, weights=machine.weights.round(5))
    return Judge(projection, rounded, calibration, anchors, FALSE_WEIGHT[question])


def _principal_components(proposals: Sequence[Proposal]) -> Matrix:
    """Return the affine map to the embeddings' first components, among proposals that may well be marks."""
    embeddings = np.array([each.embedding for each in proposals if each.strength > 0.15], np.float64)
    mean, scale = embeddings.mean(axis=0), embeddings.std(axis=0) + 0.1 * embeddings.std()
    _, lengths, axes = np.linalg.svd((embeddings - mean) / scale, full_matrices=False)
    basis = (axes[:COMPONENTS] / lengths[:COMPONENTS, None] ** 0.5 / scale).T  # half whitened
    basis *= SPREAD / np.linalg.norm((embeddings - mean) @ basis, axis=1).mean()
    return np.vstack([basis, -mean @ basis]).round(5)
