"""From a kernel and the terms of a program to a fitted machine. Importing this loads cvxopt."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sealseg.errors import TrainingError
from sealseg.svm import qp
from sealseg.svm.gram import Gram, OnDemand, centered, gram_of
from sealseg.svm.kernels import InnerProduct, Kernel, weighted_sums
from sealseg.svm.machine import Machine, Solution
from sealseg.svm.samples import Array, Indices
from sealseg.svm.solver import Problem, failure, solve, z_order

log = logging.getLogger(__name__)

FACTOR_ERROR = 1e-2  # a cautious guess at what a factor of K adds to a decision value; measured, up to 3e-3
MANY = 20_000  # samples; for fewer, a more exact factor costs little
LANDMARKS = 300  # samples on which an indefinite kernel is examined and mended
MAX_DENSE = 6000  # samples in a least-squares system that has no small factor: 300 MB

Fit = Callable[[Kernel, Array], Solution]


def fit_machine(kernel: Kernel, X: Array, fit: Fit) -> tuple[Machine, Array]:
    """Return the machine that `fit` finds, and its weight on each sample. The weights must sum to 0."""
    if kernel.name == "linear":
        mean = X.mean(axis=0)  # the answer is the same about any origin, but its precision is not
        found = fit(kernel, X - mean)
        found = replace(found, bias=found.bias - float(found.beta @ X @ mean))
    else:
        found = fit(kernel, X) if kernel.mercer else _fit_indefinite(kernel, X, fit)
    return machine_of(kernel, X, found), found.beta


def machine_of(kernel: Kernel, X: Array, found: Solution) -> Machine:
    support = found.beta != 0
    return Machine(kernel, X[support], found.beta[support], found.bias, max(found.square, 0) ** 0.5)


def minimize(
    kernel: InnerProduct, X: Array, linear: Array, bound: Array, total: float | None = 0, form: str = "dual"
) -> Solution:
    """Solve the program of `solver` for a kernel on the rows of X. Infinite bounds ask for a hard margin."""
    if np.isinf(bound).any():
        return _hard_margin(kernel, X, linear, np.sign(bound), total, form)
    # Samples belong in one cell only if their linear terms are alike too. A class's terms are all equal.
    varied = any(len(side) and np.ptp(side) for side in (linear[bound > 0], linear[bound < 0]))
    keys = z_order(np.column_stack([linear, X]) if varied else X, bound)
    order = np.argsort(keys)
    K = _gram(kernel, X.take(order, axis=0), bound)
    found = solve(Problem(K, linear[order], bound[order], total), keys[order], form)
    beta = np.empty(len(X))
    beta[order] = found.beta
    return replace(found, beta=beta)


def least_squares(kernel: Kernel, X: Array, y: Array, C: Array) -> Solution:
    """Solve (K + diag(1 / C)) β + b = y with Σ β = 0."""
    K = _gram(kernel, X, C)
    if isinstance(K, OnDemand) and len(X) > MAX_DENSE:
        raise TrainingError(
            f"The squared loss with this kernel takes at most {MAX_DENSE} distinct samples, not {len(X)}. "
            "Use fewer samples, a wider kernel or the hinge loss."
        )
    block = K.block(np.arange(len(X)))
    beta, bias = np.zeros(len(X)), 0.0
    try:
        newton = qp.bordered_solver(block, 1 / C, balanced=True)
    except ArithmeticError as error:
        raise failure() from error
    for _ in range(10):  # each pass takes out what damping and rounding left
        residual = y - block.times(beta) - beta / C - bias
        if np.abs(residual).max() < 1e-8:
            break
        change, shift = newton(residual, -beta.sum(keepdims=True))
        beta, bias = beta + change, bias + float(shift[0])
    if not np.abs(residual).max() < 1e-4:
        raise failure()
    if not kernel.mercer:  # the block was centered
        bias -= float(np.mean(K.times(beta) - block.times(beta)))
    return Solution(beta, bias, float(beta @ block.times(beta)))


def _gram(kernel: InnerProduct, X: Array, bound: Array) -> Gram:
    with np.errstate(over="ignore"):
        if not kernel.diagonal(X).max() < 1e100:
            raise failure()
    if isinstance(kernel, Kernel) and not kernel.mercer:
        return OnDemand(kernel, X, mercer=False)
    # A decision value sums an entry's error times β over the samples, and those errors have either sign.
    usual = np.partition(np.abs(bound), len(X) // 2)[len(X) // 2]
    return gram_of(kernel, X, FACTOR_ERROR * min(len(X) / MANY, 1) ** 2 / (usual * len(X) ** 0.5))


def _hard_margin(
    kernel: InnerProduct, X: Array, linear: Array, y: Array, total: float | None, form: str
) -> Solution:
    """Raise C until no weight reaches it, for then the soft margin is the hard one."""
    scale = float(kernel.diagonal(X).max()) or 1.0
    for C in np.logspace(2, 10, 5) / scale:
        found = minimize(kernel, X, linear, C * y, total, form)
        if np.abs(found.beta).max() < C:
            return found
        # β names a point in each class's convex hull, and no margin is wider than their distance.
        if 2 * max(found.square, 0) ** 0.5 / np.abs(found.beta).sum() < 1e-5 * scale**0.5:
            break
    raise TrainingError("These classes cannot be separated, so there is no hard margin. Use a finite C.")


@dataclass(frozen=True)
class PositivePart:
    """Features whose inner product is a kernel without its negative eigenvalues, found on a few samples."""

    kernel: Kernel
    landmarks: Indices
    vectors: Array
    projection: Array  # from kernel values at the landmarks to features
    lost: float  # the most negative eigenvalue, as a share of the most positive

    @classmethod
    def of(cls, kernel: Kernel, X: Array) -> "PositivePart":
        landmarks = np.arange(0, len(X), len(X) // LANDMARKS + 1)
        values, axes = np.linalg.eigh(centered(kernel(X[landmarks], X[landmarks])))
        if not values[-1] > max(1e-9, -1e-6 * values[0]):
            raise TrainingError(
                f"With gamma {kernel.gamma:g} and coef0 {kernel.coef0:g}, the {kernel.name} kernel cannot "
                "tell these samples apart. Lower gamma, or center and scale the features."
            )
        kept = values > max(1e-10, 1e-6 * values[-1])
        projection = (axes[:, kept] - axes[:, kept].mean(axis=0)) / np.sqrt(values[kept])
        return cls(kernel, landmarks, X[landmarks], projection, -values[0] / values[-1])

    def features(self, X: Array) -> Array:
        return weighted_sums(self.kernel, X, self.vectors, self.projection)


def _fit_indefinite(kernel: Kernel, X: Array, fit: Fit) -> Solution:
    """Fit with a kernel that breaks Mercer's condition, where the program may have useless local minima.

    A kernel that is all but positive on a few samples is taken as it is. Any other loses its negative
    eigenvalues, which leaves a convex program, and its answer is again a sum of the kernel's own values.
    """
    part = PositivePart.of(kernel, X)
    if part.lost < 0.02 and len(X) <= 2 * LANDMARKS:
        with suppress(TrainingError):
            if (found := fit(kernel, X)).square > 0:
                return found
    log.debug("The %s kernel is indefinite on these samples: using its positive part.", kernel.name)
    features = part.features(X)
    machine, _ = fit_machine(Kernel("linear"), features, fit)
    beta = np.zeros(len(X))
    beta[part.landmarks] = part.projection @ machine.w
    return Solution(beta, machine.bias, machine.norm**2)
