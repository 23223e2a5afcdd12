"""The SVMs that have the last word on each proposal, and that a user's labels retrain."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from sealseg.detect.proposals import Proposal
from sealseg.svm import SVC, Machine, Platt
from sealseg.types import Ink, Matrix

# Is it a seal? Is it from a pen? Is it a signature?
# Three questions, not one choice of four, because labels often answer only one of them: a page with its
# signatures boxed says that the other writing is no signature, but not that it is no writing.
Question = Literal["seal", "pen", "signature"]
QUESTIONS: dict[Question, Ink] = {"seal": Ink.SEAL, "pen": Ink.SIGNATURE, "signature": Ink.SIGNATURE}
Answers = Mapping[Question, bool]
Scores = dict[Question, float]

C, GAMMA = 2.0, 0.25
REPLAY_WEIGHT = 2.0  # a replay sample stands for others that were not kept
USER_WEIGHT = 2.0  # a user's example is of the user's own pages, and counts for so many built-in ones


@dataclass(frozen=True)
class CalibratedSvm:
    """One question's SVM, with Platt scaling."""

    projection: Matrix  # an affine map from embeddings to their principal components
    machine: Machine
    calibration: Platt
    replay: Matrix  # the features of some plain examples, which lie beyond the margin

    def __call__(self, proposals: Sequence[Proposal]) -> Matrix:
        """Return the probability that the answer is yes, for each proposal."""
        return self.calibration(self.machine(features(proposals, self.projection)))

    def refit(self, proposals: Sequence[Proposal], answers: Sequence[bool]) -> CalibratedSvm:
        """Return the SVM of these examples together with its own.

        The support vectors stand for its own, since they alone shaped it (Syed et al., 1999). The replay
        samples keep one contrary example from claiming all the space behind them.
        """
        X, y = features(proposals, self.projection), np.array(answers)
        if (np.where(y, 1, -1) * self.machine(X) >= 1).all():  # they would not move the optimum
            return self
        groups = [self.machine.vectors, self.replay, X]
        sides = np.concatenate([self.machine.weights > 0, self.machine(self.replay) > 0, y])
        weights = np.repeat([1, REPLAY_WEIGHT, USER_WEIGHT], list(map(len, groups)))
        machine = fit(np.vstack(groups), sides, weights)
        return replace(self, machine=machine)


@dataclass(frozen=True)
class MarkClassifier:
    svms: Mapping[Question, CalibratedSvm]

    def __call__(self, proposals: Sequence[Proposal]) -> list[Scores]:
        """Return each proposal's scores on the questions about its ink."""
        scores: list[Scores] = [{} for _ in proposals]
        for question, svm in self.svms.items():
            if asked := [n for n, each in enumerate(proposals) if each.ink == QUESTIONS[question]]:
                for n, score in zip(asked, svm([proposals[n] for n in asked]).tolist(), strict=True):
                    scores[n][question] = score
        return scores

    def refit(self, examples: Iterable[tuple[Proposal, Answers]]) -> MarkClassifier:
        """Return the classifier that knows these examples too."""
        svms, listed = dict(self.svms), list(examples)
        for question, svm in self.svms.items():
            if own := [(proposal, answers[question]) for proposal, answers in listed if question in answers]:
                svms[question] = svm.refit(*zip(*own, strict=True))
        return MarkClassifier(svms)

    def to_json(self) -> dict[str, Any]:
        return {
            question: {
                "projection": svm.projection.tolist(),
                "machine": svm.machine.to_json(),
                "calibration": svm.calibration,
                "anchors": svm.replay.tolist(),
            }
            for question, svm in self.svms.items()
        }

    @classmethod
    def from_json(cls, data: Any) -> MarkClassifier:
        def svm(own: Any) -> CalibratedSvm:
            line = Platt(*map(float, own["calibration"]))
            projection, replay = (np.array(own[name], np.float64) for name in ("projection", "anchors"))
            return CalibratedSvm(projection, Machine.from_json(own["machine"]), line, replay)

        return cls({question: svm(data[question]) for question in QUESTIONS})


def features(proposals: Sequence[Proposal], projection: Matrix) -> Matrix:
    """Return the SVMs' features, rounded so that the support vectors take little room in a file."""
    embeddings = np.array([each.embedding for each in proposals]) @ projection[:-1] + projection[-1]
    return np.hstack([np.array([each.evidence for each in proposals], np.float64), embeddings]).round(2)


def fit(X: Matrix, y: np.ndarray, weights: Matrix) -> Machine:
    return SVC("rbf", C=C, gamma=GAMMA).fit(X, y, weights).machine_
