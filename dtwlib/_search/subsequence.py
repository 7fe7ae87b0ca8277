"""Subsequence DTW: find a query in a long series (chapter 13)."""

import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_bool, check_float, check_integer
from .._engine import dispatch
from .._engine.solvers import WavefrontSolver
from .._kernels.buffers import PairBatch, make_single_batch
from .._kernels.grid import Grid
from .._validation.options import Options, ValidatedOptions, takes_options, validate_options
from .._validation.pairs import validate_pair
from ..result import Alignment
from ..windows import make_full_bounds
from .sliding_window import find_sliding_matches

FREE_START_UNSUPPORTED = dict.fromkeys(
    ["window", "max_length", "slack", "open_ends"],
    "a match has no fixed start or length. Constrain it with steps= or penalty=",
)
SEARCH_UNSUPPORTED = {
    "gaps": "a gap would match anything at no cost. Fill it in first",
    "normalize": "matches are ranked by their total cost",
}
_BLOCK_SIZE = 1024


@takes_options(without=SEARCH_UNSUPPORTED)
def search(
    query: ArrayLike,
    series: ArrayLike,
    k: int | None = 1,
    *,
    max_distance: float | None = None,
    znormalize: bool = False,
    **kwargs: Unpack[Options],
) -> list[Alignment]:
    """Find the `k` non-overlapping subsequences of `series` that best match `query`.

    Each is the best match in what the earlier ones leave, so there may be fewer than `k`. A match
    may have any length. With a `window` or `znormalize`, the candidates are the subsequences of the
    query's length instead, and a length limit or open ends are supported too.

    Parameters
    ----------
    query : array-like of shape (n,) or (n, n_channels)
    series : array-like of shape (m,) or (m, n_channels)
    k : int or None, default=1
        The maximum number of matches. `None` returns all within `max_distance`.
    max_distance : float, optional
        The maximum distance of a match.
    znormalize : bool, default=False
        Z-normalize the query and each subsequence, to ignore drift in offset and amplitude.

    Returns
    -------
    list of Alignment
        Best first. Each `span` locates the match, and each `path` indexes the whole series.

    Examples
    --------
    >>> search([1, 3, 1], [0, 1, 3, 3, 1, 0, 0, 1, 4, 1], k=2)
    [Alignment(distance=0, links=4, span=1:5), Alignment(distance=1, links=3, span=7:10)]
    """
    options = validate_options(kwargs).with_nan_disallowed
    is_normalized = check_bool(znormalize, "znormalize")
    options.reject_options(SEARCH_UNSUPPORTED)
    options.reject_cost_function("search")
    if k is None and max_distance is None:
        raise TypeError("k=None returns every match within max_distance=, so pass that too.")
    k = None if k is None else check_integer(k, "k", 1)
    distance_limit = np.inf if max_distance is None else check_float(max_distance, "max_distance")
    x, y, pair = validate_pair(query, series, options, ("query", "series"))
    if is_normalized or options.window is not None:
        matches = find_sliding_matches(x, y, k, distance_limit, is_normalized, options)
    else:
        options.reject_options(
            {name: f"{reason}, or add window=" for name, reason in FREE_START_UNSUPPORTED.items()}
        )
        matches = list(islice(_iter_elastic_matches(pair, distance_limit, options), k))
    x, y, channels_first = x.copy(), y.copy(), bool(options.channels_first)
    return [
        Alignment(cost, path, x, y, options.steps, channels_first, True, normalizer, costs)
        for cost, path, normalizer, costs in matches
    ]


def _iter_elastic_matches(
    pair: PairBatch, distance_limit: float, options: ValidatedOptions
) -> Iterator[dispatch.AlignmentParts]:
    """Yield the `AlignmentParts` of each variable-length match, best first."""
    m = len(pair.y)
    open_start_options = replace(options, open_ends=(0, 0, m, 0))
    # The minimum cost of a match ending at each column; too low if it overlaps an earlier match.
    end_costs = _BlockArgmin(_compute_last_row(pair, open_start_options, 0, m))
    if not np.isfinite(end_costs.values[end_costs.argmin()]):
        dispatch.rescale_and_check_finite(
            end_costs.values[:1],
            pair,
            _make_full_grid(pair),
            replace(options, open_ends=(0, 0, m, m)),
        )
    starts, stops = [m], [0]  # of the matches so far, in order
    while (
        np.isfinite(cost := end_costs.values[end := end_costs.argmin()]) and cost <= distance_limit
    ):
        index = bisect.bisect(stops, end) - 1
        start = _find_match_start(
            pair, open_start_options, end_costs, end, stops[index], starts[index]
        )
        if start is not None:
            subsequence = _slice_pair(pair, start, end + 1)
            total, path, normalizer, costs = dispatch.compute_alignment(
                subsequence, _make_full_grid(subsequence), open_start_options
            )
            path = path + [0, start]
            yield total, path, normalizer, costs
            end_costs.update(path[0, 1], np.full(end + 1 - path[0, 1], np.inf))
            starts.insert(index, int(path[0, 1]))
            stops.insert(index + 1, end + 1)


def _find_match_start(
    pair: PairBatch,
    options: ValidatedOptions,
    end_costs: _BlockArgmin,
    end: int,
    unused_start: int,
    unused_stop: int,
) -> int | None:
    """Find a start column that attains the cost at `end`. If none is unused, update `end_costs`."""
    length = 2 * len(pair.x)
    while (start := end + 1 - length) > unused_start:
        if _compute_last_row(pair, options, start, end + 1)[-1] <= end_costs.values[end]:
            return start
        length *= 2
    # Correcting twice as far as needed keeps the work of all the corrections linear.
    costs = _compute_last_row(
        pair, options, unused_start, min(2 * (end + 1) - unused_start, unused_stop)
    )
    if costs[end - unused_start] <= end_costs.values[end]:
        return unused_start
    end_costs.update(unused_start, costs)
    return None


def _slice_pair(pair: PairBatch, start: int, stop: int) -> PairBatch:
    return make_single_batch(pair.x, pair.y[start:stop], pair.metric)


def _make_full_grid(pair: PairBatch) -> Grid:
    return Grid(make_full_bounds(len(pair.x), len(pair.y)), len(pair.y))


def _compute_last_row(
    pair: PairBatch, options: ValidatedOptions, start: int, stop: int
) -> np.ndarray:
    """Compute the last row of the accumulated cost matrix against `y[start:stop]`."""
    subsequence = _slice_pair(pair, start, stop)
    solver = WavefrontSolver(subsequence, _make_full_grid(subsequence), options.recurrence)
    solver.last_row = np.empty(stop - start)
    solver.run()
    return solver.last_row


class _BlockArgmin:
    """An array with a fast argmin, by square-root decomposition: it caches each block's minimum."""

    def __init__(self, values: np.ndarray):
        self.values = values
        self._block_minima = np.fmin.reduceat(values, np.arange(0, len(values), _BLOCK_SIZE))

    def argmin(self) -> int:
        block_start = int(self._block_minima.argmin()) * _BLOCK_SIZE
        return block_start + int(self.values[block_start : block_start + _BLOCK_SIZE].argmin())

    def update(self, start: int, values: np.ndarray) -> None:
        self.values[start : start + len(values)] = values
        for block in range(start // _BLOCK_SIZE, (start + len(values) - 1) // _BLOCK_SIZE + 1):
            self._block_minima[block] = self.values[
                block * _BLOCK_SIZE : (block + 1) * _BLOCK_SIZE
            ].min()
