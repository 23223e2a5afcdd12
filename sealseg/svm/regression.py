"""Support vector regression: the flattest function that stays within ε of most targets (Vapnik, 1995).

    minimize    ½ |w|² + C Σ (ξᵢ + ξᵢ*)
    subject to  -ε - ξᵢ* ≤ yᵢ - w·φ(xᵢ) - b ≤ ε + ξᵢ,  ξᵢ, ξᵢ* ≥ 0

In the dual, each sample has a weight that pulls f up and one that pulls it down, with βᵢ = αᵢ - αᵢ*:

    minimize    ½ βᵀK β + ε Σ (αᵢ + αᵢ*) - Σ yᵢ βᵢ
    subject to  0 ≤ αᵢ, αᵢ* ≤ C,  Σ βᵢ = 0
"""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.kernels import Kernel
from sealseg.svm.machine import KernelEstimator, Solution
from sealseg.svm.samples import Array, FitError, Samples, as_features, as_targets, as_weights


@dataclass(eq=False)
class SVR(KernelEstimator):
    """Fit a function. An error within `epsilon` is free, and a larger one costs C for each unit."""

    _estimator_type = "regressor"

    kernel: str = "linear"
    C: float = 1.0
    _: KW_ONLY
    epsilon: float = 0.1
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        from sealseg.svm.fitting import fit_machine, minimize
        from sealseg.svm.solver.decomposition import KKT_TOLERANCE

        if not (0 < self.C < np.inf and 0 <= self.epsilon < np.inf):
            raise FitError("SVR needs a finite C above 0, and an epsilon of 0 or more.")
        X = as_features(X)
        samples = Samples.merged(X, as_targets(y, len(X)), as_weights(sample_weight, len(X)))
        # The solver's tolerances assume targets of about unit variance, so they are standardized.
        middle, unit = float(samples.y.mean()), float(samples.y.std()) or 1.0
        linear = (np.concatenate([self.epsilon - samples.y, -self.epsilon - samples.y]) + middle) / unit
        bound = np.concatenate([samples.weight, -samples.weight]) * self.C / unit

        def fit(kernel: Kernel, X: Array) -> Solution:
            solution = minimize(kernel, X, linear, bound, tolerance=KKT_TOLERANCE / min(max(unit, 1), 10))
            beta = solution.beta.reshape(2, -1).sum(axis=0)
            return Solution(beta * unit, solution.bias * unit + middle, solution.squared_norm * unit**2)

        kernel = Kernel.on(X, self.kernel, self.gamma, self.degree, self.coef0)
        machine, beta = fit_machine(kernel, samples.X, fit)
        self._set_solution(machine, samples, beta)
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._decision_values(X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², the share of the targets' variance that it explains."""
        predicted = self.predict(X)
        y, weight = as_targets(y, len(predicted)), as_weights(sample_weight, len(predicted))
        residual, total = weight @ (y - predicted) ** 2, weight @ (y - np.average(y, 0, weight)) ** 2
        return float(1 - residual / total if total else residual == 0)
