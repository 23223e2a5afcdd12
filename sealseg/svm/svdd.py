"""Support vector data description (SVDD): the smallest sphere around the samples (Tax and Duin, 2004).

    minimize    R² + C Σ ξᵢ
    subject to  |φ(xᵢ) - a|² ≤ R² + ξᵢ,  ξᵢ ≥ 0

    maximize    Σ βᵢ K(xᵢ, xᵢ) - βᵀK β
    subject to  0 ≤ βᵢ ≤ C,  Σ βᵢ = 1

The center is a = Σ βᵢ φ(xᵢ), and at most the share p = 1 / (N C) of the samples lies outside.
"""

from dataclasses import KW_ONLY, astuple, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.svm.kernels import Kernel
from sealseg.svm.machine import Json, KernelEstimator, Machine, Solution, parsing
from sealseg.svm.samples import Array, FitError, Samples, as_features, as_weights

SPHERE_TOLERANCE = 1e-5  # support vectors lie on the sphere, and rounding must not put them outside


@dataclass(eq=False)
class DataDescription(KernelEstimator):
    """Describe where samples lie, leaving out at most the share `outliers` of them."""

    _estimator_type = "outlier_detector"

    kernel: str = "rbf"
    _: KW_ONLY
    outliers: float = 0.05
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the sphere. `y` is ignored, as scikit-learn passes it to every step of a pipeline."""
        from sealseg.svm.fitting import machine_of, minimize
        from sealseg.svm.solver.decomposition import KKT_TOLERANCE

        if not 0 <= self.outliers < 1:
            raise FitError(f"The share of outliers is {self.outliers}. It must be from 0 to below 1.")
        X = as_features(X)
        samples = Samples.merged(X, np.zeros(len(X)), as_weights(sample_weight, len(X)))
        kernel = Kernel.on(X, self.kernel, self.gamma, self.degree, self.coef0)
        if not kernel.mercer:
            raise FitError(f"This {kernel.name} kernel measures no distances, so it has no sphere. Use rbf.")
        # The solver's tolerances assume weights of about 1, so solve for β times the number of outliers.
        bound = samples.weight / samples.weight.mean()
        total = float(max(self.outliers * len(bound), bound.min() / 2))
        linear = -total * kernel.diagonal(samples.X) / 2
        tolerance = min(KKT_TOLERANCE, SPHERE_TOLERANCE * total / 2)
        scaled = minimize(kernel, samples.X, linear, bound, total, tolerance=tolerance)
        solution = Solution(scaled.beta / total, scaled.bias / total, scaled.squared_norm / total**2)
        self._set_solution(machine_of(kernel, samples.X, solution), samples, solution.beta)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return R² - |φ(x) - a|², which is positive inside the sphere."""
        return 2 * self._decision_values(X) - self.machine_.kernel.diagonal(as_features(X))

    def contains(self, X: ArrayLike) -> NDArray[np.bool_]:
        return self.decision_function(X) >= -SPHERE_TOLERANCE * max(self.radius_**2, 1)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """Return +1 inside the sphere or on it, and -1 outside."""
        return np.where(self.contains(X), 1, -1)

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    @property
    def radius_(self) -> float:
        return float(max(self.machine_.norm**2 + 2 * self.machine_.bias, 0) ** 0.5)

    def to_json(self) -> Json:
        return {"outliers": float(self.outliers), **self.machine_.to_json()}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Rebuild a fitted description, except for `support_`. Damaged data raises ValueError."""
        with parsing("data description"):
            machine = Machine.from_json(data)
            name, gamma, degree, coef0 = astuple(machine.kernel)
            sphere = cls(name, outliers=float(data["outliers"]), gamma=gamma, degree=degree, coef0=coef0)
            sphere._set_machine(machine)
            return sphere
