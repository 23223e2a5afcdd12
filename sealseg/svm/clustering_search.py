"""The search for clustering's q and p (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).

It starts from the q at which all samples are one cluster, with no outliers, and raises q. When there are
many support vectors, or tiny clusters split off, the boundary is following noise, so it allows more
outliers. A clustering counts as stable if its number of clusters stays the same while q doubles, and the
stable clustering with the most clusters is taken.
"""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sealseg.svm.samples import Array, Indices, Samples

MAX_SEARCH_SAMPLES = 600
Q_STEP = 2**0.5
MAX_Q_STEPS = 40
OUTLIER_SHARES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
MAX_ON_SPHERE_FACTOR = 3.5  # times √n limits the support vectors on the sphere: a boundary grows as √n
MIN_CLUSTER_SHARE = 0.02  # of the samples inside the sphere; a smaller cluster, or a single sample, is noise
MIN_STABLE_STEPS = 3  # values of q in a row; clusters that vanish sooner are accidents of the sample


class Trial(NamedTuple):
    q: float
    p: float
    on_sphere: int  # the support vectors that are not outliers
    samples: int
    sizes: Indices  # of the clusters, without their outliers

    @property
    def few_support_vectors(self) -> bool:
        return bool(self.on_sphere <= min(MAX_ON_SPHERE_FACTOR * self.samples**0.5, self.samples - 1))

    @property
    def smooth(self) -> bool:
        return self.few_support_vectors and bool(
            self.sizes.min() > max(MIN_CLUSTER_SHARE * self.sizes.sum(), 1)
        )


RunTrial = Callable[[Array, Array, float, float], Trial]


def search(samples: Samples, q: float | None, p: float | None, run_trial: RunTrial) -> tuple[float, float]:
    """Return q and p, of which one may be given already."""
    some = np.random.default_rng(0).permutation(len(samples.X))[:MAX_SEARCH_SAMPLES]
    X, weight = samples.X[some], samples.weight[some]
    first_q = 1 / (4 * float(((X - X.mean(axis=0)) ** 2).sum(axis=1).max()) or 1)
    q_values = [first_q * Q_STEP**step for step in range(MAX_Q_STEPS)] if q is None else [q]
    path = list(_path(X, weight, q_values, OUTLIER_SHARES if p is None else (p,), run_trial))
    runs = [list(run) for count, run in groupby(path, lambda trial: len(trial.sizes)) if count > 1]
    # Curved clusters break up soon as q rises. So if no run is stable, accept a brief one with few outliers.
    stable = [run for run in runs if len(run) >= MIN_STABLE_STEPS]
    brief = [run for run in runs if len(run) > 1 and run[0].p <= 0.3]
    if best := max(stable or brief[:1], key=lambda run: len(run[0].sizes), default=None):
        return best[(len(best) - 1) // 2][:2]
    return path[0][:2] if path else (q_values[0], p or 0.0)


def _path(
    X: Array, weight: Array, q_values: list[float], shares: tuple[float, ...], run_trial: RunTrial
) -> Iterator[Trial]:
    """Yield for each q the first smooth clustering with no fewer outliers than the last, if any."""
    for q in q_values:
        for p in shares:
            if (trial := run_trial(X, weight, q, p)).smooth:
                shares = shares[shares.index(p) :]
                yield trial
                break
        else:
            if not trial.few_support_vectors:
                return
