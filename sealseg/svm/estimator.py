"""What scikit-learn asks of an estimator, for dataclasses whose fields are their settings.

Nothing here imports scikit-learn until scikit-learn itself asks for the tags.
"""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from sealseg.svm.samples import Array, FitError, Labels, as_features, as_labels, as_weights, check_choice


@dataclass(eq=False)
class Estimator:
    """Works in `clone`, `Pipeline`, `GridSearchCV` and `cross_val_score`."""

    _estimator_type: ClassVar[str]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings, and if `deep`, those of an estimator among them too, as in `svc__C`."""
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        for path in sorted(params):  # so `svc` is replaced before `svc__C` is set
            name, _, inner = path.partition("__")
            check_choice("setting", path, self.get_params())
            if inner:
                getattr(self, name).set_params(**{inner: params[path]})
            else:
                setattr(self, name, params[path])
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags  # type: ignore[import-untyped]

        kind = self._estimator_type
        return Tags(
            estimator_type=kind,
            target_tags=TargetTags(required=kind in ("classifier", "regressor")),
            classifier_tags=ClassifierTags() if kind == "classifier" else None,
            regressor_tags=RegressorTags() if kind == "regressor" else None,
        )

    def _features(self, X: ArrayLike) -> Array:
        """Return X as an array, if this estimator was fitted on as many features."""
        count = getattr(self, "n_features_in_", None)
        if count is None:
            raise FitError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return as_features(X, count, type(self).__name__)


class Classifier(Estimator):
    _estimator_type = "classifier"

    def predict(self, X: ArrayLike) -> Labels:
        raise NotImplementedError

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the samples, by weight, that it gets right."""
        found = self.predict(X)
        return float(np.average(found == as_labels(y, len(found)), 0, as_weights(sample_weight, len(found))))
