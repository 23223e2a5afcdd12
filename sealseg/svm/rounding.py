"""From an interior point's answer, in which no weight quite reaches a bound, to one on the right bounds."""

import numpy as np

from sealseg.svm.samples import Array
from sealseg.svm.stacks import marked, summed
from sealseg.svm.subproblem import Subproblem, bordered_solver

WALLS = 3  # bounds that polishing may run into; beyond that, the next round does better
KEPT = 0.98  # of the answer's gain, at least


def rounded(sub: Subproblem, near: Array, slope: Array) -> Array:
    """Return β with its weights exactly on the bounds that they lean against, if that costs little."""
    near = near.clip(sub.low, sub.high)
    reach = np.minimum(np.abs(sub.bound), np.abs(near).max(axis=1, keepdims=True))
    push = slope * reach / (np.abs(slope).mean(axis=1, keepdims=True) + 1e-3)
    enough = KEPT * np.minimum(sub.cost(near), 0) + 1e-12
    answer, left = sub.beta.copy(), np.arange(len(near))
    for boldness in 1.0, 1e-2, 1e-4, 0.0:
        some, pushed = sub.of(left), near[left] - boldness * push[left]
        clipped = pushed.clip(some.low, some.high)
        beta = _polished(some, rebalanced(some, np.where(clipped == pushed, near[left], clipped)))
        cost = some.cost(beta)
        good = (cost <= enough[left])[:, 0]
        answer[left[good]], left = np.where(cost < 0, beta, some.beta)[good], left[~good]
        if not len(left):
            break
    return answer


def rebalanced(sub: Subproblem, beta: Array) -> Array:
    """Return β with its old sum, at the cost of the free weights if they have the room, or else of all."""
    excess = summed(beta - sub.beta) * sub.balanced
    excess *= np.abs(excess) > 1e-14 * summed(np.abs(beta))
    room = np.where(excess > 0, beta - sub.low, sub.high - beta)
    spare = room * ((beta != 0) & (beta != sub.bound))
    room = np.where(summed(spare) >= np.abs(excess), spare, room)
    return tidied(sub.bound, beta - excess * room / (summed(room) + 1e-300))


def _polished(sub: Subproblem, beta: Array) -> Array:
    """Move the free weights, in place, to where one linear system puts them, or to a bound on the way."""
    left = np.arange(len(beta))
    for _ in range(WALLS):
        some, old = sub.of(left), beta[left]
        free = (old != 0) & (old != some.bound)
        if not free.any():
            break
        at = marked(free)
        free, K = free[at], some.K.block(np.arange(len(left)), at[1])
        newton = bordered_solver(K, 1e100 * ~free, sub.balanced)
        step = free * newton(-(some.K.times(old - some.beta) + some.gradient)[at], np.zeros(1))[0]
        step -= free * summed(step) / summed(free).clip(1) * sub.balanced
        walls = np.where(step > 0, some.high[at], some.low[at])
        length = np.where(step != 0, (walls - old[at]) / step, 1).min(axis=1, keepdims=True).clip(0, 1)
        beta[left[:, None], at[1]] = tidied(some.bound[at], old[at] + length * step)
        if not len(left := left[length[:, 0] < 1]):
            break
    return beta


def tidied(bound: Array, beta: Array) -> Array:
    """A weight that rounding leaves a hair from its bound would count as free, and pin the bias."""
    walls = np.where(np.abs(beta) < np.abs(bound) / 2, 0, bound)
    return np.where(np.abs(beta - walls) <= 1e-12 * np.abs(beta).max(axis=1, keepdims=True), walls, beta)
