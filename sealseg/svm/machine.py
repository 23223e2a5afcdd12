"""What every method here learns: f(x) = Σ βᵢ K(xᵢ, x) + b."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sealseg.errors import SealsegError
from sealseg.svm.estimator import Estimator
from sealseg.svm.kernels import Kernel, weighted_sums
from sealseg.svm.samples import Array, Indices, Samples, as_features

Json = dict[str, Any]


@dataclass(frozen=True)
class Solution:
    """A program's optimum, with a weight for every sample."""

    beta: Array
    bias: float
    squared_norm: float  # βᵀK β, which is |w|²; rounding or an indefinite K can make it negative

    @property
    def norm(self) -> float:
        return float(max(self.squared_norm, 0) ** 0.5)


@dataclass(frozen=True, eq=False)
class Machine:
    """A fitted function. Call it on n x d features for n values."""

    kernel: Kernel
    vectors: Array  # the distinct support vectors xᵢ
    weights: Array  # βᵢ
    bias: float
    norm: float  # |w|, the length of Σ βᵢ φ(xᵢ) in the kernel's feature space

    def __call__(self, X: ArrayLike) -> Array:
        features = as_features(X, self.vectors.shape[1])
        if self.kernel.name == "linear":
            return np.asarray(features @ self.w + self.bias)
        return self.by_support_vectors(features)

    def by_support_vectors(self, X: Array) -> Array:
        """Evaluate the sum term by term, even for the linear kernel, where w·x is faster."""
        return weighted_sums(self.kernel, X, self.vectors, self.weights) + self.bias

    @cached_property
    def w(self) -> Array:
        if self.kernel.name != "linear":
            raise AttributeError("Only a machine with the linear kernel has a weight for each feature.")
        return np.asarray(self.weights @ self.vectors)

    @property
    def margin(self) -> float:
        """The width of the band from f = -1 to f = +1."""
        return 2 / self.norm if self.norm else np.inf

    def to_json(self) -> Json:
        return {
            "kernel": asdict(self.kernel),
            "features": self.vectors.shape[1],
            "b": self.bias,
            "norm": self.norm,
            "support_vectors": self.vectors.tolist(),
            "dual_coef": self.weights.tolist(),
        }

    @classmethod
    def from_json(cls, data: Json) -> Machine:
        """Rebuild a machine. Damaged data raises ValueError."""
        with parsing("machine"):
            weights = np.array(data["dual_coef"], np.float64)
            vectors = np.array(data["support_vectors"], np.float64).reshape(len(weights), data["features"])
            bias, norm = float(data["b"]), float(data["norm"])
            if weights.ndim != 1 or not np.isfinite(vectors.sum() + weights.sum() + bias + norm):
                raise ValueError("its numbers are not finite")
            return cls(Kernel(**data["kernel"]), vectors, weights, bias, norm)


class KernelEstimator(Estimator):
    """An estimator that fits one `Machine`, and shows it through scikit-learn's attributes.

    The machine holds each distinct support vector once. In `dual_coef_`, duplicates share its weight.
    """

    machine_: Machine
    support_: Indices
    support_vectors_: Array
    dual_coef_: Array

    @property
    def n_features_in_(self) -> int:
        return int(self.machine_.vectors.shape[1])

    @property
    def coef_(self) -> Array:
        return self.machine_.w[None]

    @property
    def intercept_(self) -> Array:
        return np.array([self.machine_.bias])

    def _set_solution(self, machine: Machine, samples: Samples, beta: Array) -> None:
        shares = samples.spread(beta)
        self.machine_, self.support_ = machine, np.flatnonzero(shares)
        self.support_vectors_ = samples.X[samples.source[self.support_]]
        self.dual_coef_ = shares[None, self.support_]

    def _set_machine(self, machine: Machine) -> None:
        self.machine_, self.support_vectors_ = machine, machine.vectors
        self.dual_coef_ = machine.weights[None]

    def _decision_values(self, X: ArrayLike) -> Array:
        features = self._features(X)
        return self.machine_(features)


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Turn any error from parsing damaged JSON data into a ValueError."""
    try:
        yield
    except (LookupError, TypeError, OverflowError, SealsegError) as error:
        raise ValueError(f"a damaged {what}: {error}") from error
