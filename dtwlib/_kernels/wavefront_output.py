"""What the wavefront copies out of its ring buffer: distances, the last row, or the matrix."""

import numpy as np

from .arrays import Float2D, Int1D
from .jit import inline
from .simd import LANE_COUNT, copy_scaled, load, store, unsigned
from .wavefront_layout import get_buffer_index
from .wavefront_update import DiagonalSegment, SweepContext, load_cost

# `(values, starts, stride)`: anti-diagonal d goes to `values.flat[starts[d] :: stride]`, unless
# `starts[d]` is negative.
MatrixOutput = tuple[Float2D, Int1D, int]


@inline
def record_path_ends(
    context: SweepContext, segment: DiagonalSegment, row: int, batch: tuple
) -> None:
    """Lower each pair's result to the cells of `segment` at which its path may end."""
    (_, x_end, _, y_end), (extents, results, path_ends) = context.open_ends, batch
    ring = context.layout.ring
    for lane in range(len(results)):
        pair = unsigned(lane)
        n, m = extents[pair, 1], extents[pair, 3]
        for is_last_row in range(2):  # the last column first
            i, max_unmatched = (n - 1, y_end) if is_last_row else (segment.d - m + 1, x_end)
            k = get_buffer_index(context.layout, i) + lane
            if not (
                0 <= n + m - 2 - segment.d <= max_unmatched and segment.low <= k < segment.high
            ):
                continue
            total = ring[row, unsigned(k)]
            # Ties go to the later end. An unreachable end has no backpointers.
            if not (total <= results[pair] and total < np.inf):
                continue
            if len(path_ends):
                length = int(ring[len(ring) // 2 + row, k]) if context.has_lengths else 0
                is_shortest = total < results[pair] or not 0 < path_ends[pair, 2] < length
                if is_shortest:
                    path_ends[pair, 2] = length
                if is_shortest or not context.prefers_shortest:
                    path_ends[pair, 0], path_ends[pair, 1] = i, segment.d - i
            results[pair] = total


@inline
def copy_to_matrix(
    context: SweepContext, segment: DiagonalSegment, row: int, output: MatrixOutput, is_to_go: bool
) -> None:
    """Copy one anti-diagonal. If `is_to_go`, each cell's own local cost is subtracted."""
    ring, (values, starts, stride) = context.layout.ring, output
    start = starts[unsigned(segment.d)]
    if start >= 0 and is_to_go:  # the stride is 1, and `values` has tail padding
        for k in range(segment.low, segment.high, LANE_COUNT):
            cost_to_go = load(ring, row, k) - load_cost(context, segment, k)
            store(values, 0, start + k - segment.low, cost_to_go)
    elif start >= 0:
        source, count = (ring, row * ring.shape[1] + segment.low, 1), segment.high - segment.low
        if stride > 1:  # compiled apart, this loop is unrolled and the other is vectorised
            copy_scaled((values, start, stride), source, count, 1.0)
        else:
            copy_scaled((values, start, 1), source, count, 1.0)
