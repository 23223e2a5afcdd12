"""The support vector classifier for two classes, y = ±1.

With the hinge loss (Cortes and Vapnik, 1995), in primal and in dual form:

    minimize    ½ |w|² + C Σ ξᵢ
    subject to  yᵢ (w·φ(xᵢ) + b) ≥ 1 - ξᵢ,  ξᵢ ≥ 0

    maximize    Σ αᵢ - ½ ΣΣ αᵢ αⱼ yᵢ yⱼ K(xᵢ, xⱼ)
    subject to  0 ≤ αᵢ ≤ C,  Σ αᵢ yᵢ = 0

The solver works on βᵢ = αᵢ yᵢ. With the squared loss (Suykens and Vandewalle, 1999), the constraints
are equalities and the cost is ½ C Σ ξᵢ², which leaves one linear system:

    (K + I / C) β + b = y,  Σ βᵢ = 0
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.estimator import Classifier
from sealseg.svm.kernels import Kernel
from sealseg.svm.machine import Json, KernelEstimator, Machine, parsing
from sealseg.svm.samples import (
    Array,
    FitError,
    Labels,
    Samples,
    as_features,
    as_labels,
    as_weights,
    check_choice,
    classes_of,
)

FORMS = ("primal", "dual")
LOSSES = ("hinge", "squared")


@dataclass(eq=False)
class SVC(KernelEstimator, Classifier):
    """Tell two classes apart. The decision value is positive for the second of `classes_`.

    C is the penalty on margin violations, and `inf` allows none. The primal form is linear only.

    >>> SVC(kernel="linear", C=10).fit([[0], [2]], ["paper", "ink"]).predict([[3]]).tolist()
    ['ink']
    """

    kernel: str = "linear"
    C: float = 1.0
    form: str = "dual"
    _: KW_ONLY
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    loss: str = "hinge"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit n x d features to n labels. A sample's weight multiplies its C."""
        from sealseg.svm.fitting import fit_machine, least_squares, minimize

        X = as_features(X)
        weight, labels = as_weights(sample_weight, len(X)), as_labels(y, len(X))
        kernel, classes = self.kernel_on(X), classes_of(labels, weight)
        if len(classes) > 2:
            raise FitError("Only binary classification is supported. Use Multiclass(SVC(...)) for more.")
        samples = Samples.merged(X, np.where(labels == classes[1], 1.0, -1.0), weight)
        signs, C = samples.y, self.C * samples.weight
        if self.loss == "squared":
            machine, beta = fit_machine(kernel, samples.X, lambda k, X: least_squares(k, X, signs, C))
        else:
            machine, beta = fit_machine(
                kernel, samples.X, lambda k, X: minimize(k, X, -signs, C * signs, form=self.form)
            )
        self.classes_ = classes
        self._set_solution(machine, samples, beta)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        return self._decision_values(X)

    def predict(self, X: ArrayLike) -> Labels:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(np.intp)]

    @property
    def margin_(self) -> float:
        """The margin's full width, 2 / |w|."""
        return self.machine_.margin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def kernel_on(self, X: Array) -> Kernel:
        """Check the settings, and return the kernel that they give for these samples."""
        check_choice("form", self.form, FORMS)
        check_choice("loss", self.loss, LOSSES)
        kernel = Kernel.on(X, self.kernel, self.gamma, self.degree, self.coef0)
        if not self.C > 0:
            raise FitError(f"C is {self.C}. It must be above 0, or inf for a hard margin.")
        if self.form == "primal" and self.kernel != "linear":
            raise FitError(f"The primal form is linear only. Use the dual form for {self.kernel}.")
        if self.loss == "squared" and np.isinf(self.C):
            raise FitError("The squared loss has no hard margin. Use a finite C.")
        return kernel

    def settings(self) -> Json:
        """Return the settings as plain values. JSON has no infinity, so a hard margin's C is "inf"."""
        return {
            "kernel": self.kernel,
            "C": float(self.C) if np.isfinite(self.C) else "inf",
            "form": self.form,
            "gamma": self.gamma if isinstance(self.gamma, str) else float(self.gamma),
            "degree": int(self.degree),
            "coef0": float(self.coef0),
            "loss": self.loss,
        }

    @classmethod
    def from_settings(cls, settings: Json) -> Self:
        return cls(**{**settings, "C": float(settings["C"])})

    def to_json(self) -> Json:
        return {"settings": self.settings(), "classes": self.classes_.tolist(), **self.machine_.to_json()}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Rebuild a fitted classifier, except for `support_`. Damaged data raises ValueError."""
        with parsing("classifier"):
            svc = cls.from_settings(data["settings"])
            svc.classes_ = np.array(data["classes"]).reshape(2)
            svc._set_machine(Machine.from_json(data))
            return svc
