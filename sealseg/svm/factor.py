"""A low-rank factor of a kernel's matrix, by Cholesky's method with pivoting (Fine and Scheinberg, 2001).

A smooth kernel on colors needs one or two hundred rows, however many samples there are.
"""

import numpy as np

from sealseg.svm.gram import MEMORY
from sealseg.svm.kernels import InnerProduct, chunks
from sealseg.svm.samples import Array

MAX_RANK = 600  # above this, a factor is no cheaper than the kernel itself
CHEAP_RANK = 100  # up to this, rows are added until the error is far below what was asked
TRIAL_RANK = 24  # by this, the error's fall shows whether it can reach its goal
POOL = 1000  # samples among which pivots are sought at a time


def factor_of(kernel: InnerProduct, X: Array, error: float) -> Array | None:
    """Return F with FᵀF within `error` of every entry of a Mercer kernel's matrix, if a small one exists."""
    missing = kernel.diagonal(X)  # the diagonal of K - FᵀF, which bounds all its entries
    error = float(np.clip(error, 2e-12 * missing.max(), 2e-4 * missing.max()))
    most = min(MAX_RANK, len(X) // 3, MEMORY // len(X))
    factor, rank = np.empty((0, len(X))), 0
    pool = np.arange(0, len(X), len(X) // POOL + 1)
    while missing.max() > error:
        pivots, triangle = _pivots(kernel, X[pool], factor[:rank, pool], 0.7 * error, most - rank)
        if not pivots:
            return None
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
    return factor[:rank]


def _pivots(kernel: InnerProduct, X: Array, known: Array, error: float, room: int) -> tuple[list[int], Array]:
    """Return the samples that explain the rest of X, with their triangle; none if they are too many."""
    values, rank = kernel.against(X), len(known)
    factor = np.empty((rank + room, len(X)))
    factor[:rank] = known
    missing = kernel.diagonal(X) - np.einsum("ij,ij->j", factor[:rank], factor[:rank])
    pivots: list[int] = []
    start = missing.mean()
    least = max(error / 100, 1e-12 * missing.max()) if not rank else error
    while missing[pivot := int(missing.argmax())] > (least if rank < min(CHEAP_RANK, room) else error):
        # The error falls ever more slowly, so one that is behind an even pace will not catch up.
        behind = rank == TRIAL_RANK and missing.mean() > start * (error / start) ** (rank / len(factor))
        if behind or rank == len(factor):
            return [], known
        row = values(X[pivot, None])[0] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = row / np.sqrt(missing[pivot])
        missing -= factor[rank] ** 2
        pivots.append(pivot)
        rank += 1
    return pivots, np.tril(factor[len(known) : rank, pivots].T)
