"""Band-limited resampling by overlap-save: short FFTs, which fit in the cache."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

BLOCK_SECONDS = 2  # at least this much is read at a time
TRANSITION_HZ = 100  # the gain falls from 1 to 0 over this width, below the Nyquist frequency
MARGIN_HZ = 25  # a margin lasts at least 1 / 25 s, which holds the filter's impulse response
SEGMENT_MARGINS = 16  # the length of a segment. An FFT wraps around in its first and last margin


def split_segments(samples: np.ndarray, size: int, hop: int) -> np.ndarray:
    """Return a read-only view whose rows are the segments of `size` samples, `hop` apart."""
    # `sliding_window_view` first makes a row for every sample, which overflows a 32-bit size.
    shape, (stride,) = ((len(samples) - size) // hop + 1, size), samples.strides
    return as_strided(samples, shape, (hop * stride, stride), writeable=False)


def resample_blocks(
    read: Callable[[int, int], np.ndarray], sample_count: int, rate: int, new_rate: int
) -> np.ndarray:
    """Resample a signal one block at a time, where `read(start, stop)` returns a slice of it."""
    margin_hz = math.gcd(rate, new_rate, MARGIN_HZ)  # so a margin is whole samples at both rates
    margin, new_margin = rate // margin_hz, new_rate // margin_hz
    hop = (SEGMENT_MARGINS - 2) * margin
    block_size = hop * math.ceil(BLOCK_SECONDS * rate / hop)
    gain = _compute_gain(min(rate, new_rate) / 2, margin_hz / SEGMENT_MARGINS) * (new_rate / rate)

    output = np.empty(max(1, round(sample_count * new_rate / rate)))
    for start in range(0, sample_count, block_size):
        stop = min(start + block_size, sample_count)
        if rate == new_rate:
            output[start:stop] = read(start, stop)
            continue
        padded = np.zeros(hop * math.ceil((stop - start) / hop) + 2 * margin)
        samples = read(max(0, start - margin), stop + margin)
        padded[max(0, margin - start) :][: len(samples)] = samples
        spectra = np.fft.rfft(split_segments(padded, SEGMENT_MARGINS * margin, hop))
        segments = np.fft.irfft(spectra[:, : len(gain)] * gain, SEGMENT_MARGINS * new_margin)
        resampled = segments[:, new_margin:-new_margin].ravel()
        target = output[start // margin * new_margin :][: len(resampled)]
        target[:] = resampled[: len(target)]
    return output


@lru_cache(maxsize=4)
def _compute_gain(nyquist_hz: float, spacing_hz: float) -> np.ndarray:
    """Return a low-pass filter's gain below `nyquist_hz`. A smooth cutoff rings only briefly."""
    ramp = (nyquist_hz - np.arange(0, nyquist_hz, spacing_hz)) / TRANSITION_HZ
    return np.sin(np.pi / 2 * np.minimum(ramp, 1)) ** 2
