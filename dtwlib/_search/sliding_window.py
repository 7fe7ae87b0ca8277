"""Sliding-window search among subsequences of the query's length, as in the UCR Suite (chapter 13).

The series is processed in blocks. LB_Keogh prunes most subsequences, and the rest are evaluated in
ascending order of their bounds, with early abandoning.
"""

import bisect
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._engine import dispatch
from .._engine.chunking import split_into_chunks
from .._engine.constraints import get_grid
from .._kernels.buffers import PairBatch, allocate_buffer, to_channel_rows
from .._kernels.costs import resolve_metric
from .._kernels.lb_keogh import compute_rolling_moments, tighten_subsequence_bounds
from .._kernels.simd import LANE_COUNT
from .._lower_bounds import LOWER_BOUND_RTOL, compute_envelopes, supports_lb_keogh
from .._preprocessing import get_constant_tolerance, znormalize
from .._validation.collections import RaggedArray
from .._validation.options import ValidatedOptions
from .._validation.pairs import build_batch
from .._validation.series import compute_features

_STARTS_PER_BLOCK = 32_768
_MIN_STARTS_IN_FIRST_BLOCK = 2048
_MAX_VALUES_PER_BATCH = 500_000
_INITIAL_BATCH_SIZE = 32


def find_sliding_matches(
    x: np.ndarray,
    y: np.ndarray,
    k: int | None,
    max_distance: float,
    is_normalized: bool,
    options: ValidatedOptions,
) -> list[dispatch.AlignmentParts]:
    """Return each match's `AlignmentParts`, in ascending order of cost."""
    n = len(x)
    if n > len(y):
        raise ValueError(f"The query has {n} points, but the series has only {len(y)}.")
    series, block_size = y.reshape(len(y), -1), max(_STARTS_PER_BLOCK, 8 * n)
    block_length = min(block_size + n - 1, len(y))
    query = _Query(x, is_normalized, block_length, options)
    starts, costs, upper_bound = np.empty(0, np.int64), np.empty(0), max_distance
    for block_start, block_stop in _split_into_blocks(len(y) - n + 1, block_size, n, k):
        block = _Block(query, series[block_start : block_stop + n - 1])
        bounds = block.compute_lower_bounds(upper_bound)
        pending, batch_size = np.flatnonzero(bounds <= upper_bound), _INITIAL_BATCH_SIZE
        while len(pending):
            if len(pending) > batch_size:
                pending = pending[np.argpartition(bounds[pending], batch_size)]
            batch, pending = np.sort(pending[:batch_size]), pending[batch_size:]
            values = block.compute_distances(batch, upper_bound)
            if (is_within_bound := values <= upper_bound).any():
                starts = np.append(starts, block_start + batch[is_within_bound])
                costs = np.append(costs, values[is_within_bound])
                # A match overlaps at most one of k subsequences that lie this far apart.
                if (
                    k is not None
                    and len(selected := _select_non_overlapping(starts, costs, k, 2 * n - 1)) == k
                ):
                    upper_bound = costs[selected[-1]]
                    starts, costs = starts[costs <= upper_bound], costs[costs <= upper_bound]
                    pending = pending[bounds[pending] <= upper_bound]
            batch_size = min(4 * batch_size, _MAX_VALUES_PER_BATCH // x.size + 1)
        if upper_bound < max_distance:  # ties go to the earlier subsequence
            upper_bound = np.nextafter(upper_bound, -np.inf)
    return [
        _Block(query, series[start : start + n]).compute_match(start)
        for start in starts[_select_non_overlapping(starts, costs, k, n)].tolist()
    ]


def _split_into_blocks(
    start_count: int, block_size: int, n: int, k: int | None
) -> Iterator[tuple[int, int]]:
    """Return ranges of starts. A short first one finds the upper bound that the rest abandon at."""
    first_size = block_size if k is None else max(_MIN_STARTS_IN_FIRST_BLOCK, 8 * k * n)
    if 4 * first_size > min(start_count, block_size):  # too little would be saved
        first_size = block_size
    return pairwise([0, *range(first_size, start_count, block_size), start_count])


def _select_non_overlapping(
    starts: np.ndarray, costs: np.ndarray, k: int | None, min_spacing: int
) -> list[int]:
    """Greedily select up to `k` indices into `starts`, by cost, at least `min_spacing` apart."""
    selected: list[int] = []
    selected_starts = [-np.inf, np.inf]
    order = np.lexsort((starts, costs))
    for index, start in zip(order.tolist(), starts[order].tolist(), strict=True):
        position = bisect.bisect(selected_starts, start)
        if (
            start - selected_starts[position - 1] >= min_spacing
            and selected_starts[position] - start >= min_spacing
        ):
            selected_starts.insert(position, start)
            selected.append(index)
            if len(selected) == k:
                break
    return selected


class _Query:
    """The query's features, and what every block needs for its lower bounds."""

    def __init__(
        self, x: np.ndarray, is_normalized: bool, block_length: int, options: ValidatedOptions
    ):
        x = znormalize(x, channels_first=False) if is_normalized else x
        self.points = points = compute_features(x, options, "query")
        self.is_normalized, self.options = is_normalized, options
        self.grid = grid = get_grid(options, len(x), len(x))
        self.collection = RaggedArray(points, *np.array([[0], [len(x)], [0]], np.int64))
        self.has_lower_bound = supports_lb_keogh(options) and not (
            options.derivative or options.metric == "cosine" or options.recurrence.open_ends
        )
        if not self.has_lower_bound:
            return
        rows, times = np.arange(grid.n, dtype=np.int64), np.arange(block_length, dtype=np.int64)
        left_radius, right_radius = (rows - grid.start).max(), (grid.stop - rows).max()
        self.series_ranges = (times - left_radius).clip(0), times + right_radius
        by_column = grid.stop.searchsorted(rows, "right"), grid.start.searchsorted(rows, "right")
        self.envelope = compute_envelopes(points[None], by_column)[0]
        self.values = to_channel_rows(points)
        self.metric = resolve_metric(str(options.metric), points.shape[1], points, points)[0], 1.0
        self.order = np.argsort(-np.abs(points - points.mean(axis=0)).sum(axis=1))  # extremes first


class _Block:
    """Consecutive subsequences, normalized by channel as `(points - offset - mean) * scale`."""

    def __init__(self, query: _Query, points: np.ndarray):
        self.query, (n, channels) = query, query.points.shape
        self.subsequence_count = len(points) - n + 1
        if query.is_normalized:  # so that squares cannot overflow
            max_magnitude = np.maximum(points.max(axis=0), -points.min(axis=0))
            points = points * 2.0 ** np.minimum(300 - np.frexp(max_magnitude)[1], 1000)
        self.points, self.values = points, to_channel_rows(points)
        self.means = allocate_buffer(channels, self.subsequence_count)
        self.scales = allocate_buffer(channels, self.subsequence_count)
        self.offsets = self.values if query.is_normalized else self.means
        if query.is_normalized:
            for values, means, scales in zip(self.values, self.means, self.scales, strict=True):
                compute_rolling_moments(
                    values[: len(points)], n, get_constant_tolerance(n), means, scales
                )
        else:
            self.scales += 1

    def compute_lower_bounds(self, upper_bound: float) -> np.ndarray:
        """Compute a lower bound on the distance of each subsequence."""
        query, count, length = self.query, self.subsequence_count, len(self.points)
        if not query.has_lower_bound:
            return np.zeros(count)
        bounds, cutoff = allocate_buffer(1, count), upper_bound * (1 + 2 * LOWER_BOUND_RTOL)
        if query.options.recurrence.weights[2] >= 1:
            self._tighten_bounds(bounds, query.envelope, False, cutoff)
        # With few candidates left, their distances take less time than the series' envelope.
        if np.count_nonzero(bounds <= cutoff) * query.grid.n > length:
            start, stop = query.series_ranges
            ranges = start[:length], np.minimum(stop[:length], length)
            envelope = compute_envelopes(self.points[None], ranges, LANE_COUNT)[0]
            self._tighten_bounds(bounds, envelope, True, cutoff)
        values = bounds[0, :count]
        values *= 1 - LOWER_BOUND_RTOL
        values[~np.isfinite(values)] = 0
        return values

    def _tighten_bounds(
        self, bounds: np.ndarray, envelope: np.ndarray, is_series_envelope: bool, cutoff: float
    ) -> None:
        """Increase each of `bounds` to LB_Keogh under `envelope`, abandoning above `cutoff`."""
        query, count = self.query, self.subsequence_count
        for *_, begin, end in split_into_chunks(1, count, count * query.points.size):
            tighten_subsequence_bounds(
                (self.values, self.means, self.scales, self.offsets), query.values, envelope,
                is_series_envelope, query.order, query.metric, cutoff, begin, end, bounds,
            )  # fmt: skip

    def _build_batch(self, starts: np.ndarray) -> PairBatch:
        query, options = self.query, self.query.options
        subsequences = self.points.take(starts[:, None] + np.arange(query.grid.n), axis=0)
        if query.is_normalized:
            subsequences -= self.offsets.T[starts, None]
            subsequences -= self.means.T[starts, None]
            subsequences *= self.scales.T[starts, None]
        candidates = RaggedArray.from_series(subsequences, options, "The subsequence of series")
        return build_batch(query.collection, candidates, starts * 0, candidates.ids, options)

    def compute_distances(self, starts: np.ndarray, upper_bound: float) -> np.ndarray:
        """Compute the distances at `starts`. One above `upper_bound` may be any value above it."""
        upper_bounds = np.full(len(starts), np.nextafter(upper_bound, np.inf))
        return dispatch.compute_distances(
            self._build_batch(starts), self.query.grid, self.query.options, upper_bounds
        )

    def compute_match(self, start: int) -> dispatch.AlignmentParts:
        """Return the alignment of the first subsequence, with its path offset by `start`."""
        total, path, normalizer, costs = dispatch.compute_alignment(
            self._build_batch(np.zeros(1, np.int64)), self.query.grid, self.query.options
        )
        return total, path + [0, start], normalizer, costs
