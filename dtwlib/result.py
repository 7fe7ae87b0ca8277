"""The result types of the alignment functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import as_floats
from ._checks import check_choice, check_float, check_integer
from ._features import smooth_time_map
from .steps import StepPattern


class Singularity(NamedTuple):
    """A point that is linked to many points of the other series.

    Attributes
    ----------
    series : {"x", "y"}
    index : int
        The point's index in `series`.
    links : int
        Its number of links.
    """

    series: str
    index: int  # type: ignore[assignment]
    links: int


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """An optimal warping path and its cost.

    Attributes
    ----------
    distance : float
        The accumulated cost of the path. No square root is taken.
    path : ndarray of shape (n_links, 2)
        The links `(i, j)`, in order.
    x : ndarray of shape (n,) or (n, n_channels)
        The first series, or `None` after `align`.
    y : ndarray of shape (m,) or (m, n_channels)
        The second series, or `None` after `align`.
    steps : StepPattern
        The step pattern that the path follows.
    channels_first : bool
        Whether `warp` takes and returns `(n_channels, n_timesteps)`.
    is_match : bool
        Whether `search` returned it, so that it covers only the `span` of y.

    Examples
    --------
    >>> from dtwlib import dtw
    >>> dtw([0, 2], [0, 4, 7]).path.tolist()
    [[0, 0], [1, 1], [1, 2]]
    """

    distance: float
    path: np.ndarray
    x: np.ndarray | None
    y: np.ndarray | None
    steps: StepPattern
    channels_first: bool = False
    is_match: bool = False
    # Each is a value, or a function that computes it when it is first read.
    _normalizer: int | Callable[[], int] | None = None  # of `normalized_distance`
    _costs: np.ndarray | Callable[[], np.ndarray] | None = None

    def __post_init__(self) -> None:
        for array in self.path, self.x, self.y:
            if array is not None:
                array.setflags(write=False)

    def __repr__(self) -> str:
        span = self.span
        span_text = f", span={span.start}:{span.stop}"
        if self.y is None or span == slice(0, len(self.y)):
            span_text = ""
        return f"Alignment(distance={self.distance:.6g}, links={len(self.path)}{span_text})"

    @property
    def span(self) -> slice:
        """The slice of y that the path covers: all of y, except with open ends or `search`."""
        return slice(int(self.path[0, 1]), int(self.path[-1, 1]) + 1)

    @property
    def normalized_distance(self) -> float:
        """The distance divided by the step pattern's `n + m` or `n`, or else by the path length.

        If several optimal paths tie, the length is the shortest one's, whichever one `path` is.
        """
        normalizer = self._evaluate("_normalizer") or self.steps.get_normalizer(self.path)
        return self.distance / normalizer

    @property
    def costs(self) -> np.ndarray:
        """The local cost of each link, of shape `(n_links,)`, without step weights or penalties."""
        if self._costs is None:
            raise AttributeError("This Alignment did not store its costs. Compute it again.")
        return self._evaluate("_costs").copy()

    def _evaluate(self, field: str) -> Any:
        if callable(value := getattr(self, field)):
            object.__setattr__(self, field, value := value())
        return value

    def __getstate__(self) -> dict[str, Any]:
        # A pickle holds the values, so that it names no private code.
        return vars(self) | {field: self._evaluate(field) for field in ("_normalizer", "_costs")}

    def singularities(self, min_links: int = 3) -> list[Singularity]:
        """Find the points with at least `min_links` links (chapter 5).

        Parameters
        ----------
        min_links : int, default=3

        Returns
        -------
        list of Singularity
            In descending order of `links`.

        Examples
        --------
        >>> from dtwlib import dtw
        >>> dtw([0, 5, 0], [0, 5, 5, 5, 0]).singularities()
        [Singularity(series='x', index=1, links=3)]
        """
        min_links, singularities = check_integer(min_links, "min_links", 1), []
        for series, indices in zip("xy", self.path.T, strict=True):
            link_counts = np.bincount(indices)
            singular_indices = np.flatnonzero(link_counts >= min_links).tolist()
            singularities += [
                Singularity(series, index, int(link_counts[index])) for index in singular_indices
            ]
        return sorted(singularities, key=lambda point: -point.links)

    def warp(self, onto: Literal["x", "y"] = "x", *, values: ArrayLike | None = None) -> np.ndarray:
        """Warp the other series onto the time axis of `onto`, by averaging each point's links.

        Parameters
        ----------
        onto : {"x", "y"}, default="x"
        values : array-like of shape (n_timesteps[, n_channels]), optional
            Values to warp instead, on the other series' time axis, such as its raw readings.

        Returns
        -------
        ndarray of shape (len(onto)[, n_channels])
            Points that a step pattern skips are interpolated. Those in open ends are NaN.

        Examples
        --------
        >>> from dtwlib import dtw
        >>> alignment = dtw([0, 5, 0], [0, 4, 5, 9, 0])
        >>> alignment.warp(onto="x"), alignment.warp(values=[10, 20, 30, 40, 50])
        (array([0., 6., 0.]), array([10., 30., 50.]))
        """
        is_onto_x = check_choice(onto, ("x", "y"), "value of onto") == "x"
        target, other = (self.x, self.y) if is_onto_x else (self.y, self.x)
        target_indices, source_indices = self.path.T if is_onto_x else self.path.T[::-1]
        source = (
            other
            if values is None
            else self._validate_values(values, other, int(source_indices[-1]) + 1)
        )
        if source is None:
            raise ValueError("align has no series to warp: pass your own as values=.")
        if self.is_match and not is_onto_x:
            target_indices, target = target_indices - target_indices[0], None
        warped = np.full(
            (target_indices[-1] + 1 if target is None else len(target), *source.shape[1:]), np.nan
        )
        linked_indices, run_starts, counts = np.unique(
            target_indices, return_index=True, return_counts=True
        )
        means = (
            np.add.reduceat(source[source_indices].reshape(len(source_indices), -1), run_starts)
            / counts[:, None]
        )
        covered = np.arange(linked_indices[0], linked_indices[-1] + 1)
        channels = [np.interp(covered, linked_indices, channel) for channel in means.T]
        warped[covered] = np.column_stack(channels).reshape(-1, *source.shape[1:])
        return warped.T if self.channels_first else warped

    def _validate_values(
        self, values: ArrayLike, series: np.ndarray | None, min_length: int
    ) -> np.ndarray:
        array = as_floats(values, "values", gaps=True)
        array = array.T if self.channels_first else array
        if len(array) < min_length or (series is not None and len(array) != len(series)):
            raise ValueError(
                f"values has {len(array)} points, but the series that it replaces has "
                f"{min_length if series is None else len(series)}. Check onto=."
            )
        return array

    def time_map(self, smoothing: float = 0) -> np.ndarray:
        """Compute a strictly increasing, piecewise linear map between the two time axes.

        A run of links on one point becomes one knot at its midpoint.

        Parameters
        ----------
        smoothing : float, default=0
            The width, in points, of a moving average of the map. Its ends stay fixed.

        Returns
        -------
        ndarray of shape (n_knots, 2)
            The knots `(time in x, time in y)`, in points, for `np.interp(t, *knots.T)`.

        Examples
        --------
        >>> from dtwlib import dtw
        >>> dtw([0, 5, 0], [0, 5, 5, 5, 0]).time_map().tolist()
        [[0.0, 0.0], [1.0, 2.0], [2.0, 4.0]]
        """
        if (self.path[0] == self.path[-1]).any():
            raise ValueError("The path covers one point of a series, so no map can increase.")
        knots = self.path.astype(float)
        for axis in 0, 1:
            _, run_starts, counts = np.unique(knots[:, axis], return_index=True, return_counts=True)
            knots = np.add.reduceat(knots, run_starts) / counts[:, None]
        knots = np.vstack([self.path[0], knots[1:-1], self.path[-1]])
        return smooth_time_map(knots, smoothing) if check_float(smoothing, "smoothing") else knots

    def plot(self, **keywords: Any) -> Any:
        """Draw the links and the path. This needs matplotlib.

        Parameters
        ----------
        **keywords
            Passed to `plot.alignment`.

        Returns
        -------
        object
            The result of `plot.alignment`.
        """
        from . import plot  # an optional dependency, and slow to import

        return plot.alignment(self, **keywords)
