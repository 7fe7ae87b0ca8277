"""The variants of the wavefront kernel: the options that are compile-time constants.

Only what changes the speed of the inner loop is a constant, so the set is small enough to list,
and to compile ahead of time for the book's pages. Every other option is a run-time argument.
"""

import itertools
from functools import cache
from typing import NamedTuple

from .costs import ABSOLUTE, PRECOMPUTED, SQUARED
from .recurrence import UNIT_WEIGHTS, Recurrence

# Kinds of recurrence. Each from PENALIZED to SHORTEST adds one feature to UNIT: COUNTED tracks path
# lengths, and SHORTEST also breaks ties by them. GENERAL allows any combination of those.
UNIT, PENALIZED, WEIGHTED, GAPS, COUNTED, SHORTEST, GENERAL = range(7)
PATTERN, COUNTED_PATTERN, SOFT = range(7, 10)
ANY_COST = -1


class Variant(NamedTuple):
    """The constants of one compiled wavefront kernel."""

    steps: int  # the kind of recurrence
    cost: int  # ABSOLUTE or SQUARED, computed in the loop; PRECOMPUTED, in a buffer; or ANY_COST
    is_interleaved: bool
    has_backpointers: bool


def classify_recurrence(recurrence: Recurrence) -> int:
    """Return the fastest kind of recurrence that covers these options."""
    weights, moves, _, gaps, gamma, has_lengths, prefers_shortest = recurrence
    if gamma is not None:
        return SOFT
    if moves is not None:
        return COUNTED_PATTERN if has_lengths else PATTERN
    kinds = [PENALIZED] * (weights[3] > 0) + [WEIGHTED] * (weights[:3] != UNIT_WEIGHTS[:3])
    kinds += [GAPS] * bool(gaps) + [SHORTEST if prefers_shortest else COUNTED] * has_lengths
    return GENERAL if len(kinds) > 1 else kinds[0] if kinds else UNIT


@cache
def select_variant(steps: int, cost: int, is_interleaved: bool, has_backpointers: bool) -> Variant:
    """Return the variant to run. Slow or rare ones branch on the kind of cost at run time."""
    if steps >= GENERAL or (is_interleaved and has_backpointers and steps != UNIT):
        cost = ANY_COST
    if steps == SHORTEST and not has_backpointers:
        steps = COUNTED
    return Variant(steps, cost, is_interleaved and steps != SOFT, has_backpointers)


_CHOICES = range(SOFT + 1), (ABSOLUTE, SQUARED, PRECOMPUTED), (False, True), (False, True)
VARIANTS = {select_variant(*choice) for choice in itertools.product(*_CHOICES)}  # type: ignore[arg-type]
