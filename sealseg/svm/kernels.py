"""Kernels: inner products in a feature space that is never built.

linear       x·z
poly         (gamma x·z + coef0) ^ degree
rbf          exp(-gamma |x - z|²)
exponential  exp(-gamma |x - z|)
sigmoid      tanh(gamma x·z + coef0), which breaks Mercer's condition for most settings
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np

from sealseg.svm.samples import Array, FitError, check_choice

KERNELS = ("linear", "poly", "rbf", "exponential", "sigmoid")
CHUNK_ENTRIES = 1 << 16  # kernel values worked on at once, so that they stay in the processor's cache


class InnerProduct(Protocol):
    """What the solver needs of a kernel."""

    @property
    def name(self) -> str: ...
    @property
    def mercer(self) -> bool: ...
    def against(self, Z: Array, precision: type = np.float64) -> Callable[[Array], Array]: ...
    def diagonal(self, X: Array) -> Array: ...


@dataclass(frozen=True)
class Kernel:
    """One of KERNELS with its settings."""

    name: str = "linear"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, KERNELS)
        if not (isinstance(self.gamma, Real) and 0 < float(self.gamma) < np.inf):
            raise FitError(f"gamma is {self.gamma!r}. It must be a number above 0, or 'scale'.")
        if self.degree < 1 or self.degree % 1 or not np.isfinite(self.coef0):
            raise FitError("degree must be a whole number above 0, and coef0 a finite number.")

    @classmethod
    def on(cls, X: Array, name: str, gamma: float | str, degree: int = 3, coef0: float = 0.0) -> Kernel:
        """Return a kernel for these samples. With gamma "scale", its width follows their variance."""
        if gamma == "scale":
            spread = 1.0 if name == "linear" else float(X.shape[1] * X.var()) or 1.0
            gamma = spread ** (-0.5 if name == "exponential" else -1)
        return cls(name, gamma, degree, coef0)  # type: ignore[arg-type]  # any other text is refused

    def __str__(self) -> str:
        used = {"linear": (), "poly": ("gamma", "coef0", "degree"), "sigmoid": ("gamma", "coef0")}
        settings = (f"{name} {getattr(self, name):.6g}" for name in used.get(self.name, ("gamma",)))
        return ", ".join([self.name, *settings])

    @property
    def radial(self) -> bool:
        return self.name in ("rbf", "exponential")

    @property
    def mercer(self) -> bool:
        """Whether every matrix of this kernel is positive semidefinite."""
        return self.name != "sigmoid" and (self.name != "poly" or self.coef0 >= 0)

    def __call__(self, X: Array, Z: Array) -> Array:
        """Return the matrix of K(x, z), a row for each x."""
        return self.against(Z)(X)

    def against(self, Z: Array, precision: type = np.float64) -> Callable[[Array], Array]:
        """Return the function X -> K(X, Z), with the work on Z done once."""
        if not self.radial:
            return lambda X: self._apply((X @ Z.T).astype(precision, copy=False))
        # |x - z|² = |x|² - 2 x·z + |z|² is one matrix product. Its terms cancel badly far from the
        # origin, so the origin is moved to one of the samples.
        origin = Z[:1] if Z.size else 0.0
        right = _augmented(Z, origin, -1)
        factor = -self.gamma if self.name == "rbf" else self.gamma**2
        right *= factor * np.repeat([-2, 1], [Z.shape[1], 2])
        return lambda X: self._apply((_augmented(X, origin, -2) @ right.T).astype(precision, copy=False))

    def diagonal(self, X: Array) -> Array:
        """Return K(x, x) for each x."""
        return np.ones(len(X)) if self.radial else self._apply(_squared_norms(X))

    def _apply(self, products: Array) -> Array:
        """Turn inner products, or scaled squared distances, into kernel values, in place where possible."""
        if self.name == "linear":
            return products
        if self.name == "exponential":
            np.negative(np.sqrt(np.abs(products, out=products), out=products), out=products)
        if self.radial:
            return np.exp(products, out=products)
        products *= self.gamma
        products += self.coef0
        if self.name == "sigmoid":
            return np.tanh(products, out=products)
        power = products.copy()
        for _ in range(int(self.degree) - 1):  # many times faster than pow
            power *= products
        return power


def weighted_sums(kernel: InnerProduct, X: Array, Z: Array, weights: Array) -> Array:
    """Return K(X, Z) @ weights without ever holding K(X, Z)."""
    values, sums = kernel.against(Z), np.empty((len(X), *weights.shape[1:]))
    for rows in chunks(len(X), len(Z)):
        sums[rows] = values(X[rows]) @ weights
    return sums


def chunks(rows: int, columns: int, min_rows: int = 16) -> Iterator[slice]:
    """Split the rows of a matrix into runs of about CHUNK_ENTRIES values."""
    step = max(CHUNK_ENTRIES // max(columns, 1), min_rows)
    return (slice(start, start + step) for start in range(0, rows, step))


def _augmented(X: Array, origin: Array | float, place: int) -> Array:
    """Return the rows of X - origin with two more columns: their squared norms at `place`, and ones."""
    augmented = np.ones((len(X), X.shape[1] + 2))
    augmented[:, place] = _squared_norms(np.subtract(X, origin, out=augmented[:, :-2]))
    return augmented


def _squared_norms(X: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", X, X))
