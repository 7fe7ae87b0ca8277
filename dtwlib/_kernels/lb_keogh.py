"""LB_Keogh: lower bounds from envelopes, for pairs and for a series' subsequences.

Series are `(channels, time)`, padded to whole vectors. An envelope is `(2, channels, time)`: the
minimum, then the maximum. For subsequences, each lane of a vector holds one start index.
"""

import numpy as np

from .arrays import Float1D, Float2D, Float3D, Float4D, Int1D
from .buffers import Metric
from .costs import ABSOLUTE, SQUARED, accumulate_difference, finalize_cost
from .jit import inline, kernel
from .simd import LANE_COUNT, Vector, all_less, broadcast, load, maximum, minimum, store, unsigned

_POINTS_PER_CHECK = 8


@kernel
def fill_envelopes(
    y: Float3D, start: Int1D, stop: Int1D, suffix_extrema: Float2D, out: Float4D
) -> None:
    """Set `out[q, :, c, i]` to the extrema of `y[q, start[i] : stop[i], c]`.

    Each range is divided at `split`: running extrema cover the part after it, and `suffix_extrema`
    the part before, so every point is read twice.
    """
    for q in range(len(y)):
        for c in range(y.shape[2]):
            values, split, next_index, low, high = y[q, :, c], 0, 0, np.inf, -np.inf
            for i in range(len(start)):
                if start[i] >= split:
                    split, next_index, low, high = stop[i], stop[i], np.inf, -np.inf
                    for j in range(split - 1, start[i] - 1, -1):
                        value = values[unsigned(j)]
                        low, high = minimum(low, value), maximum(high, value)
                        suffix_extrema[0, unsigned(j)], suffix_extrema[1, unsigned(j)] = low, high
                    low, high = np.inf, -np.inf
                while next_index < stop[i]:
                    value = values[unsigned(next_index)]
                    low, high, next_index = (
                        minimum(low, value),
                        maximum(high, value),
                        next_index + 1,
                    )
                out[q, 0, c, i] = minimum(low, suffix_extrema[0, unsigned(start[i])])
                out[q, 1, c, i] = maximum(high, suffix_extrema[1, unsigned(start[i])])


@inline
def get_envelope_excess(value: Vector, low: Vector, high: Vector) -> Vector:
    """Return the signed distance from `value` to the interval `[low, high]`."""
    return value - minimum(maximum(value, low), high)


@inline
def _compute_pair_bound(x: np.ndarray, ranges: np.ndarray, channels: int, metric: Metric) -> float:
    low, high, total = ranges[0], ranges[1], broadcast(0.0)
    for i in range(0, x.shape[1], LANE_COUNT):
        cost = broadcast(-0.0)
        for c in range(channels):
            cost = accumulate_difference(
                cost,
                get_envelope_excess(load(x, c, i), load(low, c, i), load(high, c, i)),
                metric[0],
            )
        total = total + finalize_cost(cost, metric)
    bound = 0.0
    for lane in range(LANE_COUNT):
        bound += total[lane]
    return bound


@kernel
def compute_lb_keogh(xs: Float3D, envelopes: Float4D, metric: Metric, results: Float2D) -> None:
    """Set `results[p, q]` to the total cost from the points of `xs[p]` to envelope `q`."""
    channels = xs.shape[1]
    for q in range(len(envelopes)):
        for p in range(len(xs)):
            if channels == 1 and metric[0] == ABSOLUTE:  # constant arguments specialise the loop
                results[p, q] = _compute_pair_bound(xs[p], envelopes[q], 1, (ABSOLUTE, 1.0))
            elif channels == 1 and metric[0] == SQUARED:
                results[p, q] = _compute_pair_bound(xs[p], envelopes[q], 1, (SQUARED, 1.0))
            else:
                results[p, q] = _compute_pair_bound(xs[p], envelopes[q], channels, metric)


@kernel
def compute_rolling_moments(
    values: Float1D, n: int, rtol: float, means: Float1D, scales: Float1D
) -> None:
    """Compute each subsequence's mean, relative to its first point, and inverse deviation.

    A constant subsequence gets scale 0. Every `n`th point is a pivot, so each one holds a pivot.
    Summing outwards from it avoids the cancellation that running sums suffer at a large offset.
    """
    count = len(values) - n + 1
    for pivot in range(n - 1, len(values), n):
        pivot_value, total, squares = values[pivot], 0.0, 0.0
        for start in range(pivot, pivot - n, -1):
            difference = values[unsigned(start)] - pivot_value
            total, squares = total + difference, squares + difference * difference
            if start < count:
                means[unsigned(start)], scales[unsigned(start)] = total, squares
        total, squares, inverse_length = 0.0, 0.0, 1 / n
        for start in range(pivot - n + 1, min(pivot + 1, count)):
            index, difference = unsigned(start), values[unsigned(start + n - 1)] - pivot_value
            total, squares = total + difference, squares + difference * difference
            mean = (means[index] + total) * inverse_length
            variance = (scales[index] + squares) * inverse_length - mean * mean
            is_constant = variance <= (rtol * (pivot_value + mean)) ** 2
            means[index] = mean + (pivot_value - values[index])
            scales[index] = np.inf if is_constant else variance
    for start in range(count):  # in a loop of its own, the compiler vectorises this
        scales[start] = 1 / np.sqrt(scales[start])


@inline
def _load_normalized(values: np.ndarray, c: int, t: int, series: tuple, start: int) -> Vector:
    _, means, scales, offsets = series
    shifted = load(values, c, start + t) - load(offsets, c, start) - load(means, c, start)
    return shifted * load(scales, c, start)


@inline
def _compute_directed_bounds(
    context: tuple, start: int, is_series_envelope: bool, channels: int, metric: Metric
) -> Vector:
    """Return LB_Keogh for a vector of subsequences, abandoning early above the upper bound."""
    series, query, envelope, order, upper_bound = context
    total = broadcast(0.0)
    for step in range(len(order)):
        t, cost = order[step], broadcast(-0.0)
        for c in range(channels):
            if is_series_envelope:
                low = _load_normalized(envelope[0], c, t, series, start)
                high = _load_normalized(envelope[1], c, t, series, start)
                difference = get_envelope_excess(query[c, unsigned(t)], low, high)
            else:
                lower, upper = envelope[0, c, unsigned(t)], envelope[1, c, unsigned(t)]
                difference = get_envelope_excess(
                    _load_normalized(series[0], c, t, series, start), lower, upper
                )
            cost = accumulate_difference(cost, difference, metric[0])
        total = total + finalize_cost(cost, metric)
        if (step + 1) % _POINTS_PER_CHECK == 0 and all_less(upper_bound, total):
            break
    return total


@kernel
def tighten_subsequence_bounds(
    series: tuple[Float2D, Float2D, Float2D, Float2D],
    query: Float2D,
    envelope: Float3D,
    is_series_envelope: bool,
    order: Int1D,
    metric: Metric,
    upper_bound: float,
    begin: int,
    end: int,
    bounds: Float2D,
) -> None:
    """Increase `bounds[0, begin:end]` to each subsequence's LB_Keogh, visiting points in `order`.

    It compares the query with the series' envelope, or the subsequence with the query's.
    """
    context = series, query, envelope, order, upper_bound
    for start in range(begin, end, LANE_COUNT):
        if all_less(upper_bound, load(bounds, 0, start)):
            continue
        if len(query) == 1 and metric[0] == ABSOLUTE:  # constant arguments specialise the loop
            total = _compute_directed_bounds(context, start, is_series_envelope, 1, (ABSOLUTE, 1.0))
        elif len(query) == 1 and metric[0] == SQUARED:
            total = _compute_directed_bounds(context, start, is_series_envelope, 1, (SQUARED, 1.0))
        else:
            total = _compute_directed_bounds(context, start, is_series_envelope, len(query), metric)
        store(bounds, 0, start, maximum(load(bounds, 0, start), total))
