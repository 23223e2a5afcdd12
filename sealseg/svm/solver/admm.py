"""A warm start by ADMM. It finds the likely support vectors, which keeps cvxopt's working sets small."""

import numpy as np

from sealseg.svm.samples import Array
from sealseg.svm.solver.gram import LowRank
from sealseg.svm.solver.iterate import Iterate, Problem
from sealseg.svm.solver.rounding import restore_sum
from sealseg.svm.solver.subproblem import Subproblem, bordered_solver

WARM_START_TOLERANCE = 0.03  # on the KKT conditions, in units of the decision value
MIN_RELATIVE_GAIN = 1e-4  # a round that gains less than this share of all gains so far is the last
MAX_WORKING_SET = 600  # unless K has so low a rank that a larger one is cheap
MIN_ADDED, MAX_ADDED = 128, 256  # the range of the limit on violators that join the working set in a round
ITERATIONS = 9  # on each working set
PENALTY = 0.7  # for weights of about 1
OVER_RELAXATION = 1.7


def admm_start(problem: Problem) -> Iterate:
    """Return a rough solution, from working sets that grow with the number of support vectors."""
    point, K = Iterate(problem), problem.K
    limit = max(K.cheap_working_set, MAX_WORKING_SET) if isinstance(K, LowRank) else MAX_WORKING_SET
    for _ in range(20 + len(problem.bound) // 100):
        if point.gap < WARM_START_TOLERANCE:
            break
        free, violators = point.count_active(slack=0)
        support = int(np.count_nonzero(point.beta))
        added = limit if limit > MAX_WORKING_SET else min(max(2 * support, MIN_ADDED), MAX_ADDED)
        rows = point.working_set(free + min(violators + 8, added), limit)
        point.update(rows, _admm(point.subproblem(rows, from_cache=True)))
        if not point.last_gain > MIN_RELATIVE_GAIN * point.total_gain:
            break
    return point


def _admm(sub: Subproblem) -> Array:
    """Return β after a few iterations: minimize without the bounds, clip to them, update the multipliers.

    All iterations share one Cholesky factorization, where an interior-point method needs one for each.
    """
    penalty = PENALTY / sub.typical_weight
    solve = bordered_solver(sub.K, np.full(len(sub.beta), penalty), sub.balanced)
    low, high, change = sub.low - sub.beta, sub.high - sub.beta, np.zeros(len(sub.beta))
    blocked = np.where(sub.gradient > 0, low, high) == 0  # the gradient presses these against a bound
    multipliers = np.where(blocked, -sub.gradient / penalty, 0)
    for _ in range(ITERATIONS):
        unbounded, _bias = solve(penalty * (change - multipliers) - sub.gradient, 0)
        multipliers += change + OVER_RELAXATION * (unbounded - change)
        change = np.minimum(np.maximum(multipliers, low), high)
        multipliers -= change
    beta = restore_sum(sub, sub.beta + change)
    return beta if sub.objective(beta) < 0 else sub.beta
