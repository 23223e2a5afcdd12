"""The estimators among scikit-learn's tools."""

import numpy as np
import pytest
from sklearn import svm as peer
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from sealseg.errors import SealsegError
from sealseg.svm import SVC, SVR, DataDescription, Multiclass, SupportVectorClustering
from tests.svm.problems import blobs, two_classes

UNFITTED = {"check_estimators_unfitted": "it wants scikit-learn's own error class, which is optional here"}
PER_MACHINE = "decision_function has a column for each machine, and not for each class"


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize(
    ("estimator", "excused"),
    [
        (SVC(), UNFITTED),
        (SVR(), UNFITTED),
        (SupportVectorClustering(q=1.0, p=0.1), UNFITTED),
        (
            Multiclass(strategy="ovr"),
            UNFITTED
            | {
                "check_classifiers_classes": PER_MACHINE,
                "check_classifiers_train": PER_MACHINE,
                "check_parameters_default_constructible": "the default of svc is an estimator",
            },
        ),
        (
            DataDescription(),
            UNFITTED
            | {
                "check_sample_weight_equivalence_on_dense_data": "gamma=scale ignores weights",
                "check_outliers_train": "there is no score_samples beside decision_function",
            },
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_check_estimator_fails_only_where_there_is_a_reason(estimator, excused):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert {result["check_name"] for result in results if result["status"] == "failed"} == set(excused)


@pytest.mark.parametrize(("ours", "theirs"), [(SVC, peer.SVC), (SVR, peer.SVR)])
def test_a_pipeline_cross_validates_as_libsvm_does(ours, theirs):
    X, y = two_classes()
    scores = [
        cross_val_score(make_pipeline(StandardScaler(), kind(kernel="rbf")), X, y) for kind in (ours, theirs)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_grid_search_reaches_the_settings_inside_multiclass():
    given = Multiclass(SVC("rbf"), "ovo")
    search = GridSearchCV(given, {"svc__gamma": [1000, 0.3]}, cv=3).fit(*load_iris(return_X_y=True))
    assert (search.best_estimator_.svc.gamma, given.svc.gamma) == (0.3, "scale")
    assert search.best_score_ > 0.95


def test_a_clone_has_the_settings_and_not_the_fit():
    copy = clone(SVC("poly", degree=2).fit(*two_classes()))
    assert copy.degree == 2
    with pytest.raises(SealsegError, match="not fitted"):
        copy.predict([[0, 0, 0]])
    with pytest.raises(ValueError, match="no setting 'c'"):
        copy.set_params(c=1)


@pytest.mark.parametrize("estimator", [DataDescription(outliers=0.3), SupportVectorClustering(1, 0.3)])
def test_y_is_never_taken_for_weights(estimator):
    X, y = blobs(3)
    alone = estimator.fit_predict(X)
    assert (estimator.fit_predict(X, y) == alone).all()
    assert (make_pipeline(estimator).fit(X, y).predict(X) == alone).all()
    assert not np.array_equal(estimator.fit_predict(X, sample_weight=y), alone)
