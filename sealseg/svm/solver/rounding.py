"""Rounding an interior-point solution, in which no weight quite reaches a bound, to one with exact bounds."""

import numpy as np

from sealseg.svm.samples import Array
from sealseg.svm.solver.subproblem import Subproblem, bordered_solver

MAX_POLISH_STEPS = 3  # each ends at a bound; after that, the next working set makes better progress
MIN_GAIN_KEPT = 0.98  # the share of the objective's decrease that must survive rounding


def round_to_bounds(sub: Subproblem, interior: Array, slope: Array) -> Array:
    """Return β with each weight exactly on the bound that `slope`, the gradient, presses it against.

    If that loses too much of the gain, fewer weights are rounded. If nothing helps, the old β comes back.
    """
    interior = interior.clip(sub.low, sub.high)
    reach = np.minimum(np.abs(sub.bound), np.abs(interior).max())
    push = slope * reach / (np.abs(slope).mean() + 1e-3)
    acceptable = MIN_GAIN_KEPT * min(sub.objective(interior), 0) + 1e-12
    for strength in 1.0, 1e-2, 1e-4, 0.0:
        pushed = interior - strength * push
        clipped = pushed.clip(sub.low, sub.high)
        beta = restore_sum(sub, np.where(clipped == pushed, interior, clipped))
        _polish(sub, beta)
        if (objective := sub.objective(beta)) <= acceptable:
            return beta if objective < 0 else sub.beta
    return sub.beta


def restore_sum(sub: Subproblem, beta: Array) -> Array:
    """Return β with its old sum. The free weights make up the difference if they can, or else all do."""
    excess = (beta - sub.beta).sum()
    if sub.balanced and abs(excess) > 1e-14 * np.abs(beta).sum():
        room = beta - sub.low if excess > 0 else sub.high - beta
        free_room = room * ((beta != 0) & (beta != sub.bound))
        if free_room.sum() >= abs(excess):
            room = free_room
        beta = beta - excess * room / (room.sum() + 1e-300)
    return _snap(beta, sub.bound)


def _polish(sub: Subproblem, beta: Array) -> None:
    """Take Newton steps on the free weights, in place. A step that would cross a bound stops at it."""
    for _ in range(MAX_POLISH_STEPS):
        free = np.flatnonzero((beta != 0) & (beta != sub.bound))
        if not len(free):
            return
        newton = bordered_solver(sub.K.block(free), np.zeros(len(free)), sub.balanced)
        gradient = sub.K.times(beta - sub.beta) + sub.gradient
        step, _bias = newton(-gradient[free], 0)
        if sub.balanced:
            step -= step.mean()
        limits = np.where(step > 0, sub.high[free], sub.low[free])
        length = np.where(step != 0, (limits - beta[free]) / step, 1).min().clip(0, 1)
        beta[free] = _snap(beta[free] + length * step, sub.bound[free])
        if not length < 1:
            return


def _snap(beta: Array, bound: Array) -> Array:
    """Put weights that miss a bound by a rounding error on it. They would count as free, and fix the bias."""
    nearest = np.where(np.abs(beta) < np.abs(bound) / 2, 0, bound)
    return np.where(np.abs(beta - nearest) <= 1e-12 * np.abs(beta).max(), nearest, beta)
