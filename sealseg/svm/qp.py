"""The one place that calls cvxopt: a small quadratic program, in its dual or its primal form.

Both forms give cvxopt their matrices as functions, and a `kktsolver` that knows their structure. With
a factor of r rows, an iteration on m samples then costs m r² operations and not m³.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from cvxopt import lapack, matrix, solvers

from sealseg.svm.gram import Block, Factored
from sealseg.svm.samples import Array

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

    @property
    def low(self) -> Array:
        return np.minimum(self.bound, 0)

    @property
    def high(self) -> Array:
        return np.maximum(self.bound, 0)

    def cost(self, beta: Array) -> float:
        change = beta - self.beta
        return float(change @ (self.K.times(change) / 2 + self.gradient))


def solve_dual(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem as it is written. Return the new β, and the gradient there plus the bias."""
    m, sums = len(sub.beta), int(sub.balanced)
    result = _interior_point(
        P=sub.K.times,
        q=sub.gradient,
        G=(lambda d: np.concatenate([-d, d]), lambda z: z[m:] - z[:m]),
        h=np.concatenate([sub.beta - sub.low, sub.high - sub.beta]),
        A=np.ones((sums, m)),
        newton=lambda weight: bordered_solver(sub.K, weight[:m] + weight[m:], sub.balanced),
        slack=np.tile(np.abs(sub.bound) / 2, 2),
        multiplier=np.full(2 * m, _typical(sub.gradient)),
        accuracy=accuracy,
    )
    return sub.beta + result["x"], result["z"][:m] - result["z"][m:]


def solve_primal(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem for the change v to w, the bias b and the slacks ξ. Return the same as solve_dual.

    With yᵢ the sign of boundᵢ and Cᵢ its size, and the samples outside the set pulling as they did:

        minimize    ½ |v|² + Σ βᵢ (v·xᵢ + b) + Σ Cᵢ ξᵢ
        subject to  yᵢ (v·xᵢ + b + gradientᵢ) ≥ -ξᵢ,  ξᵢ ≥ 0

    The multipliers of the first constraints are the new |βᵢ|, so that w + v = Σ βᵢ xᵢ.
    """
    m, y, C = len(sub.beta), np.sign(sub.bound), np.abs(sub.bound)
    rows = y * np.vstack([sub.K.factor, np.ones((int(sub.balanced), m))])
    n = len(rows)
    # ξ is counted from its present value, so that the cost is the gain, by which cvxopt judges its accuracy.
    present = np.maximum(-y * sub.gradient, 0)
    curved = (np.arange(n + m) < len(sub.K.factor)).astype(np.float64)  # v is, b and ξ are not

    def newton(weight: Array) -> Newton:
        # Each ξ meets only its own two constraints, so it is eliminated, and n equations remain.
        margin, both = weight[:m], weight[:m] + weight[m:]
        solve = _cholesky((rows * (margin * weight[m:] / both)) @ rows.T, curved[:n])

        def step(right: Array, nothing: Array) -> tuple[Array, Array]:
            plane = solve(right[:n] - rows @ (margin * right[n:] / both))
            return np.concatenate([plane, (right[n:] - margin * (plane @ rows)) / both]), nothing

        return step

    result = _interior_point(
        P=lambda x: curved * x,
        q=np.concatenate([rows @ np.abs(sub.beta), C]),
        G=(
            lambda x: -np.concatenate([x[:n] @ rows + x[n:], x[n:]]),
            lambda z: -np.concatenate([rows @ z[:m], z[:m] + z[m:]]),
        ),
        h=np.concatenate([y * sub.gradient + present, present]),
        A=np.ones((0, n + m)),
        newton=newton,
        slack=np.full(2 * m, _typical(sub.gradient)),
        multiplier=np.tile(C / 2, 2),
        accuracy=accuracy,
    )
    return y * result["z"][:m], y * (result["s"][:m] - result["s"][m:])


def bordered_solver(K: Block, diagonal: Array, balanced: bool) -> Newton:
    """Return the function (r, s) -> (x, b) that solves (K + diagonal) x + b = r with Σ x = s.

    s and b hold one number each, or none if not `balanced`.
    """
    diagonal = diagonal + DAMPING * (K.scale or 1)
    # Adding a constant to K only shifts b, and keeps it regular in the direction that the sum pins down.
    lift = K.scale * balanced
    if isinstance(K, Factored) and len(diagonal) > max(2 * len(K.factor), 64):
        solve = _woodbury(np.vstack([K.factor, np.full(len(diagonal), lift**0.5)]), diagonal)
    else:
        solve = _cholesky(K.matrix + lift, diagonal)
    if not balanced:
        return lambda right, nothing: (solve(right), nothing)
    border = solve(np.ones(len(diagonal)))

    def bordered(right: Array, total: Array) -> tuple[Array, Array]:
        x = solve(right)
        bias = (x.sum() - total) / border.sum()
        return x - bias * border, bias + lift * total

    return bordered


def _woodbury(factor: Array, diagonal: Array) -> Map:
    """(FᵀF + D)⁻¹ = D⁻¹ - D⁻¹Fᵀ (I + F D⁻¹Fᵀ)⁻¹ F D⁻¹"""
    root = diagonal**-0.5
    scaled = factor * root
    inner = _cholesky(scaled @ scaled.T, np.ones(len(factor)))
    return lambda right: root * (root * right - inner(scaled @ (root * right)) @ scaled)


def _cholesky(square: Array, diagonal: Array) -> Map:
    triangle = matrix(0.0, square.shape)
    np.asarray(triangle).T[:] = square
    _view(triangle)[:: len(square) + 1] += diagonal
    lapack.potrf(triangle)

    def solve(right: Array) -> Array:
        x = matrix(right)
        lapack.potrs(triangle, x)
        return _view(x)

    return solve


def _interior_point(
    *,
    P: Map,
    q: Array,
    G: tuple[Map, Map],
    h: Array,
    A: Array,
    newton: Callable[[Array], Newton],
    slack: Array,
    multiplier: Array,
    accuracy: float,
) -> dict[str, Array]:
    """Minimize ½ xᵀP x + qᵀx subject to G x ≤ h and A x = 0, from the given slacks and multipliers.

    G comes with its transpose, and `newton(weight)` solves the system of P + Gᵀ diag(weight) G and A.
    cvxopt's status says too little: "unknown" is often a good answer that rounding kept from its last
    digit. So the caller judges each answer by the optimality conditions themselves.
    """
    forward, back = G

    def kktsolver(scaling: dict[str, Any]) -> Callable[..., None]:
        inverse = _view(scaling["di"]).copy()
        weight = inverse**2
        solve = newton(weight)

        def in_place(*vectors: Any) -> None:
            x, y, z = map(_view, vectors)
            x[:], y[:] = solve(x + back(weight * z), y)
            z[:] = inverse * (forward(x) - z)

        return in_place

    options = {"abstol": accuracy**2, "reltol": accuracy, "feastol": accuracy, "refinement": 0}
    result = solvers.coneqp(
        _operator(P, P),
        matrix(q),
        _operator(forward, back),
        matrix(h),
        A=matrix(A) if len(A) else None,
        b=matrix(0.0, (len(A), 1)),
        initvals={"s": matrix(slack), "z": matrix(multiplier)},
        kktsolver=kktsolver,
        options={**options, "maxiters": 60, "show_progress": False},
    )
    return {name: _view(result[name]) for name in "xsz"}


def _operator(forward: Map, back: Map) -> Callable[..., None]:
    """Wrap a linear map and its transpose as cvxopt's y := alpha M x + beta y."""

    def apply(x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        out = _view(y)
        out *= beta
        out += alpha * (forward if trans == "N" else back)(_view(x))

    return apply


def _view(numbers: Any) -> Array:
    return np.asarray(numbers).ravel("F")


def _typical(gradient: Array) -> float:
    return float(np.abs(gradient).mean()) + 1e-6
