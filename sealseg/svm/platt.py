"""Platt scaling (Platt, 1999): P(second class | decision value f) = 1 / (1 + exp(-(slope f + offset)))."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.samples import Array, as_features, as_labels, as_weights, classes_of


class Platt(NamedTuple):
    """Call it on decision values for the probability of the second class."""

    slope: float
    offset: float

    def __call__(self, values: ArrayLike) -> Array:
        return np.exp(-np.logaddexp(0, -(self.slope * np.asarray(values, np.float64) + self.offset)))

    @classmethod
    def fit(cls, values: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Platt:
        """Fit by Newton's method. Give values of samples that the machine was not fitted on."""
        design = np.insert(as_features(np.reshape(values, (-1, 1))), 1, 1, axis=1)
        weight, labels = as_weights(sample_weight, len(design)), as_labels(y, len(design))
        positive = labels == classes_of(labels, weight)[-1]
        # Targets just short of 0 and 1 keep the slope finite when the values separate the classes.
        target = np.where(positive, 1 - 1 / (weight @ positive + 2), 1 / (weight @ ~positive + 2))

        def loss(line: Array) -> float:
            return float(weight @ (np.logaddexp(0, design @ line) - target * (design @ line)))

        line = np.zeros(2)
        for _ in range(100):
            probability = cls(*line)(design[:, 0])
            curvature = (design.T * weight * probability * (1 - probability)) @ design
            step = np.linalg.lstsq(curvature, design.T @ (weight * (target - probability)))[0]
            while loss(line + step) > loss(line):
                step /= 2
            line += step
            if np.abs(step).max() < 1e-10:
                break
        return cls(float(line[0]), float(line[1]))
