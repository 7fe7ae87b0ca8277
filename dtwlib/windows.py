"""Windows: which cells a path may use (chapter 6)."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import check_bool, check_float, check_integer
from ._kernels.grid import RowRanges


class Window(ABC):
    """A global constraint: the cells that a path may use, as one column range for each row."""

    @abstractmethod
    def bounds(self, n: int, m: int) -> RowRanges:
        """Compute the column range of each row.

        Parameters
        ----------
        n, m : int
            The lengths of x and y.

        Returns
        -------
        start, stop : ndarray of shape (n,)
            Row `i` allows the columns `start[i] <= j < stop[i]`.

        Examples
        --------
        >>> sakoe_chiba(1).bounds(3, 3)[1].tolist()
        [2, 3, 3]
        """

    def mask(self, n: int, m: int) -> np.ndarray:
        """Compute the mask of allowed cells.

        Parameters
        ----------
        n, m : int
            The lengths of x and y.

        Returns
        -------
        ndarray of bool, of shape (n, m)

        Examples
        --------
        >>> sakoe_chiba(1).mask(3, 3).astype(int)
        array([[1, 1, 0],
               [1, 1, 1],
               [0, 1, 1]])
        """
        start, stop = self.bounds(n, m)
        return (start[:, None] <= np.arange(m)) & (np.arange(m) < stop[:, None])


def make_full_bounds(n: int, m: int) -> RowRanges:
    """Return row ranges that allow every cell."""
    stop = np.empty(n, np.int64)
    stop.fill(m)  # `np.full` has more call overhead
    return np.zeros(n, np.int64), stop


def _make_band_bounds(n: int, m: int, left: int, right: int) -> RowRanges:
    """Return the row ranges of the cells with `-left <= j - i <= right`."""
    left, right = min(left, n), min(right, m)
    start, stop = np.arange(-left, n - left), np.arange(right + 1, n + right + 1)
    start[:left], stop[max(m - right - 1, 0) :] = 0, m
    return start, stop


def _make_slanted_bounds(n: int, m: int, radius: int) -> RowRanges:
    """Return the row ranges within `radius` of the corner-to-corner line, on the longer axis."""
    if min(n, m) == 1:
        return make_full_bounds(n, m)
    # Twice the maximum of `abs(j * (n - 1) - i * (m - 1))`, so that it is an integer.
    half_width = 2 * min(radius, max(n, m)) * (min(n, m) - 1) + max(n, m) - 1
    center, column_step = 2 * (m - 1) * np.arange(n), 2 * (n - 1)
    start, stop = -((half_width - center) // column_step), (center + half_width) // column_step + 1
    return start.clip(0), stop.clip(max=m)


def _to_fraction(number: float) -> Fraction:
    """Recover the intended fraction: 0.07 is 7/100, although the float is slightly larger."""
    return Fraction(number).limit_denominator(1_000_000)


@dataclass(frozen=True, repr=False)
class SakoeChiba(Window):
    """The Sakoe-Chiba band, as `sakoe_chiba` returns it."""

    radius: int | None
    fraction: float | None = None
    slanted: bool = False

    @property
    def has_constant_radius(self) -> bool:
        """Whether the band depends on the lengths only through their difference."""
        return self.radius is not None and not self.slanted

    def bounds(self, n: int, m: int) -> RowRanges:
        radius = self.radius or 0
        if self.fraction:
            radius = max(math.ceil(_to_fraction(self.fraction) * max(n, m)), 1)
        if self.slanted:
            return _make_slanted_bounds(n, m, radius)
        return _make_band_bounds(n, m, radius + max(n - m, 0), radius + max(m - n, 0))

    def __repr__(self) -> str:
        size = f"fraction={self.fraction}" if self.radius is None else self.radius
        return f"sakoe_chiba({size}{', slanted=True' * self.slanted})"


@dataclass(frozen=True, repr=False)
class Itakura(Window):
    """The Itakura parallelogram, as `itakura` returns it."""

    max_slope: float

    def bounds(self, n: int, m: int) -> RowRanges:
        rise, run = _to_fraction(min(self.max_slope, max(n, m))).as_integer_ratio()
        rows = np.arange(n)
        # The columns that the slopes allow from the first corner; reversed, from the last.
        min_columns, max_columns = -(-rows * run // rise), rows * rise // run
        start = np.maximum(min_columns, m - 1 - max_columns[::-1])
        stop = np.minimum(max_columns, m - 1 - min_columns[::-1]) + 1
        return start, stop

    def __repr__(self) -> str:
        return f"itakura({self.max_slope:g})"


@dataclass(frozen=True, repr=False)
class VaryingBand(Window):
    """The Ratanamahatana-Keogh band: `abs(i - j) <= radii[min(i, j)]`, rescaled for other lengths.

    On unequal lengths it widens towards the last cell, as a Sakoe-Chiba band does.
    """

    radii: tuple[int, ...]

    def bounds(self, n: int, m: int) -> RowRanges:
        min_length, fitted_length = min(n, m), len(self.radii)
        diagonal_indices, rows = np.arange(min_length), np.arange(n)
        radii = -(
            -np.array(self.radii)[diagonal_indices * fitted_length // min_length]
            * max(n, m)
            // fitted_length
        )
        stops = np.minimum.accumulate((diagonal_indices + radii + 1)[::-1])[::-1]
        start = np.searchsorted(stops + (n - min_length), rows, side="right")
        return start, np.minimum(stops[rows.clip(max=min_length - 1)] + (m - min_length), m)

    def __repr__(self) -> str:
        return f"<band of radius {min(self.radii)} to {max(self.radii)}, {len(self.radii)} points>"


@dataclass(frozen=True, repr=False, eq=False)
class ListedWindow(Window):
    """Explicit `(start, stop)` column ranges, of shape `(n, 2)`."""

    ranges: np.ndarray

    def bounds(self, n: int, m: int) -> RowRanges:
        return self.ranges[:, 0], self.ranges[:, 1]

    def __repr__(self) -> str:
        return f"<column ranges for {len(self.ranges)} rows>"


@dataclass(frozen=True, repr=False)
class AnchorWindow(Window):
    """`window`, restricted to the paths that pass within `tolerance` columns of each anchor."""

    anchors: tuple[tuple[int, int], ...]
    window: Window | None
    tolerance: int

    def bounds(self, n: int, m: int) -> RowRanges:
        ranges = make_full_bounds(n, m) if self.window is None else self.window.bounds(n, m)
        start, stop = np.array(ranges, np.int64)
        for i, j in self.anchors:
            if i >= n or j >= m:
                raise ValueError(f"The anchor {i, j} is outside series of {n} and {m} points.")
            start[i:] = np.maximum(start[i:], j - min(self.tolerance, m))
            stop[: i + 1] = np.minimum(stop[: i + 1], j + min(self.tolerance, m) + 1)
        return start, stop

    def __repr__(self) -> str:
        return f"make_anchor_window({list(self.anchors)}, {self.window!r}, {self.tolerance})"


def sakoe_chiba(
    radius: int | None = None, *, fraction: float | None = None, slanted: bool = False
) -> Window:
    """Create a Sakoe-Chiba band: `min(0, m - n) - radius <= j - i <= max(0, m - n) + radius`.

    Parameters
    ----------
    radius : int, optional
        The radius in points. Pass either this or `fraction`.
    fraction : float, optional
        The radius as a fraction of the longer series, rounded up.
    slanted : bool, default=False
        Follow the line from corner to corner instead, with the radius in points of the longer
        series. On equal lengths this has no effect.

    Returns
    -------
    Window

    Examples
    --------
    >>> int(sakoe_chiba(fraction=0.07).mask(100, 100)[0].sum())
    8
    """
    if (radius is None) == (fraction is None):
        raise TypeError(
            "sakoe_chiba needs either a radius or fraction=, and not both. "
            f"Got radius={radius!r} and fraction={fraction!r}."
        )
    slanted = check_bool(slanted, "slanted")
    if fraction is not None:
        if check_float(fraction, "fraction") > 1:
            raise ValueError(f"fraction must lie between 0 and 1 (10% is 0.1), not {fraction}.")
        return SakoeChiba(None, float(fraction), slanted)
    if isinstance(radius, float | np.floating) and 0 < radius <= 1:
        raise ValueError(
            f"A window's radius counts points, so it cannot be {radius}. For a fraction of the "
            f"length, use window=sakoe_chiba(fraction={radius})."
        )
    return SakoeChiba(check_integer(radius, "The window's radius"), None, slanted)


def itakura(max_slope: float = 2) -> Window:
    """Create an Itakura parallelogram.

    Parameters
    ----------
    max_slope : float, default=2
        The slope from both corners lies between `1 / max_slope` and `max_slope`.

    Returns
    -------
    Window

    Examples
    --------
    >>> int(itakura(2).mask(100, 100).sum())
    3334
    """
    return Itakura(check_float(max_slope, "max_slope", minimum=1))


def make_anchor_window(anchors: ArrayLike, window: Any = None, tolerance: int = 0) -> Window:
    """Create a window whose paths pass through known pairs of events (chapter 23).

    Like any window, it must hold a path from corner to corner, even with `open_ends`. The step
    pattern must not skip rows.

    Parameters
    ----------
    anchors : array-like of shape (n_anchors, 2)
        The links `(i, j)`, in any order. Point `i` of x is linked only to point `j` of y.
    window : int or Window, optional
        A window that the paths must also stay inside.
    tolerance : int, default=0
        How many points before or after `j` are allowed too.

    Returns
    -------
    Window

    Examples
    --------
    >>> make_anchor_window([(1, 2)]).mask(3, 4).astype(int)
    array([[1, 1, 1, 0],
           [0, 0, 1, 0],
           [0, 0, 1, 1]])
    """
    pairs = np.asarray(anchors, dtype=object)
    if pairs.size and pairs.shape[1:] != (2,):
        raise ValueError(f"anchors must be a list of (i, j), but its shape is {pairs.shape}.")
    links = sorted({(check_integer(i, "anchors"), check_integer(j, "anchors")) for i, j in pairs})
    for first, second in pairwise(links):
        if first[0] == second[0] or first[1] > second[1]:
            raise ValueError(
                f"The anchors {first} and {second} conflict: i must increase from one to the "
                "next, and j must not decrease."
            )
    return AnchorWindow(tuple(links), as_window(window), check_integer(tolerance, "tolerance"))


def as_window(window: Any) -> Window | None:
    """Validate the `window` option and convert it to a `Window`, or `None`."""
    if window is None or isinstance(window, Window):
        return window
    if isinstance(window, Real):
        return sakoe_chiba(window)  # type: ignore[arg-type]
    rows = list(window) if isinstance(window, Iterable) else []
    rows = [(r.start, r.stop) if isinstance(r, range) and r.step == 1 else r for r in rows]
    if rows and all(not isinstance(r, range) and np.shape(r) == (2,) for r in rows):
        ranges = np.array(rows)
        if ranges.dtype.kind in "iu":
            return ListedWindow(ranges.astype(np.int64))
    raise TypeError(
        "window must be None, a radius, sakoe_chiba(...), itakura(...), learn_window(...), or a "
        "list with one range or (start, stop) of integer column indices for each point of x, "
        f"not {reprlib.repr(window)}."
    )
