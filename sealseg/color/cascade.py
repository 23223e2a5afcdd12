"""The color SVMs: how they are set up, fitted and summed up."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sealseg.color.features import Features
from sealseg.color.samples import CLASSES, Samples
from sealseg.errors import TrainingError
from sealseg.svm import SVC, Machine, Multiclass, tune
from sealseg.types import Ink, Matrix

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. Each field is an option of `sealseg train`."""

    rgb: str | None = None  # raw channels such as "R,G"; None is lightness and hue relative to the paper
    kernel: str = "linear"
    form: str = "dual"
    C: float = 50.0  # features span about 0..1, so with C = 1 twenty points would all fall inside the margin
    gamma: float | None = None  # None suits it to the kernel and the samples
    degree: int = 3
    strategy: str = "cascade"
    loss: str = "hinge"
    tune: bool = False

    @classmethod
    def of(cls, features: Features, classifier: Multiclass, kernel: str | None = None) -> Settings:
        """Return the settings that a classifier was fitted with, as far as they suit another `kernel`."""
        svc = classifier.svc
        settings = cls(rgb=features.rgb, C=svc.C, strategy=classifier.strategy, loss=svc.loss)
        if kernel not in (None, svc.kernel):
            return settings
        gamma = None if isinstance(svc.gamma, str) or svc.kernel == "linear" else svc.gamma
        return replace(settings, kernel=svc.kernel, form=svc.form, gamma=gamma, degree=svc.degree)

    def estimator(self, X: Matrix) -> Multiclass:
        """Return an unfitted classifier for these features, whose labels are Ink values."""
        gamma: float | str = "scale" if self.gamma is None else self.gamma
        if self.gamma is None and self.kernel in ("poly", "sigmoid"):
            # These grow with x·z and not with distance: keep it near 1, or tanh would be flat everywhere.
            gamma = 1 / (float((X**2).sum(axis=1).max()) or 1) / (2 if self.kernel == "sigmoid" else 1)
        coef0 = {"poly": 1.0, "sigmoid": -0.5}.get(self.kernel, 0.0)
        svc = SVC(
            self.kernel, self.C, self.form, gamma=gamma, degree=self.degree, coef0=coef0, loss=self.loss
        )
        return Multiclass(svc, self.strategy, [ink.value for ink in CLASSES])


class Summary(NamedTuple):
    """One two-class SVM, and how it does on the samples that it learned from."""

    name: str
    machine: Machine
    errors: int
    samples: int

    @property
    def margin(self) -> str:
        # Where color does not tell the classes apart, w is zero but for rounding.
        return f"{self.machine.margin:.4g}" if self.machine.margin < 1e4 else "inf"


def lack_of(samples: Samples) -> str:
    """Return why these samples cannot train the SVMs, if they cannot."""
    present = [ink for ink in CLASSES if (samples.classes == ink).any()]
    if not present:
        return "no pixel is labeled. Label some background, and some seal or signature."
    if len(present) == 1:
        wanted = "seal or signature" if present == [Ink.BACKGROUND] else "background (paper and print)"
        return f"only one class is labeled, {present[0].name.lower()}. Label some {wanted} too."
    return "" if Ink.BACKGROUND in present else "no background is labeled. Label some paper and print too."


def fit_classifier(samples: Samples, features: Features, settings: Settings) -> Multiclass:
    if lack := lack_of(samples):
        raise TrainingError(lack)
    X = features.of(samples)
    classifier = settings.estimator(X)
    if settings.tune:
        classifier, accuracy = tune(classifier, X, samples.classes)
        svc = classifier.svc
        width = "" if svc.kernel == "linear" else f" and gamma {svc.gamma:.3g}"
        log.info("Chose C %g%s: %.1f%% right in cross-validation.", svc.C, width, 100 * accuracy)
    return classifier.fit(X, samples.classes)


def summarize(classifier: Multiclass, X: Matrix, samples: Samples) -> Iterator[Summary]:
    values = classifier.decision_function(X)
    member = samples.classes[:, None] == classifier.classes_
    for machine, code, value in zip(classifier.machines_, classifier.codes_, values.T, strict=True):
        sides = member @ code
        # Machines of one joint program have no threshold each: they are right if the right one is largest.
        yes = value == values.max(axis=1) if classifier.strategy == "joint" else value > 0
        errors = int(np.count_nonzero(np.where(yes, sides < 0, sides > 0)))
        names = [" and ".join(Ink(c).name.lower() for c in classifier.classes_[code == s]) for s in (1, -1)]
        yield Summary(" against ".join(names), machine, errors, int(np.count_nonzero(sides)))
