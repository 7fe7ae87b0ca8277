"""Short-time features: spectrogram, mel spectrogram, MFCCs and YIN pitch, one row per frame."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ._resampling import split_segments
from ._wav import RATE, validate_sound

FRAME = 400  # frame length in samples: 25 ms
HOP = 160  # hop length in samples: 10 ms
MEL_BAND_COUNT = 40
DYNAMIC_RANGE_DB = 60  # power is clipped this far below its maximum
MIN_PITCH_HZ, MAX_PITCH_HZ = 60, 400
YIN_THRESHOLD = 0.2
FRAMES_PER_BLOCK = 128
TRIM_MARGIN = RATE // 5  # in samples: keeps a quiet consonant before the first vowel


def frames(sound: ArrayLike, size: int = FRAME) -> np.ndarray:
    """Split a sound into overlapping frames, with zero padding at both ends.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)
    size : int, default=400
        The frame length in samples.

    Returns
    -------
    ndarray of shape (n_frames, size)
        Read-only. Frame `i` is centered on sample ``i * HOP``, so `n_frames` is
        ``n_samples // HOP + 1``.

    Examples
    --------
    >>> frames(np.zeros(RATE)).shape
    (101, 400)
    """
    padded = np.pad(validate_sound(sound), (size // 2, size - size // 2))
    return split_segments(padded, size, HOP)


def _map_blocks(function: Callable[[np.ndarray], np.ndarray], segments: np.ndarray) -> np.ndarray:
    """Apply `function` to a few rows at a time, so that its temporary arrays fit in the cache."""
    starts = range(0, len(segments), FRAMES_PER_BLOCK)
    return np.concatenate([function(segments[k : k + FRAMES_PER_BLOCK]) for k in starts])


def make_hann_window(size: int) -> np.ndarray:
    """Return the periodic Hann window. Copies that overlap by half sum to 1."""
    return np.sin(np.pi * np.arange(size) / size) ** 2


_WINDOW = make_hann_window(FRAME)


def spectrogram(sound: ArrayLike) -> np.ndarray:
    """Compute the power spectrum of each Hann-windowed frame.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_frames, 201)
        The power at 0, 40, 80, ... 8,000 Hz.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)
    >>> 40 * int(spectrogram(tone)[50].argmax())
    440
    """
    return _map_blocks(_compute_power_spectra, frames(sound))


def _compute_power_spectra(segments: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(segments * _WINDOW)
    return spectrum.real**2 + spectrum.imag**2


def mel_spectrogram(sound: ArrayLike) -> np.ndarray:
    """Compute each frame's power in 40 bands that are evenly spaced on the mel scale.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_frames, 40)
        Decibels relative to the maximum, from -60 to 0.

    Examples
    --------
    >>> decibels = mel_spectrogram(np.sin(np.arange(RATE)))
    >>> print(decibels.shape, decibels.min(), decibels.max())
    (101, 40) -60.0 0.0
    """
    filters = _build_mel_filterbank().T
    power = _map_blocks(lambda block: _compute_power_spectra(block) @ filters, frames(sound))
    return 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-DYNAMIC_RANGE_DB / 10)))


def mfcc(sound: ArrayLike, count: int = 13) -> np.ndarray:
    """Compute mel-frequency cepstral coefficients: the DCT of the mel spectrogram.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)
    count : int, default=13
        The number of coefficients, from 1 to 40.

    Returns
    -------
    ndarray of shape (n_frames, count)
        Column 0 is the frame's level, column 1 its spectral tilt, and later ones finer detail.

    Examples
    --------
    >>> mfcc(np.sin(np.arange(RATE)), count=20).shape
    (101, 20)
    """
    if count not in range(1, MEL_BAND_COUNT + 1):
        raise ValueError(f"count must be an integer from 1 to {MEL_BAND_COUNT}, not {count!r}.")
    band_centers = np.arange(MEL_BAND_COUNT) + 0.5
    dct_basis = np.cos(np.pi * np.outer(band_centers, np.arange(count)) / MEL_BAND_COUNT)
    return mel_spectrogram(sound) @ (dct_basis / np.linalg.norm(dct_basis, axis=0))


def features(sound: ArrayLike) -> np.ndarray:
    """Compute a series to align: 13 MFCCs per frame, with cepstral mean normalization.

    A microphone, room or voice adds a nearly constant offset to every frame, which subtracting
    the mean removes. The mean excludes frames more than 20 dB below the loudest, so that it does
    not depend on the pauses.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_frames, 13)

    Examples
    --------
    >>> features(np.sin(np.arange(RATE))).shape
    (101, 13)
    """
    samples = validate_sound(sound)
    centered = samples - samples.mean()
    coefficients, power = mfcc(centered), _compute_frame_power(centered)
    return coefficients - coefficients[power >= power.max() / 100].mean(axis=0)


def trim(sound: ArrayLike) -> np.ndarray:
    """Remove leading and trailing silence or stationary noise, keeping 0.2 s at each end.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_trimmed_samples,)

    Examples
    --------
    >>> round(len(trim(np.pad(np.sin(np.arange(RATE)), 3 * RATE))) / RATE, 1)
    1.4
    """
    samples = validate_sound(sound)
    power = _compute_frame_power(samples - samples.mean())
    threshold = np.clip(4 * np.percentile(power, 10), power.max() / 1000, power.max() / 10)
    first, last = HOP * np.flatnonzero(power >= threshold)[[0, -1]]
    return samples[max(0, first - TRIM_MARGIN) : last + TRIM_MARGIN]


def pitch(sound: ArrayLike) -> np.ndarray:
    """Estimate each frame's fundamental frequency, as in YIN.

    The period is the first lag at which the normalized difference function has a local minimum
    below 0.2.

    Parameters
    ----------
    sound : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_frames,)
        The pitch in Hz, from 60 to 400, or NaN where the frame is not periodic.

    Examples
    --------
    >>> round(float(np.nanmedian(pitch(np.sin(2 * np.pi * 125 * np.arange(RATE) / RATE)))))
    125
    """
    return _map_blocks(_estimate_pitch, frames(sound, FRAME + RATE // MIN_PITCH_HZ + 1))


def _estimate_pitch(segments: np.ndarray) -> np.ndarray:
    """Return the pitch of each segment's first frame. The rest of the segment holds its lags."""
    differences = _compute_lag_differences(segments)
    min_lag, lags = RATE // MAX_PITCH_HZ, np.arange(1, differences.shape[1] + 1)
    # Divide by the cumulative mean. Silence gives 0 / 0, and so no pitch.
    with np.errstate(invalid="ignore"):
        normalized = differences * lags / differences.cumsum(axis=1)
    current, following = normalized[:, :-1], normalized[:, 1:]
    is_minimum = (current < YIN_THRESHOLD) & (current <= following) & (lags[:-1] >= min_lag)
    return np.where(is_minimum.any(axis=1), RATE / lags[is_minimum.argmax(axis=1)], np.nan)


def _compute_lag_differences(segments: np.ndarray) -> np.ndarray:
    """Return YIN's squared difference between each segment's first frame and its lags 1, 2, ..."""
    segments = segments - segments[:, :1]  # so that a constant segment is exactly 0
    size, lag_count = 768, segments.shape[1] - FRAME  # a fast FFT size above the segment length
    spectrum = np.fft.rfft(segments, size) * np.fft.rfft(segments[:, :FRAME], size).conj()
    correlation = np.fft.irfft(spectrum, size)[:, 1 : lag_count + 1]
    energy = np.square(segments).cumsum(axis=1)
    total = energy[:, FRAME - 1, None] + energy[:, FRAME:] - energy[:, :lag_count]
    differences = total - 2 * correlation
    return np.where(differences > 1e-12 * energy[:, -1:], differences, 0)  # below is FFT rounding


def _compute_frame_power(centered: np.ndarray) -> np.ndarray:
    """Return the variance of each frame of a sound whose mean is 0."""
    segments = frames(centered)
    means = np.vecdot(segments, np.ones(FRAME)) / FRAME  # faster than `sum`
    return np.maximum(np.vecdot(segments, segments) / FRAME - means**2, 0)


@cache
def _build_mel_filterbank() -> np.ndarray:
    """Return triangular filters evenly spaced on the mel scale, in shape (n_bands, n_bins)."""
    edges = 700 * (np.geomspace(1, 1 + RATE / 2 / 700, MEL_BAND_COUNT + 2) - 1)
    frequencies = np.fft.rfftfreq(FRAME, 1 / RATE)
    return np.array(
        [np.interp(frequencies, edges[k : k + 3], [0, 1, 0]) for k in range(MEL_BAND_COUNT)]
    )
