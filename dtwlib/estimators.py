"""DTW for scikit-learn: a classifier (chapter 12) and k-means (chapter 14).

`X` is a collection, as for `pairwise`: an array of `(series, time)` or `(series, time, channels)`,
or a list of series of any lengths. Every option of `dtw` is a parameter, so a grid search can tune
it. This module needs scikit-learn.
"""

# ruff: noqa: E402
import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ._extras import require_extra

require_extra("estimators")

from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_array, check_random_state, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import StepPattern, barycenter, nearest, pairwise
from ._arrays import reorder_columns
from ._checks import check_choice
from ._validation.collections import as_collections
from ._validation.options import validate_options

__all__ = ["DTWClassifier", "DTWKMeans"]

_BARYCENTER_ITERATIONS = 3  # per k-means iteration: few, since the assignments still change


def _to_collection(X: Any) -> Any:
    """Return `X` as a list of series, or as an array with one series per row."""
    if getattr(X, "ndim", 1) == 1 and np.iterable(X) and getattr(X, "dtype", "O") == "O":
        if isinstance(X, Mapping):
            raise TypeError("X must be a list or array of series, not a dict. Pass its values.")
        return list(X)
    values = np.asarray(X)
    if values.ndim > 1 and values.dtype == object and any(map(np.ndim, values.flat)):
        return X  # nested series: dtwlib's validation names the column, and check_array does not
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    return check_array(X, dtype=float, allow_nd=True, ensure_all_finite=False)


# scikit-learn reads an estimator's parameters from its __init__, which dataclass writes.
@dataclass(eq=False, repr=False, kw_only=True)
class _DTWEstimator(BaseEstimator):
    """The DTW options as estimator parameters, and the validation of `X`."""

    metric: str | Callable = "euclidean"
    window: Any = None
    max_length: int | None = None
    slack: int | None = None
    derivative: bool = False
    steps: str | StepPattern = "symmetric1"
    penalty: float = 0.0
    memory_limit: float = inspect.signature(pairwise).parameters["memory_limit"].default
    channels_first: bool | None = None
    open_ends: int | tuple[int, int, int, int] = 0
    gaps: str = "refuse"
    normalize: bool = False
    n_jobs: int | None = -1

    def _get_options(self, *excluded: str) -> dict[str, Any]:
        names = [field.name for field in fields(_DTWEstimator)]
        return {name: getattr(self, name) for name in names if name not in excluded}

    def _find_nearest(self, X: Any, references: Any, k: int = 1) -> tuple[np.ndarray, np.ndarray]:
        return nearest(X, references, k, progress=False, **self._get_options())

    def _validate_training_data(self, X: Any) -> Any:
        """Return a copy of `X`. An invalid series or option raises here, not at prediction."""
        collection = _to_collection(X)
        validate_data(self, X if hasattr(X, "columns") else collection, skip_check_array=True)
        pairwise(collection, collection[:1], progress=False, **self._get_options())
        return deepcopy(collection)

    def _validate_queries(self, X: Any) -> Any:
        """Validate `X` after `fit`. A DataFrame must keep its columns; other lengths may differ."""
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        return _to_collection(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self.gaps == "skip"
        return tags


@dataclass(eq=False, repr=False)
class DTWClassifier(ClassifierMixin, _DTWEstimator):
    """A k-nearest-neighbors classifier under the DTW distance.

    A tied vote goes to the first of `classes_`, as in scikit-learn's `KNeighborsClassifier`.

    Parameters
    ----------
    n_neighbors : int, default=1
    weights : {"uniform", "distance"} or callable, default="uniform"
        Each neighbor's vote: equal, the inverse of its distance, or a function of the distances.
    **options
        The options of `pairwise`, except `progress`.

    Attributes
    ----------
    references_ : ndarray or list of series
        A copy of the training series.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.

    Examples
    --------
    >>> model = DTWClassifier(window=3).fit([[0, 4, 0, 0, 0], [1, 1, 1]], ["knock", "hum"])
    >>> model.predict([[0, 0, 0, 4, 0]]).tolist()
    ['knock']
    """

    n_neighbors: int = 1
    weights: str | Callable | None = "uniform"

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Store the training series as `references_`.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
        y : array-like of shape (n_series,)

        Returns
        -------
        self
        """
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        if not (self.weights is None or callable(self.weights)):
            check_choice(self.weights, ("uniform", "distance"), "value of weights")
        X, labels = self._validate_training_data(X), column_or_1d(y, warn=True)
        check_classification_targets(labels)
        if len(X) != len(labels):
            raise ValueError(f"X has {len(X)} series, but y has {len(labels)} labels.")
        self.references_ = X
        self.classes_, self._class_of = np.unique(labels, return_inverse=True)
        return self

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Find the `n_neighbors` nearest training series of each series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
        n_neighbors : int, optional
            Replaces the estimator's `n_neighbors`.

        Returns
        -------
        distances : ndarray of shape (n_series, n_neighbors)
            Sorted in ascending order.
        indices : ndarray of shape (n_series, n_neighbors)
            Indices into `references_`.
        """
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        check_scalar(k, "n_neighbors", Integral, min_val=1)
        return self._find_nearest(self._validate_queries(X), self.references_, k)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Compute the fraction of the votes for each of `classes_`.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series

        Returns
        -------
        ndarray of shape (n_series, n_classes)
        """
        distances, indices = self.kneighbors(X)
        weights = self.weights(distances) if callable(self.weights) else np.ones_like(distances)
        if self.weights == "distance":  # relative to the nearest; exact matches take all the votes
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        votes = np.zeros((len(indices), len(self.classes_)))
        np.add.at(votes, (np.arange(len(indices))[:, None], self._class_of[indices]), weights)
        totals = votes.sum(axis=1, keepdims=True)
        if not (is_valid := (totals > 0) & np.isfinite(totals)).all():
            index = is_valid.argmin()
            raise ValueError(
                f"weights gives the neighbors of X[{index}], at distances {distances[index]}, a "
                f"total of {totals.item(index)}. It must be positive and finite: rescale the "
                "distances, or use weights='distance'."
            )
        return votes / totals

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class with the most votes.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series

        Returns
        -------
        ndarray of shape (n_series,)
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]


class _Clustering(NamedTuple):
    centers: list
    labels: np.ndarray
    inertia: float


@dataclass(eq=False, repr=False)
class DTWKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, _DTWEstimator):
    """K-means clustering under the DTW distance, with `barycenter` as the update step.

    No cluster is left empty. The centers are means under `metric="sqeuclidean"`, as in ordinary
    k-means, and medians under the default metric.

    Parameters
    ----------
    n_clusters : int, default=8
    n_init : int, default=10
        The number of runs. The one with the lowest inertia is kept.
    random_state : int or RandomState, optional
    max_iter : int, default=50
        The maximum number of iterations in a run.
    tol : float, default=0.001
        A run stops when an iteration lowers the inertia by less than this fraction.
    init : {"k-means++", "random"} or collection of series, default="k-means++"
        How the first centers are chosen. Given centers are run once.
    **options
        The options of `pairwise`, except `progress`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_timesteps[, n_channels]), or list
        A list if the centers differ in length or are DataFrames. A center has the length of the
        series that initialized it.
    labels_ : ndarray of shape (n_series,)
        The cluster of each training series.
    inertia_ : float
        The weighted sum of the distances from the series to their centers.
    n_iter_ : int
        The number of iterations in the best run.

    Examples
    --------
    >>> X = [[0, 4, 0, 0], [0, 0, 0, 6, 0], [1, 1, 1], [2, 2, 2]]
    >>> model = DTWKMeans(2, metric="sqeuclidean", random_state=0).fit(X)
    >>> model.labels_.tolist(), model.inertia_
    ([0, 0, 1, 1], 3.5)
    """

    n_clusters: int = 8
    n_init: int = 10
    random_state: int | np.random.RandomState | None = None
    max_iter: int = 50
    tol: float = 1e-3
    init: Any = "k-means++"

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Compute the clustering.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
        y : ignored
        sample_weight : array-like of shape (n_series,), optional
            Multiplies each series' distance in the inertia.

        Returns
        -------
        self
        """
        for name in "n_clusters", "n_init", "max_iter":
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        init = reorder_columns(X, self.init, "init")
        X, rng = self._validate_training_data(X), check_random_state(self.random_state)
        validate_options(self._get_options("n_jobs")).reject_cost_function("DTWKMeans")
        weights = _check_sample_weight(
            sample_weight, np.empty((len(X), 1)), ensure_non_negative=True
        )
        if (count := np.count_nonzero(weights)) < self.n_clusters:
            counted = "series in X" + " with a nonzero weight" * int(count < len(X))
            raise ValueError(f"n_clusters={self.n_clusters} exceeds the {count} {counted}.")
        if isinstance(init, str):
            initializations = [self._sample_centers(X, weights, rng) for _ in range(self.n_init)]
        else:
            initializations = [self._validate_centers(init, X)]
        runs = (self._run_lloyd(X, weights, centers) for centers in initializations)
        best, self.n_iter_ = min(runs, key=lambda run: run[0].inertia)
        centers, self.labels_, self.inertia_ = best
        if not hasattr(centers[0], "columns"):
            centers = [np.array(center, float) for center in centers]
        has_one_shape = len({np.shape(center) for center in centers}) == 1
        can_stack = has_one_shape and isinstance(centers[0], np.ndarray)
        self.cluster_centers_ = np.array(centers) if can_stack else centers
        self._n_features_out = self.n_clusters
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Compute the distance from each series to each cluster center.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series

        Returns
        -------
        ndarray of shape (n_series, n_clusters)
        """
        return pairwise(
            self._validate_queries(X), self.cluster_centers_, progress=False, **self._get_options()
        )

    def predict(self, X: Any) -> np.ndarray:
        """Find the index of the nearest cluster center to each series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series

        Returns
        -------
        ndarray of shape (n_series,)
        """
        return self._find_nearest(self._validate_queries(X), self.cluster_centers_)[1][:, 0]

    def score(self, X: Any, y: None = None) -> float:
        """Compute the negated inertia of `X`, so that higher is better.

        Parameters
        ----------
        X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
        y : ignored

        Returns
        -------
        float
        """
        return -float(self.transform(X).min(axis=1).sum())

    def _compute_distances(self, X: Any, center: Any) -> np.ndarray:
        return self._find_nearest(X, [center])[0][:, 0]

    def _validate_centers(self, init: Any, X: Any) -> list:
        """Return a copy of `init`. An array takes the channel names of the first DataFrame in X."""
        if len(centers := list(deepcopy(_to_collection(init)))) != self.n_clusters:
            raise ValueError(f"init has {len(centers)} series, but n_clusters={self.n_clusters}.")
        as_collections(validate_options(self._get_options("n_jobs")), X=X, init=centers)
        frame = next((series for series in X if hasattr(series, "columns")), None)
        return [c if hasattr(c, "columns") else self._name_channels(c, frame) for c in centers]

    def _name_channels(self, values: Any, like: Any) -> Any:
        """Give `values` the channel names of `like`, if that is a DataFrame."""
        if not hasattr(like, "columns"):
            return values
        if self.channels_first:
            return type(like)(np.atleast_2d(values), index=like.index)
        return type(like)(values, columns=like.columns)

    def _sample_centers(self, X: Any, weights: np.ndarray, rng: np.random.RandomState) -> list:
        """k-means++ samples each center in proportion to its distance from the nearest one."""
        prior = weights / weights.sum()
        if check_choice(self.init, ("k-means++", "random"), "value of init") == "random":
            return [X[k] for k in rng.choice(len(X), self.n_clusters, replace=False, p=prior)]
        centers = [X[rng.choice(len(X), p=prior if np.ptp(prior) else None)]]
        min_distances = np.full(len(X), np.inf)
        while len(centers) < self.n_clusters:
            min_distances = np.minimum(min_distances, self._compute_distances(X, centers[-1]))
            scores = weights * min_distances
            centers.append(
                X[rng.choice(len(X), p=scores / scores.sum() if scores.any() else prior)]
            )
        return centers

    def _run_lloyd(self, X: Any, weights: np.ndarray, centers: list) -> tuple[_Clustering, int]:
        """Run Lloyd's algorithm. Return the best clustering and the number of iterations."""
        best, iteration_count, is_improving = self._assign_clusters(X, weights, centers), 0, True
        while is_improving and iteration_count < self.max_iter:
            centers = [
                self._update_center(X, weights * (best.labels == label), center)
                for label, center in enumerate(best.centers)
            ]
            candidate = self._assign_clusters(X, weights, centers)
            is_improving = candidate.inertia < (1 - self.tol) * best.inertia
            best = candidate if candidate.inertia <= best.inertia else best
            iteration_count += 1
        return best, iteration_count

    def _update_center(self, X: Any, weights: np.ndarray, center: Any) -> Any:
        options = self._get_options("normalize", "n_jobs")
        # A cluster may hold only short series, whose orientation would be ambiguous.
        options["channels_first"] = bool(self.channels_first)
        members, options["weights"] = [X[k] for k in weights.nonzero()[0]], weights[weights > 0]
        average = barycenter(members, initial=center, iterations=_BARYCENTER_ITERATIONS, **options)
        return self._name_channels(average, center)

    def _assign_clusters(self, X: Any, weights: np.ndarray, centers: list) -> _Clustering:
        """Assign each series to its nearest center. Give an empty cluster the farthest series."""
        min_distances, labels = (column[:, 0] for column in self._find_nearest(X, centers))
        while not (sizes := np.bincount(labels[weights > 0], minlength=len(centers))).all():
            empty = sizes.argmin()
            farthest = np.where((sizes[labels] > 1) & (weights > 0), min_distances, -1).argmax()
            centers[empty] = X[farthest]
            distances = self._compute_distances(X, X[farthest])
            if distances[farthest] > min_distances[farthest]:
                raise ValueError(
                    f"X[{farthest}] cannot fill an empty cluster, since window={self.window!r} "
                    "puts it far from itself. Use a window that holds the diagonal."
                )
            labels[distances < min_distances] = empty
            min_distances = np.minimum(min_distances, distances)
            labels[farthest] = empty
        return _Clustering(centers, labels, float((weights * min_distances).sum()))
