"""Functions on collections, against single-pair distances."""

import joblib
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import dtwlib
from dtwlib import datasets

OPTIONS = [
    {},
    {"window": 3, "metric": "sqeuclidean"},
    {"window": dtwlib.itakura(3), "derivative": True},
    {"slack": 4, "penalty": 0.2},
    {"steps": "asymmetric"},
    {"steps": "symmetricP05"},
    {"steps": dtwlib.slope_weights(0.2, 0.5, 2), "window": 5},
    {"metric": "cosine", "window": 6},
    {"window": dtwlib.sakoe_chiba(2, slanted=True), "metric": "cityblock"},
    {"open_ends": 4},
    {"open_ends": (5, 0, 0, 2), "window": 7, "normalize": True},
    {"open_ends": 3, "slack": 2},
    {"normalize": True},
    {"normalize": True, "slack": 3},
    {"normalize": True, "steps": "symmetricP1"},
    {"gaps": "skip", "window": 8},
]


def make_collection(kind, count, seed):
    rng = np.random.default_rng(seed)
    if kind == "ragged":
        return [rng.normal(size=(rng.integers(30, 36), 2)) for _ in range(count)]
    if kind == "ties":
        return rng.choice([1, 2, 5], size=(4, 50))[rng.integers(4, size=count)] + np.arange(50) / 64
    return rng.normal(size=(count, 50, 3) if kind == "channels" else (count, 50)).cumsum(axis=1)


def compute_distance_matrix(X, Y, **options):
    return np.array([[dtwlib.distance(x, y, **options) for y in Y] for x in X])


@pytest.fixture(params=["one tile", "small tiles on threads"])
def tiling(request, monkeypatch):
    monkeypatch.setattr("dtwlib._neighbors._MIN_CELLS_TO_PRUNE", 0)
    if request.param != "one tile":
        monkeypatch.setattr("dtwlib._engine.parallel._MIN_PARALLEL_WORK", 0)
        monkeypatch.setattr("dtwlib._engine.parallel._WORK_PER_TILE", 20_000)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", ["plain", "channels", "ragged", "ties"])
def test_pairwise_and_nearest_equal_single_pair_distances(kind, options, tiling):
    X, Y = make_collection(kind, 11, 0), make_collection(kind, 19, 0 if kind == "ties" else 1)
    for k in range(0, 11 if "gaps" in options else 0, 2):
        X[k][k : 2 * k] = Y[k][9 : 9 + k] = np.nan
    expected = compute_distance_matrix(X, Y, **options)
    assert_array_equal(dtwlib.pairwise(X, Y, **options), expected)
    assert_allclose(
        dtwlib.pairwise(X, **options), compute_distance_matrix(X, X, **options), rtol=1e-12
    )
    for k in 1, 3, 19:
        distances, indices = dtwlib.nearest(X, Y, k, **options)
        assert_array_equal(indices, expected.argsort(kind="stable")[:, :k])
        assert_array_equal(distances, np.sort(expected)[:, :k])


def test_nearest_keeps_candidate_when_bound_equals_distance(tiling):
    x, y = [0.1, 0.7, 0.3], [0.2, 0.9, 0.2]
    for window in None, 0:
        distances, indices = dtwlib.nearest([x, x], [y, y], metric="sqeuclidean", window=window)
        assert_allclose(distances, 0.06)
        assert indices.tolist() == [[0], [0]]


@pytest.mark.parametrize(
    ("name", "percent", "errors"),
    [
        ("GunPoint", 0, [0.0867, 0.0867, 0.0933]),
        ("ArrowHead", 0, [0.2, 0.2, 0.2971]),
        ("Trace", 3, [0.24, 0.01, 0]),
    ],
)
def test_nearest_reproduces_ucr_error_rates(name, percent, errors):
    data = datasets.load(name)
    windows = [0, dtwlib.sakoe_chiba(fraction=percent / 100), None]
    for window, published in zip(windows, errors, strict=True):
        _, actual = dtwlib.nearest(data.test, data.train, metric="sqeuclidean", window=window)
        error = np.mean(data.train_labels[actual[:, 0]] != data.test_labels)
        assert error == pytest.approx(published, abs=5e-5)


def compute_leave_one_out_error(X, labels, **options):
    matrix = compute_distance_matrix(X, X, **options) + np.diag(np.full(len(X), np.inf))
    return np.mean(labels[matrix.argmin(axis=1)] != labels)


@pytest.mark.parametrize("kind", ["plain", "ragged", "ties"])
@pytest.mark.parametrize("options", [{}, {"steps": dtwlib.slope_weights(1, 0.3, 2)}], ids=str)
@pytest.mark.parametrize(
    ("option", "candidates"),
    [
        ("window", [4, 0, 9, 1]),
        ("window", [dtwlib.itakura(2), dtwlib.sakoe_chiba(fraction=0.1), None]),
        ("slack", [3, 0, 12, 1, 500]),
        ("slack", [None, 2]),
        ("penalty", [5, 0, 0.5]),
    ],
)
def test_tune_equals_leave_one_out(kind, options, option, candidates, tiling):
    X, labels = make_collection(kind, 14, 2), np.random.default_rng(3).choice(["a", "b", "c"], 14)
    tuning = dtwlib.tune(X, labels, option, candidates, **options)
    errors = [
        compute_leave_one_out_error(X, labels, **options, **{option: value}) for value in candidates
    ]
    assert (tuning.candidates, tuning.errors.tolist()) == (candidates, errors)
    if None not in candidates:
        assert tuning.best == min(zip(errors, candidates, strict=True))[1]


@pytest.mark.parametrize("options", [{}, {"normalize": True}, {"open_ends": 3}], ids=str)
@pytest.mark.parametrize("option", ["window", "slack", "penalty"])
def test_tune_excludes_whole_groups(option, options, tiling):
    X, groups = make_collection("ragged", 15, 2), np.arange(15) // 3
    labels = np.random.default_rng(1).integers(2, size=15)
    tuning = dtwlib.tune(X, labels, option, [0, 5, 2], groups=groups.astype(str), **options)
    for value, error in zip([0, 5, 2], tuning.errors, strict=True):
        matrix = compute_distance_matrix(X, X, **options, **{option: value})
        matrix[groups[:, None] == groups] = np.inf
        assert error == np.mean(labels[matrix.argmin(axis=1)] != labels)


def test_learn_window_excludes_same_group():
    peaks, patients = [2, 2, 9, 9, 4, 4, 11, 11], np.arange(8) // 2
    X, labels = np.eye(16)[peaks] * np.repeat([1, 1, 1.5, 1.5], 2)[:, None], patients // 2
    assert max(dtwlib.learn_window(X, labels).radii) == 0  # each trial has a duplicate
    with pytest.raises(ValueError, match="two groups"):
        dtwlib.learn_window(X, labels, groups=[7] * 8)
    X = np.eye(16)[[2, 2, 6, 6, 3, 3, 7, 7]] * np.repeat([1, 1, 1.5, 1.5], 2)[:, None]
    assert max(dtwlib.learn_window(X, labels, groups=patients).radii) >= 4


@pytest.mark.parametrize("options", [{}, {"window": 4}, {"steps": "symmetric2", "penalty": 0.3}])
def test_pairwise_handles_unequal_lengths_across_lanes(options):
    rng = np.random.default_rng(7)
    X = [rng.normal(size=n).cumsum() for n in rng.integers(1, 140, 40)]
    assert_array_equal(dtwlib.pairwise(X, X, **options), compute_distance_matrix(X, X, **options))


@pytest.mark.parametrize("steps", ["symmetric1", "symmetric2", "asymmetric"])
def test_pairwise_normalize_equals_normalized_distance(steps):
    X = make_collection("ragged", 9, 3)
    expected = [[dtwlib.dtw(x, y, steps=steps).normalized_distance for y in X] for x in X]
    assert_allclose(dtwlib.pairwise(X, steps=steps, normalize=True), expected, rtol=1e-14)


def test_tune_gunpoint_slack_equals_independent_implementation():
    data = datasets.load("GunPoint")
    tuning = dtwlib.tune(data.train, data.train_labels, "slack", metric="sqeuclidean")
    assert (tuning.best, tuning.candidates) == (6, list(range(46)))


def test_learn_window_widens_only_where_warping_reduces_error():
    # The early peak's position is random, and the late peak's position determines the class.
    rng, time, labels = np.random.default_rng(0), np.arange(64), np.arange(24) % 2
    early, late = rng.uniform(6, 24, 24), 46 + 3 * labels
    X = 3 * np.exp(-((time - early[:, None]) ** 2)) + np.exp(-((time - late[:, None]) ** 2))
    window = dtwlib.learn_window(X, labels)
    assert max(window.radii[6:24]) > min(window.radii[44:50])
    assert (
        compute_leave_one_out_error(X, labels, window=window)
        < dtwlib.tune(X, labels, "window").errors.min()
    )


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize(("n", "m", "radius"), [(30, 30, 0), (30, 30, 4), (21, 26, 2), (9, 9, 50)])
def test_lb_keogh_equals_definition_and_bounds_distance(metric, n, m, radius):
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(n, 2)) * 2, rng.normal(size=(m, 2))
    rows = zip(x, reference.make_band_mask(n, m, radius), strict=True)
    closest = [point.clip(y[row].min(axis=0), y[row].max(axis=0)) for point, row in rows]
    bound = dtwlib.lb_keogh(x, y, radius, metric=metric)
    assert bound == pytest.approx(reference.compute_cost_matrix(x, closest, metric).trace())
    assert bound <= dtwlib.distance(x, y, window=radius, metric=metric) * (1 + 1e-12)


def test_pairwise_output_is_accepted_by_sklearn_and_scipy():
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform
    from sklearn.neighbors import KNeighborsClassifier

    X = [[0, 5, 0, 0], [0, 0, 5, 0], [0, -5, 0], [0, 0, 0, -5, 0]]
    matrix = dtwlib.pairwise(X)
    assert fcluster(linkage(squareform(matrix)), 2, "maxclust").tolist() == [1, 1, 2, 2]
    model = KNeighborsClassifier(1, metric="precomputed").fit(matrix, ["up", "up", "down", "down"])
    assert model.predict(dtwlib.pairwise([[0, -4, 0]], X)).tolist() == ["down"]


def test_pairwise_uses_all_dask_workers():
    from distributed import Client, LocalCluster, get_task_stream

    X = np.random.default_rng(6).normal(size=(120, 300))
    expected = dtwlib.pairwise(X)
    workers = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with (
        LocalCluster(**workers) as cluster,
        Client(cluster),
        get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        assert_array_equal(dtwlib.pairwise(X), expected)
    assert len({task["worker"] for task in stream.data}) == 2


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_pairwise_supports_backend_without_generator_output(n_jobs):
    X = np.random.default_rng(6).normal(size=(9, 20))
    with joblib.parallel_config(backend="multiprocessing"):
        actual = dtwlib.pairwise(X, n_jobs=n_jobs)
    assert_array_equal(actual, dtwlib.pairwise(X))


def test_pairwise_short_job_shows_progress_only_on_request(capsys):
    dtwlib.pairwise(np.eye(5))
    assert capsys.readouterr().err == ""
    dtwlib.pairwise(np.eye(5), progress=True)
    assert "0/25" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["ECG200", "Trace"])
def test_window_tuning_prunes_most_pairs(name, monkeypatch):
    compute_distances, counts = dtwlib._neighbors.compute_masked_distances, []

    def count_pairs(X, Y, mask, *arguments):
        counts.append(mask.sum())
        return compute_distances(X, Y, mask, *arguments)

    monkeypatch.setattr(dtwlib._neighbors, "compute_masked_distances", count_pairs)
    dataset, radii = datasets.load(name), range(20)
    dtwlib.tune(dataset.train, dataset.train_labels, "window", radii, n_jobs=1)
    assert 0 < sum(counts) < 0.15 * len(radii) * len(dataset.train) ** 2
