"""A first guess for very many samples: the optimum when all samples in a cell of a grid must move as one.

That is the same problem on far fewer samples, and its own first guess comes from a coarser grid. Only the
cells that the margin cuts are then left to put right.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sealseg.svm.descent import Descent, Problem
from sealseg.svm.gram import Factored
from sealseg.svm.guesses import guess_by_splitting
from sealseg.svm.samples import Array, Indices
from sealseg.svm.solver import finish

GRID_FEATURES = 8  # with more, a cell's samples have little in common
SMALL = 600  # samples that need no coarser grid
COARSE = 0.1  # how far a coarse optimum may break the KKT conditions
COARSER = 3  # samples to a cell, on average, from each level to the next


def z_order(X: Array, linear: Array, bound: Array) -> tuple[Indices, NDArray[np.int64]]:
    """Return an order of the samples, and in it their keys, whose leading bits name ever smaller cells."""
    # Samples belong in one cell only if their linear terms are alike too. A class's terms are all equal.
    varied = any(len(side) and np.ptp(side) for side in (linear[bound > 0], linear[bound < 0]))
    columns = np.vstack([linear, X.T]) if varied else np.ascontiguousarray(X.T)
    spans = np.ptp(columns, axis=1)
    bits = min(48 // len(columns), 10)
    cells = ((columns.T - columns.min(axis=1)) * ((2**bits - 1) / np.where(spans, spans, 1))).T.astype(int)
    spaced = sum((np.arange(2**bits) >> bit & 1) << bit * len(columns) for bit in range(bits))
    keys = (bound < 0).astype(np.int64) << 48  # in a cell, all bounds have one sign
    for shift, cell in enumerate(cells):
        keys |= np.take(spaced, cell) << shift
    order = np.argsort(keys)
    return order, keys[order]


def guess_by_cells(problem: Problem, curve: NDArray[np.int64], form: str) -> Descent:
    """Return a guess for one program with a factor. `curve` holds its samples' sorted keys from `z_order`."""
    assert isinstance(problem.K, Factored)
    bound = problem.bound[0]
    if len(bound) <= SMALL:
        return guess_by_splitting(problem)
    jumps = curve[1:] ^ curve[:-1]  # the higher its first bit, the larger the cells that a step leaves
    level = int(np.partition(jumps, -len(bound) // COARSER)[-len(bound) // COARSER]).bit_length()
    first = np.flatnonzero(np.append(1, jumps >> min(level, 48)))
    if len(first) <= 4 * COARSER:
        return guess_by_splitting(problem)
    sizes, summed = np.diff(first, append=len(bound)), np.add.reduceat(bound, first)
    means = np.array([np.add.reduceat(row * bound, first) for row in (*problem.linear, *problem.K.factor[0])])
    means /= summed
    coarse = replace(problem, K=Factored(means[None, 1:]), linear=means[:1], bound=summed[None])
    (found,) = finish(guess_by_cells(coarse, curve[first], form), form, COARSE)
    return Descent(problem, np.repeat(found.beta / summed, sizes) * problem.bound)
