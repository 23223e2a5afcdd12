"""Arithmetic on stacks of vectors and matrices. The first axis counts programs that are solved together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sealseg.svm.samples import Array, Indices

Mask = NDArray[np.bool_]


def times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def dot(these: Array, those: Array) -> Array:
    """Return the inner products as a column, which is how each program's own numbers are held."""
    return np.asarray(np.vecdot(these, those)[:, None])


def summed(vectors: NDArray[Any]) -> Array:
    return np.asarray(np.add.reduce(vectors, 1, keepdims=True))


def marked(mask: Mask) -> tuple[Indices, Indices]:
    """Return an index of the marked places, and of as many others as make all programs' counts equal."""
    return np.arange(len(mask))[:, None], np.argsort(~mask, kind="stable")[:, : summed(mask).max()]


def largest(values: Array, count: int) -> tuple[Indices, Indices]:
    """Return an index of each program's largest values."""
    return np.arange(len(values))[:, None], np.argpartition(values, -count)[:, -count:]


def alike(sizes: Indices, spread: float, small: int = 0) -> Iterator[Indices]:
    """Group programs whose sizes are within a factor of `spread`, or no more than `small`."""
    left = np.flatnonzero(sizes)
    while len(left):
        near = np.maximum(sizes[left], small) * spread >= sizes[left].max()
        yield left[near]
        left = left[~near]
