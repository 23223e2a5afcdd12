"""First guesses at which samples are support vectors, so that cvxopt's working sets are small and few."""

import numpy as np

from sealseg.svm.descent import Descent, Problem
from sealseg.svm.gram import Factored, OnDemand
from sealseg.svm.rounding import rebalanced, tidied
from sealseg.svm.samples import Array, Indices
from sealseg.svm.subproblem import Subproblem, bordered_solver

ROUGH = 0.03  # how far a guess may break the KKT conditions, in units of the decision value
FIRST, NEW, LARGEST = 128, 256, 600  # samples in the first working set, added to one, and in any
PASSES = 9  # of ADMM on each
STIFFNESS, OVERSHOOT = 0.7, 1.7  # its penalty, for weights of about 1, and its over-relaxation
LEAST_GAIN = 1e-4  # of all that was gained so far, for a round to be worth another
PAIRS = 8  # moved between two looks at which programs are done


def guess_by_splitting(problem: Problem) -> Descent:
    """Return a guess for one program, from working sets that grow with the number of support vectors."""
    descent, only, count = Descent(problem), np.arange(1), problem.bound.shape[1]
    most = max(problem.K.room, LARGEST) if isinstance(problem.K, Factored) else LARGEST
    for _ in range(20 + count // 100):
        if descent.gap[0] < ROUGH:
            break
        free, wrong = descent.count(np.zeros(1))
        new = np.clip(2 * np.count_nonzero(descent.beta), FIRST, NEW) if most == LARGEST else most
        rows = descent.working_set(only, free[0] + min(wrong[0] + 8, new), most)
        descent.move(only, rows, _split(descent.subproblem(only, rows, rough=True)))
        if not descent.gain[0] > LEAST_GAIN * descent.gained[0]:
            break
    return descent


def _split(sub: Subproblem) -> Array:
    """Return β after a few passes of ADMM: minimize as if without bounds, clip to them, and note the drift.

    All passes share one Cholesky factor, where an interior point needs one for each iteration.
    """
    stiffness = np.broadcast_to(STIFFNESS / sub.unit, sub.beta.shape)
    solve = bordered_solver(sub.K, stiffness, sub.balanced)
    low, high, change = sub.low - sub.beta, sub.high - sub.beta, np.zeros(sub.beta.shape)
    drift = np.where(np.where(sub.gradient > 0, low, high) == 0, -sub.gradient / stiffness, 0)
    for _ in range(PASSES):
        unbounded, _bias = solve(stiffness * (change - drift) - sub.gradient, np.zeros(1))
        drift += change + OVERSHOOT * (unbounded - change)
        change = np.minimum(np.maximum(drift, low), high)
        drift -= change
    beta = rebalanced(sub, sub.beta + change)
    return np.where(sub.cost(beta) < 0, beta, sub.beta)


def guess_by_pairs(problem: Problem) -> Descent:
    """Return a guess for a stack of small programs, each of which moves two weights at a time."""
    descent, (count, size) = Descent(problem), problem.bound.shape
    going = np.arange(count)
    for _ in range(7 + size // 64):  # what takes longer is ill-conditioned, and cvxopt does it faster
        if not len(going := going[_move_pairs(descent, going) > ROUGH]):
            break
    descent.measure()
    return descent


def _move_pairs(descent: Descent, programs: Indices) -> Array:
    """Raise the weight that most wants it, lower the one that then gains most (Fan, Chen and Lin, 2005).

    Do so a few times, and return by how much the KKT conditions were broken before the last.
    """
    K = descent.problem.K
    assert isinstance(K, OnDemand)
    members, beta = K.members[programs], descent.beta[programs]
    low, high = descent.low[programs], descent.high[programs]
    gradient = descent.gradient[programs].astype(K.kept.dtype)
    half = (K.kernel.diagonal(K.X) * 0.500001 + 1e-20).astype(K.kept.dtype)[members]
    # Added to the gradient, these take the weights that are against a bound out of the running.
    ceiling = np.where(beta < high, 0, np.inf).astype(K.kept.dtype)
    floor = np.where(beta > low, 0, -np.inf).astype(K.kept.dtype)
    first = np.arange(0, beta.size, beta.shape[1])[:, None]
    for _ in range(PAIRS):
        i = first + (gradient + ceiling).argmin(axis=1, keepdims=True)
        row = K.entries(members.take(i), members)[:, 0]
        slopes = np.maximum(gradient + floor - gradient.take(i), 0)
        lengths = slopes / (half + half.take(i) - row)
        j = first + (lengths * slopes).argmax(axis=1, keepdims=True)
        length = np.minimum.reduce(
            [high.take(i) - beta.take(i), beta.take(j) - low.take(j), lengths.take(j) / 2]
        )
        for k, change in (i, length), (j, -length):
            beta.put(k, new := beta.take(k) + change)
            ceiling.put(k, np.where(new < high.take(k), 0, np.inf))
            floor.put(k, np.where(new > low.take(k), 0, -np.inf))
        gradient += length.astype(row.dtype) * (row - K.entries(members.take(j), members)[:, 0])
    descent.beta[programs], descent.gradient[programs] = tidied(low + high, beta), gradient
    return np.asarray(slopes.max(axis=1))
