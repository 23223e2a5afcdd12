import json

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn import svm as peer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from sealseg.errors import TrainingError
from sealseg.svm import FORMS, KERNELS, STRATEGIES, SVC, Multiclass, Platt, cross_validate, tune
from tests.svm.problems import blobs, two_classes

ANYWHERE = np.random.default_rng(1).uniform(-4, 4, (400, 2))


@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_learns_any_number_of_classes_and_is_stored(strategy, classes):
    X, y = blobs(classes, each=12)
    names = np.array(list("gfedcba"))[y]
    fitted = Multiclass(SVC("rbf", C=10), strategy).fit(X, names)
    assert (fitted.predict(blobs(classes, each=12, seed=5)[0]) == names).all()
    again = Multiclass.from_json(json.loads(json.dumps(fitted.to_json())))
    assert (again.predict(ANYWHERE) == fitted.predict(ANYWHERE)).all()


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_the_joint_program_takes_every_kernel_and_loss(kernel, loss):
    X, y = blobs(3)
    assert (Multiclass(SVC(kernel, loss=loss), "joint").fit(X, y).predict(X) == y).all()


def test_one_against_the_rest_agrees_with_scikit_learn():
    X, y = blobs(4, spread=1.5)
    ours = Multiclass(SVC("rbf", gamma=0.3), "ovr").fit(X, y)
    theirs = OneVsRestClassifier(peer.SVC(gamma=0.3, tol=1e-7)).fit(X, y)
    assert ours.decision_function(ANYWHERE) == pytest.approx(theirs.decision_function(ANYWHERE), abs=1e-3)
    assert (ours.predict(ANYWHERE) == theirs.predict(ANYWHERE)).all()


def test_pairwise_votes_agree_with_scikit_learn():
    X, y = blobs(5, spread=1.5)
    ours, pairs = Multiclass(SVC(), "ovo").fit(X, y), {"kernel": "linear", "tol": 1e-7}
    values = peer.SVC(decision_function_shape="ovo", **pairs).fit(X, y).decision_function(ANYWHERE)
    assert ours.decision_function(ANYWHERE) == pytest.approx(values, abs=1e-3)
    assert (ours.predict(ANYWHERE) == OneVsOneClassifier(peer.SVC(**pairs)).fit(X, y).predict(ANYWHERE)).all()


@pytest.mark.parametrize(
    ("strategy", "values", "winner"),
    [
        ("cascade", [0.1, 5], 0),
        ("cascade", [-1, -1], 2),
        ("ovr", [-1, 2, 2], 1),
        ("ovo", [1, -1, 1], 0),  # a circle of equal wins
        ("ovo", [1, -3, 1], 2),  # the same, but the last won more clearly
        ("dag", [1, -1, 1], 1),  # 0 loses to 2, and 2 to 1
    ],
)
def test_conflicts_are_settled_by_rule(strategy, values, winner):
    assert Multiclass(SVC(), strategy).fit(*blobs(3)).decide(np.array([values], float)) == [winner]


def test_the_cascade_follows_the_given_order_and_skips_absent_classes():
    fitted = Multiclass(order=[1, 9, 2, 0]).fit(*blobs(3))
    assert fitted.classes_.tolist() == [1, 2, 0]
    assert fitted.codes_.tolist() == [[1, -1, -1], [-1, 1, -1]]
    with pytest.raises(TrainingError, match="lacks 0"):
        Multiclass(order=[1, 2]).fit(*blobs(3))


def test_the_tree_first_splits_the_groups_that_lie_far_apart():
    fitted = Multiclass(SVC(), "tree").fit([[0], [10], [1], [11]], [0, 1, 2, 3])
    assert fitted.codes_.tolist() == [[1, -1, 1, -1], [1, 0, -1, 0], [0, 1, 0, -1]]


@pytest.mark.parametrize("classes", [4, 6])
def test_codes_correct_any_one_wrong_machine(classes):
    fitted = Multiclass(SVC(), "ecoc").fit(*blobs(classes, each=3))
    for label, code in enumerate(fitted.codes_.T):
        assert (fitted.decide(code * (1 - 9 * np.eye(len(code)))) == label).all()


@pytest.mark.parametrize("form", FORMS)
def test_the_joint_machines_are_the_optimum_of_their_program(form):
    X, y = blobs(3, each=5, spread=2)
    rows, rivals = np.column_stack([X, np.ones(15)]), np.arange(3) != y[:, None]

    def surplus(unknowns):
        values = rows @ unknowns[:9].reshape(3, 3).T
        return (values[range(15), y, None] - values)[rivals] - 1 + unknowns[9:]

    best = minimize(
        lambda unknowns: unknowns[:9] @ unknowns[:9] / 2 + unknowns[9:].sum(),
        np.ones(39),
        bounds=[(None, None)] * 9 + [(0, None)] * 30,
        constraints={"type": "ineq", "fun": surplus},
        tol=1e-12,
    )
    machines = Multiclass(SVC(form=form), "joint").fit(X, y).machines_
    assert np.ravel([[*m.w, m.bias] for m in machines]) == pytest.approx(best.x[:9], abs=1e-4)


def test_the_joint_program_takes_many_samples():
    X, y = blobs(3, each=1000, spread=1.5)
    fitted = Multiclass(SVC(), "joint").fit(X, y)
    nearest_center = Multiclass(SVC(), "ovo").fit(*blobs(3, spread=0))
    assert (fitted.predict(ANYWHERE) == nearest_center.predict(ANYWHERE)).mean() > 0.97


def test_cross_validation_scores_only_unseen_samples():
    X, y = two_classes(100)[0], np.arange(100) % 2
    memorizer = SVC("rbf", C=100, gamma=100)
    assert cross_validate(memorizer, X, y) < 0.65
    assert (memorizer.fit(X, y).predict(X) == y).all()


def test_cross_validation_copes_with_tiny_classes():
    assert cross_validate(Multiclass(SVC(C=100)), [[0], [0.1], [5], [5.1], [9]], [0, 0, 1, 1, 2]) > 0.4
    with pytest.raises(TrainingError, match="Add samples"):
        cross_validate(SVC(), [[0], [1]], [0, 1])


def test_tuning_finds_a_kernel_narrow_enough_for_stripes():
    X = np.random.default_rng(0).uniform(0, 6, (90, 1))
    y = X[:, 0].astype(int) % 2
    tuned, accuracy = tune(SVC("rbf"), X, y, folds=3)
    assert accuracy > 0.85 > cross_validate(SVC("rbf"), X, y) + 0.15
    assert tuned.gamma > 2 / X.var()


def test_tuning_keeps_settings_that_are_as_good_as_any():
    tuned, accuracy = tune(Multiclass(SVC(C=50), "ovo"), *blobs(3, each=6))
    assert (tuned.svc.C, tuned.strategy, accuracy) == (50, "ovo", 1)


def test_platt_scaling_is_logistic_regression_on_many_samples():
    X, y = two_classes(5000)
    logistic = LogisticRegression(C=1e9, tol=1e-8).fit(X[:, :1], y)
    assert Platt.fit(X[:, 0], y)(X[:, 0]) == pytest.approx(logistic.predict_proba(X[:, :1])[:, 1], abs=2e-3)


def test_platt_scaling_stays_unsure_of_few_separable_samples():
    assert Platt.fit([-1, -1, 1, 1], [0, 0, 1, 1])([-1, 1, 1e6]) == pytest.approx([0.25, 0.75, 1])
