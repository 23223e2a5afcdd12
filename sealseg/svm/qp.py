"""A working set's quadratic program, solved by cvxopt in its dual or its primal form.

Both forms give cvxopt their matrices as functions, and a `kktsolver` that knows their structure. With
a factor of r rows, an iteration on m samples then costs m r² operations and not m³. A whole stack of
programs goes in as one whose matrices are block diagonal, because a call costs a millisecond however small.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from cvxopt import matrix, solvers

from sealseg.svm.samples import Array
from sealseg.svm.stacks import summed, times
from sealseg.svm.subproblem import Map, Newton, Subproblem, bordered_solver, cholesky

FAR = 3  # a slope by which β is further from the optimum than no weights at all would be
LAST_RESORT = 1e-8  # an accuracy that is asked only after a start from β has failed


def solve_dual(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem as it is written. Return the new β, and the gradient there plus the bias."""
    m = sub.beta.shape[1]
    result = _interior_point(
        P=sub.K.times,
        q=sub.gradient,
        G=(lambda d: _joined(-d, d), lambda z: z[:, m:] - z[:, :m]),
        h=_joined(sub.beta - sub.low, sub.high - sub.beta),
        balanced=sub.balanced,
        newton=lambda weight: bordered_solver(sub.K, weight[:, :m] + weight[:, m:], sub.balanced),
        start=_start(sub, accuracy),
        accuracy=accuracy,
    )
    return sub.beta + result["x"], result["z"][:, :m] - result["z"][:, m:]


def solve_primal(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Solve a subproblem for the change v to w, the bias b and the slacks ξ. Return the same as solve_dual.

    With yᵢ the sign of boundᵢ and Cᵢ its size, and the samples outside the set pulling as they did:

        minimize    ½ |v|² + Σ βᵢ (v·xᵢ + b) + Σ Cᵢ ξᵢ
        subject to  yᵢ (v·xᵢ + b + gradientᵢ) ≥ -ξᵢ,  ξᵢ ≥ 0

    The multipliers of the first constraints are the new |βᵢ|, so that w + v = Σ βᵢ xᵢ.
    """
    (count, m), y, C = sub.beta.shape, np.sign(sub.bound), np.abs(sub.bound)
    rows = y[:, None] * _joined(sub.K.factor, np.ones((count, int(sub.balanced), m)))
    n = rows.shape[1]
    # ξ is counted from its present value, so that the cost is the gain, by which cvxopt judges its accuracy.
    present = np.maximum(-y * sub.gradient, 0)
    curved = (np.arange(n + m) < n - sub.balanced).astype(np.float64)  # v is, b and ξ are not

    def newton(weight: Array) -> Newton:
        # Each ξ meets only its own two constraints, so it is eliminated, and n equations remain.
        margin, both = weight[:, :m], weight[:, :m] + weight[:, m:]
        solve = cholesky((rows * (margin * weight[:, m:] / both)[:, None]) @ rows.mT, curved[:n])

        def step(right: Array, nothing: Array) -> tuple[Array, Array]:
            plane = solve(right[:, :n] - times(rows, margin * right[:, n:] / both))
            return _joined(plane, (right[:, n:] - margin * times(rows.mT, plane)) / both), nothing

        return step

    room, slope = _start(Subproblem(sub.K, y * sub.gradient, y * sub.beta, C, sub.balanced), accuracy)
    result = _interior_point(
        P=lambda x: curved * x,
        q=_joined(times(rows, np.abs(sub.beta)), C),
        G=(
            lambda x: -_joined(times(rows.mT, x[:, :n]) + x[:, n:], x[:, n:]),
            lambda z: -_joined(times(rows, z[:, :m]), z[:, :m] + z[:, m:]),
        ),
        h=_joined(y * sub.gradient + present, present),
        balanced=False,
        newton=newton,
        start=(slope, room),  # one form's slacks are the other's multipliers
        accuracy=accuracy,
    )
    return y * result["z"][:, :m], y * (result["s"][:, :m] - result["s"][:, m:])


def _start(sub: Subproblem, accuracy: float) -> tuple[Array, Array]:
    """Return each weight's room to its two bounds, and the slope against them, moved off 0 to start from.

    The nearer β is to the optimum the less they are moved, and the fewer iterations cvxopt needs.
    """
    room, slope = _joined(sub.beta - sub.low, sub.high - sub.beta), _joined(sub.gradient, -sub.gradient)
    wrong = (slope * (room > 0)).max(axis=1, keepdims=True).clip(1e-6)
    if wrong.max() > FAR or accuracy < LAST_RESORT:  # β is no help: start from the middle of the bounds
        typical = np.abs(slope).mean(axis=1, keepdims=True) + 1e-6
        return np.tile(np.abs(sub.bound) / 2, 2), np.broadcast_to(typical, slope.shape)
    wrong, unit = np.minimum(wrong, 1), sub.unit
    # The point with the same difference of the two, and a product of wrong²: the central path is such points.
    half = (room / unit - slope.clip(0)) / 2
    larger = np.abs(half) + np.sqrt(half**2 + wrong**2)
    room = np.where(half > 0, larger, wrong**2 / larger)
    return room * unit, wrong**2 / room


def _interior_point(
    *,
    P: Map,
    q: Array,
    G: tuple[Map, Map],
    h: Array,
    balanced: bool,
    newton: Callable[[Array], Newton],
    start: tuple[Array, Array],
    accuracy: float,
) -> dict[str, Array]:
    """Minimize ½ xᵀP x + qᵀx subject to G x ≤ h, and Σ x = 0 if `balanced`, from slacks and multipliers.

    G comes with its transpose, and `newton(weight)` solves the system of P + Gᵀ diag(weight) G and the sum.
    cvxopt's status says too little: "unknown" is often a good answer that rounding kept from its last
    digit. So the caller judges each answer by the optimality conditions themselves.
    """
    forward, back = G

    def view(numbers: Any) -> Array:
        return np.asarray(numbers).reshape(len(q), -1)

    def operator(forward: Map, back: Map) -> Callable[..., None]:
        """Wrap a linear map and its transpose as cvxopt's y := alpha M x + beta y."""

        def apply(x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
            out = view(y)
            out *= beta
            out += alpha * (forward if trans == "N" else back)(view(x))

        return apply

    def kktsolver(scaling: dict[str, Any]) -> Callable[..., None]:
        inverse = view(scaling["di"]).copy()
        weight = inverse**2
        solve = newton(weight)

        def in_place(*vectors: Any) -> None:
            x, y, z = map(view, vectors)
            x[:], y[:] = solve(x + back(weight * z), y)
            z[:] = inverse * (forward(x) - z)

        return in_place

    options = {
        "abstol": np.vdot(*start) * accuracy**3,  # for when there is nothing left to gain
        "reltol": accuracy,
        "feastol": accuracy,
        "refinement": 0,
    }
    result = solvers.coneqp(
        operator(P, P),
        matrix(q.ravel()),
        operator(forward, back),
        matrix(h.ravel()),
        A=operator(summed, lambda bias: bias) if balanced else None,
        b=matrix(0.0, (len(q) * balanced, 1)),
        initvals={name: matrix(values.ravel()) for name, values in zip("sz", start, strict=True)},
        kktsolver=kktsolver,
        options={**options, "maxiters": 60, "show_progress": False},
    )
    return {name: view(result[name]) for name in "xsz"}


def _joined(first: Array, second: Array) -> Array:
    return np.concatenate([first, second], axis=1)
