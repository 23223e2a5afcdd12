"""The search for clustering's q and p (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).

It starts from the q at which all samples are one cluster, with no outliers, and raises q. Many support
vectors, or specks that split off, mean a ragged outline, and then it allows more outliers. Along that
path, clusters are real if they last while q doubles, and the finest such clustering is taken.
"""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sealseg.svm.samples import Array, Indices, Samples

SAMPLES = 600  # on which the search runs
STEP, STEPS = 2**0.5, 40  # from one q to the next, and how many there are at most
OUTLIERS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
FEW = 3.5  # support vectors on the sphere, times the root of the number of samples, as outlines grow
SPECK = 0.02  # a cluster with less than this share of the samples inside, or with one alone
LASTING = 3  # steps; clusters that come and go sooner are chance


class Trial(NamedTuple):
    q: float
    p: float
    on_sphere: int  # the support vectors that are no outliers
    samples: int
    sizes: Indices  # of the clusters, without their outliers

    @property
    def few(self) -> bool:
        return bool(self.on_sphere <= min(FEW * self.samples**0.5, self.samples - 1))

    @property
    def smooth(self) -> bool:
        return self.few and bool(self.sizes.min() > max(SPECK * self.sizes.sum(), 1))


Attempt = Callable[[Array, Array, float, float], Trial]


def search(samples: Samples, q: float | None, p: float | None, attempt: Attempt) -> tuple[float, float]:
    """Return q and p, of which one may be given already."""
    some = np.random.default_rng(0).permutation(len(samples.X))[:SAMPLES]
    X, weight = samples.X[some], samples.weight[some]
    widest = 1 / (4 * float(((X - X.mean(axis=0)) ** 2).sum(axis=1).max()) or 1)
    widths = [widest * STEP**step for step in range(STEPS)] if q is None else [q]
    path = list(_path(X, weight, widths, OUTLIERS if p is None else (p,), attempt))
    runs = [list(run) for count, run in groupby(path, lambda trial: len(trial.sizes)) if count > 1]
    # Curved clusters soon break up, so failing a lasting run, a brief one with most samples inside will do.
    lasting = [run for run in runs if len(run) >= LASTING]
    brief = [run for run in runs if len(run) > 1 and run[0].p <= 0.3]
    if best := max(lasting or brief[:1], key=lambda run: len(run[0].sizes), default=None):
        return best[(len(best) - 1) // 2][:2]
    return path[0][:2] if path else (widths[0], p or 0.0)


def _path(
    X: Array, weight: Array, widths: list[float], shares: tuple[float, ...], attempt: Attempt
) -> Iterator[Trial]:
    """Yield for each q the first smooth clustering with no fewer outliers than the last, if any."""
    for q in widths:
        for p in shares:
            if (trial := attempt(X, weight, q, p)).smooth:
                shares = shares[shares.index(p) :]
                yield trial
                break
        else:
            if not trial.few:
                return
