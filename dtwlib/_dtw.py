"""Align one pair of series (chapters 3 and 4)."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_floats
from ._checks import MEMORY_LIMIT, check_memory
from ._engine import dispatch
from ._engine.chunking import check_progress
from ._engine.constraints import get_grid
from ._engine.plans import try_planned_distance
from ._engine.solvers import compute_cost_matrix
from ._kernels.grid import Grid, RowRanges
from ._validation.options import (
    CostFunction,
    Options,
    ValidatedOptions,
    takes_options,
    validate_options,
)
from ._validation.pairs import build_precomputed_pair, validate_pair
from .result import Alignment

_FORBIDDEN_CELL_HINT = "To keep the path out of a cell, use window= or a large finite cost"
_MEMORY_HINT = "Call dtw or distance, with a window= if needed: they do not allocate it"
_DTW_UNSUPPORTED = {"normalize": "an alignment has both .distance and .normalized_distance"}
_ALIGN_UNSUPPORTED = _DTW_UNSUPPORTED | dict.fromkeys(
    ["metric", "derivative", "gaps", "channels_first"], "align takes precomputed costs"
)
UNSUPPORTED_WITHOUT_PATH = {"normalize": "this result has no single path to normalize by"}


@takes_options(without=_DTW_UNSUPPORTED)
def dtw(
    x: ArrayLike, y: ArrayLike, *, progress: bool | None = None, **kwargs: Unpack[Options]
) -> Alignment:
    """Compute the optimal alignment of two series.

    It solves `D[i, j] = C[i, j] + min(D[i-1, j-1], D[i-1, j], D[i, j-1])`, where `C` is the local
    cost, and backtracks from the last cell. Ties go to the diagonal.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)
    progress : bool, optional
        Show a progress bar at once (`True`), never (`False`), or after two seconds (default).

    Returns
    -------
    Alignment

    Examples
    --------
    >>> alignment = dtw([0, 2, 5, 1], [0, 4, 7, 3, 1])
    >>> alignment
    Alignment(distance=6, links=5)
    >>> alignment.path.tolist()
    [[0, 0], [1, 1], [2, 2], [2, 3], [3, 4]]
    """
    options = validate_options(kwargs)
    options.reject_options(_DTW_UNSUPPORTED)
    x, y, pair = validate_pair(x, y, options)
    grid, progress = get_grid(options, len(x), len(y)), check_progress(progress)
    x, y, channels_first = x.copy(), y.copy(), bool(options.channels_first)
    if callable(options.metric):  # it may give other costs later, so nothing is deferred
        total, path, normalizer, link_costs = dispatch.compute_alignment(pair, grid, options)
        return Alignment(
            total, path, x, y, options.steps, channels_first, False, normalizer, link_costs
        )
    distances, (path,) = dispatch.compute_paths(pair, grid, options, progress)
    ranges = grid.start, grid.stop
    lazy_normalizer = partial(_compute_normalizer, x, y, ranges, grid.limit, options)
    lazy_costs = partial(_compute_costs, x, y, path, options)
    fields = options.steps, channels_first, False, lazy_normalizer, lazy_costs
    return Alignment(distances.item(), path, x, y, *fields)


def _compute_normalizer(
    x: np.ndarray, y: np.ndarray, ranges: RowRanges, limit: int, options: ValidatedOptions
) -> int:
    """Compute the normalizer. It needs another forward pass, so `dtw` evaluates it lazily."""
    _, _, pair = validate_pair(x, y, replace(options, channels_first=False))
    grid = Grid(ranges, len(y), limit, options.open_ends)
    return dispatch.compute_normalizers(pair, grid, options)[1].item()


def _compute_costs(
    x: np.ndarray, y: np.ndarray, path: np.ndarray, options: ValidatedOptions
) -> np.ndarray:
    _, _, pair = validate_pair(x, y, replace(options, channels_first=False))
    return dispatch.compute_link_costs(pair, path, options)


@takes_options(without=_ALIGN_UNSUPPORTED)
def align(cost: ArrayLike, **kwargs: Unpack[Options]) -> Alignment:
    """Compute the optimal path through a precomputed cost matrix.

    Parameters
    ----------
    cost : array-like of shape (n, m)
        The local costs.

    Returns
    -------
    Alignment
        Its `x` and `y` are `None`.

    Examples
    --------
    >>> cost = [[a != b for b in "waarp"] for a in "warp"]
    >>> align(cost)
    Alignment(distance=0, links=5)
    """
    options, matrix = validate_options(kwargs), as_floats(cost, "cost", hint=_FORBIDDEN_CELL_HINT)
    options.reject_options(_ALIGN_UNSUPPORTED)
    if matrix.ndim != 2:
        raise ValueError(f"cost must be an n x m matrix, but its shape is {matrix.shape}.")
    if options.recurrence.open_ends and matrix.min() < 0:
        options.reject_options({"open_ends": "unmatched points cost 0, so no cost may be below 0"})
    weights = options.recurrence.weights
    if max(weights[:3]) > 1 and matrix.min().item() * max(weights[:3]) == -np.inf:
        raise ValueError(dispatch.OVERFLOW_MESSAGE)
    pair, grid = build_precomputed_pair(matrix), get_grid(options, *matrix.shape)
    total, path, normalizer, costs = dispatch.compute_alignment(pair, grid, options)
    return Alignment(total, path, None, None, options.steps, _normalizer=normalizer, _costs=costs)


@takes_options()
def distance(x: ArrayLike, y: ArrayLike, **kwargs: Unpack[Options]) -> float:
    """Compute the DTW distance, without the path or the memory that backtracking needs.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)

    Returns
    -------
    float

    Examples
    --------
    >>> distance([0, 2, 5, 1], [0, 4, 7, 3, 1], metric="sqeuclidean")
    12.0
    """
    options = validate_options(kwargs)
    if (result := try_planned_distance(x, y, options)) is not None:
        return result
    x, y, pair = validate_pair(x, y, options)
    return dispatch.compute_distances(pair, get_grid(options, len(x), len(y)), options).item()


def cost_matrix(
    x: ArrayLike,
    y: ArrayLike,
    metric: str | CostFunction = "euclidean",
    *,
    channels_first: bool | None = None,
    memory_limit: float = MEMORY_LIMIT,
) -> np.ndarray:
    """Compute the local cost of every pair of points.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)
    metric : str or callable, default="euclidean"
    channels_first : bool, optional
        Whether the layout is `(n_channels, n_timesteps)`.
    memory_limit : float, default=2e9
        The maximum size of the matrix, in bytes.

    Returns
    -------
    ndarray of shape (n, m)
        `C[i, j]` compares `x[i]` with `y[j]`.

    Examples
    --------
    >>> cost_matrix([0, 2], [0, 4, 7])
    array([[0., 4., 7.],
           [2., 2., 5.]])
    """
    kwargs: Any = dict(metric=metric, channels_first=channels_first, memory_limit=memory_limit)
    options = validate_options(kwargs).with_nan_disallowed
    x, y, pair = validate_pair(x, y, options)
    check_memory(8 * len(x) * len(y), options.memory_limit, "the cost matrix", _MEMORY_HINT)
    costs = pair.x if callable(metric) else compute_cost_matrix(pair)
    if not np.isfinite(costs.max()):
        raise ValueError(dispatch.OVERFLOW_MESSAGE)
    return costs


@takes_options(without=UNSUPPORTED_WITHOUT_PATH)
def accumulated_cost(x: ArrayLike, y: ArrayLike, **kwargs: Unpack[Options]) -> np.ndarray:
    """Compute the accumulated cost matrix.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)

    Returns
    -------
    ndarray of shape (n, m), or (n, m, n_step_counts) under a length limit
        `D[i, j]` is the minimum cost of reaching a cell, and `D[i, j, s]` that in exactly `s`
        steps. It is `inf` where the state is unreachable, or where the window or the limit leaves
        no path to the last cell. With gaps, every cell is scaled as the distance is.

    Examples
    --------
    >>> accumulated_cost([0, 2], [0, 4, 7])
    array([[ 0.,  4., 11.],
           [ 2.,  2.,  7.]])
    >>> accumulated_cost([0, 2], [0, 4, 7], max_length=4)[-1, -1]
    array([inf, inf,  7.,  9.])
    """
    options = validate_options(kwargs)
    options.reject_options(UNSUPPORTED_WITHOUT_PATH)
    x, y, pair = validate_pair(x, y, options)
    grid = get_grid(options, len(x), len(y))
    size = 8 * grid.n * grid.m * (grid.limit or 1)
    check_memory(size, options.memory_limit, "the accumulated cost table", _MEMORY_HINT)
    return dispatch.compute_accumulated_cost(pair, grid, options)


@takes_options(without=["derivative", "normalize"])
def ddtw(x: ArrayLike, y: ArrayLike, **kwargs: Unpack[Options]) -> Alignment:
    """Compute derivative DTW: `dtw` on the derivatives, which ignores a constant offset.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)

    Returns
    -------
    Alignment

    Examples
    --------
    >>> ddtw([0, 1, 3, 1], [10, 11, 13, 11]).distance
    0.0
    """
    if not kwargs.setdefault("derivative", True):
        raise TypeError("ddtw always compares derivatives. For derivative=False, call dtw.")
    return dtw(x, y, **kwargs)
