"""Several classes from two-class machines, by one of the strategies in `codes`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.classifier import SVC
from sealseg.svm.codes import DECODERS, code_matrix
from sealseg.svm.estimator import Classifier
from sealseg.svm.kernels import Kernel
from sealseg.svm.machine import Json, Machine, parsing
from sealseg.svm.samples import (
    Array,
    FitError,
    Indices,
    Labels,
    Samples,
    as_features,
    as_labels,
    as_weights,
    check_choice,
    classes_of,
)

STRATEGIES = tuple(DECODERS)


@dataclass(eq=False)
class Multiclass(Classifier):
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
        codes = code_matrix(self.strategy, samples)
        machines = self._fit_machines(replace(self.svc, gamma=kernel.gamma), kernel, samples, codes)
        self.classes_, self.codes_, self.machines_ = classes, codes, machines
        return self

    @property
    def n_features_in_(self) -> int:
        return int(self.machines_[0].vectors.shape[1])

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each machine's value, in a column of its own."""
        X = self._features(X)
        return np.array([machine(X) for machine in self.machines_]).T

    def predict(self, X: ArrayLike) -> Labels:
        return self.decide(self.decision_function(X))

    def decide(self, values: Array) -> Labels:
        """Return the classes that rows of decision values stand for."""
        return np.asarray(self.classes_.take(DECODERS[self.strategy](values, self.codes_)))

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
        with parsing("classifier"):
            check_choice("strategy", data["strategy"], STRATEGIES)
            fitted = cls(SVC.from_settings(data["settings"]), data["strategy"], data["classes"])
            fitted.classes_ = np.array(data["classes"]).reshape(len(set(data["classes"])))
            fitted.machines_ = [Machine.from_json(machine) for machine in data["machines"]]
            fitted.codes_ = np.array(data["codes"], np.intp)
            if fitted.codes_.shape != (len(fitted.machines_), len(fitted.classes_)):
                raise ValueError("the codes do not match the machines and the classes")
            fitted.predict(np.zeros((1, fitted.n_features_in_)))  # the parts must fit together
            return fitted

    def _fit_machines(self, svc: SVC, kernel: Kernel, samples: Samples, codes: Indices) -> list[Machine]:
        from sealseg.svm.joint import fit_joint

        # With the squared loss, the joint system decouples into the one-against-the-rest systems.
        if self.strategy == "joint" and svc.loss == "hinge":
            return fit_joint(kernel, samples, svc.C, svc.form)
        # A class whose code is 0 gets no weight, which leaves it out of that machine.
        sides = (code[samples.y.astype(np.intp)] for code in codes)
        return [svc.fit(samples.X, side, samples.weight * np.abs(side)).machine_ for side in sides]

    def _ranked(self, classes: Labels) -> Labels:
        if self.order is None:
            return classes
        order = list(self.order)
        if missing := [label for label in classes.tolist() if label not in order]:
            raise FitError(f"The order of classes lacks {missing[0]!r}. Name every class in it.")
        return classes[np.argsort([order.index(label) for label in classes.tolist()])]
