import numpy as np
import pytest
from sklearn import svm as peer

from sealseg.errors import TrainingError
from sealseg.svm import SVR
from tests.svm.problems import weights_of


def wave(count):
    random = np.random.default_rng(0)
    X = random.random((count, 2))
    return X, np.sin(4 * X[:, 0]) * X[:, 1] + random.normal(0, 0.1, count)


def test_the_flattest_line_within_epsilon():
    svr = SVR(C=100, epsilon=0.5).fit([[0], [1], [2]], [0, 2, 4])
    assert (svr.coef_[0, 0], svr.intercept_[0]) == pytest.approx((1.5, 0.5))


@pytest.mark.parametrize("count", [50, 2000])
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear"},
        {"kernel": "rbf", "C": 5},
        {"kernel": "poly", "coef0": 1, "gamma": 1, "epsilon": 0},
    ],
)
def test_predictions_agree_with_libsvm(settings, count):
    X, y = wave(count)
    ours, theirs = SVR(**settings).fit(X, y), peer.SVR(tol=1e-6, **settings).fit(X, y)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-3)


def test_the_kkt_conditions_hold_for_the_exponential_kernel():
    X, y = wave(400)
    svr = SVR("exponential", C=0.3).fit(X, y)
    beta, error = weights_of(svr, 400), y - svr.predict(X)
    assert beta.sum() == pytest.approx(0, abs=1e-9)
    assert np.abs(error[np.abs(beta) < 0.3 - 1e-9]).max() < 0.1 + 1e-4
    assert (error * np.sign(beta))[beta != 0].min() > 0.1 - 1e-4


def test_the_targets_may_have_any_unit():
    X, y = wave(100)
    tiny = SVR("rbf", C=1e-8, epsilon=1e-9).fit(X, y * 1e-8)
    assert tiny.predict(X) * 1e8 == pytest.approx(SVR("rbf").fit(X, y).predict(X), abs=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "sigmoid"])
def test_equal_targets_need_no_support_vector(kernel):
    svr = SVR(kernel).fit(wave(20)[0], np.full(20, 7))
    assert svr.predict([[0, 0]]) == pytest.approx([7])
    assert not len(svr.support_)


def test_a_negative_epsilon_is_refused():
    with pytest.raises(TrainingError, match="epsilon"):
        SVR(epsilon=-1).fit(*wave(5))
