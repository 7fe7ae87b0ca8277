"""`metric=function` and `Alignment.costs`, against the built-in metrics and SciPy."""

import pickle
from functools import partial

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import dtwlib

CITYBLOCK = partial(cdist, metric="cityblock")
OPTIONS = [{}, {"window": 2}, {"slack": 2}, {"open_ends": 2}, {"derivative": True, "penalty": 0.5}]
OPTIONS += [{"steps": "symmetricP05"}]


def make_collection(count):
    rng = np.random.default_rng(count)
    return [rng.integers(8, size=(n, 2)) / 4 for n in rng.integers(9, 14, count)]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_cost_function_equals_builtin_metric(options):
    X, labels, results = make_collection(8), [0, 1] * 4, []
    for metric in CITYBLOCK, "cityblock":
        kwargs = options | {"metric": metric}
        alignment = dtwlib.dtw(*X[:2], **kwargs)
        option = "window" if "slack" in options or "steps" in options else "slack"
        results.append([
            alignment.distance, alignment.path, alignment.costs, alignment.normalized_distance,
            dtwlib.distance(*X[:2], **kwargs), dtwlib.accumulated_cost(*X[:2], **kwargs),
            dtwlib.cost_matrix(*X[:2], metric), dtwlib.pairwise(X, normalize=True, **kwargs),
            dtwlib.nearest(X[:3], X[3:], 2, **kwargs),
            dtwlib.tune(X, labels, option, [3, 5], **kwargs).errors,
        ])  # fmt: skip
    np.testing.assert_equal(*results)


def test_pairwise_does_not_assume_a_symmetric_cost_function():
    def compute_excess(x, y):
        return np.maximum(x - y.T, 0)

    X = [series[:, 0] for series in make_collection(4)]
    expected = [[dtwlib.plain.table(np.maximum(x[:, None] - y, 0))[-1, -1] for y in X] for x in X]
    assert dtwlib.pairwise(X, metric=compute_excess).tolist() == expected


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda x, y: cdist(y, x), r"returned shape \(3, 2\), not \(2, 3\)"),
        (lambda x, y: cdist(x, y) - 1, "returned the cost -1"),
        (lambda x, y: cdist(x, y) * np.nan, r"result of metric has a missing \(NaN\) value"),
    ],
)
def test_cost_function_with_invalid_result_is_rejected(metric, message):
    with pytest.raises(ValueError, match=message):
        dtwlib.distance([0, 1], [0, 1, 2], metric=metric)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("derivative", [False, True])
@pytest.mark.parametrize("shape", [(), (3,)])
def test_alignment_costs_equal_cost_matrix_on_path(metric, derivative, shape):
    rng, options = np.random.default_rng(0), dict(metric=metric, derivative=derivative)
    x, y = rng.normal(size=(12, *shape)), rng.normal(size=(40, *shape))
    cost = reference.compute_cost_matrix(x, y, metric, derivative)
    alignments = [dtwlib.dtw(x, y, penalty=1, open_ends=2, **options), dtwlib.align(cost)]
    alignments += dtwlib.search(x, y, 2, **options)
    for alignment in *alignments, pickle.loads(pickle.dumps(dtwlib.ldtw(x, y, slack=1, **options))):
        assert_allclose(alignment.costs, cost[*alignment.path.T], atol=1e-12)
    (match,) = dtwlib.search(x, y, znormalize=True, **options)
    assert match.costs.sum() == pytest.approx(match.distance)


def test_alignment_cost_of_missing_point_is_zero():
    assert dtwlib.dtw([1, np.nan, 5], [2, 9, 3], gaps="skip").costs.tolist() == [1, 0, 2]


def test_cost_function_cannot_change_input_series():
    def compute_centered_costs(a, b):
        a -= a.mean()
        return abs(a - b.T)

    x = np.array([1.0, 2.0, 6.0])
    assert dtwlib.distance(x, x, metric=compute_centered_costs) == dtwlib.distance(x - 3, x)
    assert x.tolist() == [1, 2, 6]
