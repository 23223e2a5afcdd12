"""The positive part of a kernel that breaks Mercer's condition."""

from dataclasses import dataclass

import numpy as np

from sealseg.svm.kernels import Kernel, weighted_sums
from sealseg.svm.samples import Array, FitError, Indices
from sealseg.svm.solver.gram import centered

MAX_LANDMARKS = 300  # samples on which the kernel's eigenvalues are computed


@dataclass(frozen=True)
class PositivePart:
    """Nyström features whose inner product is the kernel with its negative eigenvalues dropped."""

    kernel: Kernel
    landmarks: Indices
    vectors: Array
    projection: Array  # from kernel values at the landmarks to features
    negative_share: float  # the most negative eigenvalue, as a share of the most positive

    @classmethod
    def of(cls, kernel: Kernel, X: Array) -> PositivePart:
        landmarks = np.arange(0, len(X), len(X) // MAX_LANDMARKS + 1)
        values, axes = np.linalg.eigh(centered(kernel(X[landmarks], X[landmarks])))
        if not values[-1] > max(1e-9, -1e-6 * values[0]):
            raise FitError(
                f"With gamma {kernel.gamma:g} and coef0 {kernel.coef0:g}, the {kernel.name} kernel cannot "
                "tell these samples apart. Lower gamma, or center and scale the features."
            )
        kept = values > max(1e-10, 1e-6 * values[-1])
        projection = (axes[:, kept] - axes[:, kept].mean(axis=0)) / np.sqrt(values[kept])
        return cls(kernel, landmarks, X[landmarks], projection, -values[0] / values[-1])

    def features(self, X: Array) -> Array:
        return weighted_sums(self.kernel, X, self.vectors, self.projection)
