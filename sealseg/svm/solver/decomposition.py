"""The main loop: the decomposition method (Osuna, Freund and Girosi, 1997).

Each round picks a working set of the weights that violate the KKT conditions, or nearly do, and has cvxopt
optimize them while the others stay fixed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from sealseg.svm.kernels import InnerProduct
from sealseg.svm.machine import Solution
from sealseg.svm.samples import Array, FitError
from sealseg.svm.solver import qp
from sealseg.svm.solver.admm import WARM_START_TOLERANCE
from sealseg.svm.solver.gram import KernelCache, LowRank
from sealseg.svm.solver.iterate import Iterate
from sealseg.svm.solver.rounding import round_to_bounds
from sealseg.svm.solver.subproblem import Subproblem

KKT_TOLERANCE = 1e-3  # in units of the decision value; LIBSVM's default
TIGHT_KKT_TOLERANCE = 1e-6  # used instead where it is cheap to reach
MAX_FREE_FOR_TIGHT_TOLERANCE = 100  # with more free weights, a round for the last digits is expensive
ILL_CONDITIONED_GAP = 0.5  # a warm start that is this far off shows that K is close to singular
BASE_WORKING_SET = 300  # the size of a working set when there are far more free weights than it can hold
MAX_WORKING_SET = 4000
WORKING_SET_GROWTH = 1.1  # of the base size, in a round that does not narrow the gap
MAX_STALLED_ROUNDS = 30

# What cvxopt is asked for. It only has to show which weights are free: `round_to_bounds` does the rest.
QP_ACCURACY = 3e-3
ILL_CONDITIONED_QP_ACCURACY = 1e-5
STALLED_QP_ACCURACY = 1e-9


def solve(point: Iterate, form: str, tolerance: float = KKT_TOLERANCE) -> Solution:
    """Return the optimum, or raise FitError. cvxopt runs at least once, however good the start is."""
    K = point.problem.K
    single_precision = isinstance(K, KernelCache) and K.cache.dtype == np.float32
    tight_tolerance = tolerance if single_precision or tolerance > KKT_TOLERANCE else TIGHT_KKT_TOLERANCE
    base_size = max(K.cheap_working_set, BASE_WORKING_SET) if isinstance(K, LowRank) else BASE_WORKING_SET
    ill_conditioned = point.gap > ILL_CONDITIONED_GAP
    from_cache = single_precision  # for the first round only; later ones recompute K in double precision
    stalled, best_gap = 0, point.gap
    while True:
        free, wanted = _working_set_size(point, base_size)
        limit = base_size if free > 2 * base_size else min(3 * base_size, MAX_WORKING_SET)
        rows = point.working_set(wanted, limit, keep_recent=ill_conditioned)
        point.update(rows, _step(point.subproblem(rows, from_cache), form, ill_conditioned, stalled > 0))
        if not np.isfinite(point.gap):
            raise convergence_error()
        narrowed = point.gap < 0.9 * best_gap
        stalled = 0 if narrowed or point.last_gain > 1e-12 * point.total_gain else stalled + 1
        best_gap, from_cache = min(best_gap, point.gap), False
        expensive = stalled > 2 or free > MAX_FREE_FOR_TIGHT_TOLERANCE
        if point.gap < (tolerance if expensive else tight_tolerance):
            return Solution(
                point.beta, point.bias, float(point.beta @ (point.gradient - point.problem.linear))
            )
        if stalled > MAX_STALLED_ROUNDS:
            raise convergence_error()
        if not narrowed:
            ill_conditioned |= free <= base_size
            # Harder problems need larger sets. But with very many free weights, one round without progress
            # says little and small sets gain most for their cost, so the growth is damped.
            damping = min(1, 2 * base_size / (free + 1)) ** 3
            base_size = min(round(base_size * WORKING_SET_GROWTH**damping), MAX_WORKING_SET)


def _working_set_size(point: Iterate, base_size: int) -> tuple[int, int]:
    """Return the number of free weights, and the size of a set that also holds the likely violators."""
    free, violators = point.count_active(min(max(point.gap, 0), WARM_START_TOLERANCE))
    # A few weights too many cost less than another round, and next to nothing with a low-rank K.
    padding, min_added = (200, base_size) if isinstance(point.problem.K, LowRank) else (24, 150)
    max_added = min(max(2 * int(np.count_nonzero(point.beta)), min_added), base_size * 3 // 4)
    return free, free + min(violators * 5 // 4 + padding, max_added)


def _step(sub: Subproblem, form: str, ill_conditioned: bool, stalled: bool) -> Array:
    """Return the working set's new weights."""
    solve_qp = qp.solve_primal if form == "primal" else qp.solve_dual
    if stalled:
        return round_to_bounds(sub, *solve_qp(sub, STALLED_QP_ACCURACY))
    # The gradient is exact, so a step found with an approximate K errs only in proportion to its size.
    approximate = replace(sub, K=sub.K.reduced()) if isinstance(sub.K, LowRank) else sub
    accuracy = ILL_CONDITIONED_QP_ACCURACY if ill_conditioned else QP_ACCURACY
    return round_to_bounds(sub, *solve_qp(approximate, accuracy))


def convergence_error() -> FitError:
    return FitError("The solver did not converge. Scale the features to about 0..1, or lower C.")


@contextmanager
def numerical_guard(kernel: InnerProduct, X: Array) -> Iterator[None]:
    """Run on one BLAS thread, and turn overflow and cvxopt's errors for a singular system into FitError."""
    # Threads only slow down matrices this small, and would make the last digits depend on their number.
    with _blas().limit(limits=1), np.errstate(all="ignore"):
        if not kernel.diagonal(X).max() < 1e100:
            raise convergence_error()
        try:
            yield
        except FitError:
            raise
        except (ArithmeticError, ValueError) as error:
            raise convergence_error() from error


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
