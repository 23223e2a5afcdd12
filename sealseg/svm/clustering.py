"""Support vector clustering (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).

The data description's sphere, with the kernel exp(-q |x - z|²), has several pieces in the samples'
own space. Two samples are linked when the segment between them stays inside the sphere, and a cluster
is all that links join. The samples outside, the bounded support vectors, go to the nearest cluster.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.errors import TrainingError
from sealseg.svm.description import SKIN, DataDescription
from sealseg.svm.kernels import chunks
from sealseg.svm.machine import Machine, check_fitted
from sealseg.svm.samples import Array, Indices, Samples, as_features, as_weights

FRONT = 256  # samples whose links are tested at once


@dataclass(eq=False)
class SupportVectorClustering:
    """Find clusters of any shape. A larger `q` splits them, and `p` is the share of outliers, 1 / (N C).

    `labels_` numbers the clusters from the heaviest down.
    """

    q: float = 1.0
    p: float = 0.1
    segment_points: int = 20

    def fit(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        if self.segment_points < 1:
            raise TrainingError("segment_points must be 1 or more.")
        X = as_features(X)
        weight = as_weights(sample_weight, len(X))
        self.description_ = DataDescription(gamma=self.q, outliers=self.p).fit(X, weight)
        distinct = Samples.merged(X, np.zeros(len(X)), weight).X
        depth = self.description_.decision_function(distinct)
        self.inside_ = distinct[depth >= min(-SKIN, depth.max())]
        self.inside_labels_ = _components(self.description_.machine_, self.inside_, self.segment_points)
        labels = self.predict(X)
        ranks = np.argsort(np.argsort(-np.bincount(labels, weight), kind="stable"))
        self.labels_, self.inside_labels_ = ranks[labels], ranks[self.inside_labels_]
        self.n_clusters_ = len(ranks)
        return self

    def fit_predict(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Indices:
        return self.fit(X, sample_weight).labels_

    def predict(self, X: ArrayLike) -> Indices:
        """Return the cluster of the nearest sample inside the sphere."""
        check_fitted(self, "inside_")
        X = as_features(X, self.inside_.shape[1])
        nearest = np.empty(len(X), np.intp)
        for rows in chunks(len(X), len(self.inside_)):
            nearest[rows] = _squared_distances(X[rows], self.inside_).argmin(axis=1)
        return self.inside_labels_[nearest]


def _components(sphere: Machine, X: Array, points: int) -> Indices:
    """Flood each cluster from one sample. No pair is tested once both ends are known to be in it."""
    # From the middle outward, because that is where a segment between two clusters leaves the sphere.
    stops = sorted(np.arange(1, points + 1) / (points + 1), key=lambda t: abs(t - 0.5))
    labels = np.full(len(X), -1)
    while (labels < 0).any():
        cluster, waiting = labels.max() + 1, np.array([labels.argmin()])
        labels[waiting] = cluster
        while len(waiting) and len(rest := np.flatnonzero(labels < 0)):
            reached = rest[_linked(sphere, X[waiting[:FRONT]], X[rest], stops)]
            labels[reached] = cluster
            waiting = np.concatenate([waiting[FRONT:], reached])
    return labels


def _linked(sphere: Machine, starts: Array, ends: Array, stops: list[float]) -> NDArray[np.bool_]:
    """Tell which ends have a segment from any start that is inside the sphere at every stop t.

    For the Gaussian kernel, one matrix product tests a stop on all segments, because

        K((1 - t) a + t b, z) = K(a, z)^(1 - t) K(b, z)^t exp(q t (1 - t) |a - b|²)
    """
    q, level = sphere.kernel.gamma, (1 - SKIN) / 2 - sphere.bias
    from_starts = -q * _squared_distances(starts, sphere.vectors)
    linked = np.zeros(len(ends), bool)
    for part in chunks(len(ends), FRONT // 2):
        alive = np.arange(len(ends))[part]
        from_ends = -q * _squared_distances(ends[part], sphere.vectors)
        lengths = -q * _squared_distances(ends[part], starts)
        inside = np.ones(lengths.shape, bool)
        for t in stops:
            sums = np.exp(t * from_ends) @ (np.exp((1 - t) * from_starts) * sphere.weights).T
            inside &= sums > level * np.exp(t * (1 - t) * lengths)
            kept = inside.any(axis=1)
            if not kept.all():
                alive, from_ends, lengths, inside = alive[kept], from_ends[kept], lengths[kept], inside[kept]
            if not len(alive):
                break
        linked[alive] = True
    return linked


def _squared_distances(X: Array, Z: Array) -> Array:
    X, Z = X - Z[0], Z - Z[0]
    squares: Array = X @ (-2 * Z.T)
    squares += (Z**2).sum(axis=1)
    squares += (X**2).sum(axis=1)[:, None]
    return squares
