"""The DTW recurrence, for one vector of cells. Every traversal calls `update_cell`.

Backpointers are bit-packed as `(block, move - 1, 1)`: a block is one vector of cells, and a bit is
set if that move is strictly cheaper than all earlier moves.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Float2D, Int3D
from .jit import inline
from .simd import LANE_COUNT, Vector, exp, log, maximum, minimum, select_less, store_less_mask

Weights = tuple[float, float, float, float]  # diagonal, vertical, horizontal; then the penalty
StepCosts = tuple[float, float, float, float, bool]  # `Weights`, then whether any step is weighted
Moves = tuple[Int3D, Float2D]  # see `StepPattern.offsets` and `.get_coefficients`
OpenEnds = tuple[int, int, int, int]  # points that may go unmatched: x's start and end, then y's
StepValues = tuple[Vector, Vector, Vector]  # for the diagonal, vertical and horizontal step
BackpointerBlock = tuple[bool, np.ndarray, int]  # whether to store them, the array, and the block
UNIT_WEIGHTS = (1.0, 1.0, 1.0, 0.0)
UNIT_STEP_COSTS = (*UNIT_WEIGHTS, False)
NO_OPEN_ENDS = (0, 0, 0, 0)
_FLOAT_MAX = float(np.finfo(float).max)


class Recurrence(NamedTuple):
    """The recurrence to solve. `None` turns a field off."""

    weights: Weights = UNIT_WEIGHTS
    moves: Moves | None = None  # any step pattern but the three standard steps
    open_ends: OpenEnds | None = None
    gaps: bool | None = None  # the last channel is then the mask of `mask_missing`
    gamma: float | None = None  # the smoothing parameter of soft-DTW
    has_lengths: bool = False  # track the length of the shortest optimal path
    prefers_shortest: bool = False  # break ties by that length


@inline
def update_cell(
    cost: Vector,
    predecessors: StepValues,
    start: Vector,
    weights: StepCosts,
    output: BackpointerBlock,
) -> Vector:
    """Return `D[i, j] = C[i, j] + min(D[i-1, j-1], D[i-1, j], D[i, j-1])`.

    `start` is 0 in the lanes where a path may start, and `inf` in the others. `weights[4]` is
    true if the steps have weights, and then each step's total already includes `cost`.
    """
    diagonal, vertical, horizontal = _add_step_costs(cost, predecessors, start, weights)
    best, (is_stored, backpointers, block) = minimum(diagonal, vertical), output
    if is_stored:  # the comparisons are strict, so ties go to the diagonal
        store_less_mask(backpointers, block, 0, vertical, diagonal)
        store_less_mask(backpointers, block, 1, horizontal, best)
    best = minimum(best, horizontal)
    return best if weights[4] else cost + best


@inline
def make_step_costs(weights: Weights) -> StepCosts:
    """Return `weights`, with a flag that is true unless all three steps have weight 1."""
    return (*weights, (weights[0] != 1) | (weights[1] != 1) | (weights[2] != 1))


@inline
def _add_step_costs(
    cost: Vector, predecessors: StepValues, start: Vector, weights: StepCosts
) -> StepValues:
    """Add the penalty and the step weights, which must precede the comparison."""
    diagonal, vertical, horizontal = predecessors
    negated_penalty = 0.0 - weights[3]  # `x - 0.0` is optimised away, but `x + 0.0` is not
    vertical, horizontal = vertical - negated_penalty, horizontal - negated_penalty
    if weights[4]:
        diagonal = diagonal + cost * weights[0]
        vertical = vertical + cost * weights[1]
        horizontal = horizontal + cost * weights[2]
        start = select_less(start, np.inf, cost, start)  # the first cell is not weighted
    # No diagonal step enters a border cell, so starting there takes the diagonal's slot.
    return select_less(start, np.inf, start, diagonal), vertical, horizontal


@inline
def update_soft_cell(
    cost: Vector, predecessors: StepValues, start: Vector, penalty: float, gamma: float
) -> tuple[Vector, StepValues]:
    """Return `update_cell` with `-gamma log(sum(exp(-x / gamma)))` as the minimum.

    Also returns the probability of each step.
    """
    candidates = _add_step_costs(cost, predecessors, start, (1.0, 1.0, 1.0, penalty, False))
    best, inverse_gamma = minimum(minimum(candidates[0], candidates[1]), candidates[2]), 1 / gamma
    shift = minimum(best, _FLOAT_MAX)  # prevents overflow in exp
    diagonal = exp((shift - candidates[0]) * inverse_gamma)
    vertical = exp((shift - candidates[1]) * inverse_gamma)
    horizontal = exp((shift - candidates[2]) * inverse_gamma)
    total = maximum(1.0, diagonal + vertical + horizontal)
    scale = 1.0 / total
    probabilities = diagonal * scale, vertical * scale, horizontal * scale
    return cost + (best - log(total) * gamma), probabilities


@inline
def select_tied_lengths(
    cost: Vector, predecessors: StepValues, lengths: StepValues, start: Vector, weights: StepCosts
) -> StepValues:
    """Return each predecessor's path length if its step has the minimum cost, and else `inf`."""
    candidates = _add_step_costs(cost, predecessors, start, weights)
    best = minimum(minimum(candidates[0], candidates[1]), candidates[2])
    return (
        select_less(best, candidates[0], np.inf, select_less(start, np.inf, start, lengths[0])),
        select_less(best, candidates[1], np.inf, lengths[1]),
        select_less(best, candidates[2], np.inf, lengths[2]),
    )


@inline
def mask_missing(
    cost: Vector, predecessors: StepValues, x_mask: Vector, y_mask: Vector
) -> tuple[Vector, StepValues]:
    """Give a cell with a missing point cost 0, and allow only diagonal steps to and from it.

    Its `cost` is NaN. Each mask is NaN after a missing point, and otherwise 0. Adding them turns a
    forbidden step into NaN, and `minimum`, which ignores NaN, turns that into `inf`.
    """
    diagonal, vertical, horizontal = predecessors
    cell_mask = cost * 0.0
    vertical = minimum(np.inf, vertical + (cell_mask + x_mask))
    horizontal = minimum(np.inf, horizontal + (cell_mask + y_mask))
    return maximum(0.0, cost), (diagonal, vertical, horizontal)


@inline
def read_backpointer(backpointers: np.ndarray, block: int, cell: int) -> int:
    """Return the move that enters cell number `cell`, counted from the start of `block`."""
    block, lane = block + cell // LANE_COUNT, cell % LANE_COUNT
    move = backpointers.shape[1]
    while move > 0 and not backpointers[block, move - 1, 0] >> lane & 1:
        move -= 1
    return move


def allocate_backpointers(block_count: int, moves: int = 3) -> np.ndarray:
    """Allocate backpointers for `block_count` vectors of cells."""
    return np.empty((block_count, moves - 1, 1), np.uint8)
