"""DTW barycenter averaging (DBA) and the soft-DTW barycenter (chapters 14 and 21)."""

import reprlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_floats
from ._checks import check_integer, check_positive
from ._engine import dispatch
from ._engine.batches import compute_masked_distances, iter_batches
from ._engine.constraints import get_grid
from ._engine.soft_solver import SoftDtwSolver
from ._features import compute_derivative, integrate_derivative, resample_linear
from ._lbfgs import minimize
from ._soft_dtw import SOFT_DTW_UNSUPPORTED
from ._validation.collections import CollectionLike, RaggedArray, SeriesList, as_collections
from ._validation.options import Options, ValidatedOptions, takes_options, validate_options
from ._validation.pairs import build_batch

_WEISZFELD_ITERATIONS = 10
Links = tuple[np.ndarray, np.ndarray, np.ndarray]  # barycenter indices, X.points rows, weights
_MEDOID_SAMPLE_SIZE = 32  # the medoid of all would take longer than the averaging
_MIN_LINK_PROBABILITY = 1e-12  # soft links below this probability are dropped
_BARYCENTER_UNSUPPORTED = {
    "normalize": "an average lowers the total cost. To favour short series, pass weights"
}


@takes_options(without=_BARYCENTER_UNSUPPORTED)
def barycenter(
    X: CollectionLike,
    *,
    weights: ArrayLike | None = None,
    length: int | None = None,
    gamma: float | None = None,
    initial: ArrayLike | None = None,
    iterations: int = 30,
    **kwargs: Unpack[Options],
) -> np.ndarray:
    """Compute the DTW barycenter average (DBA) of a collection, or its soft-DTW barycenter.

    Each iteration aligns every series to the average, and moves each point of the average to the
    centroid of its links: their mean under `"sqeuclidean"`, and their median under the default
    metric. With `gamma` and `"sqeuclidean"` on values, it takes an L-BFGS step instead. The total
    distance of the result never exceeds that of the initial average.

    Parameters
    ----------
    X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
    weights : array-like of shape (n_series,), optional
        The weight of each series' distance in the total.
    length : int, optional
        Resample the initial average to this many points.
    gamma : float, optional
        Use soft-DTW with this smoothing.
    initial : array-like of shape (n_timesteps[, n_channels]), optional
        By default, the medoid of up to 32 evenly spaced series of X.
    iterations : int, default=30
        The maximum. It stops earlier if an iteration does not lower the total distance.

    Returns
    -------
    ndarray of shape (length[, n_channels])

    Examples
    --------
    >>> barycenter([[0, 2, 0, 0], [0, 0, 4, 0]], metric="sqeuclidean")
    array([0., 3., 0., 0.])
    """
    options, iterations = validate_options(kwargs), check_integer(iterations, "iterations")
    options.reject_options(_BARYCENTER_UNSUPPORTED)
    options.reject_cost_function("barycenter")
    if gamma is not None:
        options, gamma = options.with_nan_disallowed, check_positive(gamma, "gamma")
        options.reject_options(SOFT_DTW_UNSUPPORTED)
    *initial_collections, members = as_collections(
        options, **{} if initial is None else {"initial": [initial]}, X=X
    )
    sample_weights = _validate_weights(weights, len(members))
    xs = RaggedArray.from_series(members, options, "X")
    initial_average = (
        initial_collections[0][0]
        if initial_collections
        else members[_find_medoid(xs, sample_weights, options)]
    )
    length = len(initial_average) if length is None else check_integer(length, "length", 1)
    average = resample_linear(initial_average.reshape(len(initial_average), -1), length)
    if gamma is not None and options.metric == "sqeuclidean" and not options.derivative:
        objective = partial(_compute_soft_gradient, xs, sample_weights, options, gamma)
        # The second derivative is about 2 for each link, and a point has about 2 to each series.
        average = minimize(objective, average, iterations, 1 / (4 * sample_weights.sum()))
    else:  # centroids also handle a cost that is not smooth
        average = _run_dba(average, members, xs, sample_weights, options, gamma, iterations)
    average = average.reshape(length, *initial_average.shape[1:])
    return average.T if options.channels_first else average


def _run_dba(
    average: np.ndarray,
    members: SeriesList,
    xs: RaggedArray,
    sample_weights: np.ndarray,
    options: ValidatedOptions,
    gamma: float | None,
    iterations: int,
) -> np.ndarray:
    """Alternate between aligning and updating `average`, and return the best one."""
    best, min_total, points = average, np.inf, _concatenate_points(members, options)
    if options.derivative:  # derivatives do not determine the offset
        series_means = [np.nanmean(series, axis=0) for series in members]
        offset = np.average(series_means, axis=0, weights=sample_weights)
    for iteration in range(iterations + 1):
        reference = RaggedArray.from_series([average], options, "the average")
        if gamma is not None:
            total, links = _compute_soft_links(reference, xs, sample_weights, options, gamma)
        elif iteration < iterations:
            total, links = _compute_links(reference, xs, sample_weights, options)
        else:
            total = (
                compute_masked_distances(reference, xs, sample_weights[None] > 0, options)
                @ sample_weights[sample_weights > 0]
            )
        if total <= min_total:
            best = average
        if total >= min_total or iteration == iterations:
            break
        min_total, average = total, _update_barycenter(average, links, points, options)
        if options.derivative:
            average = average - average.mean(axis=0) + offset
    return best


def _validate_weights(weights: Any, series_count: int) -> np.ndarray:
    """Validate `weights` and scale them to a maximum of 1."""
    if weights is None:
        return np.ones(series_count)
    sample_weights = as_floats(weights, "weights", hint="Give that series a weight")
    if (
        sample_weights.shape != (series_count,)
        or sample_weights.min() < 0
        or sample_weights.max() == 0
    ):
        raise ValueError(
            f"weights needs {series_count} numbers, one for each series: 0 or more, and not all 0. "
            f"Got {reprlib.repr(sample_weights.tolist())}."
        )
    return sample_weights / sample_weights.max()


def _find_medoid(X: RaggedArray, sample_weights: np.ndarray, options: ValidatedOptions) -> int:
    """Return the index of the weighted medoid of an evenly spaced sample of X."""
    active_indices = np.flatnonzero(sample_weights)
    sample = X.take(active_indices[:: -(-len(active_indices) // _MEDOID_SAMPLE_SIZE)])
    distances = np.ones((len(sample),) * 2)
    mask = np.triu(distances) > 0 if options.symmetric else distances > 0
    distances[mask] = compute_masked_distances(sample, sample, mask, options)
    return int(
        sample.ids[(np.where(mask, distances, distances.T) @ sample_weights[sample.ids]).argmin()]
    )


def _concatenate_points(members: SeriesList, options: ValidatedOptions) -> np.ndarray:
    """Concatenate the values or derivatives of all the series."""
    parts = (
        [compute_derivative(series, "X") for series in members] if options.derivative else members
    )
    return np.concatenate([series.reshape(len(series), -1) for series in parts])


def _compute_links(
    reference: RaggedArray, X: RaggedArray, sample_weights: np.ndarray, options: ValidatedOptions
) -> tuple[float, Links]:
    """Align `reference` to each series. Return the weighted total distance and the links."""
    total, parts, active_indices = 0.0, [], np.flatnonzero(sample_weights)
    for batch_indices, pairs, grid in iter_batches(
        reference, X, active_indices * 0, active_indices, options
    ):
        costs, paths = dispatch.compute_paths(pairs, grid, options)
        total += costs @ sample_weights[active_indices[batch_indices]]
        sizes = np.array([len(path) for path in paths])
        indices, point_indices = np.concatenate(paths).T
        scale = 1 if pairs.scale is None else pairs.scale
        weights = np.repeat(sample_weights[active_indices[batch_indices]] * scale, sizes)
        if (step_weights := options.steps.weights) not in (None, (1, 1, 1)):
            row_steps, column_steps = np.diff(indices, prepend=0), np.diff(point_indices, prepend=0)
            link_weights = np.select(
                [column_steps == 0, row_steps == 0], step_weights[1:], step_weights[0]
            )
            link_weights[sizes.cumsum() - sizes] = 1  # a path's first cell counts once
            weights *= link_weights
        parts.append((indices, point_indices + np.repeat(pairs.extents[:, 2], sizes), weights))
    return total, _concatenate_links(parts)


def _iter_soft_solvers(
    reference: RaggedArray,
    X: RaggedArray,
    sample_weights: np.ndarray,
    options: ValidatedOptions,
    gamma: float,
) -> Iterator[tuple[int, SoftDtwSolver]]:
    """Yield the index of each series with a nonzero weight, and its solver against `reference`."""
    active_indices = np.flatnonzero(sample_weights)
    pairs = build_batch(reference, X, active_indices * 0, active_indices, options)
    for index, k in enumerate(active_indices.tolist()):
        grid = get_grid(options, reference.max_length, X.lengths.item(k))
        yield k, SoftDtwSolver(pairs.get_pair(index), grid, options, gamma)


def _compute_soft_gradient(
    X: RaggedArray,
    sample_weights: np.ndarray,
    options: ValidatedOptions,
    gamma: float,
    average: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Return the soft-DTW total, and its gradient with respect to `average`."""
    total, gradient = 0.0, np.zeros_like(average)
    reference = RaggedArray.from_series([average], options, "the average")
    for k, solver in _iter_soft_solvers(reference, X, sample_weights, options, gamma):
        gradient += solver.gradient() * sample_weights[k]
        total += solver.value() * sample_weights[k]
    return total, gradient


def _compute_soft_links(
    reference: RaggedArray,
    X: RaggedArray,
    sample_weights: np.ndarray,
    options: ValidatedOptions,
    gamma: float,
) -> tuple[float, Links]:
    """Return the soft-DTW total and the expected alignments, whose cost majorizes it."""
    total, parts = 0.0, []
    for k, solver in _iter_soft_solvers(reference, X, sample_weights, options, gamma):
        indices, point_indices, weights = solver.compute_sparse_weights(_MIN_LINK_PROBABILITY)
        total += solver.value() * sample_weights[k]
        parts.append((indices, point_indices + X.starts[k], weights * sample_weights[k]))
    return total, _concatenate_links(parts)


def _concatenate_links(parts: list[Links]) -> Links:
    indices, point_indices, weights = (
        np.concatenate(column) for column in zip(*parts, strict=True)
    )
    return indices, point_indices, weights


def _update_barycenter(
    average: np.ndarray, links: Links, points: np.ndarray, options: ValidatedOptions
) -> np.ndarray:
    """Run the DBA update: move each point of `average` to the centroid of its links."""
    indices, point_indices, weights = links
    if options.gaps == "skip" or not weights.all():
        is_valid = ~np.isnan(points[point_indices]).any(axis=1) & (weights > 0)
        indices = indices[is_valid]
        point_indices = point_indices[is_valid]
        weights = weights[is_valid]
    if not len(indices):
        return average
    compute_centroids = _get_centroid_function(str(options.metric), points.shape[1])
    values = points.take(point_indices, axis=0)
    if not options.derivative:
        return compute_centroids(indices, values, weights, average)
    interior_indices = indices.clip(1, len(average) - 2)  # each end repeats the adjacent derivative
    return integrate_derivative(
        compute_centroids(
            interior_indices, values, weights, compute_derivative(average, "the average")
        )
    )


def _compute_means(
    indices: np.ndarray, points: np.ndarray, weights: np.ndarray, current: np.ndarray
) -> np.ndarray:
    """Compute the weighted mean at each index, which minimizes the squared cost."""
    totals = np.bincount(indices, weights, len(current))[:, None]
    sums = np.column_stack([np.bincount(indices, weights * c, len(current)) for c in points.T])
    return np.divide(sums, totals, out=current.copy(), where=totals > 0)


def _compute_medians(
    indices: np.ndarray, points: np.ndarray, weights: np.ndarray, current: np.ndarray
) -> np.ndarray:
    """Compute the weighted median at each index, which minimizes the absolute cost."""
    totals, centroids = np.bincount(indices, weights, len(current)), current.copy()
    linked_indices = np.flatnonzero(totals)
    fractions = weights / totals[indices]  # so the kth median is at cumulative weight k + 0.5
    keys = indices.astype(np.min_scalar_type(len(current)))  # up to 16 bits get a radix sort
    for channel, values in enumerate(points.T):
        order = values.argsort()
        order = order[keys[order].argsort(kind="stable")]  # by index, then by value
        cumulative, midpoints = fractions[order].cumsum(), np.arange(len(linked_indices)) + 0.5
        low, high = (
            values[order[cumulative.searchsorted(midpoints + epsilon)]] for epsilon in (-1e-9, 1e-9)
        )
        centroids[linked_indices, channel] = low / 2 + high / 2
    return centroids


def _compute_geometric_medians(
    indices: np.ndarray, points: np.ndarray, weights: np.ndarray, current: np.ndarray
) -> np.ndarray:
    """Approximate geometric medians by Weiszfeld's algorithm, never worse than `current`."""
    points = np.asfortranarray(points)  # each channel is read many times
    magnitude = max(np.abs(points).max(), np.abs(current).max()) or 1.0

    def compute_distances(centroids: np.ndarray) -> np.ndarray:
        """Return each link's distance in units of `magnitude`, so that no square overflows."""
        differences = (points.T - centroids.T.take(indices, axis=1)) / magnitude
        return np.sqrt(np.einsum("ck,ck->k", differences, differences))

    centroids = _compute_means(indices, points, weights, current)
    scale = compute_distances(centroids).max() or 1.0
    centroids = current + (centroids - current) / 10  # a data point is a fixed point
    for _ in range(_WEISZFELD_ITERATIONS):
        centroids = _compute_means(
            indices, points, weights / (compute_distances(centroids) / scale).clip(1e-12), current
        )
    candidates = np.array([centroids, _compute_medians(indices, points, weights, current), current])
    totals = [
        np.bincount(indices, weights * compute_distances(candidate), len(current))
        for candidate in candidates
    ]
    return candidates[np.argmin(totals, axis=0), np.arange(len(current))]


def _compute_mean_directions(
    indices: np.ndarray, points: np.ndarray, weights: np.ndarray, current: np.ndarray
) -> np.ndarray:
    """Compute mean directions, which minimize the cosine cost, scaled to the mean norm."""
    norms = np.hypot.reduce(np.abs(points), axis=1)[:, None]
    directions = _compute_means(indices, points / norms, weights, current * 0)
    mean_norms = _compute_means(indices, norms, weights, current[:, :1])
    resultant_lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    return np.divide(
        directions * mean_norms, resultant_lengths, out=current.copy(), where=resultant_lengths > 0
    )


def _get_centroid_function(metric: str, channels: int) -> Callable[..., np.ndarray]:
    """Return the centroid function that minimizes `metric`."""
    if metric == "euclidean" and channels > 1:
        return _compute_geometric_medians
    return {"sqeuclidean": _compute_means, "cosine": _compute_mean_directions}.get(
        metric, _compute_medians
    )
