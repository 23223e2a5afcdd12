"""The matrix K of a kernel on all samples, held in the cheapest way that is accurate enough."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sealseg.svm.kernels import InnerProduct, chunks, weighted_sums
from sealseg.svm.samples import Array, Indices

MAX_RANK = 600  # above this, a factor is no cheaper than the kernel itself
MAX_FACTOR = 40_000_000  # numbers in a factor: 320 MB
CHEAP_RANK = 100  # up to this, rows are added until the error is far below what was asked
POOL = 1000  # samples among which pivots are sought at a time


@dataclass(frozen=True)
class Factored:
    """K = FᵀF, where F has few rows and a column for each sample."""

    factor: Array

    @cached_property
    def matrix(self) -> Array:
        return self.factor.T @ self.factor

    @cached_property
    def scale(self) -> float:
        """The largest entry of K."""
        return float(np.einsum("ij,ij->j", self.factor, self.factor).max())

    def times(self, beta: Array, columns: Indices | slice = slice(None)) -> Array:
        precision = self.factor.dtype
        return np.asarray((self.factor[:, columns] @ beta).astype(precision) @ self.factor, np.float64)

    def block(self, rows: Indices) -> "Factored":
        return Factored(self.factor.take(rows, axis=1).astype(np.float64, copy=False))

    def reduced(self) -> "Factored":
        """Return nearly the same K with a third of the rows, if there is one: a working set spans little."""
        rows, columns = self.factor.shape
        if rows < 100 or columns < rows:
            return self
        basis = np.linalg.qr(self.factor @ self.factor[: rows // 3].T).Q
        fewer = basis.T @ self.factor
        close = np.vdot(fewer, fewer) > 0.9999 * np.vdot(self.factor, self.factor)
        return Factored(fewer) if close else self


@dataclass(frozen=True)
class Dense:
    """K written out, for a few samples."""

    matrix: Array

    @cached_property
    def factor(self) -> Array:
        """F for the positive part of K, which is all of it under Mercer's condition."""
        values, vectors = np.linalg.eigh(self.matrix)
        kept = values > 1e-13 * np.abs(values).max()
        return np.asarray((vectors[:, kept] * np.sqrt(values[kept])).T)

    @property
    def scale(self) -> float:
        return float(self.matrix.diagonal().max())

    def times(self, beta: Array) -> Array:
        return self.matrix @ beta

    def block(self, rows: Indices) -> "Dense":
        return Dense(self.matrix[np.ix_(rows, rows)])


Block = Factored | Dense


@dataclass(frozen=True)
class OnDemand:
    """K computed piece by piece."""

    kernel: InnerProduct
    X: Array
    mercer: bool = True

    @cached_property
    def scale(self) -> float:
        return float(np.abs(self.kernel.diagonal(self.X)).max())

    def times(self, beta: Array, columns: Indices | slice = slice(None)) -> Array:
        return weighted_sums(self.kernel, self.X, self.X[columns], beta)

    def block(self, rows: Indices) -> Block:
        matrix = self.kernel.against(self.X[rows])(self.X[rows])
        # The positive part bounds an indefinite objective from above, so a step on it still goes downhill.
        return Dense(matrix) if self.mercer else Factored(Dense(centered(matrix)).factor)


Gram = Factored | OnDemand


def centered(matrix: Array) -> Array:
    """Return K with the origin moved to the samples' mean, which changes no step with Σ dβ = 0."""
    return np.asarray(matrix - matrix.mean(axis=0) - matrix.mean(axis=1)[:, None] + matrix.mean())


def gram_of(kernel: InnerProduct, X: Array, error: float) -> Gram:
    """Return the matrix of a Mercer kernel, as a factor if a small one is within `error` of every entry.

    This is Cholesky's method with pivoting, stopped early (Fine and Scheinberg, 2001). A smooth kernel
    on colors needs one or two hundred rows, however many samples there are.
    """
    if kernel.name == "linear":
        return Factored(np.ascontiguousarray(X.T))
    if len(X) < POOL / 2:
        return OnDemand(kernel, X)
    missing = kernel.diagonal(X)  # the diagonal of K - FᵀF, which bounds all its entries
    error = float(np.clip(error, 2e-12 * missing.max(), 2e-4 * missing.max()))
    most = min(MAX_RANK, len(X) // 3, MAX_FACTOR // len(X))
    factor, rank = np.empty((0, len(X))), 0
    pool = np.arange(0, len(X), len(X) // POOL + 1)
    while missing.max() > error:
        pivots, triangle = _pivots(kernel, X[pool], factor[:rank, pool], 0.7 * error, most - rank)
        if not pivots:
            return OnDemand(kernel, X)
        if not rank:  # single precision halves the work, and will do if no pivot is small
            single = min(error, triangle[-1, -1] ** 2) > 5e-5 * missing.max()
            factor = np.empty((most, len(X)), np.float32 if single else np.float64)
        values, known = kernel.against(X[pool[pivots]]), factor[:rank, pool[pivots]].T
        inverse, new = np.linalg.inv(triangle).astype(factor.dtype), slice(rank, rank + len(pivots))
        for part in chunks(len(X), new.stop):
            rest = values(X[part]).T.astype(factor.dtype, copy=False)
            if rank:
                rest -= known @ factor[:rank, part]
            factor[new, part] = rows = inverse @ rest
            missing[part] -= np.einsum("ij,ij->j", rows, rows)
        rank, worst = new.stop, np.flatnonzero(missing > error)
        pool = worst[np.argsort(-missing[worst])[:: len(worst) // POOL + 1]]
    return Factored(factor[:rank])


def _pivots(kernel: InnerProduct, X: Array, known: Array, error: float, room: int) -> tuple[list[int], Array]:
    """Return the samples that explain the rest of X, with their triangle; none if they are too many."""
    values, rank = kernel.against(X), len(known)
    factor = np.empty((rank + room, len(X)))
    factor[:rank] = known
    missing = kernel.diagonal(X) - np.einsum("ij,ij->j", factor[:rank], factor[:rank])
    pivots: list[int] = []
    least = max(error / 100, 1e-12 * missing.max()) if not rank else error
    while missing[pivot := int(missing.argmax())] > (least if rank < min(CHEAP_RANK, room) else error):
        if rank == len(factor):
            return [], known
        row = values(X[pivot, None])[0] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = row / np.sqrt(missing[pivot])
        missing -= factor[rank] ** 2
        pivots.append(pivot)
        rank += 1
    return pivots, np.tril(factor[len(known) : rank, pivots].T)
