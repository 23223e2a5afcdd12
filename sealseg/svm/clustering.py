"""Support vector clustering (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).

With the kernel exp(-q |x - z|²), the SVDD sphere maps back to several separate regions of the input
space. Two samples are linked when the segment between them stays inside the sphere, and the clusters are
the connected components. The samples outside, the bounded support vectors, go to the nearest cluster.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.svm.clustering_search import Trial, search
from sealseg.svm.estimator import Estimator
from sealseg.svm.kernels import chunks
from sealseg.svm.machine import Machine
from sealseg.svm.samples import Array, FitError, Indices, Samples, as_features, as_weights
from sealseg.svm.svdd import SPHERE_TOLERANCE, DataDescription

MAX_FRONTIER = 256  # samples of the breadth-first search whose links are tested at once


@dataclass(eq=False)
class SupportVectorClustering(Estimator):
    """Find clusters of any shape. A larger `q` splits them, and `p` is the share of outliers, 1 / (N C).

    Either is searched for if it is not given, and `q_` and `p_` say what was used. `labels_` numbers the
    clusters by their total sample weight, largest first.
    """

    _estimator_type = "clusterer"

    q: float | None = None
    p: float | None = None
    segment_points: int = 20

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters. `y` is ignored, as scikit-learn passes it to every step of a pipeline."""
        if self.segment_points < 1:
            raise FitError("segment_points must be 1 or more.")
        X = as_features(X)
        weight = as_weights(sample_weight, len(X))
        distinct = Samples.merged(X, np.zeros(len(X)), weight)
        if self.q is None or self.p is None:
            self.q_, self.p_ = search(distinct, self.q, self.p, self._trial)
        else:
            self.q_, self.p_ = self.q, self.p
        self.description_ = DataDescription(gamma=self.q_, outliers=self.p_).fit(X, sample_weight=weight)
        depth = self.description_.decision_function(distinct.X)
        self.n_features_in_, self.inside_ = (
            X.shape[1],
            distinct.X[depth >= min(-SPHERE_TOLERANCE, depth.max())],
        )
        self.inside_labels_ = _components(self.description_.machine_, self.inside_, self.segment_points)
        labels = self.predict(X)
        ranks = np.argsort(np.argsort(-np.bincount(labels, weight), kind="stable"))
        self.labels_, self.inside_labels_ = ranks[labels], ranks[self.inside_labels_]
        self.n_clusters_ = len(ranks)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Indices:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: ArrayLike) -> Indices:
        """Return the cluster of the nearest sample inside the sphere."""
        X = self._features(X)
        nearest = np.empty(len(X), np.intp)
        for rows in chunks(len(X), len(self.inside_)):
            nearest[rows] = _squared_distances(X[rows], self.inside_).argmin(axis=1)
        return self.inside_labels_[nearest]

    def _trial(self, X: Array, weight: Array, q: float, p: float) -> Trial:
        fitted = replace(self, q=q, p=p).fit(X, sample_weight=weight)
        on_sphere = np.abs(fitted.description_.decision_function(X)) < SPHERE_TOLERANCE
        return Trial(q, p, int(on_sphere.sum()), len(X), np.bincount(fitted.inside_labels_))


def _components(sphere: Machine, X: Array, points: int) -> Indices:
    """Label connected components by breadth-first search, which tests only links to unlabeled samples."""
    # Test the middle first, because that is where a segment between two clusters leaves the sphere.
    stops = sorted((n / (points + 1) for n in range(1, points + 1)), key=lambda t: abs(t - 0.5))
    labels = np.full(len(X), -1)
    while (labels < 0).any():
        cluster, queue = labels.max() + 1, np.array([labels.argmin()])
        labels[queue] = cluster
        while len(queue) and len(rest := np.flatnonzero(labels < 0)):
            reached = rest[_linked(sphere, X[queue[:MAX_FRONTIER]], X[rest], stops)]
            labels[reached] = cluster
            queue = np.concatenate([queue[MAX_FRONTIER:], reached])
    return labels


def _linked(sphere: Machine, starts: Array, ends: Array, stops: list[float]) -> NDArray[np.bool_]:
    """Tell which ends are linked to any start: their segment is inside the sphere at each t in `stops`.

    For the Gaussian kernel, one matrix product tests one t on all segments, because

        K((1 - t) a + t b, z) = K(a, z)^(1 - t) K(b, z)^t exp(q t (1 - t) |a - b|²)
    """
    q, level = sphere.kernel.gamma, (1 - SPHERE_TOLERANCE) / 2 - sphere.bias
    from_starts = -q * _squared_distances(starts, sphere.vectors)
    linked = np.zeros(len(ends), bool)
    for part in chunks(len(ends), MAX_FRONTIER // 2):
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
