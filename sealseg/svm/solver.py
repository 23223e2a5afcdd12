"""The program of `descent`, solved: a first guess, and then working sets for cvxopt until none is left."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from sealseg.svm import qp
from sealseg.svm.descent import Descent
from sealseg.svm.gram import Factored, OnDemand
from sealseg.svm.guesses import ROUGH
from sealseg.svm.kernels import InnerProduct
from sealseg.svm.machine import Solution
from sealseg.svm.rounding import rounded
from sealseg.svm.samples import Array, FitError, Indices
from sealseg.svm.stacks import alike
from sealseg.svm.subproblem import Subproblem

EXACT = 1e-6  # on the KKT conditions, in units of the decision value
ENOUGH = 1e-3  # where better is dear, or rounding allows none: LIBSVM's own default
CHEAP = 100  # free weights; with more, another round for the last digits is dear
HARD = 0.5  # a guess that is this far off shows that K is close to singular
ROOM, MOST = 300, 4000  # samples in a working set that cannot hold all free ones, at first and at most
GROWTH = 1.1  # of that room, in a round that brings the conditions no closer
PATIENCE = 30  # rounds without progress before a solve has failed
# What cvxopt is asked for. It has only to show which weights are free, as `rounded` does the rest.
ACCURACY = {"easy": 3e-3, "hard": 1e-5, "stalled": 1e-9}


def finish(descent: Descent, form: str, enough: float = ENOUGH) -> list[Solution]:
    """Return each program's optimum, or raise TrainingError. However good the guess, cvxopt has its turn."""
    K, count = descent.problem.K, len(descent.beta)
    single = isinstance(K, OnDemand) and K.kept.dtype == np.float32
    exact = enough if single or enough > ENOUGH else EXACT
    room = max(K.room, ROOM) if isinstance(K, Factored) else ROOM
    going, stalled, best = np.ones(count, bool), np.zeros(count), descent.gap
    hard, rough = bool(best.max() > HARD), single
    while going.any():
        free, sizes = _sizes(descent, room)
        for programs in alike(going * sizes, 1.4, small=8):
            most = room if free[programs].max() > 2 * room else min(3 * room, MOST)
            rows = descent.working_set(programs, sizes[programs].max(), most, remember=hard)
            state = "stalled" if stalled[programs].any() else "hard" if hard else "easy"
            descent.move(programs, rows, _step(descent.subproblem(programs, rows, rough), form, state))
        closer = descent.gap < 0.9 * best
        stalled = np.where(closer | (descent.gain > 1e-12 * descent.gained), 0, stalled + 1)
        best, rough = np.minimum(best, descent.gap), False
        going &= ~(descent.gap < np.where((stalled > 2) | (free > CHEAP), enough, exact))
        if (going * stalled).max() > PATIENCE or not np.isfinite(descent.gap).all():
            raise failure()
        if (going & ~closer).any():  # the harder the problem, the more of it must be seen at once
            hard |= bool(free.max() <= room)
            # With very many free weights, one round says little, and small sets gain most for their cost.
            room = min(round(room * GROWTH ** min(1, 2 * room / (free.max() + 1)) ** 3), MOST)
    squares = np.vecdot(descent.beta, descent.gradient - descent.problem.linear)
    return list(map(Solution, descent.beta, descent.bias.tolist(), squares.tolist()))


def _sizes(descent: Descent, room: int) -> tuple[Indices, Indices]:
    """Return how many weights are free, and the size of a working set with those that the gap may upset."""
    free, near = descent.count(descent.gap.clip(0, ROUGH))
    # A few samples too many cost less than another round: next to nothing with a factor, most in a stack.
    if isinstance(descent.problem.K, Factored):
        spare, least = 200, room
    else:
        spare, least = (4, 16) if len(free) > 8 else (24, 150)
    most = np.maximum(2 * np.count_nonzero(descent.beta, axis=1), least).clip(0, room * 3 // 4)
    return free, free + np.minimum(near * 5 // 4 + spare, most)


def _step(sub: Subproblem, form: str, state: str) -> Array:
    # The gradient is exact, so a step that is planned on a rougher K errs only in proportion to its size.
    plan = replace(sub, K=sub.K.reduced()) if isinstance(sub.K, Factored) and state != "stalled" else sub
    solve = qp.solve_primal if form == "primal" else qp.solve_dual
    return rounded(sub, *solve(plan, ACCURACY[state]))


def failure() -> FitError:
    return FitError("The solver did not converge. Scale the features to about 0..1, or lower C.")


@contextmanager
def solving(kernel: InnerProduct, X: Array) -> Iterator[None]:
    """Turn overflow, and the errors by which cvxopt reports a singular system, into a TrainingError."""
    # Threads only slow down matrices this small, and would make the last digits depend on their number.
    with _blas().limit(limits=1), np.errstate(all="ignore"):
        if not kernel.diagonal(X).max() < 1e100:
            raise failure()
        try:
            yield
        except FitError:
            raise
        except (ArithmeticError, ValueError) as error:
            raise failure() from error


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
