"""Estimate how far one series lags behind another on the same clock (chapter 22)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import check_integer
from ._dtw import dtw
from ._neighbors import pairwise
from ._preprocessing import znormalize
from ._surrogates import make_block_surrogates, make_phase_surrogates
from ._validation.options import validate_options
from ._validation.pairs import validate_pair
from .result import Alignment

MIN_LENGTH = 16
SIGNIFICANCE_LEVEL = 0.05
_OPTIONS: dict[str, Any] = {"metric": "sqeuclidean", "channels_first": False}
_SEARCH_PENALTY, _REFINEMENT_PENALTY = 1.0, 2.0  # the features have a variance of about 1
_PROHIBITIVE_PENALTY = 1e9
_MAX_CLIPPED_FRACTION = 0.05  # of the matched points may reach the edge of the warping window
_MAX_TEST_LENGTH = 800  # the surrogate test subsamples longer series, which bounds its work
_WIDTH_PER_STRIDE = 1.5  # slopes smoothed this much can be subsampled without aliasing


@dataclass(frozen=True, eq=False, repr=False)
class DelayEstimate:
    """The result of `estimate_delay`. Read `p_value` and `is_ambiguous` before `delay`.

    Attributes
    ----------
    delay : ndarray of shape (n,)
        For each point of x, the steps by which y follows it: negative where y leads, and NaN
        where the point is unmatched.
    p_value : float
        How often an unrelated series with the character of y matches x as well. Above 0.05,
        there is no evidence that the delay means anything.
    is_ambiguous : bool
        Whether the data cannot settle the delay: another one fits about as well, as with two
        sines, or it reaches half of the length.
    alignment : Alignment
        The warping path, on the original series. Its costs are those of the scaled slopes.

    Examples
    --------
    >>> time = np.arange(200)
    >>> estimate_delay(np.sin(time / 4), np.sin((time - 3) / 4)).is_ambiguous
    True
    """

    delay: np.ndarray
    p_value: float
    is_ambiguous: bool
    alignment: Alignment

    @property
    def median(self) -> float:
        """The median of `delay` over the matched points, or NaN if there are none."""
        matched = self.delay[~np.isnan(self.delay)]
        return float(np.median(matched)) if len(matched) else math.nan

    def __repr__(self) -> str:
        notes = ", ambiguous" * self.is_ambiguous
        notes += ", no evidence of a relation" * (self.p_value > SIGNIFICANCE_LEVEL)
        return f"DelayEstimate(median={self.median:g}, p_value={self.p_value:.3g}{notes})"


def estimate_delay(
    x: ArrayLike,
    y: ArrayLike,
    max_delay: int | None = None,
    *,
    n_surrogates: int = 199,
    random_state: int | np.random.Generator | None = 0,
) -> DelayEstimate:
    """Estimate the delay of y behind x at each point, and test whether they are related.

    It aligns smoothed, locally scaled slopes, with a penalty and open ends. So units, linear
    trends and the heights of peaks do not count, but y must rise where x rises: negate it if not.
    The time is at worst quadratic in the length.

    Parameters
    ----------
    x : array-like of shape (n,) or (n, n_channels)
    y : array-like of shape (m,) or (m, n_channels)
        Series of at least 16 points, with the same start time and the same time step.
    max_delay : int, optional
        A strict upper bound on the absolute delay. A delay that runs along it raises
        `ValueError`. By default, and at most, half of the shorter length.
    n_surrogates : int, default=199
        The number of surrogates in each of two tests, by random phases and by permuted blocks.
        The larger p-value is returned, and it is at least `1 / (1 + n_surrogates)`.
    random_state : int, Generator or None, default=0
        Seeds the surrogates. The delay does not depend on it.

    Returns
    -------
    DelayEstimate

    Examples
    --------
    >>> walk = np.random.default_rng(0).normal(size=307).cumsum()
    >>> estimate_delay(walk[7:], 10 * walk[:-7])
    DelayEstimate(median=7, p_value=0.005)
    """
    x, y, _ = validate_pair(x, y, validate_options({"channels_first": False}).with_nan_disallowed)
    if x.ndim == 2 and x.shape[1] > max(len(x), len(y)):
        raise ValueError(
            f"x has shape {x.shape}, which is more channels than points. A series is "
            "(time, channels): transpose x and y, or select fewer channels."
        )
    n_surrogates = check_integer(n_surrogates, "n_surrogates", 1)
    rng, length = np.random.default_rng(random_state), min(len(x), len(y))
    if length < MIN_LENGTH:
        raise ValueError(
            f"A delay needs at least {MIN_LENGTH} points in each series, but x has {len(x)} and "
            f"y has {len(y)}."
        )
    radius = length // 2
    if max_delay is not None:
        radius = min(check_integer(max_delay, "max_delay", 1), radius)

    # No delay reaches the rest of a longer series, which must not set the trend or the smoothing.
    pair = detrend(x[: length + length // 2]), detrend(y[: length + length // 2])
    width = max(_select_smoothing_width(series, min_width=len(series) / 150) for series in pair)
    alignment = _refine_alignment(*pair, _search_delays(*pair, width, radius), width)
    x_features, y_features = (_compute_features(series, width) for series in pair)
    warped_features = replace(alignment, x=x_features, y=y_features).warp()
    alignment = replace(alignment, x=x.copy(), y=y.copy())
    delay = alignment.warp(values=np.arange(len(y))) - np.arange(len(x))
    is_clipped = np.abs(delay) >= radius
    exceeds_radius = is_clipped.sum() > _MAX_CLIPPED_FRACTION * np.isfinite(delay).sum()
    if exceeds_radius and radius == max_delay:
        raise ValueError(
            f"The delay reaches max_delay={max_delay} at {is_clipped.sum()} of {len(x)} points, so "
            "it is larger or the series are unrelated. Increase max_delay, or omit it."
        )
    delay[is_clipped] = np.nan

    is_ambiguous = exceeds_radius or _has_alternative(x_features, warped_features)
    if max_delay is None and not np.any(np.abs(delay) >= length // 4):
        radius = length // 4  # a narrower window gives the surrogates fewer chance matches
    p_value = _compute_p_value(*pair, width, radius, n_surrogates, rng)
    return DelayEstimate(delay, p_value, bool(is_ambiguous), alignment)


def detrend(series: np.ndarray) -> np.ndarray:
    """Subtract each channel's least-squares line and z-normalize, as `(time, channels)`."""
    points = znormalize(series.reshape(len(series), -1), axis=0)
    time = znormalize(np.arange(len(points)))[:, None]
    residuals = points - time * np.mean(time * points, axis=0)
    return znormalize(residuals * (residuals.std(axis=0) > 1e-9), axis=0)  # not rounding errors


def _compute_gaussian_gain(length: int, width: float) -> np.ndarray:
    return np.exp(-2 * (np.pi * np.fft.rfftfreq(length) * width) ** 2)


def smooth(values: np.ndarray, width: float) -> np.ndarray:
    """Convolve `(..., time, channels)` with a Gaussian of standard deviation `width`."""
    length, margin = values.shape[-2], math.ceil(4 * width)
    size = 2 ** math.ceil(math.log2(length + 2 * margin))
    spectrum = np.fft.rfft(_pad(values, margin, size, "symmetric"), axis=-2)
    smoothed = np.fft.irfft(spectrum * _compute_gaussian_gain(size, width)[:, None], axis=-2)
    return smoothed[..., margin : margin + length, :]


def _pad(values: np.ndarray, margin: int, size: int, mode: Any = "constant") -> np.ndarray:
    """Pad `(..., time, channels)` to `size` points, with `margin` of them at the start."""
    time_padding = margin, size - margin - values.shape[-2]
    return np.pad(values, [*[(0, 0)] * (values.ndim - 2), time_padding, (0, 0)], mode)


def _select_smoothing_width(series: np.ndarray, min_width: float) -> float:
    """Widen the Gaussian to `min_width` and until it suppresses noise, unless it removes signal."""
    length = len(series)
    power = np.mean(np.abs(np.fft.rfft(np.vstack([series, series[::-1]]), axis=0)) ** 2, axis=1)
    noise_power = power[length // 2 :].mean()  # white noise, estimated at the high frequencies
    signal_power, width = power - noise_power, 1.0
    is_white = signal_power.sum() < 3 * power.sum() / math.sqrt(length)
    while width < length / 30 and not is_white:
        gain = _compute_gaussian_gain(2 * length, width) ** 2
        slope_gain = gain * np.arange(length + 1.0) ** 2
        is_noisy = noise_power * slope_gain.sum() > 0.03 * (slope_gain @ power)
        loses_signal = gain @ signal_power <= 0.8 * signal_power.sum()
        if loses_signal or (width >= min_width and not is_noisy):
            break
        width *= 1.2
    return width


def _compute_slopes(series: np.ndarray, width: float) -> np.ndarray:
    slopes = np.gradient(smooth(series, width), axis=0)
    return slopes - np.median(slopes, axis=0)


def _scale_locally(slopes: np.ndarray) -> np.ndarray:
    """Divide by the local root mean square, so that a small peak counts as much as a large one."""
    *_, length, channel_count = slopes.shape
    power = slopes**2
    floor = 0.02 * power.mean(axis=-2, keepdims=True) + 1e-30  # flat parts are not amplified
    return slopes / np.sqrt(channel_count * (smooth(power, length / 20) + floor))


def _compute_features(series: np.ndarray, width: float) -> np.ndarray:
    return _scale_locally(_compute_slopes(series, width))


def _make_options(radius: int, penalty: float) -> dict[str, Any]:
    return _OPTIONS | {"window": radius, "open_ends": radius, "penalty": penalty}


def _search_delays(x: np.ndarray, y: np.ndarray, width: float, radius: int) -> np.ndarray:
    """Return the approximate delay of each link, from subsampled features.

    Free open ends would reward a large delay for the points that it leaves out. With zero
    padding every point is charged, so of two equally good delays the smaller one wins.
    """
    stride = max(1, int(width / _WIDTH_PER_STRIDE))
    x, y = (_compute_features(series, width)[::stride] for series in (x, y))
    radius = math.ceil(radius / stride)
    size = max(len(x), len(y)) + 2 * radius
    options = _make_options(radius, _SEARCH_PENALTY)
    i, j = dtw(_pad(x, radius, size), _pad(y, radius, size), **options).path.T - radius
    return stride * (j - i)[(i >= 0) & (i < min(len(x), len(y)))]


def _refine_alignment(x: np.ndarray, y: np.ndarray, delays: np.ndarray, width: float) -> Alignment:
    """Align at full resolution near `delays`, at a constant delay unless a drift fits better."""
    shift = int(np.median(delays))
    radius = int(np.abs(delays - shift).max() + 2 * width)
    drifting = _align_overlap(x, y, shift, radius, width, _REFINEMENT_PENALTY)
    constant = _align_overlap(x, y, shift, radius, width, _PROHIBITIVE_PENALTY)
    if constant.distance > 1.25 * drifting.distance:  # a smaller saving is fitted noise
        return drifting
    if width < 8:
        return constant
    # Wide smoothing blurs the last few steps of the delay, which finer detail can settle.
    fine_width = max(_select_smoothing_width(series, min_width=1) for series in (x, y))
    i, j = constant.path[0].tolist()
    return _align_overlap(x, y, j - i, int(width / 8), fine_width, _PROHIBITIVE_PENALTY)


def _align_overlap(
    x: np.ndarray, y: np.ndarray, shift: int, radius: int, width: float, penalty: float
) -> Alignment:
    """Align the parts that overlap at delay `shift`, whose features share their edge effects."""
    x_start, y_start = max(-shift, 0), max(shift, 0)
    length = min(len(x) - x_start, len(y) - y_start)
    alignment = dtw(
        _compute_features(detrend(x[x_start : x_start + length]), width),
        _compute_features(detrend(y[y_start : y_start + length]), width),
        **_make_options(min(radius, length // 3), penalty),
    )
    return replace(alignment, path=alignment.path + np.array([x_start, y_start]))


def _has_alternative(x: np.ndarray, warped_y: np.ndarray) -> bool:
    """Return whether a separate range of shifts of the path fits about as well as no shift."""
    is_matched = ~np.isnan(warped_y[:, 0])
    x, y = x[is_matched], warped_y[is_matched]
    size, shifts = 2 * len(x), np.arange(-(len(x) // 2), len(x) // 2 + 1)

    def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        spectrum = np.fft.rfft(a, size, axis=0).conj() * np.fft.rfft(b, size, axis=0)
        return np.fft.irfft(spectrum.sum(axis=1))[shifts]

    ones = np.ones_like(x)
    energy = correlate(x**2, ones) + correlate(ones, y**2)
    mismatch = 1 - 2 * correlate(x, y) / np.maximum(energy, 1e-9)  # 0 if equal, 1 if unrelated
    is_good_fit = mismatch <= 1.5 * mismatch[shifts == 0] + 0.02
    return bool(is_good_fit[0] or np.count_nonzero(np.diff(is_good_fit)) != 2)


def _compute_p_value(
    x: np.ndarray, y: np.ndarray, width: float, radius: int, count: int, rng: np.random.Generator
) -> float:
    """Rank the distance from x to y among those to `count` surrogates of y, of each kind."""
    length = min(len(x), len(y))
    stride = max(int(width / _WIDTH_PER_STRIDE), math.ceil(length / _MAX_TEST_LENGTH))
    width, radius = max(width, stride / _WIDTH_PER_STRIDE), math.ceil(radius / stride)
    x_slopes, y_slopes = (_compute_slopes(series[:length], width)[::stride] for series in (x, y))
    y_features = _scale_locally(y_slopes)
    cut_weights = 1 / (smooth(y_features**2, 2).sum(axis=1) + 0.05)  # prefer cuts between peaks
    candidates = np.concatenate(
        [
            y_features[None],
            _scale_locally(make_phase_surrogates(y_slopes, count, rng)),
            make_block_surrogates(y_features, count, cut_weights, rng),
        ]
    )
    size = len(y_features) + 2 * radius
    (distances,) = pairwise(
        [_pad(_scale_locally(x_slopes), radius, size)],
        _pad(candidates, radius, size),
        n_jobs=1,
        progress=False,
        **_make_options(radius, _SEARCH_PENALTY),
    )
    distances -= np.sum(candidates**2, axis=(1, 2))  # a flatter candidate is not a better match
    as_close_counts = np.sum(distances[1:].reshape(2, count) <= distances[0] + 1e-9, axis=1)
    return (1 + int(as_close_counts.max())) / (1 + count)
