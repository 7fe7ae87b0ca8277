"""Barycenters, against their definition and the cost that they minimize."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from test_neighbors import compute_distance_matrix, make_collection

import dtwlib


@pytest.mark.parametrize("kind", ["plain", "ragged"])
def test_barycenter_iteration_averages_aligned_points(kind):
    X, options = make_collection(kind, 7, 5), {"metric": "sqeuclidean", "window": 6}
    aligned_points = [[] for _ in X[0]]
    for series in X:
        for i, j in dtwlib.dtw(X[0], series, **options).path:
            aligned_points[i].append(series[j])
    actual = dtwlib.barycenter(X, initial=X[0], iterations=1, **options)
    assert_allclose(actual, [np.mean(points, axis=0) for points in aligned_points])
    medoid_cost = compute_distance_matrix(X, X, **options).sum(axis=1).min()
    assert (
        compute_distance_matrix([dtwlib.barycenter(X, **options)], X, **options).sum() < medoid_cost
    )


def test_barycenter_averages_under_default_metric():
    assert dtwlib.barycenter([[0, 0, 0], [9, 9, 9]]).tolist() == [4.5] * 3


def test_barycenter_ignores_outlier_under_absolute_cost():
    assert dtwlib.barycenter([[0] * 5] * 4 + [[0, 0, 50, 0, 0]]).tolist() == [0] * 5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "cityblock"},
        {"metric": "cosine"},
        {"metric": "sqeuclidean", "steps": "symmetric2"},
        {"metric": "sqeuclidean", "derivative": True},
        {"derivative": True, "slack": 4},
        {"steps": "symmetricP1"},
        {"open_ends": 5},
        {"gaps": "skip"},
    ],
    ids=str,
)
def test_barycenter_cost_is_non_increasing(options):
    X, weights = make_collection("ragged", 6, 1), [3, 1, 0, 2, 1, 0.5]
    if "gaps" in options:
        X[1][4:9] = X[3][20] = np.nan
    averages = [
        dtwlib.barycenter(X, weights=weights, initial=X[0], iterations=iteration_count, **options)
        for iteration_count in range(4)
    ]
    totals = compute_distance_matrix(averages, X, **options) @ weights
    assert totals[1] < totals[0]
    assert (np.diff(totals) <= 0).all()


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
def test_barycenter_minimizes_cost_with_zero_window(metric):
    X = np.random.default_rng(0).normal(1, size=(7, 2, 2))
    weights, options = np.arange(1, 8), {"metric": metric, "window": 0}

    def compute_total_cost(flat):
        return compute_distance_matrix([flat.reshape(2, 2)], X, **options)[0] @ weights

    min_cost = minimize(compute_total_cost, X.mean(axis=0).ravel(), method="Powell").fun
    assert compute_total_cost(dtwlib.barycenter(X, weights=weights, **options)) <= min_cost * (
        1 + 1e-5
    )


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_barycenter_weights_equal_repeated_series(metric):
    X = make_collection("plain", 3, 2)
    options = {"initial": X[0], "metric": metric, "length": 21}
    weighted = dtwlib.barycenter(X, weights=[1, 3, 0], **options)
    assert weighted.shape == (21,)
    assert_allclose(weighted, dtwlib.barycenter(X[[0, 1, 1, 1]], **options))


def test_soft_barycenter_has_zero_gradient():
    X, options = make_collection("plain", 4, 3)[:, :15], {"gamma": 0.5, "metric": "sqeuclidean"}
    average = dtwlib.barycenter(X, iterations=2000, **options)
    assert_allclose(sum(dtwlib.soft_dtw(average, x, **options).gradient for x in X), 0, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"window": 3}, {"penalty": 0.5}], ids=str)
def test_soft_barycenter_matches_scipy_with_weights_and_channels(options):
    rng, weights = np.random.default_rng(0), [2, 0, 1, 0.5]
    X = [rng.normal(size=(length, 2)) for length in (6, 9, 7, 8)]
    options = options | {"gamma": 5, "metric": "sqeuclidean"}

    def compute_total_cost(flat):
        return np.dot(
            [dtwlib.soft_dtw(flat.reshape(6, 2), x, **options).distance for x in X], weights
        )

    expected = minimize(compute_total_cost, X[0].ravel()).x.reshape(6, 2)
    actual = dtwlib.barycenter(X, weights=weights, initial=X[0], **options)
    assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("gamma", [0.01, 1])
def test_soft_barycenter_cost_decreases_from_initial(metric, gamma):
    X, options = make_collection("plain", 5, 1), {"gamma": gamma, "metric": metric}
    averages = [dtwlib.barycenter(X, initial=X[0], iterations=k, **options) for k in range(6)]
    totals = [sum(dtwlib.soft_dtw(z, x, **options).distance for x in X) for z in averages]
    assert np.array_equal(averages[0], X[0])
    assert totals[1] < totals[0]
    assert (np.diff(totals) <= 0).all()


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_soft_barycenter_scales_with_series(scale):
    X, options = make_collection("plain", 4, 3), {"metric": "sqeuclidean", "iterations": 5}
    actual = dtwlib.barycenter(scale * X, gamma=scale**2, **options) / scale
    assert_allclose(actual, dtwlib.barycenter(X, gamma=1, **options), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_geometric_median_of_square_is_its_center_at_any_scale(scale):
    corners = scale * np.array([[[1, 1]], [[1, 3]], [[3, 1]], [[3, 3]]])
    actual = dtwlib.barycenter(corners, channels_first=False)
    assert_allclose(actual / scale, [[2, 2]], rtol=1e-4)
