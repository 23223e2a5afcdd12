import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import svm as peer

from sealseg.errors import SealsegError, TrainingError
from sealseg.svm import FORMS, KERNELS, SVC, Kernel
from sealseg.svm.solver import qp
from tests.svm.problems import kkt_violation, pixels, two_classes, weights_of


def test_the_textbook_problem_with_a_square_kernel():
    X, y = [[1], [2], [4], [5], [6]], np.array([1, 1, -1, -1, 1])
    svc = SVC("poly", C=100, gamma=1, coef0=1, degree=2).fit(X, y)
    assert weights_of(svc, 5) * y == pytest.approx([0, 2.5, 0, 22 / 3, 29 / 6], abs=1e-6)
    assert svc.intercept_ == pytest.approx([9])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("C", [10, np.inf])
def test_three_points_solved_by_hand(form, C):
    svc = SVC(C=C, form=form).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert svc.coef_[0] == pytest.approx([0.5, 0.5])
    assert svc.intercept_ == pytest.approx([-2])
    assert svc.support_.tolist() == [0, 2]
    assert svc.margin_ == pytest.approx(8**0.5)


@pytest.mark.parametrize("form", FORMS)
def test_without_a_free_vector_the_bias_is_the_middle_of_its_interval(form):
    X, y = [[0], [1], [3], [9]], [0, 0, 1, 1]
    ours, theirs = SVC(C=0.001, form=form).fit(X, y), peer.SVC(kernel="linear", C=0.001).fit(X, y)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


@pytest.mark.parametrize("C", [0.01, 1, 1000])
@pytest.mark.parametrize("problem", [two_classes(20), two_classes(400, 8), pixels(6000)])
def test_primal_and_dual_agree(problem, C):
    primal, dual = (SVC(C=C, form=form).fit(*problem) for form in FORMS)
    assert primal.coef_ == pytest.approx(dual.coef_, abs=1e-5)
    assert primal.intercept_ == pytest.approx(dual.intercept_, abs=1e-5)


@pytest.mark.parametrize("count", [40, 500])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear"},
        {"kernel": "rbf", "C": 10},
        {"kernel": "poly", "coef0": 1, "degree": 2},
        {"kernel": "sigmoid", "gamma": 0.05, "coef0": -1},
    ],
)
def test_decision_values_agree_with_libsvm(settings, seed, count):
    X, y = two_classes(count, seed=seed)
    weight, unseen = np.random.default_rng(seed).uniform(0.2, 3, count), two_classes(seed=99)[0]
    ours, theirs = SVC(**settings).fit(X, y, weight), peer.SVC(tol=1e-7, **settings).fit(X, y, weight)
    assert ours.decision_function(unseen) == pytest.approx(theirs.decision_function(unseen), abs=1e-3)


@pytest.mark.parametrize("settings", [{"kernel": "linear"}, {"kernel": "rbf", "gamma": 10}])
def test_many_pixels_agree_with_libsvm_though_cvxopt_sees_few(settings, monkeypatch):
    X, y = pixels(8000)
    sizes, solve = [], qp.solve_dual
    monkeypatch.setattr(qp, "solve_dual", lambda sub, *rest: sizes.append(sub.beta.size) or solve(sub, *rest))
    ours, theirs = SVC(**settings).fit(X, y), peer.SVC(tol=1e-6, **settings).fit(X, y)
    assert ours.decision_function(X[::20]) == pytest.approx(theirs.decision_function(X[::20]), abs=1e-3)
    assert 0 < sum(sizes) < len(X)


def test_the_rougher_factor_of_a_large_problem_still_meets_the_kkt_conditions():
    X = np.random.default_rng(0).random((20_000, 3)) * 0.7
    y = np.where(np.sin(9 * X[:, 0]) / 5 + X[:, 1] > X[:, 2], 1, -1)
    assert kkt_violation(SVC("rbf", gamma=10).fit(X, y), X, y) < 2e-3


@pytest.mark.parametrize("seed", range(24))
def test_the_kkt_conditions_hold(seed):
    random = np.random.default_rng(seed)
    X, y = two_classes(random.choice([15, 200, 900]), random.choice([2, 12]), seed)
    if seed % 3 == 0:  # a lattice puts many samples exactly on the margin, and equal ones in both classes
        X = X.round()
    svc = SVC(KERNELS[seed % 4], C=random.choice([0.05, 1, 100])).fit(X, y)
    assert kkt_violation(svc, X, y) < 1e-3


@pytest.mark.parametrize("form", FORMS)
def test_features_need_no_scaling_or_centering(form):
    X, y = pixels(3000)
    unit, raw = SVC(C=255**2, form=form).fit(X, y), SVC(form=form).fit(X * 255 + 1000, y)
    assert raw.decision_function(X * 255 + 1000) == pytest.approx(unit.decision_function(X), abs=1e-3)


def test_a_weight_is_a_repeated_sample_and_zero_is_none():
    X, y = two_classes(40)
    counts = np.arange(40) % 3
    weighted = SVC("rbf", gamma=1).fit(X, y, counts)
    repeated = SVC("rbf", gamma=1).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X))
    assert np.abs(repeated.dual_coef_).max() == pytest.approx(1)


def test_kernels_follow_their_formulas():
    X, Z = two_classes(9)[0], two_classes(5, seed=1)[0]
    formulas = {
        "linear": X @ Z.T,
        "poly": (0.3 * X @ Z.T + 2) ** 4,
        "rbf": np.exp(-0.3 * cdist(X, Z) ** 2),
        "exponential": np.exp(-0.3 * cdist(X, Z)),
        "sigmoid": np.tanh(0.3 * X @ Z.T + 2),
    }
    for name, expected in formulas.items():
        kernel = Kernel(name, gamma=0.3, degree=4, coef0=2)
        assert kernel(X, Z) == pytest.approx(expected)
        assert kernel.diagonal(X) == pytest.approx(kernel(X, X).diagonal())


@pytest.mark.parametrize("count", [60, 1500])
@pytest.mark.parametrize("kernel", KERNELS[:4])
def test_least_squares_solves_its_linear_system(kernel, count):
    X, y = two_classes(count, 2)
    svc = SVC(kernel, C=5, loss="squared").fit(X, y)
    beta = weights_of(svc, count)
    assert svc.decision_function(X) + beta / 5 == pytest.approx(y, abs=1e-3)
    assert beta.sum() == pytest.approx(0, abs=1e-6)


def test_least_squares_refuses_a_system_too_large_to_hold():
    with pytest.raises(TrainingError, match="at most 6000"):
        SVC("exponential", loss="squared").fit(*two_classes(6001))


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize(("gamma", "coef0"), [(0.02, 0), (0.5, 0), (1, 1), (2, -1), (10, 2)])
def test_an_indefinite_sigmoid_still_classifies(gamma, coef0, loss):
    X = two_classes(200)[0]
    y = X[:, 0] + X[:, 1] > 0
    svc = SVC("sigmoid", C=10, gamma=gamma, coef0=coef0, loss=loss).fit(X, y)
    assert (svc.predict(X) == y).mean() > 0.93


def test_a_saturated_sigmoid_is_refused():
    X, y = pixels(100)
    with pytest.raises(TrainingError, match="Lower gamma"):
        SVC("sigmoid", gamma=1).fit(X * 255, y)


@pytest.mark.parametrize("form", FORMS)
def test_a_hard_margin_finds_a_gap_of_one_gray_level(form):
    X = np.random.default_rng(0).integers(0, 256, (3000, 3))
    svc = SVC(C=np.inf, form=form).fit(X / 255, X[:, 0] > 127)
    assert svc.margin_ == pytest.approx(1 / 255, rel=1e-4)


@pytest.mark.parametrize("settings", [{"form": "primal"}, {"form": "dual"}, {"kernel": "rbf"}])
def test_a_hard_margin_on_overlapping_classes_is_refused(settings):
    X, y = two_classes(60)
    with pytest.raises(TrainingError, match="cannot be separated"):
        SVC(C=np.inf, **settings).fit(np.vstack([X, X[:1]]), [*y, -y[0]])


def test_a_solve_that_goes_nowhere_is_an_error(monkeypatch):
    monkeypatch.setattr(qp, "solve_dual", lambda sub, accuracy: (sub.beta * np.nan, sub.gradient))
    with pytest.raises(TrainingError, match="did not converge"):
        SVC().fit(*two_classes())


def test_samples_that_are_all_alike_give_the_larger_class():
    assert SVC().fit(np.ones((5, 2)), [0, 1, 1, 1, 0]).predict([[1, 1], [7, 0]]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({}, [[0], [1]], [1, 1], "one class"),
        ({}, [[0], [1], [2]], [0, 1, 2], "Multiclass"),
        ({}, [[0], [np.nan]], [0, 1], "NaN"),
        ({}, [[0], [1]], [0, np.nan], "NaN"),
        ({}, [0, 1], [0, 1], "one row"),
        ({}, [["a"], ["b"]], [0, 1], "numbers"),
        ({}, [[0], [1]], [0, 1, 1], "each of 2"),
        ({}, np.empty((0, 2)), [], "no samples"),
        ({}, [[0], [1e200]], [0, 1], "Scale"),
        ({"C": 0}, [[0], [1]], [0, 1], "above 0"),
        ({"kernel": "cubic"}, [[0], [1]], [0, 1], "no kernel 'cubic'"),
        ({"kernel": "rbf", "gamma": -1}, [[0], [1]], [0, 1], "gamma"),
        ({"kernel": "rbf", "form": "primal"}, [[0], [1]], [0, 1], "linear only"),
        ({"loss": "squared", "C": np.inf}, [[0], [1]], [0, 1], "finite C"),
    ],
)
def test_bad_input_is_named(settings, X, y, message):
    with pytest.raises(SealsegError, match=message):
        SVC(**settings).fit(X, y)


def test_predicting_needs_a_fit_on_as_many_features():
    with pytest.raises(SealsegError, match="not fitted"):
        SVC().predict([[0]])
    with pytest.raises(SealsegError, match="expecting 3"):
        SVC().fit(*two_classes()).predict([[0, 0]])


def test_a_stored_classifier_gives_the_same_values_without_the_solver():
    X, y = two_classes(30)
    svc = SVC("rbf", C=np.inf).fit(X, y)
    script = (
        "import json, sys; from sealseg.svm import SVC; data, X = json.load(sys.stdin);"
        "print(json.dumps(SVC.from_json(data).decision_function(X).tolist()));"
        "assert not {'cvxopt', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    stored = json.dumps([svc.to_json(), X.tolist()], allow_nan=False)
    values = subprocess.check_output([sys.executable, "-c", script], input=stored, text=True)
    assert json.loads(values) == svc.decision_function(X).tolist()


@pytest.mark.parametrize(
    "damage", [{"b": None}, {"b": np.nan}, {"dual_coef": [1]}, {"kernel": {"name": "x"}}, {"classes": [1]}]
)
def test_damaged_numbers_are_a_value_error(damage):
    with pytest.raises(ValueError, match=r"damaged|finite|reshape"):
        SVC.from_json(SVC().fit(*two_classes()).to_json() | damage)
