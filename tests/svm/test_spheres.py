"""SVDD, and the clustering that is built on it."""

import json
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.svm import OneClassSVM

from sealseg.errors import TrainingError
from sealseg.svm import DataDescription, SupportVectorClustering, clustering
from tests.svm.problems import blobs, two_classes


def test_the_smallest_circle_around_a_right_triangle_is_on_its_longest_side():
    circle = DataDescription("linear", outliers=0).fit([[0, 0], [6, 0], [0, 8], [1, 1]])
    assert circle.radius_ == pytest.approx(5)
    assert circle.coef_[0] == pytest.approx([3, 4])
    assert circle.predict([[3, 8.9], [3, 9.1], [6, 0]]).tolist() == [1, -1, 1]


@pytest.mark.parametrize("count", [70, 3001])
@pytest.mark.parametrize("share", [0.03, 0.45])
def test_the_description_is_a_rescaled_one_class_svm(share, count):
    X = two_classes(count, 2)[0]
    ours = DataDescription(outliers=share, gamma=0.5).fit(X)
    theirs = OneClassSVM(nu=share, gamma=0.5, tol=1e-7).fit(X)
    assert ours.decision_function(X) * share * count / 2 == pytest.approx(
        theirs.decision_function(X), abs=1e-3
    )


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "exponential"])
@pytest.mark.parametrize("share", [0, 0.2])
def test_the_share_of_outliers_lies_between_the_samples_outside_and_the_support_vectors(kernel, share):
    X = two_classes(800, 2)[0]
    sphere = DataDescription(kernel, outliers=share).fit(X)
    assert (~sphere.contains(X)).mean() <= share <= len(sphere.support_) / 800
    assert sphere.dual_coef_.sum() == pytest.approx(1)


def test_one_sample_describes_itself_alone():
    assert DataDescription(gamma=1).fit([[1, 2]] * 3).predict([[1, 2], [1, 3]]).tolist() == [1, -1]


def test_a_stored_description_gives_the_same_values():
    X = two_classes()[0]
    sphere = DataDescription().fit(X)
    again = DataDescription.from_json(json.loads(json.dumps(sphere.to_json())))
    assert (again.decision_function(X) == sphere.decision_function(X)).all()


@pytest.mark.parametrize(
    ("settings", "message"), [({"outliers": 1}, "below 1"), ({"kernel": "sigmoid"}, "rbf")]
)
def test_impossible_spheres_are_refused(settings, message):
    with pytest.raises(TrainingError, match=message):
        DataDescription(**settings).fit([[0], [1]])


@pytest.mark.parametrize(("components", "q", "p", "misplaced"), [(3, 7, 0.7, 4), (4, 9, 0.75, 14)])
def test_iris_falls_into_its_three_species(components, q, p, misplaced):
    X, species = load_iris(return_X_y=True)
    X -= X.mean(axis=0)
    axes = np.linalg.svd(X, full_matrices=False).Vh[:components]
    labels = SupportVectorClustering(q, p, segment_points=20).fit_predict(X @ axes.T)
    assert labels.max() == 2
    assert 150 - sum(np.bincount(species[labels == cluster]).max() for cluster in range(3)) <= misplaced


def test_rings_are_clusters():
    X, ring = make_circles((400, 150), factor=0.4, noise=0.03, random_state=0)
    assert (SupportVectorClustering(q=12, p=0.05).fit_predict(X) == ring).all()


@pytest.mark.parametrize(("q", "p"), [(1, 0.3), (3, 0.1), (8, 0)])
def test_the_clusters_are_those_of_testing_every_pair(q, p, monkeypatch):
    monkeypatch.setattr(clustering, "MAX_FRONTIER", 4)
    fitted = SupportVectorClustering(q, p).fit(blobs(4, each=20, spread=0.7)[0])
    X, stops = fitted.inside_, np.arange(1, 21)[:, None] / 21
    linked = np.zeros((len(X), len(X)), bool)
    for a, b in combinations(range(len(X)), 2):
        linked[a, b] = fitted.description_.contains(X[a] + stops * (X[b] - X[a])).all()
    count, labels = connected_components(linked, directed=False)
    assert 1 < count == fitted.n_clusters_ == len(set(zip(labels, fitted.inside_labels_, strict=True)))


def test_an_outlier_goes_to_the_nearest_cluster():
    X, y = blobs(2, each=30)
    fitted = SupportVectorClustering(q=0.5, p=0.2).fit([*X, [-6, 3]])
    assert not fitted.description_.contains([[-6, 3]])[0]
    assert fitted.labels_.tolist() == [*(1 - y), 0]


@pytest.mark.parametrize("unit", [1e-3, 255])
@pytest.mark.parametrize(
    "problem",
    [
        make_moons(200, noise=0.04, random_state=1),
        make_blobs(120, centers=[[0, 0], [8, 0], [60, 60]], cluster_std=0.7, random_state=1),
    ],
)
def test_the_search_finds_clusters_at_any_scale(problem, unit):
    X, y = problem
    labels = SupportVectorClustering().fit_predict(X * unit)
    assert labels.max() == y.max() == len(set(zip(labels, y, strict=True))) - 1


def test_the_search_allows_outliers_where_noise_joins_clusters():
    X, y = blobs(3, each=60, spread=0.4)
    noisy = np.vstack([X, np.random.default_rng(0).uniform(-4, 4, (25, 2))])
    fitted = SupportVectorClustering().fit(noisy)
    assert fitted.n_clusters_ == 3 == len(set(zip(fitted.labels_, y, strict=False)))
    assert fitted.p_ > 0


@pytest.mark.parametrize("X", [two_classes(150, 2)[0], [[1, 2]], [[1, 2]] * 5, [[0], [1]]])
def test_the_search_leaves_one_cluster_whole(X):
    assert SupportVectorClustering().fit(X).n_clusters_ == 1


def test_the_search_keeps_what_is_given():
    X = blobs(3)[0]
    with_q, with_p = SupportVectorClustering(q=1).fit(X), SupportVectorClustering(p=0.15).fit(X)
    assert (with_q.q_, with_q.n_clusters_, with_p.p_, with_p.n_clusters_) == (1, 3, 0.15, 3)
