"""Convert validated series to the `PairBatch` that the kernels take."""

from typing import Any

import numpy as np

from .._arrays import as_floats
from .._checks import check_memory
from .._features import get_valid_mask
from .._kernels.buffers import PairBatch, make_single_batch
from .._kernels.costs import PRECOMPUTED, resolve_metric
from .collections import RaggedArray
from .options import ValidatedOptions
from .series import as_series, check_orientation, check_shapes, compute_features

_MEMORY_HINT = "Use a built-in metric, which needs no matrix"


def validate_pair(
    x: Any, y: Any, options: ValidatedOptions, names: tuple[str, str] = ("x", "y")
) -> tuple[np.ndarray, np.ndarray, PairBatch]:
    """Validate two series. Return them as time-major arrays, and their `PairBatch`."""
    x_values, y_values = as_series(x, names[0], options), as_series(y, names[1], options, x)
    if x_values.ndim + y_values.ndim > 2:
        has_single_rows = len(x_values) == len(y_values) == 1 and options.channels_first is None
        check_shapes(x_values.shape, y_values.shape, names, has_single_rows)
        check_orientation({y_values.shape: names[1], x_values.shape: names[0]}, options)
    x_features = compute_features(x_values, options, names[0])
    y_features = compute_features(y_values, options, names[1])
    return x_values, y_values, build_pair(x_features, y_features, options)


def build_pair(x: np.ndarray, y: np.ndarray, options: ValidatedOptions) -> PairBatch:
    """Build a batch of one pair from the features `x` and `y`."""
    if callable(options.metric):
        check_memory(8 * len(x) * len(y), options.memory_limit, "the cost matrix", _MEMORY_HINT)
        costs = options.metric(x.copy(), y.copy())  # it may change its arguments in place
        return build_precomputed_pair(_check_costs(costs, (len(x), len(y))))
    skips_gaps = options.gaps == "skip"
    metric, scale = resolve_metric(options.metric, x.shape[1] - skips_gaps, x, y), None
    if skips_gaps:
        scale = np.array([(len(x) + len(y)) / (get_valid_mask(x).sum() + get_valid_mask(y).sum())])
    return make_single_batch(x, y, metric, scale)


def build_precomputed_pair(matrix: np.ndarray) -> PairBatch:
    """Build a batch of one pair from its local cost matrix."""
    return make_single_batch(matrix, np.empty((matrix.shape[1], 1)), (PRECOMPUTED, 1.0))


def _check_costs(costs: Any, shape: tuple[int, int]) -> np.ndarray:
    matrix = as_floats(costs, "The result of metric", hint="Return a large finite cost instead")
    if matrix.shape != shape:
        raise ValueError(
            f"metric returned shape {matrix.shape}, not {shape}. It gets two whole series, each "
            "(time, channels), and returns the cost of every pair of points, as cdist does."
        )
    if matrix.min() < 0:
        raise ValueError(f"metric returned the cost {matrix.min()}. Clip the costs at 0.")
    return matrix


def build_batch(
    X: RaggedArray, Y: RaggedArray, rows: np.ndarray, columns: np.ndarray, options: ValidatedOptions
) -> PairBatch:
    """Build the batch of pairs `X[rows[k]], Y[columns[k]]`."""
    extents, skips_gaps, scale = np.empty((len(rows), 4), np.int64), options.gaps == "skip", None
    extents[:, 0], extents[:, 2] = X.starts[rows], Y.starts[columns]
    extents[:, 1] = X.max_length if X.is_equal_length else X.lengths[rows]
    extents[:, 3] = Y.max_length if Y.is_equal_length else Y.lengths[columns]
    if skips_gaps:
        scale = (extents[:, 1] + extents[:, 3]) / (X.valid_counts[rows] + Y.valid_counts[columns])
    metric = resolve_metric(str(options.metric), X.points.shape[1] - skips_gaps, X.points, Y.points)
    return PairBatch(X.points, Y.points, metric, extents, scale)
