import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import dtwlib
from dtwlib.estimators import DTWClassifier, DTWKMeans

OPTIONS = [
    {},
    {"metric": "sqeuclidean"},
    {"metric": "cosine"},
    {"window": 2},
    {"max_length": 24},
    {"slack": 1},
    {"derivative": True},
    {"steps": "symmetric2"},
    {"penalty": 0.5},
    {"open_ends": 2},
    {"gaps": "skip"},
    {"normalize": True},
    {"gaps": "skip", "open_ends": (1, 0, 0, 2), "normalize": True, "window": 4},
]


def make_series(count=18, seed=0, gaps=False):
    """Return two-channel series of three classes, with random lengths and warps, and labels."""
    rng, y, X = np.random.default_rng(seed), np.arange(count) % 3, []
    for class_index in y:
        time = np.linspace(0, 1, rng.integers(15, 22)) ** rng.uniform(0.7, 1.4)
        wave = np.c_[
            np.sin((class_index + 1) * np.pi * time), np.cos((3 - class_index) * np.pi * time)
        ]
        X.append(wave + rng.normal(0, 0.03, wave.shape))
        if gaps:
            X[-1][rng.integers(2, 12)] = np.nan
    return X, y


class FixedLengthMixin:
    """Rejects a length other than that in `fit`, as some scikit-learn checks require."""

    def _validate_queries(self, X):
        X = super()._validate_queries(X)
        if len(X[0]) != self.n_features_in_:
            raise ValueError(
                f"X has {len(X[0])} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X


class FixedLengthClassifier(FixedLengthMixin, DTWClassifier):
    pass


class FixedLengthKMeans(FixedLengthMixin, DTWKMeans):
    pass


FIXED_LENGTH_CHECKS = {
    "check_n_features_in_after_fitting",
    "check_classifiers_train",
    "check_transformer_general",
}


def get_expected_failures(estimator):
    """scikit-learn's own `KMeans` fails this check too."""
    reason = "a weight of 2 and a repeated series draw different random centers"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [DTWClassifier(), DTWKMeans(2, n_init=2)], expected_failed_checks=get_expected_failures
)
def test_estimator_passes_sklearn_checks(estimator, check):
    if check.func.__name__ in FIXED_LENGTH_CHECKS:
        strict = FixedLengthKMeans if isinstance(estimator, DTWKMeans) else FixedLengthClassifier
        estimator = strict(**estimator.get_params())
    check(estimator)


@pytest.mark.parametrize("estimator", [DTWClassifier, DTWKMeans])
def test_estimator_parameters_match_pairwise_defaults(estimator):
    parameters = inspect.signature(dtwlib.pairwise).parameters
    defaults = {name: p.default for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY}
    del defaults["progress"]
    assert defaults.items() <= estimator().get_params().items()


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_classifier_matches_sklearn_on_precomputed_distances(options):
    (X, _), (queries, _) = (make_series(seed=seed, gaps="gaps" in options) for seed in (0, 1))
    labels = np.random.default_rng(0).choice(["a", "b", "c"], len(X))
    distances = [[dtwlib.distance(query, x, **options) for x in X] for query in queries]
    expected = KNeighborsClassifier(4, metric="precomputed").fit(1 - np.eye(len(X)), labels)
    actual = DTWClassifier(4, **options).fit(X, labels)
    np.testing.assert_allclose(actual.predict_proba(queries), expected.predict_proba(distances))
    assert actual.predict(queries).tolist() == expected.predict(distances).tolist()


def test_classifier_reproduces_published_gunpoint_error():
    data = dtwlib.datasets.load("GunPoint")
    model = DTWClassifier(metric="sqeuclidean").fit(data.train, data.train_labels)
    assert 1 - model.score(data.test, data.test_labels) == pytest.approx(0.0933, abs=1e-4)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_kmeans_recovers_classes_with_consistent_inertia(options):
    X, y = make_series(gaps="gaps" in options)
    model = DTWKMeans(3, n_init=3, random_state=0, **options).fit(X)
    distances = np.array(
        [[dtwlib.distance(x, c, **options) for c in model.cluster_centers_] for x in X]
    )
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.labels_.tolist() == model.predict(X).tolist() == distances.argmin(axis=1).tolist()
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum()) == -model.score(X)
    np.testing.assert_allclose(model.transform(X), distances)


def test_kmeans_with_zero_window_matches_sklearn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8)) + 1.5 * rng.normal(size=(3, 8))[np.arange(60) % 3]
    actual = DTWKMeans(3, random_state=0, tol=0, window=0, metric="sqeuclidean").fit(X)
    expected = KMeans(3, n_init=10, random_state=0).fit(X)
    assert actual.inertia_ == pytest.approx(expected.inertia_)
    np.testing.assert_allclose(
        actual.cluster_centers_[actual.labels_], expected.cluster_centers_[expected.labels_]
    )


def test_kmeans_initialization_finds_outliers_and_keeps_best_run():
    with_outliers = [[0, 0.001 * k, 0] for k in range(40)] + [[0, 50, 0], [0, -50, 0]]
    for seed in range(5):
        model = DTWKMeans(3, n_init=1, max_iter=1, random_state=seed).fit(with_outliers)
        assert sorted(np.bincount(model.labels_)) == [1, 1, 40]
    X, rng = np.random.default_rng(0).normal(size=(20, 6)), np.random.RandomState(0)
    inertias = [DTWKMeans(4, n_init=1, random_state=rng).fit(X).inertia_ for _ in range(4)]
    assert DTWKMeans(4, n_init=4, random_state=0).fit(X).inertia_ == min(inertias) < max(inertias)


@pytest.mark.parametrize("n_clusters", [2, 3, 5])
def test_kmeans_has_no_empty_cluster_with_duplicates(n_clusters):
    X = [[0, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 1, 0], [7, 7]]
    model = DTWKMeans(n_clusters, random_state=0).fit(X)
    assert (set(model.labels_), model.inertia_) == (set(range(n_clusters)), 0)


def znormalize_each(X):
    return [dtwlib.znormalize(x) for x in X]


def test_classifier_supports_grid_search_on_ragged_series():
    X, y = make_series(30)
    X = [x * (1 + k) + 10 * k for k, x in enumerate(X)]
    assert cross_val_score(DTWClassifier(), X, y).mean() < 0.5
    pipeline = make_pipeline(FunctionTransformer(znormalize_each), DTWClassifier())
    grid = {"dtwclassifier__window": [dtwlib.sakoe_chiba(4)], "dtwclassifier__n_neighbors": [24, 1]}
    search = GridSearchCV(pipeline, grid, error_score="raise").fit(X, y)
    assert (search.best_params_["dtwclassifier__n_neighbors"], search.best_score_) == (1, 1)
    assert pickle.loads(pickle.dumps(search)).score(*make_series(seed=1)) == 1


def test_kmeans_supports_pipeline_and_grid_search():
    X, y = make_series()
    kmeans = DTWKMeans(n_init=2, random_state=0)
    search = GridSearchCV(kmeans, {"n_clusters": [1, 3]}, cv=2, error_score="raise").fit(X)
    pipeline = make_pipeline(search.best_estimator_, KNeighborsClassifier(1)).fit(X, y)
    assert (search.best_params_, pipeline.score(*make_series(seed=1))) == ({"n_clusters": 3}, 1)


CONVERTERS = {
    "array": np.array,
    "lists": lambda X: [x.tolist() for x in X],
    "generator": iter,
    "column of arrays": lambda X: pd.Series(X, index=range(len(X), 0, -1)),
    "frames": lambda X: [pd.DataFrame(x, columns=["a", "b"]) for x in X],
}


@pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)
def test_estimator_accepts_every_collection_type(convert):
    X, y = make_series()
    X, model = [x[:15] for x in X], DTWKMeans(3, n_init=1, random_state=0)
    np.testing.assert_allclose(
        clone(model).fit(convert(X)).transform(convert(X)), model.fit_transform(X)
    )
    assert DTWClassifier().fit(convert(X), y).score(convert(X), y) == 1


def test_estimator_preserves_channels_first_layout():
    X, y = make_series()
    transposed, model = [x.T for x in X], DTWKMeans(3, n_init=1, random_state=0)
    centers = clone(model).set_params(channels_first=True).fit(transposed).cluster_centers_
    for center, expected in zip(centers, model.fit(X).cluster_centers_, strict=True):
        np.testing.assert_allclose(center.T, expected)
    assert DTWClassifier(channels_first=True).fit(transposed, y).score(transposed, y) == 1


@pytest.mark.parametrize("model", [DTWClassifier(), DTWKMeans(3, n_init=1, random_state=0)])
def test_estimator_matches_channels_by_name(model):
    X, y = make_series()
    frames = CONVERTERS["frames"](X)
    swapped = [frame[["b", "a"]] for frame in frames]
    expected = model.fit(frames, y).predict(frames).tolist()
    assert model.predict(swapped).tolist() == expected
    assert model.fit(frames[:9] + swapped[9:], y).predict(swapped).tolist() == expected


def test_classifier_accepts_new_length_but_rejects_reordered_columns():
    frame = pd.DataFrame([[0, 4, 0], [1, 1, 1]], columns=["a", "b", "c"])
    assert DTWClassifier().fit(frame.to_numpy(), [7, 8]).predict(np.ones((1, 9))).tolist() == [8]
    with pytest.raises(ValueError, match="feature names should match"):
        DTWClassifier().fit(frame, [7, 8]).predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize("convert", [np.array, list])
def test_classifier_copies_training_series(convert):
    X = convert([np.zeros(3), np.ones(3)])
    model = DTWClassifier().fit(X, ["low", "high"])
    X[0] += 9
    assert model.predict([[0, 0]]).tolist() == ["low"]


@pytest.mark.parametrize("model", [DTWClassifier(), DTWKMeans(2)])
@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], {}, r"X\[1\] has a missing"),
        (np.ma.masked_equal([[0, 1], [2, 9]], 9), {}, "missing"),
        ([0, 1], {}, "one series"),
        ([[0, 1], [2, 3]], {"metric": "euclid"}, "Did you mean 'euclidean'"),
        ([[0, 1]], {}, "1 series"),
        ({"a": [0, 1], "b": [2, 3]}, {}, "dict"),
    ],
)
def test_fit_rejects_invalid_input(model, X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        clone(model).set_params(**options).fit(X, [0, 1])


@pytest.mark.parametrize("model", [DTWClassifier(), DTWKMeans(2, n_init=1)])
@pytest.mark.parametrize("cell_type", [pd.Series, np.array, list])
def test_estimator_names_column_of_nested_series(model, cell_type):
    nested = pd.DataFrame({"dim_0": [cell_type([0, 1, 2]), cell_type([3, 4, 5])]})
    with pytest.raises(TypeError, match="'dim_0'.* list"):
        clone(model).fit(nested, [0, 1])
    fitted = clone(model).fit(list(nested["dim_0"]), [0, 1])
    with pytest.raises(TypeError, match="'dim_0'.* list"):
        fitted.predict(nested)


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda distances: np.exp(-distances)])
def test_classifier_weights_equal_scikit_learn(weights):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(30, 8)), rng.integers(3, size=30)
    queries = np.vstack([X[:3], rng.normal(size=(9, 8))])
    actual = DTWClassifier(5, weights, window=0).fit(X, labels)
    expected = KNeighborsClassifier(5, weights=weights, metric="cityblock").fit(X, labels)
    np.testing.assert_allclose(actual.predict_proba(queries), expected.predict_proba(queries))
    np.testing.assert_allclose(actual.kneighbors(queries, 2), expected.kneighbors(queries, 2))


@pytest.mark.parametrize("seed", range(5))
def test_kmeans_init_and_sample_weight_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(40, 5)), rng.integers(4, size=40) + (np.arange(40) < 3)
    actual = DTWKMeans(3, init=X[:3], tol=0, window=0, metric="sqeuclidean")
    expected = KMeans(3, init=X[:3], tol=0).fit(X, sample_weight=weights)
    assert actual.fit(X, sample_weight=weights).inertia_ == pytest.approx(expected.inertia_)
    np.testing.assert_allclose(actual.cluster_centers_, expected.cluster_centers_)
    model = DTWKMeans(3, init="random", n_init=1, random_state=seed).fit(X, sample_weight=weights)
    assert set(model.labels_[weights > 0]) == {0, 1, 2}


@pytest.mark.parametrize("weight", [0, np.inf, np.nan])
def test_classifier_rejects_weights_without_positive_finite_total(weight):
    model = DTWClassifier(2, weights=lambda distances: np.full_like(distances, weight))
    with pytest.raises(ValueError, match=r"neighbors of X\[0\].* positive and finite"):
        model.fit([[0, 0], [1, 1], [9, 9]], list("aab")).predict([[9, 9]])


def test_kmeans_rejects_empty_cluster_under_window_without_diagonal():
    model = DTWKMeans(2, window=dtwlib.make_anchor_window([(1, 2)]), random_state=0)
    with pytest.raises(ValueError, match="holds the diagonal"):
        model.fit([[0, 9, 0, 0], [1, 1, 1, 1]])


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("init_kind", ["k-means++", "array", "frame"])
def test_kmeans_matches_channels_by_name(init_kind, channels_first):
    def orient(series):
        return series.T if channels_first else series

    frames = [pd.DataFrame({"a": [k] * 4, "b": [100 + k] * 4}) for k in (0, 1, 10, 11)]
    X = [orient(frame[list("ba" if k else "ab")]) for k, frame in enumerate(frames)]
    init = {
        "array": [orient(frames[k].to_numpy()) for k in (0, 2)],
        "frame": [orient(frames[0]), orient(frames[2][list("ba")])],
    }.get(init_kind, init_kind)
    options = {"metric": "sqeuclidean", "channels_first": channels_first}
    model = DTWKMeans(2, random_state=0, init=init, **options).fit(X)
    centers = sorted(orient(c)[list("ab")].mean().tolist() for c in model.cluster_centers_)
    assert centers == [[0.5, 100.5], [10.5, 110.5]]
    assert model.predict(X[::-1]).tolist() == model.labels_[::-1].tolist()


def test_kmeans_matches_init_table_by_column_name():
    X = pd.DataFrame({"a": [0, 1, 9, 10], "b": [10, 9, 1, 0]})
    assert DTWKMeans(2, init=X.loc[[0, 3], list("ba")]).fit(X).labels_.tolist() == [0, 0, 1, 1]
