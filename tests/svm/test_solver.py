"""The solver's paths for problems that are large, many or badly conditioned."""

import numpy as np
import pytest
from sklearn import svm as peer

from sealseg.svm import FORMS, SVC, Multiclass
from sealseg.svm.solver import decomposition, gram, qp
from tests.svm.problems import blobs, kkt_violation, two_classes


@pytest.fixture
def calls(monkeypatch):
    """The size of each working set that cvxopt gets."""
    sizes, solve = [], qp.solve_dual
    monkeypatch.setattr(qp, "solve_dual", lambda sub, *rest: sizes.append(len(sub.beta)) or solve(sub, *rest))
    return sizes


def test_more_free_vectors_than_any_working_set_holds(monkeypatch, calls):
    monkeypatch.setattr(decomposition, "BASE_WORKING_SET", 100)
    monkeypatch.setattr(decomposition, "MAX_WORKING_SET", 100)
    X, y = two_classes(1200, 20)
    svc = SVC("rbf", C=100).fit(X, y)
    assert (np.abs(svc.dual_coef_) < 100).sum() > 400
    assert max(calls) == 100
    assert kkt_violation(svc, X, y) < 1e-3


def test_more_support_vectors_than_rows_that_can_be_kept(monkeypatch):
    monkeypatch.setattr(gram, "MAX_STORED_ENTRIES", 50_000)
    X, y = two_classes(800, 12)
    assert kkt_violation(SVC("rbf").fit(X, y), X, y) < 1e-3


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("C", [1e-4, 1e4])
def test_features_of_very_different_sizes(kernel, C):
    X, y = two_classes(700, 5)
    X *= [1, 0.1, 100, 0.01, 10]
    assert kkt_violation(SVC(kernel, C).fit(X, y), X, y) < 1e-3


@pytest.mark.parametrize(("kernel", "form"), [("rbf", "dual"), *(("linear", form) for form in FORMS)])
def test_pairwise_machines_on_unequal_classes_with_weights_are_libsvms(kernel, form):
    X, y = blobs(8, each=40, spread=0.8)
    weight = np.random.default_rng(0).uniform(0.2, 3, len(X))
    X, y, weight = (part[np.arange(320) % 40 < 4 + 5 * y] for part in (X + 50, y, weight))
    ours = Multiclass(SVC(kernel, form=form, gamma=0.5), "ovo").fit(X, y, weight)
    theirs = peer.SVC(kernel=kernel, gamma=0.5, tol=1e-7, decision_function_shape="ovo").fit(
        X - 50, y, weight
    )
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X - 50), abs=1e-3)


def test_cvxopt_sees_every_machine_of_many_classes(calls):
    Multiclass(SVC("rbf"), "ovo").fit(*blobs(15, each=12))
    assert len(calls) >= 105
