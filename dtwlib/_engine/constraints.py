"""Build the grid for two lengths from the options, or explain why they allow no path."""

import bisect
import math
from functools import lru_cache

import numpy as np

from .._kernels.grid import Grid, RowRanges, compute_min_path_length
from .._kernels.recurrence import NO_OPEN_ENDS
from .._validation.options import ValidatedOptions
from ..steps import get_unit_steps
from ..windows import AnchorWindow, Itakura, SakoeChiba, make_full_bounds


def get_grid(options: ValidatedOptions, n: int, m: int) -> Grid:
    """Return the grid for two lengths, or raise if the options allow no path."""
    is_cacheable = n + m <= 4096 and options.has_builtin_window
    return (_build_grid_cached if is_cacheable else _build_grid)(options, n, m)


def _build_grid(options: ValidatedOptions, n: int, m: int) -> Grid:
    _check_open_ends(options, n, m)
    check_slope(options, n, m)
    ranges = make_full_bounds(n, m) if options.window is None else _get_window_ranges(options, n, m)
    if not options.has_length_limit:
        return Grid(ranges, m)
    limit = options.limit(n, m)
    has_diagonal = options.window is None or isinstance(options.window, SakoeChiba)
    check_limit(limit, max(n, m) if has_diagonal else compute_min_path_length(*ranges), n, m)
    return Grid(ranges, m, min(limit, n + m - 1), options.open_ends)


# Short pairs would spend most of their time building the grid.
_build_grid_cached = lru_cache(maxsize=256)(_build_grid)


def check_limit(limit: int, min_path_length: int, n: int, m: int) -> None:
    """Raise if a limit is below the length of the shortest path from corner to corner."""
    if limit < min_path_length:
        where = " inside this window" if min_path_length > max(n, m) else ""
        raise ValueError(
            f"No path{where} joins all {n} and {m} points in {limit} links. The smallest limit "
            f"that works is max_length={min_path_length} (slack={min_path_length - max(n, m)})."
        )


def _check_open_ends(options: ValidatedOptions, n: int, m: int) -> None:
    x_start, x_end, y_start, y_end = options.open_ends
    corner = (x_start >= n - 1 and y_end >= m - 1) or (y_start >= m - 1 and x_end >= n - 1)
    if corner and options.open_ends != NO_OPEN_ENDS:
        raise ValueError(
            f"open_ends={options.open_ends} lets the path between {n} and {m} points shrink to one "
            "link in a corner, which compares nothing. Leave fewer points open. To find a whole "
            "series inside another, call search."
        )


def check_slope(options: ValidatedOptions, n: int, m: int) -> None:
    """Raise if no mix of the step pattern's moves is steep or flat enough for two lengths."""
    if options.recurrence.moves is None:
        return
    x_start, x_end, y_start, y_end = options.open_ends
    min_i, min_j = max(n - 1 - x_start - x_end, 0), max(m - 1 - y_start - y_end, 0)
    moves = [move[-1][:2] for move in options.steps.moves]
    if all(j * min_i > i * (m - 1) for i, j in moves) or all(
        j * (n - 1) < i * min_j for i, j in moves
    ):
        slopes = [j / i if i else math.inf for i, j in moves]
        needed = (m - 1) / (n - 1) if n > 1 else math.inf
        raise ValueError(
            f"steps={options.steps!r} leaves no path between {n} and {m} points. Its moves advance "
            f"y by {min(slopes):.3g} to {max(slopes):.3g} points for each point of x, and these "
            f"lengths need a slope of {needed:.3g}. Resample one series, or use "
            "steps='symmetric1' or 'symmetric2', which allow any slope."
        )


def _trim_unreachable(ranges: RowRanges) -> RowRanges:
    """Remove the cells that no monotonic path can use."""
    start, stop = ranges
    return np.maximum.accumulate(start), np.minimum.accumulate(stop[::-1])[::-1].copy()


def _find_blocked_row(ranges: RowRanges, m: int, max_dj: int) -> int | None:
    """Return the first row that no path can cross, if any."""
    start, stop = ranges
    blocked = start >= stop
    blocked[1:] |= start[1:] >= stop[:-1] + max_dj
    blocked[0] |= start[0] > 0
    blocked[-1] |= stop[-1] < m
    return int(blocked.argmax()) if blocked.any() else None


def _check_anchors(options: ValidatedOptions, ranges: RowRanges, m: int, max_di: int) -> None:
    """Raise if a path can skip an anchor's row, start after it, or end before it."""
    (start, stop), (x_start, x_end, _, _), window = ranges, options.open_ends, options.window
    n = len(start)
    while isinstance(window, AnchorWindow):
        for i, j in window.anchors:
            if max_di > 1 and 0 < i < n - 1:
                raise ValueError(
                    f"steps={options.steps!r} skips rows, so the path may omit the anchor {i, j}. "
                    "Use moves that visit every row, or remove the anchor."
                )
            can_start_after = i < min(x_start, n - 1) and start[i + 1] == 0
            can_end_before = i > max(n - 1 - x_end, 0) and stop[i - 1] == m
            if can_start_after or can_end_before:
                raise ValueError(
                    f"open_ends={options.open_ends} lets the path omit the anchor {i, j}. Leave "
                    "fewer points of x open at that end, or remove the anchor."
                )
        window = window.window


def _get_window_ranges(options: ValidatedOptions, n: int, m: int) -> RowRanges:
    window = options.window
    assert window is not None
    raw_ranges = window.bounds(n, m)
    if isinstance(window, SakoeChiba):  # a band always holds a path
        return raw_ranges
    if len(raw_ranges[0]) != n:
        raise ValueError(f"window has {len(raw_ranges[0])} rows, but x has {n} points.")
    start, stop = np.array(raw_ranges, np.int64).clip(0, m)
    ranges = _trim_unreachable((start, stop))
    steps = [step for move in options.steps.moves for step in get_unit_steps(move)]
    max_di, max_dj = map(max, zip(*steps, strict=True))
    if max_di > 1 and not np.array_equal((start, stop), ranges):
        raise ValueError("With steps that skip rows, a window's ranges must never move left.")
    row = _find_blocked_row(ranges, m, max(max_dj, 1) if max_di <= 1 else m)
    if row is None:
        _check_anchors(options, ranges, m, max_di)
        return ranges
    problem = f"window={window!r} leaves no path between {n} and {m} points"
    if isinstance(window, AnchorWindow) and options.open_ends != NO_OPEN_ENDS:
        raise ValueError(
            f"window={window!r} must hold a path from corner to corner, even with open_ends, but "
            f"none gets through row {row}. Move the anchor inwards, or crop the series at it."
        )
    if isinstance(window, AnchorWindow):
        raise ValueError(
            f"{problem}: none gets through row {row}. Widen the inner window, or raise tolerance."
        )
    if not isinstance(window, Itakura):
        raise ValueError(
            f"{problem}: none gets through row {row}. The ranges must hold both corners, and each "
            "must touch the next. A range's stop is one past its last column."
        )
    slopes = range(100, 100 * max(n, m) + 1)  # in hundredths
    index = bisect.bisect(
        slopes, False, key=lambda s: _find_blocked_row(Itakura(s / 100).bounds(n, m), m, 1) is None
    )
    if index == len(slopes):
        raise ValueError(f"{problem}, and no slope does: use a radius instead.")
    raise ValueError(f"{problem}. The smallest slope that works is {slopes[index] / 100:g}.")
