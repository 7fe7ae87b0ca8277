"""The wavefront's inner loops: update anti-diagonals, whose cells are independent.

A pass takes two anti-diagonals, the first with an even `d`. It covers the aligned vectors from
`begin` to `end` that hold both, so few loads cross a cache line.

The three standard steps need two rows of the ring buffer: `d` overwrites `d - 2` in row `d & 1`.
When path lengths are tracked, the ring's second half holds them in the same way.
"""

from typing import NamedTuple

import numpy as np

from .costs import PRECOMPUTED, accumulate_difference
from .jit import inline
from .recurrence import (
    UNIT_STEP_COSTS,
    Moves,
    OpenEnds,
    StepCosts,
    mask_missing,
    select_tied_lengths,
    update_cell,
    update_soft_cell,
)
from .simd import (
    LANE_COUNT,
    Vector,
    broadcast,
    has_fast_lane_shift,
    load,
    minimum,
    select_lane_range,
    select_less,
    shift_lanes_right,
    store,
    store_less_mask,
    unsigned,
)
from .wavefront_layout import Layout, get_buffer_index, get_y_offset

Cells = tuple[Vector, Vector]  # accumulated costs, and path lengths if tracked


class SweepContext(NamedTuple):
    """The values that are constant during a sweep, some of them at compile time."""

    layout: Layout
    cost_kind: int
    costs: np.ndarray  # of a block of anti-diagonals, if `cost_kind` is PRECOMPUTED
    weights: StepCosts
    open_ends: OpenEnds
    has_gaps: bool
    has_lengths: bool
    prefers_shortest: bool
    has_backpointers: bool
    backpointers: np.ndarray


class DiagonalSegment(NamedTuple):
    """The buffer indices `low` to `high` of anti-diagonal `d`."""

    d: int
    low: int
    high: int
    cost_row: int
    block: int  # index k has its backpointers in block `block + k // LANE_COUNT`


@inline
def write_sentinels(ring: np.ndarray, row: int, begin: int, end: int, width: int) -> None:
    """Write `inf` on both sides of a pass, since no cell outside it is a predecessor."""
    infinity = broadcast(np.inf)
    for k in range(0, width, LANE_COUNT):
        store(ring, row, begin - LANE_COUNT - k, infinity)
        store(ring, row, end + k, infinity)


@inline
def load_cost(context: SweepContext, segment: DiagonalSegment, k: int) -> Vector:
    """Return the local costs at index `k`. Univariate costs are computed in the loop."""
    if context.cost_kind == PRECOMPUTED:
        return load(context.costs, segment.cost_row, k)
    layout = context.layout
    difference = load(layout.xs, 0, k) - load(layout.ys, 0, k + get_y_offset(layout, segment.d))
    return accumulate_difference(-0.0, difference, context.cost_kind)  # -0.0 + x is optimised away


@inline
def _mask_boundary(values: Vector, layout: Layout, segment: DiagonalSegment, k: int) -> Vector:
    """Set the lanes outside `segment` to `inf`."""
    if layout.lane_count == LANE_COUNT:  # every lane holds the same cell
        return values if segment.low <= k < segment.high else broadcast(np.inf)
    return select_lane_range(k, segment.low, segment.high, values, np.inf)


@inline
def _may_start(context: SweepContext, segment: DiagonalSegment) -> bool:
    return segment.d <= max(context.open_ends[0], context.open_ends[2])


@inline
def _get_start_mask(context: SweepContext, segment: DiagonalSegment, k: int) -> Vector:
    """Return 0 where a path may start, in row 0 or in column 0, and `inf` elsewhere."""
    layout, (x_start, _, y_start, _) = context.layout, context.open_ends
    d, low, high, start = segment.d, segment.low, segment.high, broadcast(np.inf)
    if d <= y_start and low == get_buffer_index(layout, 0) < high:
        start = select_lane_range(k, low, low + layout.lane_count, broadcast(0.0), start)
    if 0 < d <= x_start and low < high == get_buffer_index(layout, d + 1):
        start = select_lane_range(k, high - layout.lane_count, high, broadcast(0.0), start)
    return start


@inline
def _load_cells(ring: np.ndarray, row: int, k: int, has_lengths: bool) -> Cells:
    totals = load(ring, row, k)
    return totals, load(ring, 2 + row, k) if has_lengths else totals


@inline
def _shift_down(previous: Cells, cells: Cells, lane_count: int) -> Cells:
    """Return the cells one matrix row earlier than `cells`, given the previous vector."""
    if lane_count == LANE_COUNT:
        return previous
    return shift_lanes_right(previous[0], cells[0]), shift_lanes_right(previous[1], cells[1])


@inline
def _get_lookahead(lane_count: int) -> int:
    """Where lane shifts are slow, each iteration loads the next one's vertical predecessors."""
    return 0 if has_fast_lane_shift() else LANE_COUNT - lane_count


@inline
def _update_vector(
    context: SweepContext,
    segment: DiagonalSegment,
    k: int,
    neighbors: tuple[Cells, Cells, Cells],
    is_boundary: bool,
    may_start: bool,
) -> Cells:
    """Update one vector from its diagonal, vertical and horizontal predecessors."""
    layout, weights, (diagonal, vertical, horizontal) = context.layout, context.weights, neighbors
    cost, predecessors = load_cost(context, segment, k), (diagonal[0], vertical[0], horizontal[0])
    if context.has_gaps:
        row, y_index = len(layout.xs) - 1, k + get_y_offset(layout, segment.d)
        x_mask, y_mask = load(layout.xs, row, k), load(layout.ys, row, y_index)
        cost, predecessors = mask_missing(cost, predecessors, x_mask, y_mask)
    start = no_start = broadcast(np.inf)
    if may_start:
        start = _get_start_mask(context, segment, k)
    by_length, block = context.prefers_shortest, segment.block + k // LANE_COUNT
    output = context.has_backpointers & (not by_length), context.backpointers, block
    total = length = update_cell(cost, predecessors, start, weights, output)
    if context.has_lengths:  # the same recurrence, in which every link costs 1
        lengths = diagonal[1], vertical[1], horizontal[1]
        lengths = select_tied_lengths(cost, predecessors, lengths, start, weights)
        output = context.has_backpointers & by_length, context.backpointers, block
        length = update_cell(broadcast(1.0), lengths, no_start, UNIT_STEP_COSTS, output)
        store(layout.ring, 2 + (segment.d & 1), k, length)
    if is_boundary:
        total = _mask_boundary(total, context.layout, segment, k)
    store(layout.ring, segment.d & 1, k, total)
    return total, length


@inline
def _update_two_diagonals(
    context: SweepContext,
    segments: tuple[DiagonalSegment, DiagonalSegment],
    k: int,
    carry: tuple[Cells, Cells, Cells],
    is_boundary: bool,
    may_start: bool,
) -> tuple[Cells, Cells, Cells]:
    """Update one vector of `d` and of `d + 1`, and return the next iteration's `carry`.

    The carry is `d - 2` and `d - 1`, loaded before they are overwritten, and `d`.
    """
    ring, lane_count = context.layout.ring, context.layout.lane_count
    (diagonal, vertical, previous), lookahead = carry, k + _get_lookahead(lane_count)
    horizontal = _load_cells(ring, 1, k, context.has_lengths)
    carry_d2 = _load_cells(ring, 0, lookahead, context.has_lengths)
    carry_d1 = _load_cells(ring, 1, lookahead, context.has_lengths)
    if not _get_lookahead(lane_count):
        diagonal = _shift_down(diagonal, carry_d2, lane_count)
        vertical = _shift_down(vertical, carry_d1, lane_count)
    neighbors = diagonal, vertical, horizontal
    current = _update_vector(context, segments[0], k, neighbors, is_boundary, may_start)
    neighbors = vertical, _shift_down(previous, current, lane_count), current
    _update_vector(context, segments[1], k, neighbors, is_boundary, may_start)
    return carry_d2, carry_d1, current


@inline
def _update_pass(
    context: SweepContext,
    segments: tuple[DiagonalSegment, DiagonalSegment],
    begin: int,
    end: int,
    may_start: bool,
) -> None:
    """Update two anti-diagonals. Only the first vector and the last few need a boundary mask."""
    ring, k, infinity = context.layout.ring, begin, broadcast(np.inf)
    index = k - LANE_COUNT + _get_lookahead(context.layout.lane_count)
    carry_d2 = _load_cells(ring, 0, index, context.has_lengths)
    carry = carry_d2, _load_cells(ring, 1, index, context.has_lengths), (infinity, infinity)
    while k < end:
        carry = _update_two_diagonals(context, segments, k, carry, True, may_start)
        k += LANE_COUNT
        while k < segments[0].high - LANE_COUNT:  # the hot loop
            carry = _update_two_diagonals(context, segments, k, carry, False, False)
            k += LANE_COUNT


@inline
def update_standard_steps(
    context: SweepContext, segments: tuple[DiagonalSegment, DiagonalSegment], begin: int, end: int
) -> None:
    """Apply the diagonal, vertical and horizontal steps to two anti-diagonals in one loop."""
    if _may_start(context, segments[0]):  # a constant keeps the start mask out of the usual case
        _update_pass(context, segments, begin, end, True)
    else:
        _update_pass(context, segments, begin, end, False)
    write_sentinels(context.layout.ring, 0, begin, end, LANE_COUNT)
    write_sentinels(context.layout.ring, 1, begin, end, LANE_COUNT)


@inline
def update_softmin(
    context: SweepContext,
    segment: DiagonalSegment,
    begin: int,
    end: int,
    gamma: float,
    probabilities: np.ndarray,
) -> None:
    """Apply soft-DTW to one anti-diagonal. Fusing two would wait on the latency of `exp`."""
    ring, row = context.layout.ring, segment.d & 1
    previous = load(ring, row, begin - LANE_COUNT)
    for k in range(begin, end, LANE_COUNT):
        overwritten = load(ring, row, k)
        diagonal, previous = shift_lanes_right(previous, overwritten), overwritten
        predecessors = diagonal, load(ring, row ^ 1, k - 1), load(ring, row ^ 1, k)
        cost, start = load_cost(context, segment, k), _get_start_mask(context, segment, k)
        total, by_step = update_soft_cell(cost, predecessors, start, context.weights[3], gamma)
        store(ring, row, k, _mask_boundary(total, context.layout, segment, k))
        if context.has_backpointers:
            block = segment.block + k // LANE_COUNT
            store(probabilities, block, 0, by_step[0])
            store(probabilities, block, LANE_COUNT, by_step[1])
            store(probabilities, block, 2 * LANE_COUNT, by_step[2])
    write_sentinels(ring, row, begin, end, LANE_COUNT)


@inline
def update_step_pattern(
    context: SweepContext, segment: DiagonalSegment, begin: int, end: int, moves: Moves, depth: int
) -> None:
    """Apply any step pattern. The ring has `depth` rows each of totals, local costs and lengths."""
    (offsets, coefficients), ring, row = moves, context.layout.ring, segment.d & (depth - 1)
    lane_count, may_start = context.layout.lane_count, _may_start(context, segment)
    for k in range(begin, end, LANE_COUNT):
        cost = load_cost(context, segment, k)
        start = _get_start_mask(context, segment, k) if may_start else broadcast(np.inf)
        store(ring, depth + row, k, _mask_boundary(cost, context.layout, segment, k))
        best = select_less(start, np.inf, cost, start)  # counts as move 0, which enters no border
        min_length = start + 1.0
        for move in range(len(offsets)):
            cells, weights, cell = offsets[unsigned(move)], coefficients[unsigned(move)], 0
            di, dj = cells[0, 0], cells[0, 1]
            source_row, source = (segment.d - di - dj) & (depth - 1), k - di * lane_count
            total = load(ring, source_row, source) + weights[0]  # with the move's penalties
            while di + dj > 0:  # add the weighted cost of each cell of the move
                cell += 1
                di, dj = cells[unsigned(cell), 0], cells[unsigned(cell), 1]
                cost_row = depth + ((segment.d - di - dj) & (depth - 1))
                total = total + load(ring, cost_row, k - di * lane_count) * weights[unsigned(cell)]
            if context.has_backpointers and move > 0:
                block = segment.block + k // LANE_COUNT
                store_less_mask(context.backpointers, block, move - 1, total, best)
            if context.has_lengths:
                length = load(ring, 2 * depth + source_row, source) + float(cell)
                total = minimum(np.inf, total)  # a weight of 0 outside the window gives NaN
                tied = select_less(best, total, min_length, minimum(min_length, length))
                min_length = select_less(total, best, length, tied)
            best = minimum(best, total)
        store(ring, row, k, _mask_boundary(best, context.layout, segment, k))
        if context.has_lengths:
            store(ring, 2 * depth + row, k, min_length)
    write_sentinels(ring, row, begin, end, depth * lane_count)
    write_sentinels(ring, depth + row, begin, end, depth * lane_count)
