"""A warm start for very many samples: the optimum when all samples in a cell of a grid must move together.

That is the same problem on far fewer samples, and its own warm start comes from a coarser grid. Afterwards,
only the cells that the margin passes through are left to correct.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sealseg.svm.samples import Array, Indices
from sealseg.svm.solver.admm import admm_start
from sealseg.svm.solver.decomposition import solve
from sealseg.svm.solver.gram import LowRank
from sealseg.svm.solver.iterate import Iterate, Problem

MAX_GRID_FEATURES = 8  # with more, the samples in a cell have little in common
MAX_COARSEST_SAMPLES = 600  # a problem this small needs no coarser grid
COARSE_TOLERANCE = 0.1  # on the KKT conditions of a coarse problem
SAMPLES_PER_CELL = 3  # on average, from each level to the next
KEY_BITS = 48


def z_order(X: Array, linear: Array, bound: Array) -> tuple[Indices, NDArray[np.int64]]:
    """Return the samples' order along a Z-order curve, and their sorted Morton keys.

    The more leading bits two keys share, the smaller the cell that holds both samples.
    """
    # Samples belong in one cell only if their linear terms are alike too. Within a class they are all equal.
    varied = any(len(side) and np.ptp(side) for side in (linear[bound > 0], linear[bound < 0]))
    columns = np.vstack([linear, X.T]) if varied else np.ascontiguousarray(X.T)
    spans = np.ptp(columns, axis=1)
    bits = min(KEY_BITS // len(columns), 10)
    cells = ((columns.T - columns.min(axis=1)) * ((2**bits - 1) / np.where(spans, spans, 1))).T.astype(int)
    # Each possible coordinate with its bits spread out, so that the coordinates of a sample interleave.
    spaced = sum((np.arange(2**bits) >> bit & 1) << bit * len(columns) for bit in range(bits))
    keys = (bound < 0).astype(np.int64) << KEY_BITS  # so that all bounds in a cell have one sign
    for shift, cell in enumerate(cells):
        keys |= np.take(spaced, cell) << shift
    order = np.argsort(keys)
    return order, keys[order]


def multilevel_start(problem: Problem, keys: NDArray[np.int64], form: str) -> Iterate:
    """Return a rough solution of a low-rank problem whose samples are in `z_order`, with these keys."""
    assert isinstance(problem.K, LowRank)
    bound = problem.bound
    if len(bound) <= MAX_COARSEST_SAMPLES:
        return admm_start(problem)
    # The highest bit in which neighboring keys differ gives the largest cells that separate the two samples.
    jumps, rank = keys[1:] ^ keys[:-1], -len(bound) // SAMPLES_PER_CELL
    level = int(np.partition(jumps, rank)[rank]).bit_length()
    starts = np.flatnonzero(np.append(1, jumps >> min(level, KEY_BITS)))
    if len(starts) <= 4 * SAMPLES_PER_CELL:
        return admm_start(problem)
    sizes, cell_bound = np.diff(starts, append=len(bound)), np.add.reduceat(bound, starts)
    means = np.array([np.add.reduceat(row * bound, starts) for row in (problem.linear, *problem.K.factor)])
    means /= cell_bound
    coarse = replace(problem, K=LowRank(means[1:]), linear=means[0], bound=cell_bound)
    solution = solve(multilevel_start(coarse, keys[starts], form), form, COARSE_TOLERANCE)
    return Iterate(problem, np.repeat(solution.beta / cell_bound, sizes) * bound)
