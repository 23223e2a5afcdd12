"""Stage 3: an SVM for each kind of mark says how likely a candidate is one, and not print."""

import math
from dataclasses import dataclass

import numpy as np

from sealseg.detect.tracing import FRAMED, Candidate
from sealseg.svm import Machine, Platt


def evidence(candidate: Candidate, agreement: float) -> list[float]:
    """Return a candidate's features, each spread over about 0 to 1.

    `agreement` is the share of its pixels that the color cascade takes for its kind of ink.
    """
    mark, darkness = candidate.mark, candidate.darkness
    return [
        # Print that fools the network at one zoom seldom does at both, so these count double.
        2 * candidate.glance,
        2 * candidate.close,
        3 * (candidate.sureness - 0.5),  # on true ink it hardly wavers from pixel to pixel
        candidate.rivalry,  # a stamped drawing looks like pen strokes, and is claimed twice
        candidate.fit / 2,  # a box drawn around a stray part of something does not fit its ink
        agreement / 2,
        min(float(np.ptp(darkness) / max(darkness.max(), 0.05)), 1) / 2,  # most print is gray, most seals not
        math.log2(candidate.size / 16) / 4,  # a single letter is too small for either kind
        (mark.shape in FRAMED) / 2,  # bare text has the most look-alikes
    ]


@dataclass(frozen=True)
class Judge:
    machine: Machine
    calibration: Platt

    def __call__(self, features: list[float]) -> float:
        return float(self.calibration(self.machine([features]))[0])
