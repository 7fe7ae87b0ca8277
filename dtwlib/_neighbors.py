"""Distance matrices and exact nearest-neighbor search (chapter 12)."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np

from ._checks import check_integer, check_memory
from ._engine.batches import compute_masked_distances
from ._engine.constraints import get_grid
from ._engine.parallel import map_tiles
from ._kernels.costs import resolve_metric
from ._lower_bounds import LOWER_BOUND_RTOL, compute_lb_keogh_matrix, supports_lb_keogh
from ._validation.collections import CollectionLike, RaggedArray, validate_collections
from ._validation.options import Options, ValidatedOptions, takes_options, validate_options

Neighbors = tuple[np.ndarray, np.ndarray]  # distances and indices, nearest first on the last axis
_CANDIDATE_GROWTH_FACTOR = 6  # each iteration evaluates this many times as many candidates
# Abandoning a pair above twice the best distance leaves a bound that prunes it in later stages.
_ABANDON_FACTOR = 2.0
_MAX_FLOAT = np.finfo(float).max
_MIN_CELLS_TO_PRUNE = 600  # below this, a distance is about as fast as its lower bound


@takes_options()
def pairwise(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    *,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **kwargs: Unpack[Options],
) -> np.ndarray:
    """Compute the distance between every pair of series.

    Parameters
    ----------
    X : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
        The series in a list may differ in length.
    Y : collection like X, optional
        By default, X.
    n_jobs : int or None, default=-1
        The number of workers, as in joblib: -1 uses every core.
    progress : bool, optional
        Show a progress bar at once (`True`), never (`False`), or after two seconds (default).

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    Examples
    --------
    >>> pairwise([[0, 1, 0], [0, 0, 1, 0], [2, 2]])
    array([[0., 0., 5.],
           [0., 0., 7.],
           [5., 7., 0.]])
    """
    options = validate_options(kwargs)
    collections = validate_collections(options, **({"X": X} if Y is None else {"X": X, "Y": Y}))
    xs, ys = collections[0], collections[-1]
    hint = "Call nearest if only the closest are needed"
    check_memory(8 * len(xs) * len(ys), options.memory_limit, "the distance matrix", hint)
    is_triangular = Y is None and options.symmetric
    task = partial(_compute_distance_tile, options=options, is_triangular=is_triangular)
    matrix = np.zeros((len(xs), len(ys)))
    for rows, columns, tile in map_tiles(task, xs, ys, options, n_jobs, progress):
        block = slice(columns[0], columns[-1] + 1)
        matrix[rows, block] += tile
        if is_triangular:
            matrix[block, rows] += tile.T * (columns[:, None] != rows)
    return matrix


def _compute_distance_tile(
    X: RaggedArray, Y: RaggedArray, options: ValidatedOptions, is_triangular: bool
) -> np.ndarray:
    """Compute one tile of the distance matrix; only its upper triangle if `is_triangular`."""
    mask = X.ids[:, None] <= Y.ids if is_triangular else np.ones((len(X), len(Y)), bool)
    tile = np.zeros(mask.shape)
    tile[mask] = compute_masked_distances(X, Y, mask, options)
    return tile


@takes_options()
def nearest(
    queries: CollectionLike,
    references: CollectionLike,
    k: int = 1,
    *,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    **kwargs: Unpack[Options],
) -> Neighbors:
    """Find the `k` nearest references of each query under the DTW distance.

    The result is exact: lower bounds prune only references that cannot be among the nearest.

    Parameters
    ----------
    queries : array-like of shape (n_series, n_timesteps[, n_channels]), or list of series
    references : collection like queries
    k : int, default=1
        The number of neighbors, at most `len(references)`.
    n_jobs : int or None, default=-1
    progress : bool, optional
        Both as in `pairwise`.

    Returns
    -------
    distances : ndarray of shape (len(queries), k)
        In ascending order. Ties go to the lower index.
    indices : ndarray of shape (len(queries), k)
        Indices into `references`.

    Examples
    --------
    >>> nearest([[0, 0, 3, 0]], [[1, 1, 1], [0, 3, 0], [0, 2, 0]], k=2)
    (array([[0., 1.]]), array([[1, 2]]))
    """
    options, k = validate_options(kwargs), check_integer(k, "k", 1)
    xs, ys = validate_collections(options, queries=queries, references=references)
    if k > len(ys):
        raise ValueError(f"k is {k}, but there are only {len(ys)} references.")
    check_memory(16 * len(xs) * k, options.memory_limit, "the neighbours", "Lower k")
    distances, indices = find_neighbors(xs, ys, [options], k, n_jobs, progress)
    return distances[0], indices[0]


def find_neighbors(
    X: RaggedArray,
    Y: RaggedArray,
    stages: Sequence[ValidatedOptions],
    k: int,
    n_jobs: int | None,
    progress: bool | None,
    groups: np.ndarray | None = None,
) -> Neighbors:
    """Find the `k` nearest neighbors under each of `stages`, as `(len(stages), len(X), k)` arrays.

    A pair's distance must not decrease from one stage to the next. With `groups`, X is Y, and each
    series' own group is excluded.
    """
    best = allocate_neighbors(len(stages), len(X), k)
    task = partial(_find_tile_neighbors, stages=stages, k=k, groups=groups)
    for rows, _, tile_neighbors in map_tiles(
        task, X, Y, stages[0], n_jobs, progress, whole_rows=True
    ):
        merge_neighbors(best, rows, tile_neighbors)
    return best


def allocate_neighbors(*shape: int) -> Neighbors:
    """Allocate neighbors at infinite distance."""
    return np.full(shape, np.inf), np.zeros(shape, np.int64)


def merge_neighbors(best: Neighbors, rows: np.ndarray, candidates: Neighbors) -> None:
    """Merge `candidates` into `rows` of `best` in place, keeping the nearest."""
    combined = [
        np.concatenate([old[:, rows], new], axis=2)
        for old, new in zip(best, candidates, strict=True)
    ]
    order = np.lexsort(combined[::-1])[..., : best[0].shape[2]]
    for old, values in zip(best, combined, strict=True):
        old[:, rows] = np.take_along_axis(values, order, axis=2)


def _find_tile_neighbors(
    X: RaggedArray,
    Y: RaggedArray,
    stages: Sequence[ValidatedOptions],
    k: int,
    groups: np.ndarray | None,
) -> Neighbors:
    """Search one tile. Each stage's distances are the next stage's lower bounds."""
    k = min(k, len(Y))
    bounds, ranking_keys = _compute_lower_bounds(X, Y, stages[0])
    if groups is not None:
        is_same_group = groups[X.ids, None] == groups[Y.ids]
        bounds[is_same_group] = ranking_keys[is_same_group] = np.inf
    distances, indices = allocate_neighbors(len(stages), len(X), k)
    for stage, options in enumerate(stages):
        abandon_factor = _ABANDON_FACTOR if stage + 1 < len(stages) else 1.0
        pair_distances = _evaluate_candidates(
            X, Y, options, bounds, ranking_keys, k, abandon_factor
        )
        order = (
            pair_distances.argmin(axis=1)[:, None]
            if k == 1
            else pair_distances.argsort(kind="stable")[:, :k]
        )
        distances[stage] = np.take_along_axis(pair_distances, order, axis=1)
        indices[stage] = Y.ids[order]
        ranking_keys = bounds.copy()
    return distances, indices


def _compute_lower_bounds(
    X: RaggedArray, Y: RaggedArray, options: ValidatedOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Compute each pair's LB_Keogh bound, and its lock-step distance as a ranking key."""
    bounds, ranking_keys = np.zeros((2, len(X), len(Y)))
    grid, channels = get_grid(options, X.max_length, Y.max_length), X.points.shape[1]
    if max(grid.cell_count, grid.state_count * grid.is_limit_active) < _MIN_CELLS_TO_PRUNE:
        return bounds, ranking_keys
    if not (X.is_equal_length and Y.is_equal_length and supports_lb_keogh(options) and len(X) > 1):
        # In any order, the first few give an upper bound.
        return bounds, ranking_keys + np.arange(len(Y))
    xs, ys = (collection.points.reshape(len(collection), -1, channels) for collection in (X, Y))
    metric = resolve_metric(str(options.metric), channels, xs, ys)
    lockstep_columns = np.arange(grid.n) * grid.m // grid.n
    bounds = compute_lb_keogh_matrix(xs, ys, (grid.start, grid.stop), metric, options)
    ranking_keys = compute_lb_keogh_matrix(
        xs, ys, (lockstep_columns, lockstep_columns + 1), metric, options
    )
    if options.window is not None and options.symmetric:  # the bound holds with x and y swapped
        swapped = get_grid(options, grid.m, grid.n)
        bounds = np.maximum(
            bounds,
            compute_lb_keogh_matrix(ys, xs, (swapped.start, swapped.stop), metric, options).T,
        )
    return bounds.clip(max=_MAX_FLOAT), ranking_keys.clip(max=_MAX_FLOAT)


def _evaluate_candidates(
    X: RaggedArray,
    Y: RaggedArray,
    options: ValidatedOptions,
    bounds: np.ndarray,
    ranking_keys: np.ndarray,
    k: int,
    abandon_factor: float,
) -> np.ndarray:
    """Evaluate pairs in order of `ranking_keys` until the lower bounds prune the rest.

    Return the distances, and raise `bounds` to them in place. A pair is abandoned above
    `abandon_factor` times the `k`th distance. So one outside the `k` nearest may get an
    underestimate or `inf`, which still exceeds the distances of those `k`.
    """
    pair_distances = np.full(bounds.shape, np.inf)
    pending = np.isfinite(bounds)
    sorted_keys = np.sort(ranking_keys)
    candidate_count, upper_bounds = k, None
    while pending.any():
        mask = pending & (ranking_keys <= sorted_keys[:, min(candidate_count, len(Y)) - 1, None])
        pair_distances[mask] = bounds[mask] = compute_masked_distances(
            X, Y, mask, options, upper_bounds
        )
        kth_distance = (
            pair_distances.min(axis=1) if k == 1 else np.partition(pair_distances, k - 1)[:, k - 1]
        )
        pending &= ~mask & (bounds * (1 - LOWER_BOUND_RTOL) <= kth_distance[:, None])
        if options.non_default.isdisjoint(["gaps", "normalize"]):  # both rescale the total
            with np.errstate(over="ignore"):
                upper_bounds = np.nextafter(abandon_factor * kth_distance, np.inf)
        candidate_count *= _CANDIDATE_GROWTH_FACTOR
    return pair_distances
