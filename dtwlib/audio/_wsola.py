"""Time-scale modification by waveform-similarity overlap-add (WSOLA), which preserves pitch."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ._features import HOP, MIN_PITCH_HZ, make_hann_window
from ._wav import RATE, validate_sound

SEGMENT_SIZE = 480  # 30 ms: a few pitch periods, and shorter than a vowel
SEARCH_RADIUS = RATE // MIN_PITCH_HZ // 2  # half the longest period each way covers every phase
# The output may reach the larger of these limits.
MAX_OUTPUT_SECONDS = 600
MAX_STRETCH_FACTOR = 10


def retime(sound: ArrayLike, time_map: ArrayLike, length: int | None = None) -> np.ndarray:
    """Warp a sound's time axis without changing its pitch, by WSOLA.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)
    time_map : array-like of shape (n_knots, 2)
        Rows of (output time, time in `sound`), in frames, with both columns strictly increasing.
        ``dtw(features(a), features(b)).time_map()`` gives `b` the timing of `a`.
    length : int, optional
        The output length in samples. By default the output ends at the last row of `time_map`.
        The limit is 600 seconds or 10 times the length of `sound`, whichever is larger.

    Returns
    -------
    ndarray of shape (length,)

    Examples
    --------
    >>> tone = np.sin(np.arange(RATE) / 20)
    >>> len(retime(tone, [(0, 0), (200, 100)])) / RATE
    2.0
    """
    samples = validate_sound(sound)
    output_times, input_times = _validate_time_map(time_map, len(samples))
    length = _validate_length(length, output_times[-1], len(samples))
    hop, padding = SEGMENT_SIZE // 2, 2 * SEGMENT_SIZE + SEARCH_RADIUS
    padded = np.pad(samples, padding)
    output_centers = np.arange(0, length + hop, hop)
    # Interpolating the offset extrapolates the map with slope 1.
    offsets = np.interp(output_centers, output_times, input_times - output_times)
    input_centers = (output_centers + offsets).round().clip(-hop, len(samples) + hop).astype(int)
    starts = input_centers + padding - hop

    output, window = np.zeros(output_centers[-1] + SEGMENT_SIZE), make_hann_window(SEGMENT_SIZE)
    continuation = starts[0]  # where the input continues from the previous segment
    for index, start in zip(output_centers, starts, strict=True):
        start += _find_best_shift(padded, start, padded[continuation : continuation + SEGMENT_SIZE])
        output[index : index + SEGMENT_SIZE] += window * padded[start : start + SEGMENT_SIZE]
        continuation = start + hop
    return output[hop : hop + length]


def _find_best_shift(sound: np.ndarray, start: int, target: np.ndarray) -> int:
    """Return the shift from `start` that maximizes normalized cross-correlation with `target`."""
    region = sound[start - SEARCH_RADIUS : start + SEARCH_RADIUS + SEGMENT_SIZE]
    cumulative_energy = np.cumulative_sum(region**2, include_initial=True)
    energy = cumulative_energy[SEGMENT_SIZE:] - cumulative_energy[:-SEGMENT_SIZE]
    cross_correlation = np.correlate(region, target) / np.sqrt(np.where(energy > 0, energy, 1))
    return int(cross_correlation.argmax()) - SEARCH_RADIUS if cross_correlation.any() else 0


def _validate_length(length: int | None, map_end: float, sample_count: int) -> int:
    """Return the output length in samples, which defaults to `map_end`."""
    max_length = max(MAX_OUTPUT_SECONDS * RATE, MAX_STRETCH_FACTOR * sample_count)
    limit = f"the larger of {MAX_OUTPUT_SECONDS} s and {MAX_STRETCH_FACTOR} times len(sound)"
    if length is None:
        if not 0 <= map_end <= max_length:
            raise ValueError(
                f"time_map ends at output frame {map_end / HOP:g}, outside 0 to "
                f"{max_length // HOP} ({limit}). Its unit is frames of {HOP} samples."
            )
        return round(map_end)
    if not isinstance(length, Integral) or not 0 <= length <= max_length:
        raise ValueError(
            f"length must be an integer from 0 to {max_length} samples ({limit}), not {length!r}."
        )
    return int(length)


def _validate_time_map(time_map: ArrayLike, sample_count: int) -> np.ndarray:
    """Return the output times and the input times in samples, in shape (2, n_knots)."""
    knots = np.asarray(time_map, dtype=float)
    if knots.ndim != 2 or knots.shape[1] != 2 or len(knots) == 0:
        raise ValueError(
            f"time_map must have rows of (output time, input time), not shape {knots.shape}."
        )
    if not (np.isfinite(knots).all() and (np.diff(knots, axis=0) > 0).all()):
        raise ValueError(
            "Both columns of time_map must be finite and strictly increasing. "
            "Pass Alignment.time_map(), not Alignment.path."
        )
    if knots[-1, 1] > sample_count / HOP + 1:
        raise ValueError(
            f"time_map ends at input frame {knots[-1, 1]:g}, but sound ends at frame "
            f"{sample_count // HOP}. Its second column is the time in sound, in frames: "
            "check that sound is not the other recording."
        )
    return HOP * knots.T
