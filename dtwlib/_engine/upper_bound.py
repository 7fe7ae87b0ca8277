"""An upper bound on a long pair's distance, tight enough to prune most of its matrix.

The kernel's own bound is the lock-step cost. This one is the cost of the optimal path near the path
of two downsampled copies: FastDTW's approximation, used here only as a bound.
"""

import numpy as np

from .._checks import MEMORY_LIMIT
from .._kernels.buffers import PairBatch, make_single_batch
from .._kernels.grid import Grid
from .._kernels.recurrence import Recurrence
from ..steps import STEP_PATTERNS
from ..windows import make_full_bounds
from .backtracking import solve_with_paths
from .solvers import WavefrontSolver, can_prune

_MIN_CELL_COUNT = 25_000_000
_MIN_LENGTH = 2000
_MIN_DOWNSAMPLING, _MAX_COARSE_LENGTH = 16, 2000


def estimate_upper_bound(pair: PairBatch, grid: Grid, recurrence: Recurrence) -> np.ndarray | None:
    """Return the cost of a near-optimal path, or `None` if the pair is too short to gain."""
    n, m = grid.n, grid.m
    if grid.cell_count < _MIN_CELL_COUNT or grid.cell_count < n * m or min(n, m) < _MIN_LENGTH:
        return None
    if len(pair.extents) > 1 or not can_prune(pair, recurrence):
        return None
    pair = pair.get_pair(0)
    recurrence = recurrence._replace(has_lengths=False, prefers_shortest=False)
    factor = max(_MIN_DOWNSAMPLING, max(n, m) // _MAX_COARSE_LENGTH)
    x, y = (np.add.reduceat(s / factor, np.arange(0, len(s), factor)) for s in (pair.x, pair.y))
    solver = WavefrontSolver(
        make_single_batch(x, y, pair.metric),
        Grid(make_full_bounds(len(x), len(y)), len(y)),
        recurrence,
    )
    (path,) = solve_with_paths(solver, STEP_PATTERNS["symmetric1"].offsets, MEMORY_LIMIT)
    if not np.isfinite(solver.results[0]):
        return None
    rows = np.arange(len(x))
    first_column = path[np.searchsorted(path[:, 0], rows), 1]
    last_column = path[np.searchsorted(path[:, 0], rows, side="right") - 1, 1]
    start = np.repeat((first_column - 1) * factor, factor)[:n].clip(0)
    stop = np.repeat((last_column + 2) * factor, factor)[:n].clip(max=m)
    return WavefrontSolver(pair, Grid((start, stop), m), recurrence).run()
