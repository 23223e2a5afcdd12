"""Cross-validation, and the choice of C and the kernel's width by it."""

from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.classifier import SVC
from sealseg.svm.samples import (
    Array,
    FitError,
    Indices,
    Labels,
    as_features,
    as_labels,
    as_weights,
    classes_of,
)
from sealseg.svm.strategies import Multiclass

Classifier = TypeVar("Classifier", SVC, Multiclass)

PRICES = (0.01, 0.1, 1.0, 10.0, 100.0)  # times C
WIDTHS = (0.1, 0.3, 1.0, 3.0, 10.0)  # times gamma
TUNING_SAMPLES = 900  # a grid of 25 settings is fitted five times over, so on no more than these


def cross_validate(
    classifier: Classifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
) -> float:
    """Return the share of samples, by weight, that copies of a classifier get right without seeing them.

    Each fold holds its share of every class. The one sample of a class of one is never held out.
    """
    X = as_features(X)
    weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
    members = [rows for rows in _shuffled_classes(labels, weight, seed) if len(rows) > 1]
    if folds < 2 or not members:
        raise FitError("Cross-validation needs two folds and two samples of a class. Add samples.")
    dealt, right = np.concatenate(members), 0.0
    for fold in range(min(folds, len(dealt))):
        held, seen = dealt[fold::folds], weight.copy()
        seen[held] = 0
        right += weight[held] @ (replace(classifier).fit(X, labels, seen).predict(X[held]) == labels[held])
    return float(right / weight[dealt].sum())


def tune(
    classifier: Classifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
) -> tuple[Classifier, float]:
    """Return an unfitted copy with the C and gamma that cross-validate best, and its accuracy.

    The grid lies around the classifier's own settings. The nearest to them wins of all that come within
    one standard error of the best: a lucky sample or two is no reason to go far.
    """
    X = as_features(X)
    weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
    svc = classifier if isinstance(classifier, SVC) else classifier.svc
    C, gamma = svc.C if np.isfinite(svc.C) else 100.0, replace(svc, C=1.0).kernel_on(X).gamma
    X, labels, weight = thinned(X, labels, weight, TUNING_SAMPLES, seed)
    grid = product(PRICES, (1.0,) if svc.kernel == "linear" else WIDTHS)
    scored: list[tuple[Classifier, float]] = []
    for price, width in sorted(grid, key=lambda factors: np.abs(np.log(factors)).sum()):
        tried = replace(svc, C=C * price, gamma=gamma * width)
        candidate: Any = tried if isinstance(classifier, SVC) else replace(classifier, svc=tried)
        try:
            scored.append((candidate, cross_validate(candidate, X, labels, weight, folds=folds, seed=seed)))
        except FitError:
            if not scored:  # the samples are at fault, and not some extreme setting
                raise
    best = max(accuracy for _, accuracy in scored)
    # Laplace's rule, because no errors in twenty samples does not mean a standard error of 0.
    chance = (best * len(X) + 1) / (len(X) + 2)
    error = (chance * (1 - chance) / len(X)) ** 0.5
    return next(pair for pair in scored if pair[1] >= best - error)


def thinned(X: Array, y: Labels, weight: Array, most: int, seed: int = 0) -> tuple[Array, Labels, Array]:
    """Return at most so many samples, weighted so that each class keeps its total and C its meaning."""
    if len(X) <= most:
        return X, y, weight
    members = _shuffled_classes(y, weight, seed)
    kept = [rows[: max(most // len(members), 2)] for rows in members]
    scaled = [weight[k] * weight[m].sum() / weight[k].sum() for k, m in zip(kept, members, strict=True)]
    rows = np.concatenate(kept)
    return X[rows], y[rows], np.concatenate(scaled)


def _shuffled_classes(labels: Labels, weight: Array, seed: int) -> list[Indices]:
    random = np.random.default_rng(seed)
    return [
        random.permutation(np.flatnonzero((labels == c) & (weight > 0))) for c in classes_of(labels, weight)
    ]
