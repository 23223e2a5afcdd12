"""From a kernel and the terms of a program to a fitted machine. Importing this loads cvxopt."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sealseg.svm.cells import COARSE, GRID_FEATURES, guess_by_cells, z_order
from sealseg.svm.descent import Descent, Problem
from sealseg.svm.factor import factor_of
from sealseg.svm.gram import Factored, Gram, OnDemand, precision_for
from sealseg.svm.guesses import guess_by_splitting
from sealseg.svm.indefinite import LANDMARKS, PositivePart
from sealseg.svm.kernels import InnerProduct, Kernel, weighted_sums
from sealseg.svm.machine import Machine, Solution
from sealseg.svm.samples import Array, FitError
from sealseg.svm.solver import ENOUGH, failure, finish, solving
from sealseg.svm.stacks import dot
from sealseg.svm.subproblem import bordered_solver

log = logging.getLogger(__name__)

FACTOR_ERROR = 1e-2  # a cautious guess at what a factor of K adds to a decision value; measured, up to 3e-3
MANY = 20_000  # samples; for fewer, a more exact factor costs little
FEW = 2500  # samples; for fewer, neither a factor nor a grid pays
PILOT = 150  # samples that show how many weights will end at their bound
CROWD = 250  # weights at their bound; for fewer, the kernel's own rows are cheaper than a factor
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
    kernel: InnerProduct,
    X: Array,
    linear: Array,
    bound: Array,
    total: float | None = 0,
    form: str = "dual",
    enough: float = ENOUGH,
) -> Solution:
    """Solve the program of `descent` for a kernel on the rows of X. Infinite bounds ask for a hard margin.

    With more bounds than samples, the program goes through X again.
    """
    if np.isinf(bound).any():
        return _hard_margin(kernel, X, linear, np.sign(bound), total, form)
    with solving(kernel, X):
        if _suits_cells(kernel, X, linear, bound, total):
            points = np.tile(X, (len(bound) // len(X), 1))
            order, keys = z_order(points, linear, bound)
            if K := _factored(kernel, points.take(order, axis=0), bound):
                problem = Problem(K, linear[None, order], bound[None, order], total)
                (found,) = finish(guess_by_cells(problem, keys, form), form, enough)
                found.beta[order] = found.beta.copy()
                return found
        problem = Problem(_gram(kernel, X, bound, enough), linear[None], bound[None], total)
        return finish(guess_by_splitting(problem), form, enough)[0]


def _suits_cells(kernel: InnerProduct, X: Array, linear: Array, bound: Array, total: float | None) -> bool:
    """Tell whether a grid and a factor pay: few features, and many weights that will end at their bound."""
    if len(bound) <= FEW or X.shape[1] > GRID_FEATURES or not kernel.mercer:
        return False
    # The linear kernel's factor is there already. Among many samples, a pilot would miss a crowd of 1%.
    if kernel.name == "linear" or len(bound) > MANY:
        return True
    some = np.random.default_rng(0).choice(len(bound), PILOT, replace=False)
    heavier = bound[some] * np.abs(bound).sum() / np.abs(bound[some]).sum()
    pilot = Problem(_gram(kernel, X[some % len(X)], heavier), linear[None, some], heavier[None], total)
    (found,) = finish(Descent(pilot), "dual", COARSE)
    return bool(np.abs(found.beta).sum() / np.abs(bound).mean() > CROWD)


def least_squares(kernel: Kernel, X: Array, y: Array, C: Array) -> Solution:
    """Solve (K + diag(1 / C)) β + b = y with Σ β = 0."""
    with solving(kernel, X):
        factored = _factored(kernel, X, C) if len(X) > 500 and kernel.mercer else None
        if not factored and len(X) > MAX_DENSE:
            raise FitError(
                f"The squared loss with this kernel takes at most {MAX_DENSE} distinct samples, "
                f"not {len(X)}. Use fewer samples, a wider kernel or the hinge loss."
            )
        K = (factored or _gram(kernel, X, C)).block(np.arange(1), np.arange(len(X))[None])
        newton = bordered_solver(K, 1 / C[None], balanced=True)
        beta, bias = np.zeros((1, len(X))), 0.0
        for _ in range(10):  # each pass takes out what damping and rounding left
            residual = y - K.times(beta) - beta / C - bias
            if np.abs(residual).max() < 1e-8:
                break
            change, shift = newton(residual, -beta.sum(keepdims=True))
            beta, bias = beta + change, bias + shift.item()
    if not np.abs(residual).max() < 1e-4:
        raise failure()
    if not kernel.mercer:  # the block was centered
        bias -= float(np.mean(weighted_sums(kernel, X, X, beta[0]) - K.times(beta)))
    return Solution(beta[0], bias, dot(beta, K.times(beta)).item())


def _gram(kernel: InnerProduct, X: Array, bound: Array, error: float = 0) -> Gram:
    """Return K for one program. Few features are the linear kernel's own factor."""
    members = np.arange(len(bound))[None] % len(X)
    if kernel.name == "linear" and 2 * X.shape[1] < len(X):
        return Factored(X.T.take(members[0], axis=1)[None])
    return OnDemand(kernel, X, members, precision_for(kernel, X, members, bound, error))


def _factored(kernel: InnerProduct, X: Array, bound: Array) -> Factored | None:
    # A decision value sums an entry's error times β over the samples, and those errors have either sign.
    error = FACTOR_ERROR * min(len(X) / MANY, 1) ** 2 / (np.median(np.abs(bound)) * len(X) ** 0.5)
    factor = np.ascontiguousarray(X.T) if kernel.name == "linear" else factor_of(kernel, X, error)
    return None if factor is None else Factored(factor[None])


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
    raise FitError("These classes cannot be separated, so there is no hard margin. Use a finite C.")


def _fit_indefinite(kernel: Kernel, X: Array, fit: Fit) -> Solution:
    """Fit with a kernel that breaks Mercer's condition, where the program may have useless local minima.

    A kernel that is all but positive on a few samples is taken as it is. Any other loses its negative
    eigenvalues, which leaves a convex program, and its answer is again a sum of the kernel's own values.
    """
    part = PositivePart.of(kernel, X)
    if part.lost < 0.02 and len(X) <= 2 * LANDMARKS:
        with suppress(FitError):
            if (found := fit(kernel, X)).square > 0:
                return found
    log.debug("The %s kernel is indefinite on these samples: using its positive part.", kernel.name)
    features = part.features(X)
    machine, _ = fit_machine(Kernel("linear"), features, fit)
    beta = np.zeros(len(X))
    beta[part.landmarks] = part.projection @ machine.w
    return Solution(beta, machine.bias, machine.norm**2)
