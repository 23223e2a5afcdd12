"""The matrix K of a kernel on the samples of each program in a stack, and the ways to hold it.

A whole K gives two things: its `block` on a working set, and the `pull` of a change to a few weights,
K[:, rows] @ change. `programs` says which of the stack are meant, and `rows` has a row for each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sealseg.svm.kernels import InnerProduct, chunks
from sealseg.svm.samples import Array, Indices
from sealseg.svm.stacks import times

MEMORY = 40_000_000  # numbers kept of one K: 320 MB


@dataclass(frozen=True)
class Factored:
    """K = FᵀF, where F has few rows and a column for each sample. Its stack holds one program."""

    factor: Array

    @cached_property
    def matrix(self) -> Array:
        return self.factor.mT @ self.factor

    @cached_property
    def diagonal(self) -> Array:
        return np.asarray(np.einsum("pij,pij->pj", self.factor, self.factor))

    @property
    def thin(self) -> bool:
        """Whether F is less work than K written out."""
        return bool(self.factor.shape[2] > max(2 * self.factor.shape[1], 64))

    @property
    def room(self) -> int:
        """The samples in a working set that costs a millisecond or two for each Newton system."""
        return min(30_000_000 // max(self.factor.shape[1], 1) ** 2, 3000)

    def times(self, beta: Array) -> Array:
        if not self.thin:
            return times(self.matrix, beta)
        return times(self.factor.mT, times(self.factor, beta))

    def pull(self, programs: Indices, rows: Indices, change: Array) -> Array:
        w = times(self.block(programs, rows).factor, change)
        return times(self.factor.mT, w.astype(self.factor.dtype))

    def block(self, programs: Indices, rows: Indices, rough: bool = False) -> "Factored":
        return Factored(self.factor.take(rows[0], axis=2).astype(np.float64, copy=False))

    def reduced(self) -> "Factored":
        """Return nearly the same K with a third of the rows, if there is one: a working set spans little."""
        rank = self.factor.shape[1]
        if rank < 100 or not self.thin:
            return self
        basis = np.linalg.qr(self.factor @ self.factor[:, : rank // 3].mT).Q
        fewer = Factored(basis.mT @ self.factor)
        return fewer if fewer.diagonal.sum() > 0.9999 * self.diagonal.sum() else self


@dataclass(frozen=True)
class Dense:
    """K written out, for a working set."""

    matrix: Array

    @cached_property
    def factor(self) -> Array:
        """F for the positive part of K, which is all of it under Mercer's condition."""
        values, vectors = np.linalg.eigh(self.matrix)
        kept = (values > 1e-13 * np.abs(values).max()).any(axis=0)
        return np.asarray((vectors * np.sqrt(values.clip(0))[:, None]).mT[:, kept])

    @property
    def diagonal(self) -> Array:
        return self.matrix.diagonal(axis1=1, axis2=2)

    def times(self, beta: Array) -> Array:
        return times(self.matrix, beta)

    def block(self, programs: Indices, rows: Indices) -> "Dense":
        if len(self.matrix) == 1:
            return Dense(self.matrix.take(rows[0], axis=1).take(rows[0], axis=2))
        lines = (programs[:, None] * self.matrix.shape[1] + rows) * self.matrix.shape[1]
        return Dense(self.matrix.take(lines[..., None] + rows[:, None]))


Block = Factored | Dense


class OnDemand:
    """K computed row by row, for the samples that get a weight. Rows are kept while there is room.

    `members` names the sample behind each weight of each program, so that all of them share the rows.
    """

    def __init__(self, kernel: InnerProduct, X: Array, members: Indices, precision: type) -> None:
        self.kernel, self.X, self.members, self.values = kernel, X, members, kernel.against(X, precision)
        room = max(MEMORY * 8 // np.dtype(precision).itemsize // len(X), len(members), 16)
        self.kept: Array = np.empty((min(room, len(X)), len(X)), precision)
        self.slot, self.used = np.full(len(X), -1), 0

    def entries(self, samples: Indices, others: Indices) -> Array:
        """Return for each program the matrix between two sets of samples."""
        if len(samples) == 1 and samples.size > 1:
            return np.vstack([rows.take(others[0], axis=1) for _, rows in self._rows(samples[0])])[None]
        return self.kept.take(self._slots(samples)[..., None] * len(self.X) + others[:, None], mode="wrap")

    def pull(self, programs: Indices, rows: Indices, change: Array) -> Array:
        members, samples = self.members[programs], self.members[programs[:, None], rows]
        change = change.astype(self.kept.dtype)
        if len(programs) == 1:
            total = sum(
                (change[0, part] @ rows for part, rows in self._rows(samples[0])), np.zeros(len(self.X))
            )
            return total[members]
        total = np.zeros(members.shape)
        for column in range(rows.shape[1]):
            total += change[:, column, None] * self.entries(samples[:, column, None], members)[:, 0]
        return total

    def block(self, programs: Indices, rows: Indices, rough: bool = False) -> Block:
        samples = self.members[programs[:, None], rows]
        if rough:
            matrix = self.entries(samples, samples).astype(np.float64)
            # More than the entries' errors take from any eigenvalue, so the program stays convex.
            matrix.reshape(len(rows), -1)[:, :: rows.shape[1] + 1] *= 1 + 64 * np.finfo(self.kept.dtype).eps
        else:
            X = self.X[samples]
            matrix = self.kernel.against(X)(X)
        # The positive part bounds an indefinite objective from above, so a step on it still goes downhill.
        return Dense(matrix) if self.kernel.mercer else Factored(Dense(centered(matrix)).factor)

    def _rows(self, samples: Indices) -> Iterator[tuple[slice, Array]]:
        """Yield the rows of some samples, a few at a time."""
        if len(samples) <= len(self.kept):
            self._slots(samples)
        for part in chunks(len(samples), len(self.X)):
            yield part, self.kept[self._slots(samples[part])]

    def _slots(self, samples: Indices) -> Indices:
        """Return where the samples' rows are kept, after computing those that are missing."""
        if (missing := samples[self.slot[samples] < 0]).size:
            missing = np.unique(missing)
            if self.used + len(missing) > len(self.kept):
                self.slot[:], self.used, missing = -1, 0, np.unique(samples)
            new = self.kept[self.used : self.used + len(missing)]
            for part in chunks(len(missing), len(self.X), least=self.X.shape[1] // 2 + 8):
                new[part] = self.values(self.X[missing[part]])
            self.slot[missing] = self.used + np.arange(len(missing))
            self.used += len(missing)
        return self.slot[samples]


Gram = Factored | OnDemand


def precision_for(kernel: InnerProduct, X: Array, members: Indices, bound: Array, error: float) -> type:
    """Return single precision, which halves the work, if the problem is large and that is within `error`."""
    worst = 5e-8 * np.linalg.norm(bound * kernel.diagonal(X)[members], axis=1).max()
    return np.float32 if len(X) > 500 and worst < error and np.abs(bound).min() > 1e-20 else np.float64


def centered(matrix: Array) -> Array:
    """Return K with the origin moved to the samples' mean, which changes no step with Σ dβ = 0."""
    matrix = matrix - matrix.mean(axis=-1, keepdims=True)
    return np.asarray(matrix - matrix.mean(axis=-2, keepdims=True))
