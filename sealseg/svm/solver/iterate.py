"""The quadratic program, and the solver's current point in it: weights, gradient and KKT violations."""

from dataclasses import dataclass

import numpy as np

from sealseg.svm.samples import Array, Indices
from sealseg.svm.solver.gram import Gram
from sealseg.svm.solver.subproblem import Subproblem

# Priorities for a place in the working set. Both outrank any real KKT violation.
RECENT_PRIORITY = 1e100
FREE_PRIORITY = 1e200


@dataclass(frozen=True)
class Problem:
    """Minimize ½ βᵀK β + linearᵀβ, with each βᵢ between 0 and boundᵢ, and Σ βᵢ = total."""

    K: Gram
    linear: Array
    bound: Array
    total: float | None  # None for no constraint on the sum, and so no bias


class Iterate:
    """Feasible weights, and how far they are from meeting the KKT conditions."""

    rise: Array  # how steeply the objective falls as each weight rises; -inf if it is at its upper bound
    fall: Array  # the same as each weight falls
    gap: float  # the largest violation of the KKT conditions

    def __init__(self, problem: Problem, beta: Array | None = None) -> None:
        count = len(problem.bound)
        self.problem = problem
        self.low, self.high = np.minimum(problem.bound, 0), np.maximum(problem.bound, 0)
        self.beta, self.gradient, self.bias = np.zeros(count), problem.linear.copy(), 0.0
        self.last_gain = self.total_gain = 0.0  # decreases of the objective
        self.rng = np.random.default_rng(0)
        self.tiebreak = self.rng.random(count) * 1e-9
        self.recency = np.zeros(count)  # 1 on joining the working set, halved each round, 0 outside it
        if beta is None:
            beta = self._feasible_start(problem.total) if problem.total else self.beta
        self.update(np.arange(count), beta)

    def count_active(self, slack: float) -> tuple[int, int]:
        """Count the free weights, and the others that violate the KKT conditions or are within `slack`."""
        free = int(np.count_nonzero(self.rise == -self.fall))
        active = int(np.count_nonzero(np.maximum(self.rise, self.fall) >= -slack))
        return free, max(active - free, 0)

    def working_set(self, wanted: int, limit: int, keep_recent: bool = False) -> Indices:
        """Return the indices of the free weights, which any step disturbs, and of the worst KKT violators.

        `keep_recent` also keeps members of the last set that only just meet the conditions, because on an
        ill-conditioned problem the next step is likely to make them violators again.
        """
        size = min(wanted, limit, len(self.beta))
        free = self.rise == -self.fall
        priority = np.maximum(self.rise, self.fall) + self.tiebreak
        spare = size - int(free.sum())
        if keep_recent and spare >= 4:
            satisfied = (self.recency > 0) & ~free & (priority < 0)
            nearest = _largest(np.where(satisfied, priority, -np.inf), spare // 4)
            priority[nearest] += RECENT_PRIORITY * satisfied[nearest]
        if wanted > limit and spare < size // 4:
            # The free weights do not all fit. Half of the set goes to them, the latest to join first,
            # because sets that do not overlap would take turns undoing each other's work.
            spare = size // 2
            priority[_largest(free * (self.recency + self.rng.random(len(free))), spare)] = FREE_PRIORITY
        else:
            priority[free] = FREE_PRIORITY
        for side in self.rise, self.fall:  # the sum is fixed, so the set needs weights that move each way
            worst = _largest(side + self.tiebreak, max(spare // 3, 1))
            priority[worst] = np.where(side[worst] > -np.inf, np.inf, priority[worst])
        rows = np.sort(_largest(priority, size))
        before = self.recency[rows]
        self.recency[:] = 0
        self.recency[rows] = np.where(before, before / 2, 1)
        return rows

    def subproblem(self, rows: Indices, from_cache: bool) -> Subproblem:
        K, gradient = self.problem.K.block(rows, from_cache), self.gradient[rows] + self.bias
        balanced = self.problem.total is not None
        return Subproblem(K, gradient, self.beta[rows], self.problem.bound[rows], balanced)

    def update(self, rows: Indices, beta: Array) -> None:
        """Set the weights at `rows`, and bring the gradient, the bias and the violations up to date."""
        change, before = beta - self.beta[rows], self.gradient[rows]
        moved = change != 0
        self.beta[rows] = beta
        self.gradient += self.problem.K.columns_times(rows[moved], change[moved])
        self.last_gain = -float(change @ ((before + self.gradient[rows]) / 2 + self.bias))
        self.total_gain += abs(self.last_gain)
        self._measure_violations()

    def _measure_violations(self) -> None:
        self.rise = np.where(self.beta < self.high, -self.gradient, -np.inf)
        self.fall = np.where(self.beta > self.low, self.gradient, -np.inf)
        up, down = float(self.rise.max()), float(self.fall.max())
        if self.problem.total is None:
            self.gap = float(np.maximum(up, down))
            return
        if up == -np.inf:  # every weight is at its upper bound
            up = -down
        free = self.rise == -self.fall
        # A free weight has gᵢ + b = 0. Without one, the bias is the middle of the interval that is allowed.
        self.bias = -float(free @ self.gradient / free.sum()) if free.any() else (up - down) / 2
        self.gap = up + down
        self.rise -= self.bias
        self.fall += self.bias

    def _feasible_start(self, total: float) -> Array:
        """Return β with random weights at their upper bounds, as many as make up the total."""
        order, beta = self.tiebreak.argsort(), np.empty(len(self.high))
        beta[order] = total - self.high[order].cumsum() + self.high[order]
        return beta.clip(0, self.high)


def _largest(values: Array, count: int) -> Indices:
    return np.argpartition(values, -count)[-count:]
