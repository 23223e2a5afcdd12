"""Cross-validation, and the choice of C and the kernel's width by it."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.classifier import SVC
from sealseg.svm.multiclass import Multiclass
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

C_FACTORS = (0.01, 0.1, 1.0, 10.0, 100.0)
GAMMA_FACTORS = (0.1, 0.3, 1.0, 3.0, 10.0)
MAX_TUNING_SAMPLES = 900  # a grid of 25 settings with five folds takes 125 fits


def cross_validate[Classifier: (SVC, Multiclass)](
    classifier: Classifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
) -> float:
    """Return the share of samples, by weight, that copies of a classifier get right without seeing them.

    The folds are stratified. If a class has only one sample, that sample is never held out.
    """
    X = as_features(X)
    weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
    members = [rows for rows in _shuffled_classes(labels, weight, seed) if len(rows) > 1]
    if folds < 2 or not members:
        raise FitError("Cross-validation needs two folds and two samples of a class. Add samples.")
    shuffled, right = np.concatenate(members), 0.0
    for fold in range(min(folds, len(shuffled))):
        held, seen = shuffled[fold::folds], weight.copy()
        seen[held] = 0
        right += weight[held] @ (replace(classifier).fit(X, labels, seen).predict(X[held]) == labels[held])
    return float(right / weight[shuffled].sum())


def tune[Classifier: (SVC, Multiclass)](
    classifier: Classifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
) -> tuple[Classifier, float]:
    """Return an unfitted copy with the C and gamma that cross-validate best, and its accuracy.

    The grid lies around the classifier's own settings. Of the settings that score within one standard error
    of the best, the one nearest to them wins, so that a lucky sample or two cannot pull the choice far.
    """
    X = as_features(X)
    weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
    svc = classifier if isinstance(classifier, SVC) else classifier.svc
    C, gamma = svc.C if np.isfinite(svc.C) else 100.0, replace(svc, C=1.0).kernel_on(X).gamma
    X, labels, weight = thinned(X, labels, weight, MAX_TUNING_SAMPLES, seed)
    grid = product(C_FACTORS, (1.0,) if svc.kernel == "linear" else GAMMA_FACTORS)
    scored: list[tuple[Classifier, float]] = []
    for C_factor, gamma_factor in sorted(grid, key=lambda factors: np.abs(np.log(factors)).sum()):
        tried = replace(svc, C=C * C_factor, gamma=gamma * gamma_factor)
        candidate: Any = tried if isinstance(classifier, SVC) else replace(classifier, svc=tried)
        try:
            scored.append((candidate, cross_validate(candidate, X, labels, weight, folds=folds, seed=seed)))
        except FitError:
            if not scored:  # the classifier's own settings failed, so the fault is not an extreme grid point
                raise
    best = max(accuracy for _, accuracy in scored)
    # Laplace's rule, because no errors in twenty samples does not mean a standard error of 0.
    smoothed = (best * len(X) + 1) / (len(X) + 2)
    error = (smoothed * (1 - smoothed) / len(X)) ** 0.5
    return next(pair for pair in scored if pair[1] >= best - error)


def thinned(
    X: Array, y: Labels, weight: Array, max_samples: int, seed: int = 0
) -> tuple[Array, Labels, Array]:
    """Subsample each class, and reweight so that it keeps its total weight and C keeps its meaning."""
    if len(X) <= max_samples:
        return X, y, weight
    members = _shuffled_classes(y, weight, seed)
    kept = [rows[: max(max_samples // len(members), 2)] for rows in members]
    scaled = [weight[k] * weight[m].sum() / weight[k].sum() for k, m in zip(kept, members, strict=True)]
    rows = np.concatenate(kept)
    return X[rows], y[rows], np.concatenate(scaled)


def _shuffled_classes(labels: Labels, weight: Array, seed: int) -> list[Indices]:
    rng = np.random.default_rng(seed)
    return [rng.permutation(np.flatnonzero((labels == c) & (weight > 0))) for c in classes_of(labels, weight)]
