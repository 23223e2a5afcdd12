"""A working set's quadratic program, solved by cvxopt in its dual or its primal form.

Both forms give cvxopt their matrices as functions, and a `kktsolver` that knows their structure. If K has
rank r, an iteration on m samples then costs m r² operations and not m³.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from cvxopt import matrix, solvers

from sealseg.svm.samples import Array
from sealseg.svm.solver.subproblem import (
    LinearMap,
    NewtonSolver,
    Subproblem,
    bordered_solver,
    cholesky_solver,
)

MAX_WARM_VIOLATION = 3  # with a larger KKT violation, β is further from the optimum than all zeros would be
COLD_START_ACCURACY = 1e-8  # a finer accuracy is only asked for after starting from β has failed


def solve_dual(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem as it is written. Return the new β, and the gradient there plus the bias."""
    m = len(sub.beta)
    result = _interior_point(
        P=sub.K.times,
        q=sub.gradient,
        G=(lambda d: _join(-d, d), lambda z: z[m:] - z[:m]),
        h=_join(sub.beta - sub.low, sub.high - sub.beta),
        balanced=sub.balanced,
        newton=lambda weight: bordered_solver(sub.K, weight[:m] + weight[m:], sub.balanced),
        start=_starting_point(sub, accuracy),
        accuracy=accuracy,
    )
    return sub.beta + result["x"], result["z"][:m] - result["z"][m:]


def solve_primal(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem for the change v to w, the bias b and the slacks ξ. Return the same as solve_dual.

    With yᵢ the sign of boundᵢ and Cᵢ its size, and the weights outside the working set held fixed:

        minimize    ½ |v|² + Σ βᵢ (v·xᵢ + b) + Σ Cᵢ ξᵢ
        subject to  yᵢ (v·xᵢ + b + gradientᵢ) ≥ -ξᵢ,  ξᵢ ≥ 0

    The multipliers of the first constraints are the new |βᵢ|, so that w + v = Σ βᵢ xᵢ.
    """
    m, y, C = len(sub.beta), np.sign(sub.bound), np.abs(sub.bound)
    rows = y * np.vstack([sub.K.factor, np.ones((int(sub.balanced), m))])
    n = len(rows)
    # ξ is counted from its current value, so that the objective is the gain of this step alone. cvxopt's
    # tolerance is relative to the objective.
    current = np.maximum(-y * sub.gradient, 0)
    quadratic = (np.arange(n + m) < n - sub.balanced).astype(np.float64)  # 1 for v, and 0 for b and ξ

    def newton(weight: Array) -> NewtonSolver:
        # Each ξ appears only in its own two constraints, so it is eliminated, and n equations remain.
        margin, both = weight[:m], weight[:m] + weight[m:]
        solve = cholesky_solver((rows * (margin * weight[m:] / both)) @ rows.T, quadratic[:n])

        def step(right: Array, _total: float) -> tuple[Array, float]:
            plane = solve(right[:n] - rows @ (margin * right[n:] / both))
            return _join(plane, (right[n:] - margin * (rows.T @ plane)) / both), 0.0

        return step

    unsigned = Subproblem(sub.K, y * sub.gradient, y * sub.beta, C, sub.balanced)
    slacks, multipliers = _starting_point(unsigned, accuracy)
    result = _interior_point(
        P=lambda x: quadratic * x,
        q=_join(rows @ np.abs(sub.beta), C),
        G=(
            lambda x: -_join(rows.T @ x[:n] + x[n:], x[n:]),
            lambda z: -_join(rows @ z[:m], z[:m] + z[m:]),
        ),
        h=_join(y * sub.gradient + current, current),
        balanced=False,
        newton=newton,
        start=(multipliers, slacks),  # one form's slacks are the other's multipliers
        accuracy=accuracy,
    )
    return y * result["z"][:m], y * (result["s"][:m] - result["s"][m:])


def _starting_point(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Return the dual form's slacks and multipliers at β, moved off 0 as an interior-point method needs.

    The nearer β is to the optimum, the less they are moved, and the fewer iterations cvxopt takes.
    """
    slacks, slope = _join(sub.beta - sub.low, sub.high - sub.beta), _join(sub.gradient, -sub.gradient)
    violation = max((slope * (slacks > 0)).max(), 1e-6)
    if violation > MAX_WARM_VIOLATION or accuracy < COLD_START_ACCURACY:
        # β is no help, so start midway between the bounds.
        return np.tile(np.abs(sub.bound) / 2, 2), np.full(len(slope), np.abs(slope).mean() + 1e-6)
    # On the central path, each slack times its multiplier is the same μ. Go there, and keep their difference.
    mu = min(violation, 1) ** 2
    half_difference = (slacks / sub.typical_weight - slope.clip(0)) / 2
    larger = np.abs(half_difference) + np.sqrt(half_difference**2 + mu)
    slacks = np.where(half_difference > 0, larger, mu / larger)
    return slacks * sub.typical_weight, mu / slacks


def _interior_point(
    *,
    P: LinearMap,
    q: Array,
    G: tuple[LinearMap, LinearMap],
    h: Array,
    balanced: bool,
    newton: Callable[[Array], NewtonSolver],
    start: tuple[Array, Array],
    accuracy: float,
) -> dict[str, Array]:
    """Minimize ½ xᵀP x + qᵀx subject to G x ≤ h, and to Σ x = 0 if `balanced`.

    G comes with its transpose, and `start` holds slacks and multipliers. `newton(weight)` returns a solver
    for P + Gᵀ diag(weight) G, bordered by the constraint on the sum.

    cvxopt's status is ignored, because it often reports "unknown" for a good answer that rounding kept
    from its last digit. The caller checks each answer against the KKT conditions instead.
    """
    forward, transposed = G

    def kktsolver(scaling: dict[str, Any]) -> Callable[..., None]:
        inverse = _view(scaling["di"]).copy()
        weight = inverse**2
        solve = newton(weight)

        def in_place(*vectors: Any) -> None:
            x, y, z = map(_view, vectors)  # y has one entry if `balanced`, and otherwise none
            x[:], y[:] = solve(x + transposed(weight * z), y[0] if balanced else 0.0)
            z[:] = inverse * (forward(x) - z)

        return in_place

    options = {
        "abstol": np.vdot(*start) * accuracy**3,  # for when there is nothing left to gain
        "reltol": accuracy,
        "feastol": accuracy,
        "refinement": 0,
        "maxiters": 60,
        "show_progress": False,
    }
    result = solvers.coneqp(
        _operator(P, P),
        matrix(q),
        _operator(forward, transposed),
        matrix(h),
        A=_operator(lambda x: x.sum(keepdims=True), lambda bias: bias) if balanced else None,
        b=matrix(0.0, (int(balanced), 1)),
        initvals={"s": matrix(start[0]), "z": matrix(start[1])},
        kktsolver=kktsolver,
        options=options,
    )
    return {name: _view(result[name]) for name in "xsz"}


def _operator(forward: LinearMap, transposed: LinearMap) -> Callable[..., None]:
    """Wrap a linear map M and its transpose as cvxopt's y := alpha M x + beta y."""

    def apply(x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        out = _view(y)
        out *= beta
        out += alpha * (forward if trans == "N" else transposed)(_view(x))

    return apply


def _view(column: Any) -> Array:
    """Return a cvxopt column as a vector that shares its memory."""
    return np.asarray(column).ravel()


def _join(first: Array, second: Array) -> Array:
    return np.concatenate([first, second])
