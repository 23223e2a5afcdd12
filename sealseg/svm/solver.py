"""The one quadratic program behind every method, solved for any number of samples.

    minimize    ½ βᵀK β + linearᵀβ
    subject to  each βᵢ between 0 and boundᵢ (of either sign),  Σ βᵢ = total

With the gradient g = K β + linear, β is optimal when there is a bias b for which gᵢ + b ≥ 0 wherever
βᵢ could rise, and gᵢ + b ≤ 0 wherever it could fall: the KKT conditions. cvxopt is handed a working
set of the samples that break them, or nearly do, until none is left (Osuna, Freund and Girosi, 1997).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from sealseg.errors import TrainingError
from sealseg.svm import qp
from sealseg.svm.gram import Factored, Gram
from sealseg.svm.machine import Solution
from sealseg.svm.samples import Array, Indices

TOLERANCE = 1e-6  # on the KKT conditions, in units of the decision value
ACCEPTABLE = 1e-3  # where rounding allows no better: LIBSVM's own default
ROUGH = 0.1  # for a coarse problem, whose answer is only a start
SMALL = 600  # samples that are solved in one go
COARSER = 3  # samples to a cell, on average, from each level to the next
PATIENCE = 30  # rounds without progress before a solve has failed

Step = Callable[[qp.Subproblem, float], tuple[Array, Array]]


@dataclass(frozen=True)
class Problem:
    K: Gram
    linear: Array
    bound: Array
    total: float | None  # None for no constraint on the sum, and so no bias


def solve(problem: Problem, curve: NDArray[np.int64], form: str = "dual") -> Solution:
    """Return the optimum, or raise TrainingError. `curve` holds the samples' sorted keys from `z_order`."""
    try:
        # Threads only slow down matrices this small, and would make the last digits depend on their number.
        with _blas().limit(limits=1), np.errstate(all="ignore"):
            return _solve(problem, curve, qp.solve_primal if form == "primal" else qp.solve_dual, TOLERANCE)
    except (ArithmeticError, ValueError) as error:  # how cvxopt reports a singular system
        raise failure() from error


def z_order(points: Array, bound: Array) -> NDArray[np.int64]:
    """Return keys whose leading bits name ever smaller cells of a grid, in which all bounds have one sign."""
    columns = np.ascontiguousarray(points.T[:24])
    spans = np.ptp(columns, axis=1)
    bits = min(48 // len(columns), 10)
    cells = ((columns.T - columns.min(axis=1)) * ((2**bits - 1) / np.where(spans, spans, 1))).T.astype(int)
    spaced = sum((np.arange(2**bits) >> bit & 1) << bit * len(columns) for bit in range(bits))
    keys = (bound < 0).astype(np.int64) << 48
    for shift, cell in enumerate(cells):
        keys |= np.take(spaced, cell) << shift
    return keys


def failure() -> TrainingError:
    return TrainingError("The solver did not converge. Scale the features to about 0..1, or lower C.")


def _solve(problem: Problem, curve: NDArray[np.int64], step: Step, tolerance: float) -> Solution:
    K, bound, balanced = problem.K, problem.bound, problem.total is not None
    low, high = np.minimum(bound, 0), np.maximum(bound, 0)
    beta = _start(problem, curve, step)
    gradient = K.times(beta[beta != 0], np.flatnonzero(beta)) + problem.linear
    best_gap, stalled, descent = np.inf, 0, 0.0
    while True:
        rising, falling = np.where(beta < high, gradient, np.inf), np.where(beta > low, gradient, -np.inf)
        bias, gap = _bias(rising.min(), falling.max(), balanced)
        if gap < tolerance or (gap < ACCEPTABLE and stalled > 2):
            return Solution(beta, bias, float(beta @ (gradient - problem.linear)))
        if stalled > PATIENCE or not np.isfinite(gap):
            raise failure()
        rows = _working_set(K, rising, falling, bias)
        sub = qp.Subproblem(K.block(rows), gradient[rows] + bias, beta[rows], bound[rows], balanced)
        # The gradient is exact, so a step that is planned on a rougher K errs only in proportion to its size.
        plan = replace(sub, K=sub.K.reduced()) if isinstance(sub.K, Factored) and not stalled else sub
        beta[rows] = _settled(sub, *step(plan, 1e-9 if stalled else max(tolerance / 1000, 1e-6)))
        moved = beta[rows] != sub.beta
        gradient += K.times((beta[rows] - sub.beta)[moved], rows[moved])
        gain = -sub.cost(beta[rows])  # never below 0, so the rounds that count as progress must end
        descent += gain
        stalled = 0 if gap < 0.9 * best_gap or gain > 1e-5 * descent else stalled + 1
        best_gap = min(best_gap, gap)


def _start(problem: Problem, curve: NDArray[np.int64], step: Step) -> Array:
    """Return a feasible β, and if K is factored, one close to the optimum.

    That one is the optimum when all samples in a cell of a grid must move as one, which is the same
    problem on far fewer samples. Only the cells that the margin cuts are then left to put right.
    """
    K, bound = problem.K, problem.bound
    if isinstance(K, Factored) and len(bound) > SMALL:
        jumps = curve[1:] ^ curve[:-1]  # the higher its first bit, the larger the cells that a step leaves
        level = int(np.partition(jumps, -len(bound) // COARSER)[-len(bound) // COARSER]).bit_length()
        first = np.flatnonzero(np.append(1, jumps >> min(level, 48)))
        if len(first) > 4 * COARSER:
            sizes, summed = np.diff(first, append=len(bound)), np.add.reduceat(bound, first)
            means = np.array([np.add.reduceat(row * bound, first) for row in (problem.linear, *K.factor)])
            means /= summed
            coarse = replace(problem, K=Factored(means[1:]), linear=means[0], bound=summed)
            return np.repeat(_solve(coarse, curve[first], step, ROUGH).beta / summed, sizes) * bound
    if not problem.total:
        return np.zeros(len(bound))
    scattered = np.random.default_rng(0).permutation(len(bound))
    beta = np.empty(len(bound))
    beta[scattered] = problem.total - np.cumsum(bound[scattered]) + bound[scattered]
    return np.clip(beta, 0, bound)


def _bias(least: float, most: float, balanced: bool) -> tuple[float, float]:
    """Return the middle of the interval that the KKT conditions allow b, and by how much they are broken."""
    if not balanced:
        return 0.0, max(-least, most)
    if np.isposinf(least):  # every weight is at its upper bound
        least = most
    return float(-(least + most) / 2), most - least


def _working_set(K: Gram, rising: Array, falling: Array, bias: float) -> Indices:
    """Return the samples that most want to rise or fall, with those that the others' moves may upset."""
    if len(rising) <= SMALL:
        return np.arange(len(rising))
    free = np.flatnonzero(rising == falling)
    if len(free):  # these know the bias better than the two worst samples do
        bias = -float(rising[free].mean())
    rise, fall = -(rising + bias), falling + bias
    wrong = np.count_nonzero((rise > 0) | (fall > 0))
    if isinstance(K, Factored):
        most = int(np.clip(3e7 // max(len(K.factor), 1) ** 2, 1000, 4000))
        each = int(np.clip(0.6 * wrong, 100, most // 2))
    else:
        most, each = 3000, int(np.clip(len(free) // 4, 150, 300))
    if len(free) > most:
        free, each = free[:0], 500
    chosen = [free]
    for urge in rise, fall:
        urge[free] = -np.inf
        count = min(each, len(urge))
        keenest = np.argpartition(urge, -count)[-count:]
        chosen.append(keenest[np.isfinite(urge[keenest])])
    return np.flatnonzero(np.bincount(np.concatenate(chosen)))


def _settled(sub: qp.Subproblem, near: Array, slope: Array) -> Array:
    """Return an interior point's answer with its weights exactly on the bounds that they lean against."""
    low, high = sub.low, sub.high
    near = np.clip(near, low, high)
    reach = np.minimum(np.abs(sub.bound), np.abs(near).max()) / (np.abs(slope).mean() + 1e-3)
    enough = 0.98 * min(sub.cost(near), 0) + 1e-12
    for boldness in 1.0, 1e-2, 1e-4, 0.0:
        pushed = near - boldness * reach * slope
        free = (low < pushed) & (pushed < high) if boldness else np.ones(len(near), bool)
        beta = np.where(free, near, np.clip(pushed, low, high))
        excess = (beta - sub.beta).sum() * sub.balanced
        if abs(excess) > 1e-14 * np.abs(beta).sum():
            room = free * (beta - low if excess > 0 else high - beta)
            if room.sum() < abs(excess):
                continue
            beta -= excess * room / room.sum()
        if sub.cost(_polished(sub, beta)) <= enough:
            return beta
    return sub.beta


def _polished(sub: qp.Subproblem, beta: Array) -> Array:
    """Move the free weights, in place, to where one linear system puts them, or to a bound on the way."""
    for _ in range(12):
        rows = np.flatnonzero((beta != 0) & (beta != sub.bound))
        if not len(rows):
            break
        newton = qp.bordered_solver(sub.K.block(rows), np.zeros(len(rows)), sub.balanced)
        step = newton(-(sub.K.times(beta - sub.beta) + sub.gradient)[rows], np.zeros(1))[0]
        step -= step.mean() * sub.balanced
        walls = np.where(step > 0, sub.high[rows], sub.low[rows])
        lengths = np.where(step != 0, (walls - beta[rows]) / step, np.inf)
        length = min(lengths.min(), 1)
        moved = beta[rows] + length * step
        # A weight that rounding leaves a hair from its bound would count as free, and pin the bias.
        walls = np.where(np.abs(moved) < np.abs(sub.bound[rows]) / 2, 0, sub.bound[rows])
        beta[rows] = np.where(np.abs(moved - walls) <= 1e-12 * np.abs(beta).max(), walls, moved)
        if length == 1:
            break
    return beta


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
