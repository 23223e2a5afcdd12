"""What the estimators call to get from a kernel and a program to a fitted machine.

Importing this loads cvxopt, so the estimators import it only when they fit.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sealseg.svm.kernels import InnerProduct, Kernel, weighted_sums
from sealseg.svm.machine import Machine, Solution
from sealseg.svm.samples import Array, FitError
from sealseg.svm.solver.admm import admm_start
from sealseg.svm.solver.decomposition import KKT_TOLERANCE, convergence_error, numerical_guard, solve
from sealseg.svm.solver.gram import Gram, KernelCache, LowRank, precision_for
from sealseg.svm.solver.indefinite import MAX_LANDMARKS, PositivePart
from sealseg.svm.solver.iterate import Iterate, Problem
from sealseg.svm.solver.low_rank import pivoted_cholesky
from sealseg.svm.solver.multilevel import COARSE_TOLERANCE, MAX_GRID_FEATURES, multilevel_start, z_order
from sealseg.svm.solver.subproblem import bordered_solver

log = logging.getLogger(__name__)

LOW_RANK_TOLERANCE = 1e-2  # a cautious estimate of a factor's error in a decision value; measured, up to 3e-3
LARGE_PROBLEM_SAMPLES = 20_000  # for fewer, a more exact factor costs little
MIN_MULTILEVEL_SAMPLES = 2500  # for fewer, neither a factor nor a grid pays
MIN_MULTILEVEL_BOUNDED = 250  # weights at their bound; for fewer, the kernel cache is cheaper than a factor
PILOT_SAMPLES = 150  # of the small fit that estimates how many weights will end at their bound
MAX_DENSE_SAMPLES = 6000  # in a least-squares system that has no low-rank factor: 300 MB
MAX_NEGATIVE_EIGENVALUE = 0.02  # as a share of the largest, for an indefinite kernel to be used as it is

Fit = Callable[[Kernel, Array], Solution]


def fit_machine(kernel: Kernel, X: Array, fit: Fit) -> tuple[Machine, Array]:
    """Return the machine that `fit` finds, and its weight on each sample. The weights must sum to 0."""
    if kernel.name == "linear":
        mean = X.mean(axis=0)  # centering leaves the answer the same, and makes it more precise
        solution = fit(kernel, X - mean)
        solution = replace(solution, bias=solution.bias - float(solution.beta @ X @ mean))
    else:
        solution = fit(kernel, X) if kernel.mercer else _fit_indefinite(kernel, X, fit)
    return machine_of(kernel, X, solution), solution.beta


def machine_of(kernel: Kernel, X: Array, solution: Solution) -> Machine:
    support = solution.beta != 0
    return Machine(kernel, X[support], solution.beta[support], solution.bias, solution.norm)


def minimize(
    kernel: InnerProduct,
    X: Array,
    linear: Array,
    bound: Array,
    total: float | None = 0,
    form: str = "dual",
    tolerance: float = KKT_TOLERANCE,
) -> Solution:
    """Solve a `Problem` whose K is a kernel on the rows of X. Infinite bounds ask for a hard margin.

    With more bounds than samples, as in regression, weight i belongs to sample i modulo len(X).
    """
    if np.isinf(bound).any():
        return _hard_margin(kernel, X, linear, np.sign(bound), total, form)
    with numerical_guard(kernel, X):
        if _suits_multilevel(kernel, X, linear, bound, total):
            points = np.tile(X, (len(bound) // len(X), 1))
            order, keys = z_order(points, linear, bound)
            if K := _low_rank(kernel, points.take(order, axis=0), bound):
                problem = Problem(K, linear[order], bound[order], total)
                solution = solve(multilevel_start(problem, keys, form), form, tolerance)
                solution.beta[order] = solution.beta.copy()  # back to the caller's order
                return solution
        problem = Problem(_gram(kernel, X, bound, tolerance), linear, bound, total)
        return solve(admm_start(problem), form, tolerance)


def _suits_multilevel(
    kernel: InnerProduct, X: Array, linear: Array, bound: Array, total: float | None
) -> bool:
    """Tell whether a grid and a factor pay: few features, and many weights that will end at their bound."""
    if len(bound) <= MIN_MULTILEVEL_SAMPLES or X.shape[1] > MAX_GRID_FEATURES or not kernel.mercer:
        return False
    # The linear kernel's factor is X itself, so it costs nothing. In a large problem, 1% of the weights at
    # their bound is already enough, and a pilot fit is too small to detect that.
    if kernel.name == "linear" or len(bound) > LARGE_PROBLEM_SAMPLES:
        return True
    some = np.random.default_rng(0).choice(len(bound), PILOT_SAMPLES, replace=False)
    scaled = bound[some] * np.abs(bound).sum() / np.abs(bound[some]).sum()
    pilot = Problem(_gram(kernel, X[some % len(X)], scaled), linear[some], scaled, total)
    solution = solve(Iterate(pilot), "dual", COARSE_TOLERANCE)
    return bool(np.abs(solution.beta).sum() / np.abs(bound).mean() > MIN_MULTILEVEL_BOUNDED)


def least_squares(kernel: Kernel, X: Array, y: Array, C: Array) -> Solution:
    """Solve (K + diag(1 / C)) β + b = y with Σ β = 0."""
    with numerical_guard(kernel, X):
        low_rank = _low_rank(kernel, X, C) if len(X) > 500 and kernel.mercer else None
        if not low_rank and len(X) > MAX_DENSE_SAMPLES:
            raise FitError(
                f"The squared loss with this kernel takes at most {MAX_DENSE_SAMPLES} distinct samples, "
                f"not {len(X)}. Use fewer samples, a wider kernel or the hinge loss."
            )
        K = (low_rank or _gram(kernel, X, C)).block(np.arange(len(X)))
        newton = bordered_solver(K, 1 / C, balanced=True)
        beta, bias = np.zeros(len(X)), 0.0
        for _ in range(10):  # iterative refinement removes the errors of damping and rounding
            residual = y - K.times(beta) - beta / C - bias
            if np.abs(residual).max() < 1e-8:
                break
            change, shift = newton(residual, -beta.sum())
            beta, bias = beta + change, bias + shift
    if not np.abs(residual).max() < 1e-4:
        raise convergence_error()
    if not kernel.mercer:  # an indefinite K was centered, which shifted the bias
        bias -= float(np.mean(weighted_sums(kernel, X, X, beta) - K.times(beta)))
    return Solution(beta, bias, float(beta @ K.times(beta)))


def _gram(kernel: InnerProduct, X: Array, bound: Array, tolerance: float = 0) -> Gram:
    """Return K as a kernel cache, or for the linear kernel on few features, with X as its factor."""
    sample_of = np.arange(len(bound)) % len(X)
    if kernel.name == "linear" and 2 * X.shape[1] < len(X):
        return LowRank(X.T.take(sample_of, axis=1))
    return KernelCache(kernel, X, sample_of, precision_for(kernel, X, sample_of, bound, tolerance))


def _low_rank(kernel: InnerProduct, X: Array, bound: Array) -> LowRank | None:
    """Return K as a factor, or None if no small one is accurate enough."""
    tolerance = LOW_RANK_TOLERANCE * min(len(X) / LARGE_PROBLEM_SAMPLES, 1) ** 2
    # A decision value sums n entries of K times β. Their errors have either sign, so they add up as √n.
    entry_error = tolerance / (np.median(np.abs(bound)) * len(X) ** 0.5)
    factor = (
        np.ascontiguousarray(X.T) if kernel.name == "linear" else pivoted_cholesky(kernel, X, entry_error)
    )
    return None if factor is None else LowRank(factor)


def _hard_margin(
    kernel: InnerProduct, X: Array, linear: Array, y: Array, total: float | None, form: str
) -> Solution:
    """Raise C until no weight reaches it, because then the soft margin is the hard one."""
    scale = float(kernel.diagonal(X).max()) or 1.0
    for C in np.logspace(2, 10, 5) / scale:
        solution = minimize(kernel, X, linear, C * y, total, form)
        if np.abs(solution.beta).max() < C:
            return solution
        # Normalized, β picks a point in each class's convex hull. No margin is wider than their distance.
        if 2 * solution.norm / np.abs(solution.beta).sum() < 1e-5 * scale**0.5:
            break
    raise FitError("These classes cannot be separated, so there is no hard margin. Use a finite C.")


def _fit_indefinite(kernel: Kernel, X: Array, fit: Fit) -> Solution:
    """Fit with a kernel that breaks Mercer's condition, where the program may have useless local minima.

    On a small problem, a kernel that is nearly positive semidefinite is used as it is. Otherwise its negative
    eigenvalues are dropped, which leaves a convex program. That program's solution is expressed as weights
    on the landmarks, so that predictions still use the original kernel.
    """
    part = PositivePart.of(kernel, X)
    if part.negative_share < MAX_NEGATIVE_EIGENVALUE and len(X) <= 2 * MAX_LANDMARKS:
        with suppress(FitError):
            if (solution := fit(kernel, X)).squared_norm > 0:
                return solution
    log.debug("The %s kernel is indefinite on these samples: using its positive part.", kernel.name)
    features = part.features(X)
    machine, _ = fit_machine(Kernel("linear"), features, fit)
    beta = np.zeros(len(X))
    beta[part.landmarks] = part.projection @ machine.w
    return Solution(beta, machine.bias, machine.norm**2)
