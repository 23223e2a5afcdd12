"""Seeded problems, and the optimality conditions that any right answer meets."""

import numpy as np


def two_classes(count=120, features=3, seed=0):
    """Return overlapping classes with a curved boundary, labeled -1 and +1."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, features))
    return X, np.where(X[:, 0] + X[:, 1] ** 2 + random.normal(0, 0.5, count) > 1, 1, -1)


def pixels(count, seed=0):
    """Return colors / 255 of blue ink, thin to thick, against paper and print. Many are equal."""
    random = np.random.default_rng(seed)
    y = random.choice([-1, 1], count)
    ink = np.where(y[:, None] > 0, [170, 150, 60], [200, 200, 200])
    colors = 245 - ink * random.random((count, 1)) ** 2 + random.normal(0, 2, (count, 3))
    return colors.round() / 255, y


def blobs(classes, each=25, spread=0.25, seed=0):
    """Return round classes on a circle, so that a line cuts each from the rest."""
    y = np.repeat(np.arange(classes), each)
    angle = 2 * np.pi * y / classes
    centers = 3 * np.column_stack([np.cos(angle), np.sin(angle)])
    return centers + np.random.default_rng(seed).normal(0, spread, centers.shape), y


def weights_of(fitted, count):
    beta = np.zeros(count)
    beta[fitted.support_] = fitted.dual_coef_[0]
    return beta


def kkt_violation(svc, X, y):
    """Return by how much a classifier breaks any condition of the optimum."""
    alpha, margin = weights_of(svc, len(X)) * y, svc.decision_function(X) * y
    return max(
        abs(alpha @ y),
        -alpha.min(),
        alpha.max() - svc.C,
        (1 - margin)[alpha < svc.C * (1 - 1e-9)].max(initial=0),
        (margin - 1)[alpha > 0].max(initial=0),
    )
