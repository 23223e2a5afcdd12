"""Checking what a caller hands in, and merging equal samples into one."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sealseg.errors import InputError, SealsegError, TrainingError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]


@dataclass(frozen=True)
class Samples:
    """Distinct samples. Equal ones have equal constraints, so one with their summed weight does for all."""

    X: Array
    y: Array
    weight: Array
    source: Indices  # for each sample as it was given, the distinct one that stands for it
    share: Array  # and its part of that one's weight

    @classmethod
    def merged(cls, X: Array, y: Array, weight: Array) -> "Samples":
        rows = np.vstack([X.T, y])
        given = np.flatnonzero(weight)
        # One sort along an oblique line brings equal rows together, far sooner than a sort by each column.
        along = np.einsum("ij,i->j", rows, np.exp(np.sin(np.arange(len(rows)))))
        order = given[np.argsort(along[given])]
        rows = rows.take(order, axis=1)
        new = np.append(True, (rows[:, 1:] != rows[:, :-1]).any(axis=0))
        source = np.zeros(len(X), np.intp)
        source[order] = np.cumsum(new) - 1
        summed, first = np.asarray(np.bincount(source, weight), np.float64), order[new]
        return cls(X.take(first, axis=0), y[first], summed, source, weight / summed[source])

    def spread(self, values: Array) -> Array:
        """Share out each distinct sample's value among the given samples that it stands for."""
        return values[self.source] * self.share


def as_features(X: ArrayLike, count: int | None = None) -> Array:
    """Return samples as an n x d array, for a machine that takes `count` features."""
    features = _numbers(X, "X", InputError)
    if features.ndim != 2 or not features.shape[1]:
        raise InputError(f"X has the shape {features.shape}. Give one row of features for each sample.")
    if count not in (None, features.shape[1]):
        raise InputError(f"X has {features.shape[1]} features, but the machine was fitted on {count}.")
    return features


def as_labels(y: ArrayLike, count: int) -> Labels:
    labels = np.asarray(y)
    if labels.shape != (count,):
        raise TrainingError(f"y has the shape {labels.shape}. Give one value for each of {count} samples.")
    return _numbers(labels, "y", TrainingError) if labels.dtype.kind == "f" else labels


def as_targets(y: ArrayLike, count: int) -> Array:
    return _numbers(as_labels(y, count), "y", TrainingError)


def as_weights(sample_weight: ArrayLike | None, count: int) -> Array:
    if not count:
        raise TrainingError("There are no samples to fit.")
    if sample_weight is None:
        return np.ones(count)
    weight = _numbers(sample_weight, "sample_weight", TrainingError)
    if weight.shape != (count,) or weight.min() < 0 or not weight.any():
        raise TrainingError(f"sample_weight must be {count} numbers, none negative and not all zero.")
    return weight


def classes_of(labels: Labels, weight: Array) -> Labels:
    """Return the classes that have any weight, sorted. There must be two or more."""
    classes = np.unique(labels[weight > 0])
    if len(classes) < 2:
        raise TrainingError("The samples are all of one class. Add samples of another.")
    return classes


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise TrainingError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")


def _numbers(values: ArrayLike, name: str, fault: type[SealsegError]) -> Array:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise fault(f"{name} must be an array of numbers.") from error
    if not np.isfinite(numbers).all():
        raise fault(f"{name} holds NaN or infinity. Drop or fill those values.")
    return numbers
