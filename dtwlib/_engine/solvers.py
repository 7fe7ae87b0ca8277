"""The solvers: each allocates the buffers for one traversal, and calls its kernel."""

from collections.abc import Iterator

import numpy as np

from .._kernels import ldtw, narrow_band, wavefront
from .._kernels.arrays import (
    EMPTY_BYTE_3D,
    EMPTY_FLOAT_1D,
    EMPTY_FLOAT_2D,
    EMPTY_INT_1D,
    EMPTY_INT_2D,
    EMPTY_INT_3D,
)
from .._kernels.buffers import Chunk, PairBatch, allocate_buffer, to_channel_rows
from .._kernels.costs import PRECOMPUTED, SQUARED, fill_cost_matrix
from .._kernels.grid import Grid
from .._kernels.jit import Kernel
from .._kernels.ldtw import LagrangianBound, StateBounds
from .._kernels.recurrence import NO_OPEN_ENDS, Recurrence
from .._kernels.simd import LANE_COUNT
from .._kernels.wavefront_layout import get_padding_size
from .._kernels.wavefront_output import MatrixOutput
from .._kernels.wavefront_variants import PENALIZED, classify_recurrence, select_variant
from .chunking import split_into_chunks

# Widths are the number of values on an average anti-diagonal.
_MAX_INTERLEAVED_WIDTH = 4000  # of one pair; eight wider ones overflow the cache
_MIN_WIDTH_TO_PRUNE = 128  # of all lanes together
# Costs are relative to one update of an interleaved vector.
_DIAGONAL_OVERHEAD, _SINGLE_PAIR_VECTOR_COST = 6, 1.3
PreparedCall = tuple[Kernel, tuple, np.ndarray]  # a kernel, its arguments, and their `results`
_NO_UPPER_BOUND = np.array([np.inf])
_NO_MOVES = EMPTY_INT_3D, EMPTY_FLOAT_2D
_NO_LAGRANGIAN_BOUND = LagrangianBound(EMPTY_FLOAT_1D, EMPTY_INT_1D, 0.0, np.inf)
NO_MATRIX_OUTPUT: MatrixOutput = EMPTY_FLOAT_2D, EMPTY_INT_1D, 1


class WavefrontSolver:
    """Runs `_kernels.wavefront`, which lowers each of `results` to its pair's distance.

    `results` start at `upper_bounds`, if given, and a pair is abandoned once it must cost more.
    The kernel also fills each of the following attributes that is set.
    """

    # Cell (i, j) has backpointer number `index_base[i + j] + i * lane_count + lane`.
    index_base: np.ndarray = EMPTY_INT_1D
    backpointers: np.ndarray = EMPTY_BYTE_3D
    probabilities: np.ndarray = EMPTY_FLOAT_2D  # soft-DTW's form of backpointers
    path_ends: np.ndarray = EMPTY_INT_2D  # each path's last row and column, and tracked length
    last_row: np.ndarray = EMPTY_FLOAT_1D  # of the accumulated costs, in place of `results`
    matrix_output = NO_MATRIX_OUTPUT
    is_cost_to_go = False  # whether `matrix_output` excludes each cell's own cost

    def __init__(
        self,
        pairs: PairBatch,
        grid: Grid,
        recurrence: Recurrence,
        upper_bounds: np.ndarray | None = None,
    ):
        n, max_length, pair_count = grid.n, max(grid.n, grid.m), len(pairs.extents)
        self.recurrence = recurrence
        weights, moves, open_ends, gaps, gamma, has_lengths, prefers_shortest = recurrence
        channels = self._updates_per_cell = pairs.y.shape[1]
        is_interleaved = pair_count > 1 and _should_interleave(pair_count, grid, channels)
        self.lane_count = lane_count = LANE_COUNT if is_interleaved else 1
        ring_rows = 2
        if moves is not None:  # twice a power of two above the span of every move
            ring_rows = 2 << int(moves[0].sum(axis=2).max()).bit_length()
            self._updates_per_cell *= moves[1].size
        ring_rows *= 2 if has_lengths else 1
        padding = get_padding_size(ring_rows, lane_count)
        self.workspace = allocate_buffer(2 * channels + ring_rows, max_length + padding, lane_count)
        cost_kind, costs, self._capacity = pairs.metric[0], EMPTY_FLOAT_2D, (max_length, max_length)
        if channels != (2 if gaps else 1) or cost_kind > SQUARED:  # not computed in the loop
            costs = allocate_buffer(wavefront.DIAGONALS_PER_BLOCK, n + padding, lane_count)
            cost_kind, self._capacity = PRECOMPUTED, (n, max_length)
        self.state = np.empty(5, np.int64)
        self._buffers, self._moves = (self.workspace, costs, self.state), moves or _NO_MOVES
        flags = bool(gaps), has_lengths, prefers_shortest
        self._parameters = weights, open_ends or NO_OPEN_ENDS, gamma or 0.0, *flags
        variant = classify_recurrence(recurrence), cost_kind, is_interleaved
        self._kernels = [wavefront.KERNELS[select_variant(*variant, has)] for has in (False, True)]
        self._can_prune = can_prune(pairs, recurrence)
        self._set_grid(grid)
        self.load(pairs, grid)
        if upper_bounds is not None:
            self.results[:], self.is_pruning = upper_bounds, self._can_prune

    def _set_grid(self, grid: Grid) -> None:
        self.grid, cell_count, diagonals = grid, grid.cell_count * self.lane_count, grid.n + grid.m
        self.estimated_updates = (grid.cell_count + LANE_COUNT * diagonals) * self._updates_per_cell
        self.block_count = cell_count // LANE_COUNT + 2 * (diagonals + 1)  # for one batch
        self.is_pruning = self._can_prune and cell_count >= _MIN_WIDTH_TO_PRUNE * diagonals

    def can_reuse_for(self, grid: Grid) -> bool:
        """Return whether the buffers are large enough for `grid`."""
        max_n, max_m = self._capacity
        return len(self.results) == 1 and grid.n <= max_n and grid.m <= max_m

    def load(self, pairs: PairBatch, grid: Grid) -> None:
        """Reset for new pairs with the same count, channels and kind of cost."""
        self.pairs, pair_count = pairs, len(pairs.extents)
        self.results = _NO_UPPER_BOUND.copy() if pair_count == 1 else np.full(pair_count, np.inf)
        if grid is not self.grid:
            self._set_grid(grid)

    def unload(self) -> None:
        """Drop the references to the caller's series and to the backpointers."""
        del self.pairs
        self.backpointers, self.index_base = EMPTY_BYTE_3D, EMPTY_INT_1D
        self.path_ends = EMPTY_INT_2D

    def prepare(self, chunk: Chunk) -> PreparedCall:
        """Return the call that processes one chunk of pairs and anti-diagonals."""
        (x, y, metric, extents, _), grid = self.pairs, self.grid
        is_pruning = self.is_pruning and self.matrix_output is NO_MATRIX_OUTPUT
        arguments = (
            x, y, metric, extents, grid.first_row, grid.diagonal_offsets, chunk, is_pruning,
            self.results, self._parameters, self._moves, self._buffers,
            (self.backpointers, self.probabilities, self.index_base, self.path_ends),
            (self.last_row, self.matrix_output, self.is_cost_to_go),
        )  # fmt: skip
        return self._kernels[self.index_base is not EMPTY_INT_1D], arguments, self.results

    def advance(self, chunk: Chunk) -> None:
        """Process one chunk."""
        kernel, arguments, _ = self.prepare(chunk)
        kernel.run(arguments)

    def run(self) -> np.ndarray:
        """Process every chunk, and return `results`."""
        sizes = len(self.results), len(self.grid.first_row), self.estimated_updates
        for chunk in split_into_chunks(*sizes, self.lane_count):
            self.advance(chunk)
        return self.results

    def get_ring_view(self, d: int) -> np.ndarray:
        """Return the part of the ring buffer that anti-diagonals from `d` on depend on."""
        ring, i = self.workspace[2 * self.pairs.y.shape[1] :], self.grid.first_row[d]
        stop = i + self.grid.diagonal_offsets[d + 1] - self.grid.diagonal_offsets[d]
        # A pass extends up to a vector past each end, and reads the padding beyond that.
        return ring[:, max(i - LANE_COUNT, 0) : stop + LANE_COUNT + get_padding_size(len(ring), 1)]


def prepare_narrow_band(pair: PairBatch, grid: Grid, recurrence: Recurrence) -> PreparedCall | None:
    """Return the call of `_kernels.narrow_band` that gives the distance, if it applies."""
    x, y, (cost_kind, _), extents, _ = pair
    if not (grid.is_narrow and len(extents) == y.shape[1] == 1 and cost_kind <= SQUARED):
        return None
    if recurrence.open_ends or classify_recurrence(recurrence) > PENALIZED:
        return None
    (x, y, *_), penalty, results = pair.get_pair(0), recurrence.weights[3], np.empty(1)
    buffers = allocate_buffer(2, max(grid.n, grid.m) + LANE_COUNT), EMPTY_BYTE_3D, results
    arguments = x, y, grid.first_row, grid.diagonal_offsets, penalty, *buffers
    return narrow_band.KERNELS[narrow_band.Variant(cost_kind, penalty > 0)], arguments, results


def make_dense_output(matrix: np.ndarray, grid: Grid) -> MatrixOutput:
    """Return the output that writes each cell of `grid` to `matrix[i, j]`."""
    stride = grid.m - 1
    return matrix, np.arange(len(grid.first_row)) + grid.first_row * stride, stride


def can_prune(pairs: PairBatch, recurrence: Recurrence) -> bool:
    """Pruning needs non-negative costs, the standard steps and a single start cell."""
    _, moves, open_ends, gaps, gamma, _, _ = recurrence
    return moves is open_ends is gaps is gamma is None and pairs.metric[0] != PRECOMPUTED


def _should_interleave(pair_count: int, grid: Grid, channels: int) -> bool:
    """Return whether one lane for each pair is faster than one pair at a time."""
    cells, overhead = grid.cell_count, _DIAGONAL_OVERHEAD * (grid.n + grid.m)
    interleaved_cost = -(-pair_count // LANE_COUNT) * (cells + overhead)
    sequential_cost = pair_count * (_SINGLE_PAIR_VECTOR_COST * cells / LANE_COUNT + overhead)
    fits_in_cache = cells * channels <= _MAX_INTERLEAVED_WIDTH * (grid.n + grid.m)
    return interleaved_cost < sequential_cost and fits_in_cache


def get_layers_size(grid: Grid) -> int:
    """Return the size of LDTW's layers in bytes."""
    return 8 * (grid.max_horizontal + 2) * (grid.max_vertical + 4 * LANE_COUNT)


class LdtwSolver:
    """Runs `_kernels.ldtw`. Set `backpointers` to record what backtracking needs.

    `results[p, k]` is pair `p`'s minimum cost over paths of `grid.min_path_length + k` links.
    For a single pair, that path ends at `path_ends[k]`.
    """

    backpointers: np.ndarray = EMPTY_BYTE_3D

    def __init__(
        self,
        pairs: PairBatch,
        grid: Grid,
        recurrence: Recurrence,
        bound: LagrangianBound | None = None,
    ):
        self.pairs, self.grid, self.recurrence, self.bound = pairs, grid, recurrence, bound
        x_start, _, y_start, _ = grid.open_ends
        max_steps = grid.max_horizontal, grid.max_vertical, grid.m
        self.bounds = StateBounds(grid.start, grid.stop, x_start, y_start - x_start, *max_steps)
        # Cell (i, j) of layer h is in column j + origin - i - h.
        self.origin = grid.max_vertical - self.bounds.start_offset
        self.layers = allocate_buffer(grid.max_horizontal + 2, grid.max_vertical + 1 + LANE_COUNT)
        self.row_info = np.zeros((grid.n + 1, 3), np.int64)  # first block, lowest and highest layer
        self.results = np.empty((len(pairs.extents), grid.limit - grid.min_path_length + 1))
        self.results.fill(np.inf)
        self.path_ends = np.zeros((self.results.shape[1], 2), np.int64)
        self.estimated_updates = grid.state_count + grid.cell_count * pairs.y.shape[1]
        self._workspace = allocate_buffer(2 * pairs.y.shape[1] + 1, max(grid.n, grid.m))

    def advance(self, chunk: Chunk) -> None:
        """Process one chunk of pairs and rows."""
        weights, has_gaps = self.recurrence.weights, bool(self.recurrence.gaps)
        variant = ldtw.select_variant(weights, has_gaps, self.backpointers is not EMPTY_BYTE_3D)
        bound = self.bound or _NO_LAGRANGIAN_BOUND
        ldtw.KERNELS[variant](
            *self.pairs[:4], weights, self.grid.open_ends, self.bounds[:], self.origin,
            self.grid.min_path_length, chunk, (self._workspace, self.layers, self.row_info),
            self.results, self.path_ends, self.backpointers, bound[:],
        )  # fmt: skip

    def run(self) -> np.ndarray:
        """Process every chunk, and return `results`."""
        for chunk in split_into_chunks(len(self.results), self.grid.n, self.estimated_updates):
            self.advance(chunk)
        return self.results

    def iter_states(self) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """Solve a single pair, yielding each row with its states' columns, steps and costs."""
        for i in range(self.grid.n):
            self.advance((0, 1, i, i + 1))
            x_start = self.grid.open_ends[0]
            h, index = np.nonzero(np.isfinite(self.layers[1 : self.grid.limit + x_start - i + 1]))
            yield i, index - self.origin + i + h, i + h - x_start, self.layers[h + 1, index]


def compute_cost_matrix(pair: PairBatch) -> np.ndarray:
    """Return the local cost matrix of one pair."""
    n, m, prescale = len(pair.x), len(pair.y), pair.metric[1]
    series = (pair.x, to_channel_rows(pair.x, prescale), to_channel_rows(pair.y, prescale))
    matrix = np.empty(n * m + LANE_COUNT)[: n * m].reshape(n, m)
    for _, _, begin, end in split_into_chunks(1, n, n * m * (pair.y.shape[1] + 8)):
        fill_cost_matrix(matrix, series, pair.metric, begin, end)
    return matrix
