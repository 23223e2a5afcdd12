"""A low-rank factor of the Gram matrix, by pivoted Cholesky decomposition (Fine and Scheinberg, 2001).

A smooth kernel on colors needs one or two hundred rows, however many samples there are.
"""

import numpy as np

from sealseg.svm.kernels import InnerProduct, chunks
from sealseg.svm.samples import Array
from sealseg.svm.solver.gram import MAX_STORED_ENTRIES

MAX_RANK = 600  # above this, a factor is no cheaper than the kernel itself
CHEAP_RANK = 100  # up to this rank, rows cost so little that the error is taken far below the limit
EARLY_EXIT_RANK = 24  # at this rank, give up if the error is falling too slowly to reach the limit
MAX_PIVOT_CANDIDATES = 1000  # samples that are searched for pivots at a time


def pivoted_cholesky(kernel: InnerProduct, X: Array, error: float) -> Array | None:
    """Return F with FᵀF within `error` of every entry of a Mercer kernel's matrix, if a small one exists."""
    residual = kernel.diagonal(X)  # the diagonal of K - FᵀF, which bounds all its entries
    error = float(np.clip(error, 2e-12 * residual.max(), 2e-4 * residual.max()))
    max_rank = min(MAX_RANK, len(X) // 3, MAX_STORED_ENTRIES // len(X))
    factor, rank = np.empty((0, len(X))), 0
    candidates = np.arange(0, len(X), len(X) // MAX_PIVOT_CANDIDATES + 1)
    while residual.max() > error:
        pivots, triangle = _pivots(
            kernel, X[candidates], factor[:rank, candidates], 0.7 * error, max_rank - rank
        )
        if not pivots:
            return None
        if not rank:  # single precision halves the work, and is accurate enough if no pivot is small
            single = min(error, triangle[-1, -1] ** 2) > 5e-5 * residual.max()
            factor = np.empty((max_rank, len(X)), np.float32 if single else np.float64)
        values, known = kernel.against(X[candidates[pivots]]), factor[:rank, candidates[pivots]].T
        inverse, new = np.linalg.inv(triangle).astype(factor.dtype), slice(rank, rank + len(pivots))
        for part in chunks(len(X), new.stop):
            rest = values(X[part]).T.astype(factor.dtype, copy=False)
            if rank:
                rest -= known @ factor[:rank, part]
            factor[new, part] = rows = inverse @ rest
            residual[part] -= np.einsum("ij,ij->j", rows, rows)
        rank, worst = new.stop, np.flatnonzero(residual > error)
        candidates = worst[np.argsort(-residual[worst])[:: len(worst) // MAX_PIVOT_CANDIDATES + 1]]
    return factor[:rank]


def _pivots(kernel: InnerProduct, X: Array, known: Array, error: float, room: int) -> tuple[list[int], Array]:
    """Extend the `known` rows of the factor on X. Return the new pivots and their triangular block.

    There are no pivots if more than `room` would be needed.
    """
    values, rank = kernel.against(X), len(known)
    factor = np.empty((rank + room, len(X)))
    factor[:rank] = known
    residual = kernel.diagonal(X) - np.einsum("ij,ij->j", factor[:rank], factor[:rank])
    pivots: list[int] = []
    start = residual.mean()
    fine_error = max(error / 100, 1e-12 * residual.max()) if not rank else error
    while residual[pivot := int(residual.argmax())] > (fine_error if rank < min(CHEAP_RANK, room) else error):
        # The error's decay slows down, so if it lags a geometric decay to the limit, it will not catch up.
        if rank == EARLY_EXIT_RANK and residual.mean() > start * (error / start) ** (rank / len(factor)):
            return [], known
        if rank == len(factor):
            return [], known
        row = values(X[pivot, None])[0] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = row / np.sqrt(residual[pivot])
        residual -= factor[rank] ** 2
        pivots.append(pivot)
        rank += 1
    return pivots, np.tril(factor[len(known) : rank, pivots].T)
