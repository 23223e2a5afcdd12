"""The one quadratic program behind every method, and the weights on their way to its optimum.

    minimize    ½ βᵀK β + linearᵀβ
    subject to  each βᵢ between 0 and boundᵢ (of either sign),  Σ βᵢ = total

With the gradient g = K β + linear, β is optimal when there is a bias b for which gᵢ + b ≥ 0 wherever
βᵢ could rise, and gᵢ + b ≤ 0 wherever it could fall: the KKT conditions. A working set of the samples
that break them, or nearly do, is improved until none is left (Osuna, Freund and Girosi, 1997).

Every array has a row for each program of a stack, so that many small programs share the cost of a call.
"""

from dataclasses import dataclass

import numpy as np

from sealseg.svm.gram import Gram
from sealseg.svm.samples import Array, Indices
from sealseg.svm.stacks import largest, marked
from sealseg.svm.subproblem import Subproblem


@dataclass(frozen=True)
class Problem:
    K: Gram
    linear: Array
    bound: Array
    total: float | None  # None for no constraint on the sum, and so no bias


class Descent:
    """Feasible weights, and how far they are from meeting the KKT conditions."""

    def __init__(self, problem: Problem, beta: Array | None = None) -> None:
        self.problem, bound = problem, problem.bound
        self.low, self.high = np.minimum(bound, 0), np.maximum(bound, 0)
        self.beta, self.gradient = np.zeros(bound.shape), problem.linear.copy()
        # How much each weight wants to rise and to fall, which is -inf where it cannot.
        self.rise, self.fall = np.zeros((2, *bound.shape))
        # For each program: b, by how much the conditions are broken, and the cost's last and whole fall.
        self.bias, self.gap, self.gain, self.gained = np.zeros((4, len(bound)))
        self.random, self.recent = np.random.default_rng(0), np.zeros(bound.shape)
        self.lots: Array = self.random.random(bound[0].shape) * 1e-9  # to draw by, among equal samples
        if beta is None:
            beta = self._scattered(problem.total) if problem.total else self.beta
        self.move(np.arange(len(bound)), np.broadcast_to(np.arange(len(self.lots)), bound.shape), beta)

    def count(self, slack: Array) -> tuple[Indices, Indices]:
        """Return how many weights are free, and how many others are within `slack` of wanting to move."""
        free = (self.rise == -self.fall).sum(axis=1)
        return free, (np.maximum(self.rise, self.fall) >= -slack[:, None]).sum(axis=1).clip(free) - free

    def working_set(self, programs: Indices, wanted: int, most: int, remember: bool = False) -> Indices:
        """Return the free samples, which any move upsets, and with them those that most want to move.

        To `remember` is to keep some of the last set that only just meet the conditions, and may not again.
        """
        size = min(wanted, most, len(self.lots))
        rise, fall, recent = self.rise[programs], self.fall[programs], self.recent[programs]
        free, urge = rise == -fall, np.maximum(rise, fall) + self.lots
        spare = size - int(free.sum(axis=1).max())
        if remember and spare >= 4:
            met = (recent > 0) & ~free & (urge < 0)
            nearest = largest(np.where(met, urge, -np.inf), spare // 4)
            urge[nearest] += 1e100 * met[nearest]
        if wanted > most and spare < size // 4:
            # Not all fit. Half of the last set stays, or two sets would undo each other's work by turns.
            spare = size // 2
            urge[largest(free * (recent + self.random.random(urge.shape)), spare)] = 1e200
        else:
            urge[free] = 1e200
        for side in rise, fall:  # a weight can only rise if another falls
            keenest = largest(side + self.lots, max(spare // 3, 1))
            urge[keenest] = np.where(side[keenest] > -np.inf, np.inf, urge[keenest])
        rows = np.sort(largest(urge, size)[1])
        before = self.recent[programs[:, None], rows]
        self.recent[programs] = 0
        self.recent[programs[:, None], rows] = np.where(before, before / 2, 1)
        return rows

    def subproblem(self, programs: Indices, rows: Indices, rough: bool) -> Subproblem:
        at, balanced = (programs[:, None], rows), self.problem.total is not None
        K, gradient = self.problem.K.block(programs, rows, rough), self.gradient[at] + self.bias[at[0]]
        return Subproblem(K, gradient, self.beta[at], self.problem.bound[at], balanced)

    def move(self, programs: Indices, rows: Indices, beta: Array) -> None:
        """Give some samples new weights."""
        at = programs[:, None], rows
        change, before = beta - self.beta[at], self.gradient[at]
        moved = marked(change != 0)
        self.beta[at] = beta
        self.gradient[programs] += self.problem.K.pull(programs, rows[moved], change[moved])
        self.gain[programs] = -np.vecdot(change, (before + self.gradient[at]) / 2 + self.bias[at[0]])
        self.gained[programs] += np.abs(self.gain[programs])
        self.measure()

    def measure(self) -> None:
        """Find the bias that suits the gradient, and what each weight then wants."""
        self.rise = np.where(self.beta < self.high, -self.gradient, -np.inf)
        self.fall = np.where(self.beta > self.low, self.gradient, -np.inf)
        up, down = self.rise.max(axis=1), self.fall.max(axis=1)
        if self.problem.total is None:
            self.gap = np.maximum(up, down)
            return
        up = np.where(up > -np.inf, up, -down)  # every weight may be at its upper bound
        free = self.rise == -self.fall
        # Free weights know the bias. Without any, it is the middle of the interval that is allowed.
        self.bias = np.where(free.any(axis=1), -np.vecdot(free, self.gradient) / free.sum(1), (up - down) / 2)
        self.gap = up + down
        self.rise -= self.bias[:, None]
        self.fall += self.bias[:, None]

    def _scattered(self, total: float) -> Array:
        """Return β with a few samples at their bounds, as many as make up the total."""
        order, beta = self.lots.argsort(), np.empty(self.high.shape)
        beta[:, order] = total - self.high[:, order].cumsum(axis=1) + self.high[:, order]
        return beta.clip(0, self.high)
