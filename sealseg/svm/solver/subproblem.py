"""The quadratic program on one working set, and solvers for its Newton systems."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cvxopt import blas, lapack, matrix

from sealseg.svm.samples import Array
from sealseg.svm.solver.gram import Block, LowRank

LinearMap = Callable[[Array], Array]
NewtonSolver = Callable[[Array, float], tuple[Array, float]]

# Added to the diagonal of each Newton system, as a share of K's scale, because K is usually singular.
# It only damps the steps: cvxopt measures its residuals on the true problem.
DAMPING = 1e-11


@dataclass(frozen=True)
class Subproblem:
    """The best change d to the weights β of a working set, while all other weights stay as they are.

    minimize    ½ dᵀK d + gradientᵀd
    subject to  β + d between 0 and bound,  and Σ d = 0 if `balanced`
    """

    K: Block
    gradient: Array
    beta: Array
    bound: Array
    balanced: bool

    @cached_property
    def low(self) -> Array:
        return np.minimum(self.bound, 0)

    @cached_property
    def high(self) -> Array:
        return np.maximum(self.bound, 0)

    @cached_property
    def typical_weight(self) -> float:
        """The mean size of the nonzero weights, or else a size that moves a decision value by a few units."""
        if count := np.count_nonzero(self.beta):
            return float(np.abs(self.beta).sum() / count)
        return float(min(np.abs(self.bound).mean(), 3 / self.K.diagonal.mean()))

    def objective(self, beta: Array) -> float:
        """Return the objective at new weights. It is 0 at the old ones, so a negative value is progress."""
        change = beta - self.beta
        return float(change @ (self.K.times(change) / 2 + self.gradient))


def bordered_solver(K: Block, diagonal: Array, balanced: bool) -> NewtonSolver:
    """Return the function (r, s) -> (x, b) that solves (K + diagonal) x + b = r with Σ x = s.

    If not `balanced`, there is no constraint on the sum, and b is 0.
    """
    scale = float(K.diagonal.max()) or 1.0
    diagonal = diagonal + DAMPING * scale
    # With the sum fixed, adding a constant to all of K only shifts b, and it improves K's conditioning.
    constant = scale if balanced else 0.0
    if isinstance(K, LowRank) and K.thin:
        solve = _woodbury(np.vstack([K.factor, np.full(len(diagonal), np.sqrt(constant))]), diagonal)
    else:
        solve = cholesky_solver(K.matrix, diagonal, constant)
    if not balanced:
        return lambda right, _total: (solve(right), 0.0)
    border = solve(np.ones(len(diagonal)))
    border_sum = border.sum()

    def bordered(right: Array, total: float) -> tuple[Array, float]:
        x = solve(right)
        bias = (x.sum() - total) / border_sum
        return x - bias * border, float(bias + constant * total)

    return bordered


def _woodbury(factor: Array, diagonal: Array) -> LinearMap:
    """Return (FᵀF + D)⁻¹ = D⁻¹ - D⁻¹Fᵀ (I + F D⁻¹Fᵀ)⁻¹ F D⁻¹ as a function. F is overwritten."""
    root = diagonal**-0.5
    factor *= root
    inner = cholesky_solver(factor @ factor.T, 1.0)
    return lambda right: root * (root * right - factor.T @ inner(factor @ (root * right)))


def cholesky_solver(square: Array, diagonal: Array | float, constant: float = 0.0) -> LinearMap:
    """Return the function that solves (square + diagonal + constant) x = r. Every entry gets the constant."""
    triangle = matrix(square.ravel(), square.shape)
    entries = np.asarray(triangle).ravel("F")  # a view of cvxopt's memory
    entries += constant
    entries[:: len(square) + 1] += diagonal
    lapack.potrf(triangle)

    def solve(right: Array) -> Array:
        x = matrix(right)
        blas.trsv(triangle, x, "L", "N")
        blas.trsv(triangle, x, "L", "T")
        return np.asarray(x).ravel()

    return solve
