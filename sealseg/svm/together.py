"""The many small machines of a multiclass strategy, solved in stacks that share the kernel's rows."""

from collections.abc import Iterator

import numpy as np

from sealseg.svm.descent import Problem
from sealseg.svm.fitting import FEW
from sealseg.svm.gram import OnDemand, precision_for
from sealseg.svm.guesses import guess_by_pairs
from sealseg.svm.kernels import Kernel
from sealseg.svm.machine import Machine
from sealseg.svm.samples import Array, Indices, Samples
from sealseg.svm.solver import ENOUGH, finish, solving
from sealseg.svm.stacks import Mask, alike

STACK = 100_000  # weights in a stack, so that its arrays stay in the processor's cache
LEAST = 3  # machines that are worth stacking


def fit_together(kernel: Kernel, samples: Samples, codes: Indices, C: float, form: str) -> dict[int, Machine]:
    """Return a soft-margin machine for each row of codes that is one of several with few samples."""
    order = np.argsort(samples.y, kind="stable")  # so that a class is one run in each row of K
    X, classes, price = samples.X[order], samples.y[order].astype(np.intp), C * samples.weight[order]
    sizes, machines = np.abs(codes) @ np.bincount(classes), dict[int, Machine]()
    for group in alike(sizes * (sizes <= FEW), 1.3, small=30):
        if len(group) >= LEAST:
            for stack in np.array_split(group, len(group) * sizes[group].max() // STACK + 1):
                with solving(kernel, X):
                    machines.update(
                        zip(stack, _fit(kernel, X, classes, price, codes[stack], form), strict=True)
                    )
    return machines


def _fit(
    kernel: Kernel, X: Array, classes: Indices, price: Array, codes: Indices, form: str
) -> Iterator[Machine]:
    members, place, share = _filled(codes.astype(bool)[:, classes])
    signs = np.take_along_axis(codes, classes[members], axis=1).astype(np.float64)
    bound = signs * price[members] * share
    mean = X.mean(axis=0) * (kernel.name == "linear")  # the origin, as in `fit_machine`
    moved = X - mean
    K = OnDemand(kernel, moved, members, precision_for(kernel, moved, members, bound, ENOUGH))
    offsets = (moved @ mean)[members]
    for i, found in enumerate(finish(guess_by_pairs(Problem(K, -signs, bound, 0)), form)):
        beta, bias = np.bincount(place[i], found.beta), found.bias - float(found.beta @ offsets[i])
        support = beta.nonzero()[0]
        yield Machine(
            kernel, X[members[i, support]], beta[support].astype(float), bias, max(found.square, 0) ** 0.5
        )


def _filled(taken: Mask) -> tuple[Indices, Indices, Array]:
    """Return each program's samples, with the first place of each and its share of the sample's weight.

    All programs of a stack have one size, so a smaller one is filled up with its own samples again.
    """
    counts = taken.sum(axis=1, keepdims=True)
    size = counts.max()
    place = np.arange(size) % counts
    members = np.flatnonzero(taken)[counts.cumsum(axis=0) - counts + place] % taken.shape[1]
    return members, place, 1 / (size // counts + (place < size % counts))
