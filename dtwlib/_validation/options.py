"""The keyword options that the functions share: their table, types and validation."""

import inspect
import reprlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import INTERPOLATE_HINT, SKIP_OR_INTERPOLATE_HINT
from .._checks import MEMORY_LIMIT, check_bool, check_choice, check_float, check_integer
from .._kernels.costs import METRICS
from .._kernels.recurrence import NO_OPEN_ENDS, OpenEnds, Recurrence
from ..steps import STEP_PATTERNS, StepPattern
from ..windows import Itakura, SakoeChiba, VaryingBand, Window, as_window

CostFunction = Callable[[np.ndarray, np.ndarray], ArrayLike]


class _CommonOptions(TypedDict, total=False):
    metric: str | CostFunction
    slack: int | None
    derivative: bool
    steps: str | StepPattern
    penalty: float
    open_ends: int | Sequence[int]
    gaps: Literal["refuse", "skip"]
    normalize: bool
    channels_first: bool | None
    memory_limit: float


class OptionsWithoutMaxLength(_CommonOptions, total=False):
    window: int | Window | Sequence[range | tuple[int, int]] | np.ndarray | None


class OptionsWithoutWindow(_CommonOptions, total=False):
    max_length: int | None


class Options(OptionsWithoutMaxLength, OptionsWithoutWindow, total=False):
    """The shared keyword options, as a `TypedDict`. `help(distance)` describes each one.

    Examples
    --------
    >>> from dtwlib import distance
    >>> options: Options = {"window": 1, "metric": "sqeuclidean"}
    >>> distance([0, 2], [0, 4], **options)
    4.0
    """


class OptionSpec(NamedTuple):
    """A row of `OPTION_TABLE`. `validate(value, name)` returns the converted value, or raises."""

    default: Any
    validate: Callable[[Any, str], Any]
    description: str


def _check_open_ends(value: Any, name: str) -> OpenEnds:
    counts = list(value) if np.iterable(value) and not isinstance(value, str) else [value] * 4
    if len(counts) != 4:
        raise ValueError(
            f"{name} must be one number, or (x_start, x_end, y_start, y_end), not {value!r}."
        )
    x_start, x_end, y_start, y_end = (min(check_integer(count, name), 10**15) for count in counts)
    return x_start, x_end, y_start, y_end


def _check_steps(value: Any, _name: str) -> StepPattern:
    if isinstance(value, StepPattern):
        return value
    return STEP_PATTERNS[check_choice(value, STEP_PATTERNS, "step pattern")]


def _allow_none(check: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    return lambda value, name: None if value is None else check(value, name)


# The definition of the options. Type checkers need the names again in `Options` and
# `ValidatedOptions`, and scikit-learn in estimators.py; a test compares those with this table.
OPTION_TABLE = {
    "metric": OptionSpec(
        "euclidean",
        lambda value, name: value if callable(value) else check_choice(value, METRICS, name),
        'The local cost: "euclidean", "sqeuclidean", "cityblock", "cosine", or a function '
        "like SciPy's `cdist` that returns the n x m costs.",
    ),
    "window": OptionSpec(
        None,
        lambda value, _name: as_window(value),
        "The cells that a path may use: a radius, a window object, or one `range` or "
        "`(start, stop)` of columns for each point of x.",
    ),
    "max_length": OptionSpec(
        None, _allow_none(check_integer), "LDTW: the maximum number of links in the path."
    ),
    "slack": OptionSpec(
        None,
        _allow_none(check_integer),
        "The same limit, as `max_length - max(n, m)` for each pair.",
    ),
    "derivative": OptionSpec(False, check_bool, "Compare derivatives instead of values."),
    "steps": OptionSpec(
        "symmetric1",
        _check_steps,
        "A name in `STEP_PATTERNS`, `slope_weights(...)` or a `StepPattern`.",
    ),
    "penalty": OptionSpec(0.0, check_float, "The cost added for each non-diagonal step."),
    "open_ends": OptionSpec(
        0,
        _check_open_ends,
        "The number of points that may be unmatched at no cost: one number, or "
        "`(x_start, x_end, y_start, y_end)`.",
    ),
    "gaps": OptionSpec(
        "refuse",
        lambda value, _name: check_choice(value, ("refuse", "skip"), "value of gaps"),
        '"skip" excludes missing (NaN) points from the cost.',
    ),
    "normalize": OptionSpec(False, check_bool, "Use each pair's `normalized_distance`."),
    "channels_first": OptionSpec(
        None,
        _allow_none(check_bool),
        "`True` reads `(channels, time)`, and `False` `(time, channels)`.",
    ),
    "memory_limit": OptionSpec(
        MEMORY_LIMIT, check_float, "The maximum size of a matrix, in bytes."
    ),
}
_DEFAULTS = {name: spec.validate(spec.default, name) for name, spec in OPTION_TABLE.items()}
OPTIONS_HEADING = "Other Parameters"


@dataclass(frozen=True, eq=False)
class ValidatedOptions:
    """The validated value of every option. `non_default` names those that were changed."""

    metric: str | CostFunction
    window: Window | None
    max_length: int | None
    slack: int | None
    derivative: bool
    steps: StepPattern
    penalty: float
    open_ends: OpenEnds
    gaps: str
    normalize: bool
    channels_first: bool | None
    memory_limit: float
    non_default: frozenset[str]
    nan_hint: str = SKIP_OR_INTERPOLATE_HINT  # the advice in the error for a NaN

    @cached_property
    def with_nan_disallowed(self) -> ValidatedOptions:
        """The same options, for a function that cannot skip gaps."""
        return replace(self, nan_hint=INTERPOLATE_HINT)

    @property
    def has_length_limit(self) -> bool:
        return self.max_length is not None or self.slack is not None

    def limit(self, n: int, m: int) -> int:
        """Return the maximum path length for lengths `n` and `m`. Requires `has_length_limit`."""
        return max(n, m) + (self.slack or 0) if self.max_length is None else self.max_length

    @cached_property
    def has_builtin_window(self) -> bool:
        """Whether the window is `None` or a built-in type, which is symmetric and immutable."""
        return self.window is None or isinstance(self.window, SakoeChiba | Itakura | VaryingBand)

    @property
    def symmetric(self) -> bool:
        """Whether the distance is invariant under swapping the series."""
        is_normalized_by_x = self.normalize and self.steps.normalizer == "n"
        has_symmetric_ends = self.open_ends[:2] == self.open_ends[2:]
        return (
            self.has_builtin_window
            and not callable(self.metric)
            and self.steps.symmetric
            and has_symmetric_ends
            and not is_normalized_by_x
        )

    @cached_property
    def recurrence(self) -> Recurrence:
        """The recurrence, as the kernels take it."""
        steps, penalty = self.steps, self.penalty
        return Recurrence(
            weights=(*(steps.weights or (1.0, 1.0, 1.0)), penalty),
            moves=None if steps.weights else (steps.offsets, steps.get_coefficients(penalty)),
            open_ends=None if self.open_ends == NO_OPEN_ENDS else self.open_ends,
            gaps=self.gaps == "skip" or None,
        )

    @cached_property
    def shortest_recurrence(self) -> Recurrence:
        """`recurrence`, with ties going to the shortest path."""
        return self.recurrence._replace(has_lengths=True, prefers_shortest=True)

    @cached_property
    def counting_recurrence(self) -> Recurrence:
        """`recurrence`, also tracking the length of the shortest tied path."""
        return self.recurrence._replace(has_lengths=True)

    def reject_options(self, reasons: dict[str, str]) -> None:
        """Raise `TypeError` if an option named in `reasons` is not at its default."""
        for name, reason in reasons.items():
            if name in self.non_default:
                value = reprlib.repr(getattr(self, name))
                raise TypeError(f"The option {name} does not apply: {reason}. Got {name}={value}.")

    def reject_cost_function(self, function_name: str) -> None:
        """Raise TypeError if `metric` is a function, which `function_name` cannot use."""
        if callable(self.metric):
            raise TypeError(
                f"{function_name} cannot use a function as metric, because it needs the cost's "
                f"formula. Choose from: {', '.join(METRICS)}."
            )


def _build_options(**kwargs: Any) -> ValidatedOptions:
    if "znormalize" in kwargs:  # the nearest name, normalize, means something else
        raise TypeError("Only search takes znormalize=. Call znormalize on each series first.")
    values = {
        name: OPTION_TABLE[check_choice(name, OPTION_TABLE, "option")].validate(value, name)
        for name, value in kwargs.items()
    }
    non_default = frozenset(name for name, value in values.items() if value != _DEFAULTS[name])
    options = ValidatedOptions(**_DEFAULTS | values, non_default=non_default)
    if {"max_length", "slack"} <= non_default:
        raise TypeError(
            f"max_length={options.max_length} and slack={options.slack} both set the length "
            "limit: use one of them."
        )
    if callable(options.metric) and "gaps" in non_default:
        raise ValueError("gaps='skip' cannot be combined with a function as metric. Interpolate.")
    if options.steps.weights is None and (
        conflicts := non_default & {"max_length", "slack", "gaps"}
    ):
        raise ValueError(
            f"steps={options.steps!r} cannot be combined with {min(conflicts)}, which needs "
            "the three single steps (symmetric1, symmetric2 or slope_weights) with a diagonal "
            "weight above 0."
        )
    return options


_build_options_cached = lru_cache(maxsize=256, typed=True)(_build_options)


def validate_options(kwargs: Any) -> ValidatedOptions:
    """Validate a dictionary of options and fill in the defaults. Hashable ones are cached."""
    try:
        return _build_options_cached(**kwargs)
    except TypeError:  # a list of ranges is unhashable; any other TypeError is raised again below
        pass
    return _build_options(**kwargs)


def takes_options[F: Callable](*, without: Collection[str] = ()) -> Callable[[F], F]:
    """Expand `**kwargs` to the options in a function's signature and docstring, for `help`."""

    def add_options(function: Any) -> Any:
        signature = inspect.signature(function)
        *own_parameters, _ = signature.parameters.values()
        names = [name for name in OPTION_TABLE if name not in (*without, *signature.parameters)]
        keyword = inspect.Parameter.KEYWORD_ONLY
        option_parameters = [
            inspect.Parameter(name, keyword, default=OPTION_TABLE[name].default) for name in names
        ]
        function.__signature__ = signature.replace(parameters=own_parameters + option_parameters)
        entries = [f"{name}\n    {OPTION_TABLE[name].description}" for name in names]
        section = "\n".join([OPTIONS_HEADING, "-" * len(OPTIONS_HEADING), *entries])
        body, heading, examples = (inspect.getdoc(function) or "").partition("\n\nExamples\n")
        function.__doc__ = f"{body}\n\n{section}{heading}{examples}"
        return function

    return add_options
