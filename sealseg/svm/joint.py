"""All classes in one program (Weston and Watkins, 1999), with a function f_c for each class c.

    minimize    ½ Σ (|w_c|² + b_c²) + C ΣΣ ξᵢc
    subject to  f_yᵢ(xᵢ) - f_c(xᵢ) ≥ 1 - ξᵢc,  ξᵢc ≥ 0,  for each sample i and each class c but its own

With the biases in the cost, the dual has no equality constraint. It is a two-class dual whose samples
are the pairs (i, c), with the code e = onehot(yᵢ) - onehot(c) and the kernel (K(x, x') + 1) e·e'.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sealseg.svm.fitting import minimize
from sealseg.svm.kernels import Kernel, weighted_sums
from sealseg.svm.machine import Machine
from sealseg.svm.samples import Array, Samples
from sealseg.svm.solver.indefinite import PositivePart


@dataclass(frozen=True)
class _PairKernel:
    """The kernel on rows that hold a code and then the features."""

    kernel: Kernel
    classes: int
    name: str = "pairs"
    mercer: bool = True

    def against(self, Z: Array, precision: type = np.float64) -> Callable[[Array], Array]:
        k = self.classes
        values = self.kernel.against(Z[:, k:], precision)
        return lambda X: (values(X[:, k:]) + 1) * (X[:, :k] @ Z[:, :k].T)

    def diagonal(self, X: Array) -> Array:
        return 2 * (self.kernel.diagonal(X[:, self.classes :]) + 1)


def fit_joint(kernel: Kernel, samples: Samples, C: float, form: str) -> list[Machine]:
    """Return a machine for each class. The samples' y numbers the classes from 0."""
    if kernel.mercer:
        return _fit(kernel, samples.X, samples, C, form)
    part = PositivePart.of(kernel, samples.X)
    machines = _fit(Kernel("linear"), part.features(samples.X), samples, C, form)
    return [Machine(kernel, part.vectors, part.projection @ m.w, m.bias, m.norm) for m in machines]


def _fit(kernel: Kernel, X: Array, samples: Samples, C: float, form: str) -> list[Machine]:
    own = samples.y.astype(np.intp)
    onehot = np.eye(own.max() + 1)
    sample, rival = np.nonzero(1 - onehot[own])
    codes = onehot[own[sample]] - onehot[rival]
    pairs, bound = np.hstack([codes, X[sample]]), C * samples.weight[sample]
    solution = minimize(_PairKernel(kernel, len(onehot)), pairs, -np.ones(len(pairs)), bound, None, form)
    machines = []
    for code in codes.T:
        beta = np.bincount(sample, solution.beta * code)
        vectors, weights = X[beta != 0], beta[beta != 0]
        square = max(float(weights @ weighted_sums(kernel, vectors, vectors, weights)), 0)
        machines.append(Machine(kernel, vectors, weights, float(weights.sum()), square**0.5))
    return machines
