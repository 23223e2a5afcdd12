"""What a working set is asked, and the linear systems that answer it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cvxopt import blas, lapack, matrix

from sealseg.svm.gram import Block, Factored
from sealseg.svm.samples import Array, Indices
from sealseg.svm.stacks import dot, summed, times

Map = Callable[[Array], Array]
Newton = Callable[[Array, Array], tuple[Array, Array]]

# Added to the diagonal of each Newton system, as a share of K's scale, because K is singular as a rule.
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
    def unit(self) -> Array:
        """The size of a usual weight, or before there is any, of one that moves its own value by about 1."""
        count = summed(self.beta != 0)
        first = np.minimum(np.abs(self.bound).mean(axis=1), 3 / self.K.diagonal.mean(axis=1))[:, None]
        return np.where(count, summed(np.abs(self.beta)) / count, first)

    def cost(self, beta: Array) -> Array:
        change = beta - self.beta
        return dot(change, self.K.times(change) / 2 + self.gradient)

    def of(self, programs: Indices) -> "Subproblem":
        """Return the same for some programs of the stack."""
        if len(programs) == len(self.beta):
            return self
        K = self.K.block(programs, np.indices(self.beta[programs].shape)[1])
        return Subproblem(
            K, self.gradient[programs], self.beta[programs], self.bound[programs], self.balanced
        )


def bordered_solver(K: Block, diagonal: Array, balanced: bool) -> Newton:
    """Return the function (r, s) -> (x, b) that solves (K + diagonal) x + b = r with Σ x = s.

    s and b hold one number for each program, or none if not `balanced`.
    """
    scale = K.diagonal.max(axis=1, keepdims=True)
    scale[scale == 0] = 1
    diagonal = diagonal + DAMPING * scale
    # Adding a constant to K only shifts b, and keeps it regular in the direction that the sum pins down.
    lift = scale * balanced
    if isinstance(K, Factored) and K.thin:
        constant = np.broadcast_to(lift**0.5, diagonal.shape)[:, None]
        solve = _woodbury(np.concatenate([K.factor, constant], axis=1), diagonal)
    else:
        solve = cholesky(K.matrix, diagonal, lift)
    if not balanced:
        return lambda right, nothing: (solve(right), nothing)
    border = solve(np.ones(diagonal.shape))
    weight = summed(border)

    def bordered(right: Array, total: Array) -> tuple[Array, Array]:
        x = solve(right)
        bias = (summed(x) - total) / weight
        return x - bias * border, bias + lift * total

    return bordered


def _woodbury(factor: Array, diagonal: Array) -> Map:
    """(FᵀF + D)⁻¹ = D⁻¹ - D⁻¹Fᵀ (I + F D⁻¹Fᵀ)⁻¹ F D⁻¹"""
    root = diagonal**-0.5
    factor *= root[:, None]
    inner = cholesky(factor @ factor.mT, 1.0)
    return lambda right: root * (root * right - times(factor.mT, inner(times(factor, root * right))))


def cholesky(squares: Array, diagonal: Array | float, constant: Array | float = 0.0) -> Map:
    """Return the function that solves (square + constant + diagonal) x = r for each square of a stack."""
    count, n = squares.shape[:2]
    triangles = matrix(squares.ravel())
    flat = np.asarray(triangles).reshape(count, -1)
    flat += constant
    flat[:, :: n + 1] += diagonal
    for start in range(0, count * n * n, n * n):
        lapack.potrf(triangles, "L", n, n, start)

    def solve(right: Array) -> Array:
        x = matrix(right.ravel())
        for start in range(0, count * n, n):
            blas.trsv(triangles, x, "L", "N", "N", n, n, 1, start * n, start)
            blas.trsv(triangles, x, "L", "T", "N", n, n, 1, start * n, start)
        return np.asarray(x).reshape(count, n)

    return solve
