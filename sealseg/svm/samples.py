"""Checking what a caller hands in, and merging equal samples into one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.errors import InputError, SealsegError, TrainingError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]


# The standard bases, and some of the wording below, are those that scikit-learn's tools look for.
class DataError(InputError, ValueError, TypeError):
    """X is not a table of numbers, or has another number of features than was fitted."""


class FitError(TrainingError, ValueError):
    """No machine can be fitted to these samples with these settings."""


class DataConversionWarning(UserWarning):
    """Input was reshaped to the form that is expected."""


@dataclass(frozen=True)
class Samples:
    """Distinct samples. Duplicates have the same constraint, so they become one with their summed weight."""

    X: Array
    y: Array
    weight: Array
    source: Indices  # for each original sample, the index of the distinct one that replaces it
    share: Array  # for each original sample, its fraction of that one's weight

    @classmethod
    def merged(cls, X: Array, y: Array, weight: Array) -> Samples:
        rows = np.vstack([X.T, y])
        given = np.flatnonzero(weight)
        # Sorting by one arbitrary projection brings equal rows together, much faster than a lexical sort.
        along = np.einsum("ij,i->j", rows, np.exp(np.sin(np.arange(len(rows)))))
        order = given[np.argsort(along[given])]
        rows = rows.take(order, axis=1)
        new = np.append(True, (rows[:, 1:] != rows[:, :-1]).any(axis=0))
        source = np.zeros(len(X), np.intp)
        source[order] = np.cumsum(new) - 1
        summed, first = np.asarray(np.bincount(source, weight), np.float64), order[new]
        return cls(X.take(first, axis=0), y[first], summed, source, weight / summed[source])

    def spread(self, values: Array) -> Array:
        """Divide each distinct sample's value among its duplicates, in proportion to their weights."""
        return values[self.source] * self.share


def as_features(X: ArrayLike, count: int | None = None, owner: str = "the machine") -> Array:
    """Return samples as an n x d array, with d = `count` if given. `owner` is named in the error."""
    features = _numbers(X, "X", DataError)
    if features.ndim != 2:
        raise DataError(f"X has the shape {features.shape}. Reshape your data to one row for each sample.")
    if not (given := features.shape[1]):
        raise DataError(f"X has 0 feature(s) (shape={features.shape}) while a minimum of 1 is required.")
    if count not in (None, given):
        raise DataError(f"X has {given} features, but {owner} is expecting {count} features as input.")
    return features


def as_labels(y: ArrayLike | None, count: int) -> Labels:
    if y is None:
        raise FitError("This requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.shape == (count, 1):
        warn(
            "A column-vector y was passed when a 1d array was expected.", DataConversionWarning, stacklevel=3
        )
        labels = labels[:, 0]
    if labels.shape != (count,):
        raise FitError(f"y has the shape {labels.shape}. Give one value for each of {count} samples.")
    return _numbers(labels, "y", FitError) if labels.dtype.kind == "f" else labels


def as_targets(y: ArrayLike, count: int) -> Array:
    return _numbers(as_labels(y, count), "y", FitError)


def as_weights(sample_weight: ArrayLike | None, count: int) -> Array:
    if not count:
        raise FitError("There are no samples to fit.")
    if sample_weight is None:
        return np.ones(count)
    weight = _numbers(sample_weight, "sample_weight", FitError)
    if weight.shape != (count,) or weight.min() < 0 or not weight.any():
        raise FitError(f"sample_weight must be {count} weights, none negative and not all zero.")
    return weight


def classes_of(labels: Labels, weight: Array) -> Labels:
    """Return the classes that have any weight, sorted. There must be two or more."""
    classes = np.unique(labels[weight > 0])
    if len(classes) < 2:
        raise FitError("The samples are all of one class. Add samples of another.")
    if len(classes) > 2 and classes.dtype.kind == "f" and (classes % 1).any():
        raise FitError("Unknown label type: y is continuous. Give classes, or use SVR.")
    return classes


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise FitError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")


def _numbers(values: ArrayLike, name: str, fault: type[SealsegError]) -> Array:
    if hasattr(values, "toarray"):
        raise fault(f"{name} is sparse. Give {name}.toarray().")
    try:
        given = np.asarray(values)
        if given.dtype.kind == "c":
            raise TypeError("Complex data not supported")
        numbers = given.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise fault(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(numbers).all():
        raise fault(f"{name} holds NaN or infinity. Drop or fill those values.")
    return numbers
