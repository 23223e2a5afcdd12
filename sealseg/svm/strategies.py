"""Several classes from two-class machines.

A strategy is a table of codes and a way to read it. The table has a row for each machine and a column
for each class, and says whether the machine learns that class as +1, as -1 or not at all.

    cascade  each class but the last against all the rest; the first machine to say yes wins
    ovr      each class against the rest; the largest value wins
    ovo      each pair; the most votes win, and among those the largest sum of values
    dag      each pair; the first and last class still in the running meet, and the loser drops out
    tree     the classes are split in two groups, and each group again; a sample follows the splits
    ecoc     many splits of all classes; the class whose code is nearest in Hamming distance wins
    joint    as ovr, but all machines come from one program

Any tie that remains goes to the class that comes first in `classes_`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sealseg.errors import TrainingError
from sealseg.svm.classifier import SVC
from sealseg.svm.machine import Json, Machine, check_fitted, reading
from sealseg.svm.samples import (
    Array,
    Indices,
    Labels,
    Samples,
    as_features,
    as_labels,
    as_weights,
    check_choice,
    classes_of,
)

STRATEGIES = ("cascade", "ovr", "ovo", "dag", "tree", "ecoc", "joint")


@dataclass(eq=False)
class Multiclass:
    """Tell any number of classes apart, with machines that have the settings of `svc`.

    `order` ranks the classes, for the cascade and for ties; those without samples are skipped. By default
    they are sorted. After `fit`, `machines_[m]` has learned `classes_[c]` as `codes_[m, c]`.
    """

    svc: SVC = field(default_factory=SVC)
    strategy: str = "cascade"
    order: Sequence[Any] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_choice("strategy", self.strategy, STRATEGIES)
        X = as_features(X)
        weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
        kernel, classes = self.svc.kernel_on(X), self._ranked(classes_of(labels, weight))
        samples = Samples.merged(X, (labels[:, None] == classes).argmax(axis=1).astype(np.float64), weight)
        codes = _codes(self.strategy, samples)
        # With the squared loss, one system for all classes falls apart into those of one against the rest.
        if self.strategy == "joint" and self.svc.loss == "hinge":
            from sealseg.svm.joint import fit_joint

            machines = fit_joint(kernel, samples, self.svc.C, self.svc.form)
        else:
            svc = replace(self.svc, gamma=kernel.gamma)
            sides = codes[:, samples.y.astype(np.intp)]
            machines = [svc.fit(samples.X, side, samples.weight * np.abs(side)).machine_ for side in sides]
        self.classes_, self.codes_, self.machines_ = classes, codes, machines
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each machine's value, in a column of its own."""
        check_fitted(self, "machines_")
        return np.array([machine(X) for machine in self.machines_]).T

    def predict(self, X: ArrayLike) -> Labels:
        return self.decide(self.decision_function(X))

    def decide(self, values: Array) -> Labels:
        """Return the classes that rows of decision values stand for."""
        return self.classes_.take(_READERS[self.strategy](values, self.codes_))

    def to_json(self) -> Json:
        return {
            "strategy": self.strategy,
            "settings": self.svc.settings(),
            "classes": self.classes_.tolist(),
            "codes": self.codes_.tolist(),
            "machines": [machine.to_json() for machine in self.machines_],
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Rebuild a fitted classifier. Damaged data raises ValueError."""
        with reading("classifier"):
            check_choice("strategy", data["strategy"], STRATEGIES)
            fitted = cls(SVC.from_settings(data["settings"]), data["strategy"], data["classes"])
            fitted.classes_ = np.array(data["classes"]).reshape(len(set(data["classes"])))
            fitted.machines_ = [Machine.from_json(machine) for machine in data["machines"]]
            fitted.codes_ = np.array(data["codes"], np.intp)
            if fitted.codes_.shape != (len(fitted.machines_), len(fitted.classes_)):
                raise ValueError("the codes do not match the machines and the classes")
            fitted.predict(np.zeros((1, fitted.machines_[0].vectors.shape[1])))  # the parts must fit together
            return fitted

    def _ranked(self, classes: Labels) -> Labels:
        if self.order is None:
            return classes
        order = list(self.order)
        if missing := [label for label in classes.tolist() if label not in order]:
            raise TrainingError(f"The order of classes lacks {missing[0]!r}. Name every class in it.")
        return classes[np.argsort([order.index(label) for label in classes.tolist()])]


def _codes(strategy: str, samples: Samples) -> Indices:
    count = int(samples.y.max()) + 1
    onehot = np.eye(count, dtype=np.intp)
    if strategy in ("ovo", "dag"):
        return np.array([onehot[a] - onehot[b] for a, b in combinations(range(count), 2)])
    if strategy == "tree":
        means = [np.average(samples.X, 0, samples.weight * (samples.y == c)) for c in range(count)]
        return np.array(_splits(np.array(means), np.arange(count)))
    if strategy == "ecoc":
        return _error_correcting(count)
    return (2 * onehot - 1)[: count - 1 if strategy == "cascade" else count]


def _splits(means: Array, group: Indices) -> list[Indices]:
    """Split a group around its two most distant classes, and each part again. Parents come first."""
    if len(group) < 2:
        return []
    distances = np.linalg.norm(means[group, None] - means[group], axis=2) - np.eye(len(group))
    one, other = np.unravel_index(distances.argmax(), distances.shape)
    near = distances[one] <= distances[other]
    code = np.zeros(len(means), np.intp)
    code[group] = np.where(near, 1, -1)
    return [code, *_splits(means, group[near]), *_splits(means, group[~near])]


def _error_correcting(count: int) -> Indices:
    """Return every split of up to five classes (Dietterich and Bakiri, 1995), or else a Hadamard code.

    Either way, any two classes differ in more than half of the machines.
    """
    if count <= 5:
        bits = 2 * np.arange(1, 2 ** (count - 1))[:, None] >> np.arange(count)
    else:
        bits = np.bitwise_count(np.arange(1, 1 << (count - 1).bit_length())[:, None] & np.arange(count))
    return np.where(bits & 1, -1, 1)


def _first_yes(values: Array, codes: Indices) -> Indices:
    winner = np.full(len(values), len(codes))
    for machine in reversed(range(len(codes))):
        winner[values[:, machine] > 0] = machine
    return winner


def _largest(values: Array, codes: Indices) -> Indices:
    return np.asarray(values.argmax(axis=1))


def _most_agreed(values: Array, codes: Indices) -> Indices:
    """Votes and Hamming distance are one count: the machines that agree with a class's code."""
    table = codes.astype(np.float64)
    agreement, confidence = np.where(values > 0, 1.0, -1.0) @ table, values @ table
    return np.asarray((agreement + confidence / (1 + np.abs(confidence))).argmax(axis=1))


def _last_standing(values: Array, codes: Indices) -> Indices:
    count = codes.shape[1]
    machine = np.zeros((count, count), np.intp)
    machine[np.triu_indices(count, 1)] = np.arange(len(codes))
    first, last = np.zeros(len(values), np.intp), np.full(len(values), count - 1)
    for _ in range(count - 1):
        first_wins = values[np.arange(len(values)), machine[first, last]] >= 0
        first, last = first + ~first_wins, last - first_wins
    return first


def _leaf(values: Array, codes: Indices) -> Indices:
    """Exactly one class agrees with every split on the way to it."""
    return np.asarray((np.where(values > 0, 1.0, -1.0) @ codes - np.abs(codes).sum(axis=0)).argmax(axis=1))


_READERS = {
    "cascade": _first_yes,
    "ovr": _largest,
    "ovo": _most_agreed,
    "dag": _last_standing,
    "tree": _leaf,
    "ecoc": _most_agreed,
    "joint": _largest,
}
