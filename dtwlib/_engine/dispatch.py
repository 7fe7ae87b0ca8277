"""Select the solver for a problem, run it, and explain a result that is not finite."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._kernels.buffers import PairBatch
from .._kernels.costs import PRECOMPUTED, SQUARED
from .._kernels.grid import Grid
from .._kernels.recurrence import Recurrence
from .._validation.options import ValidatedOptions
from ..windows import make_full_bounds
from . import lagrangian
from .backtracking import LdtwPathSolver, check_table_memory, solve_with_paths
from .constraints import check_slope
from .solver_pool import acquire_solver, release_solver
from .solvers import (
    LdtwSolver,
    WavefrontSolver,
    get_layers_size,
    make_dense_output,
    prepare_narrow_band,
)

OVERFLOW_MESSAGE = "The sum of the local costs overflows a float. Scale the series down first."
AlignmentParts = tuple[float, np.ndarray, int, np.ndarray]  # distance, path, normalizer, link costs
_MIN_NARROW_LENGTH = 300  # a shorter pair gains more from a pooled solver
_MAX_LINKS_PER_BATCH = 500_000


class NoPathError(ValueError):
    """The options allow no path for the pair with this row of `PairBatch.extents`."""

    def __init__(self, message: str, extent: np.ndarray):
        super().__init__(message)
        self.extent = extent

    def __reduce__(self) -> tuple:  # it may be pickled by a worker process
        return ValueError, self.args


def compute_distances(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions, upper_bounds: np.ndarray | None = None
) -> np.ndarray:
    """Return each pair's distance. One above its upper bound may be returned as that bound."""
    if options.normalize:
        return _compute_normalized_distances(pairs, grid, options)
    is_long = grid.n >= _MIN_NARROW_LENGTH and not grid.is_limit_active
    if is_long and (call := prepare_narrow_band(pairs, grid, options.recurrence)):
        kernel, arguments, distances = call
        kernel.run(arguments)
    elif not grid.is_limit_active and upper_bounds is None:
        solver, key = acquire_solver(pairs, grid, options.recurrence)
        distances = solver.run()
        release_solver(solver, key)
    elif not grid.is_limit_active:
        distances = WavefrontSolver(pairs, grid, options.recurrence, upper_bounds).run()
    elif lagrangian.is_worthwhile(grid):
        distances = np.array(
            [_compute_long_ldtw_distance(pair, grid, options) for pair in pairs.split_pairs()]
        )
    else:
        distances = _make_ldtw_solver(LdtwSolver, options, pairs, grid).run().min(axis=1)
    return rescale_and_check_finite(distances, pairs, grid, options)


def compute_length_profiles(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions, slacks: np.ndarray
) -> np.ndarray:
    """Return each pair's LDTW distance at each of `slacks`, from one sweep."""
    best = np.minimum.accumulate(_make_ldtw_solver(LdtwSolver, options, pairs, grid).run(), axis=1)
    rescale_and_check_finite(best[:, -1], pairs, grid, options)
    profiles = best[
        :, np.minimum(slacks + max(grid.n, grid.m) - grid.min_path_length, best.shape[1] - 1)
    ]
    return profiles if pairs.scale is None else profiles * pairs.scale[:, None]


def compute_paths(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions, progress: bool | None = False
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the distance and the optimal path of each pair."""
    if grid.is_limit_active:
        distances, paths = np.empty(len(pairs.extents)), []
        for index, pair in enumerate(pairs.split_pairs()):
            distances[index], path = _compute_ldtw_path(pair, grid, options)
            paths.append(path)
    else:
        distances, paths = _compute_unconstrained_paths(pairs, grid, options, progress)
    return rescale_and_check_finite(distances, pairs, grid, options), paths


def compute_accumulated_cost(pair: PairBatch, grid: Grid, options: ValidatedOptions) -> np.ndarray:
    """Return `D[i, j]`, or under a length limit `D[i, j, s]`."""
    n, m = grid.n, grid.m
    if grid.limit:
        matrix = np.empty((n, m, grid.limit))
        for i, columns, steps, costs in _make_ldtw_solver(
            LdtwSolver, options, pair, grid
        ).iter_states():
            matrix[i] = np.inf
            matrix[i, columns, steps] = costs
        _, x_end, _, y_end = grid.open_ends
        minimum = np.array([min(matrix[-1 - x_end :, -1].min(), matrix[-1, -1 - y_end :].min())])
    else:
        matrix = np.empty((n, m)) if grid.cell_count == n * m else np.full((n, m), np.inf)
        solver = WavefrontSolver(pair, grid, options.recurrence)
        solver.matrix_output = make_dense_output(matrix, grid)
        minimum = solver.run()
    rescale_and_check_finite(minimum, pair, grid, options)
    if pair.scale is not None:
        matrix *= pair.scale
    return matrix


def _make_ldtw_solver(
    solver_class: Callable, options: ValidatedOptions, pairs: PairBatch, grid: Grid, *bound: object
) -> LdtwSolver:
    check_table_memory(get_layers_size(grid), options.memory_limit, "the LDTW layers", grid)
    return solver_class(pairs, grid, options.recurrence, *bound)


def _compute_unconstrained_paths(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions, progress: bool | None = False
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the optimal paths of any length. Under a limit, ties go to the shortest."""
    recurrence = options.shortest_recurrence if grid.limit else options.recurrence
    solver, key = acquire_solver(pairs, grid, recurrence)
    distances = solver.results  # filled in place
    paths = solve_with_paths(solver, options.steps.offsets, options.memory_limit, progress)
    release_solver(solver, key)
    return distances, paths


def _compute_long_ldtw_distance(pair: PairBatch, grid: Grid, options: ValidatedOptions) -> float:
    solver, key = acquire_solver(pair, grid, options.shortest_recurrence)
    solver.path_ends = np.zeros((1, 3), np.int64)
    cost, links = solver.run().item(), solver.path_ends.item(2)
    release_solver(solver, key)
    if links <= grid.limit:  # the limit is inactive
        return cost
    return _solve_long_ldtw(LdtwSolver, pair, grid, options, cost, links).results.min()


def _compute_ldtw_path(
    pair: PairBatch, grid: Grid, options: ValidatedOptions
) -> tuple[float, np.ndarray]:
    solver_class = partial(LdtwPathSolver, options.memory_limit)
    if lagrangian.is_worthwhile(grid):
        (cost,), (path,) = _compute_unconstrained_paths(pair, grid, options)
        if len(path) <= grid.limit:
            return cost, path
        solver = _solve_long_ldtw(solver_class, pair, grid, options, cost, len(path))
    else:
        solver = _make_ldtw_solver(solver_class, options, pair, grid)
        solver.run()
    assert isinstance(solver, LdtwPathSolver)
    extra_links = int(solver.results[0].argmin())  # of equal costs the first, which is the shortest
    rescale_and_check_finite(solver.results[:, extra_links], pair, grid, options)
    return solver.results.item(extra_links), solver.backtrack(extra_links, options.steps.offsets)


def _solve_long_ldtw(
    solver_class: Callable,
    pair: PairBatch,
    grid: Grid,
    options: ValidatedOptions,
    cost: float,
    links: int,
) -> LdtwSolver:
    """Solve a long pair, given the `cost` and length of its unconstrained optimal path."""
    make_solver = partial(_make_ldtw_solver, solver_class, options, pair)
    if lagrangian.is_applicable(pair, grid, options):
        return lagrangian.LagrangianRelaxation(pair, grid, options).solve(cost, links, make_solver)
    solver = make_solver(grid)
    solver.run()
    return solver


def _compute_normalized_distances(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions
) -> np.ndarray:
    distances = np.empty(len(pairs.extents))
    batch_size = _MAX_LINKS_PER_BATCH // (grid.n + grid.m) + 1
    for first in range(0, len(distances), batch_size):
        part = slice(first, first + batch_size)
        distances[part] = np.divide(*compute_normalizers(pairs.slice_pairs(part), grid, options))
    return distances


def compute_normalizers(
    pairs: PairBatch, grid: Grid, options: ValidatedOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's distance and normalizer, which is independent of the series' order."""
    if options.steps.normalizer is None and not grid.is_limit_active:
        solver, key = acquire_solver(pairs, grid, options.counting_recurrence)
        path_ends = solver.path_ends = np.zeros((len(pairs.extents), 3), np.int64)
        distances = solver.run()
        release_solver(solver, key)
        return rescale_and_check_finite(distances, pairs, grid, options), path_ends[:, 2]
    distances, paths = compute_paths(pairs, grid, options)
    normalizers = np.array([options.steps.get_normalizer(path) for path in paths])
    if (
        options.steps.normalizer == "n+m"
        and options.recurrence.open_ends
        and options.steps.symmetric
    ):
        # Tied paths may cover different spans, and each order of the series prefers another.
        options = replace(options, open_ends=(*options.open_ends[2:], *options.open_ends[:2]))
        _, paths = compute_paths(pairs.transpose(), grid.transpose(), options)
        normalizers = np.minimum(
            normalizers, [options.steps.get_normalizer(path) for path in paths]
        )
    return distances, normalizers


def compute_alignment(pair: PairBatch, grid: Grid, options: ValidatedOptions) -> AlignmentParts:
    """Return one pair's `AlignmentParts`, from one sweep where possible."""
    if options.steps.normalizer is None and not grid.limit:
        solver, key = acquire_solver(pair, grid, options.counting_recurrence)
        (path,) = solve_with_paths(solver, options.steps.offsets, options.memory_limit)
        distances, normalizer = solver.results, solver.path_ends.item(2)
        release_solver(solver, key)
        distances = rescale_and_check_finite(distances, pair, grid, options)
    else:
        distances, (path,) = compute_paths(pair, grid, options)
        normalizer = options.steps.get_normalizer(path)
        if options.steps.normalizer == "n+m" and options.recurrence.open_ends:
            normalizer = compute_normalizers(pair, grid, options)[1].item()
    return distances.item(), path, normalizer, compute_link_costs(pair, path, options)


def compute_link_costs(pair: PairBatch, path: np.ndarray, options: ValidatedOptions) -> np.ndarray:
    """Return the local cost of each link, as the distance between two series of one point."""
    if pair.metric[0] == PRECOMPUTED:
        return pair.x[path[:, 0], path[:, 1]]
    extents = np.ones((len(path), 4), np.int64)
    extents[:, ::2] = path + pair.extents[0, ::2]
    links, grid = pair._replace(extents=extents), Grid(make_full_bounds(1, 1), 1)
    return WavefrontSolver(links, grid, Recurrence(gaps=options.recurrence.gaps)).run()


def rescale_and_check_finite(
    distances: np.ndarray, pairs: PairBatch, grid: Grid, options: ValidatedOptions
) -> np.ndarray:
    """Rescale for missing points, and raise an error that names the cause if one is not finite."""
    if pairs.scale is not None:
        distances = distances * pairs.scale
    worst = int(distances.argmax()) if len(distances) > 1 else 0  # NaN counts as the largest
    if math.isfinite(distances.item(worst)):
        return distances
    _, n, _, m = pairs.extents[worst].tolist()
    check_slope(options, n, m)
    if _has_path(pairs.get_pair(worst), grid, options):
        raise ValueError(OVERFLOW_MESSAGE)
    causes = [f"steps={options.steps!r}"] * (options.recurrence.moves is not None)
    causes += ["gaps='skip', under which a gap cannot stretch,"] * (options.gaps == "skip")
    hints = ["widen the window"] * (options.window is not None) + [
        "raise the limit"
    ] * grid.is_limit_active
    hints.append("fill in some gaps" if options.recurrence.gaps else "resample one series")
    inside = "" if options.window is None else f" inside window={options.window!r}"
    raise NoPathError(
        f"{causes[0]} leaves no path between {n} and {m} points{inside}. "
        f"{', or '.join(hints).capitalize()}.",
        pairs.extents[worst],
    )


def _has_path(pair: PairBatch, grid: Grid, options: ValidatedOptions) -> bool:
    """Return whether the distance is finite when every local cost is 0."""
    if options.recurrence.moves is None and not options.recurrence.gaps:  # `get_grid` has checked
        return True
    is_precomputed = pair.metric[0] == PRECOMPUTED
    x, y = (np.zeros((len(s), 1)) if is_precomputed else s * 0 for s in (pair.x, pair.y))
    zero_cost_pair = pair._replace(x=x, y=y, metric=(SQUARED, 1.0))
    recurrence = options.recurrence
    if recurrence.moves is not None:
        recurrence = recurrence._replace(
            moves=(recurrence.moves[0], np.where(np.isinf(recurrence.moves[1]), np.inf, 0))
        )
    solver = (
        LdtwSolver(zero_cost_pair, grid, recurrence)
        if grid.is_limit_active
        else WavefrontSolver(zero_cost_pair, grid, recurrence)
    )
    return math.isfinite(solver.run().min())
