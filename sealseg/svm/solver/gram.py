"""The ways to hold the Gram matrix K.

The whole of K is a `Gram`, which offers `block(rows)` for K[rows][:, rows], and `columns_times(rows, change)`
for K[:, rows] @ change. The part of K on a working set is a `Block`, which is small enough to factorize.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sealseg.svm.kernels import InnerProduct, chunks
from sealseg.svm.samples import Array, Indices

MAX_STORED_ENTRIES = 40_000_000  # of one K or its factor, in double precision: 320 MB


@dataclass(frozen=True)
class LowRank:
    """K = FᵀF, where the factor F has few rows, and a column for each sample."""

    factor: Array

    @cached_property
    def matrix(self) -> Array:
        return np.asarray(self.factor.T @ self.factor)

    @cached_property
    def diagonal(self) -> Array:
        return np.asarray(np.einsum("ij,ij->j", self.factor, self.factor))

    @property
    def thin(self) -> bool:
        """Whether it is cheaper to work with F than with K."""
        rank, samples = self.factor.shape
        return bool(samples > max(2 * rank, 64))

    @property
    def cheap_working_set(self) -> int:
        """The size of a working set whose Newton system takes a millisecond or two."""
        return min(30_000_000 // max(len(self.factor), 1) ** 2, 3000)

    def times(self, beta: Array) -> Array:
        return np.asarray(self.factor.T @ (self.factor @ beta) if self.thin else self.matrix @ beta)

    def columns_times(self, rows: Indices, change: Array) -> Array:
        w = self.block(rows).factor @ change
        return np.asarray(self.factor.T @ w.astype(self.factor.dtype))

    def block(self, rows: Indices, from_cache: bool = False) -> LowRank:
        return LowRank(self.factor.take(rows, axis=1).astype(np.float64, copy=False))

    def reduced(self) -> LowRank:
        """Return K at a third of the rank if that loses almost nothing, as is common on a working set."""
        rank = len(self.factor)
        if rank < 100 or not self.thin:
            return self
        basis = np.linalg.qr(self.factor @ self.factor[: rank // 3].T).Q
        smaller = LowRank(basis.T @ self.factor)
        return smaller if smaller.diagonal.sum() > 0.9999 * self.diagonal.sum() else self


@dataclass(frozen=True)
class Dense:
    """K as a full matrix."""

    matrix: Array

    @cached_property
    def factor(self) -> Array:
        """F for the positive part of K, which is all of it under Mercer's condition."""
        values, vectors = np.linalg.eigh(self.matrix)
        kept = values > 1e-13 * np.abs(values).max()
        return np.asarray((vectors * np.sqrt(values.clip(0))).T[kept])

    @property
    def diagonal(self) -> Array:
        return self.matrix.diagonal()

    def times(self, beta: Array) -> Array:
        return np.asarray(self.matrix @ beta)

    def block(self, rows: Indices) -> Dense:
        return Dense(self.matrix.take(rows, axis=0).take(rows, axis=1))


Block = LowRank | Dense


class KernelCache:
    """K computed a row at a time, for the samples that get a weight. A full cache is emptied and refilled.

    `sample_of` gives the row of X for each weight. Regression has two weights a sample, which share a row.
    """

    def __init__(self, kernel: InnerProduct, X: Array, sample_of: Indices, precision: type) -> None:
        self.kernel, self.X, self.sample_of = kernel, X, sample_of
        self.compute_rows = kernel.against(X, precision)
        capacity = max(MAX_STORED_ENTRIES * 8 // np.dtype(precision).itemsize // len(X), 16)
        self.cache: Array = np.empty((min(capacity, len(X)), len(X)), precision)
        self.slot, self.used = np.full(len(X), -1), 0

    def columns_times(self, rows: Indices, change: Array) -> Array:
        change, total = change.astype(self.cache.dtype), np.zeros(len(self.X))
        for part, values in self._rows(self.sample_of[rows]):
            total += change[part] @ values
        return total[self.sample_of]

    def block(self, rows: Indices, from_cache: bool = False) -> Block:
        """Return K on some rows: computed in double precision, or read from the cache in its precision."""
        samples = self.sample_of[rows]
        if from_cache:
            parts = [values.take(samples, axis=1) for _, values in self._rows(samples)]
            matrix = np.vstack(parts).astype(np.float64)
            # Rounding errors can make an eigenvalue negative. This outweighs them and keeps K definite.
            matrix.flat[:: len(rows) + 1] *= 1 + 64 * np.finfo(self.cache.dtype).eps
        else:
            X = self.X[samples]
            matrix = self.kernel.against(X)(X)
        # The positive part bounds an indefinite objective from above, so a step on it still goes downhill.
        return Dense(matrix) if self.kernel.mercer else LowRank(Dense(centered(matrix)).factor)

    def _rows(self, samples: Indices) -> Iterator[tuple[slice, Array]]:
        """Yield the rows of some samples, a few at a time."""
        if len(samples) <= len(self.cache):
            self._slots(samples)  # computing all missing rows at once is faster
        for part in chunks(len(samples), len(self.X)):
            yield part, self.cache[self._slots(samples[part])]

    def _slots(self, samples: Indices) -> Indices:
        """Return where the samples' rows are in the cache, after computing those that are missing."""
        if (missing := samples[self.slot[samples] < 0]).size:
            missing = np.unique(missing)
            if self.used + len(missing) > len(self.cache):
                self.slot[:], self.used, missing = -1, 0, np.unique(samples)
            new = self.cache[self.used : self.used + len(missing)]
            for part in chunks(len(missing), len(self.X), min_rows=self.X.shape[1] // 2 + 8):
                new[part] = self.compute_rows(self.X[missing[part]])
            self.slot[missing] = self.used + np.arange(len(missing))
            self.used += len(missing)
        return np.asarray(self.slot[samples])


Gram = LowRank | KernelCache


def precision_for(kernel: InnerProduct, X: Array, sample_of: Indices, bound: Array, tolerance: float) -> type:
    """Return single precision, which halves the work, if the problem is large and its error is tolerable."""
    error = 5e-8 * np.linalg.norm(bound * kernel.diagonal(X)[sample_of])
    return np.float32 if len(X) > 500 and error < tolerance and np.abs(bound).min() > 1e-20 else np.float64


def centered(matrix: Array) -> Array:
    """Return K with the origin moved to the samples' mean, which changes no step that keeps Σ β."""
    matrix = matrix - matrix.mean(axis=1, keepdims=True)
    return np.asarray(matrix - matrix.mean(axis=0))
