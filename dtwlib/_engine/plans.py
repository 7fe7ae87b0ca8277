"""Prepared kernel calls for `distance`, on univariate series under the simplest options.

On a short pair, validation and dispatch take longer than the kernel. So when the same options and
lengths repeat, the call is prepared once, and later calls only copy the series into it.
"""

import math
from typing import Any

import numpy as np

from .._arrays import FLOAT_DTYPE
from .._kernels.buffers import make_single_batch
from .._kernels.costs import resolve_metric
from .._validation.options import ValidatedOptions
from .constraints import get_grid
from .solvers import WavefrontSolver, prepare_narrow_band

_MAX_PLAN_COUNT, _MAX_TOTAL_LENGTH = 32, 4096
_SUPPORTED_OPTIONS = frozenset({"metric", "window", "penalty", "channels_first", "memory_limit"})
_SUPPORTED_METRICS = "euclidean", "sqeuclidean", "cityblock"
_plans: dict[tuple, DistancePlan] = {}  # a plan is removed while in use, so threads never share one
_previous_key: tuple = ()


class DistancePlan:
    """A kernel and its arguments, which hold `x`, `y` and `results`."""

    def __init__(self, options: ValidatedOptions, n: int, m: int):
        self.x, self.y, grid = np.zeros(n), np.zeros(m), get_grid(options, n, m)
        metric = resolve_metric(str(options.metric), 1, self.x, self.y)
        pair = make_single_batch(self.x[:, None], self.y[:, None], metric)
        call = prepare_narrow_band(pair, grid, options.recurrence)
        if call is None:
            call = WavefrontSolver(pair, grid, options.recurrence).prepare((0, 1, 0, n + m - 1))
        self.kernel, self.arguments, self.results = call


def try_planned_distance(x: Any, y: Any, options: ValidatedOptions) -> float | None:
    """Return the distance, or `None` if this call needs the general route."""
    global _previous_key
    if not (type(x) is type(y) is np.ndarray and x.dtype is y.dtype is FLOAT_DTYPE):
        return None
    key = options, x.shape, y.shape
    plan = _plans.pop(key, None)
    if plan is None:
        is_repeated, _previous_key = key == _previous_key, key
        if not (is_repeated and _is_supported(x, y, options)):
            return None
        if len(_plans) >= _MAX_PLAN_COUNT:
            _plans.clear()
        plan = DistancePlan(options, len(x), len(y))
    plan.x[...], plan.y[...], plan.results[0] = x, y, math.inf
    plan.kernel.run_unchecked(plan.arguments)
    result = plan.results.item()
    _plans[key] = plan
    # Every path visits every point, so a NaN or infinite one shows here. Validation then names it.
    return result if result < math.inf else None


def _is_supported(x: np.ndarray, y: np.ndarray, options: ValidatedOptions) -> bool:
    is_short = x.ndim == y.ndim == 1 and x.size * y.size and x.size + y.size <= _MAX_TOTAL_LENGTH
    is_simple = options.non_default <= _SUPPORTED_OPTIONS and options.metric in _SUPPORTED_METRICS
    return bool(is_short and is_simple and options.has_builtin_window)
