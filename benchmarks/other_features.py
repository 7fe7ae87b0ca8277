"""Benchmark cases for the soft barycenter and for audio, whose peers use other approximations."""

import io
from collections.abc import Iterator
from functools import partial

import librosa
import numpy as np
from scipy import signal
from scipy.io import wavfile
from tslearn.barycenters import softdtw_barycenter

import dtwlib
from dtwlib import audio, datasets
from dtwlib.audio import FRAME, HOP, RATE

from .cases import SQUARED_COST, BenchmarkCase

MAX_BARYCENTER_ITERATIONS = 50  # tslearn's default


def make_soft_barycenter_case(dataset_name: str, series_count: int) -> BenchmarkCase:
    """Build the case that runs until it reaches the objective at which tslearn stops."""
    X = np.array(datasets.load(dataset_name).train[:series_count])
    initial = X.mean(axis=0)
    peer_call = partial(softdtw_barycenter, X, init=initial[:, None])
    dtwlib_call = partial(dtwlib.barycenter, X, gamma=1, initial=initial, **SQUARED_COST)

    def compute_objective(average: np.ndarray) -> float:
        return sum(dtwlib.soft_dtw(average, x, **SQUARED_COST).distance for x in X)

    def check_objective(peer_average: np.ndarray, average: np.ndarray) -> None:
        assert compute_objective(average) <= compute_objective(peer_average)

    target, iterations = compute_objective(peer_call()), 1
    while iterations < MAX_BARYCENTER_ITERATIONS:
        if compute_objective(dtwlib_call(iterations=iterations)) <= target:
            break
        iterations += 1
    return BenchmarkCase(
        f"soft barycenter to tslearn's objective, {series_count} series, n = {X.shape[1]}",
        partial(dtwlib_call, iterations=iterations),
        {"tslearn": peer_call},
        check_objective,
    )


def make_read_wav_case(sound: np.ndarray, channel_count: int) -> BenchmarkCase:
    """Build the case that decodes, downmixes and resamples `sound` from 16 bits at 44.1 kHz."""
    samples = np.outer(signal.resample_poly(sound, 44_100, RATE), [0.5, 0.3][:channel_count])
    wavfile.write(file := io.BytesIO(), 44_100, (samples * 2**15).astype(np.int16))
    content = file.getvalue()

    def check_samples(expected: np.ndarray, actual: np.ndarray) -> None:
        """Allow for the two low-pass filters, which differ just below 8 kHz."""
        assert np.linalg.norm(actual - expected) < 0.01 * np.linalg.norm(expected)

    layout = "mono" if channel_count == 1 else "stereo"
    return BenchmarkCase(
        f"read_wav, {len(sound) // RATE} s of {layout} at 44.1 kHz",
        partial(audio.read_wav, content),
        {"librosa": lambda: librosa.load(io.BytesIO(content), sr=RATE, dtype=float)[0]},
        check_samples,
    )


def make_features_case(sound: np.ndarray) -> BenchmarkCase:
    """Build the case for MFCCs. Only dtwlib is timed with its cepstral mean normalization."""
    centered = sound - sound.mean()

    def compute_librosa_mfcc() -> np.ndarray:
        power = librosa.feature.melspectrogram(
            y=centered, sr=RATE, n_fft=FRAME, hop_length=HOP,
            n_mels=40, htk=True, norm=None, dtype=float,
        )  # fmt: skip
        decibels = librosa.power_to_db(power, ref=np.max, top_db=60)
        return librosa.feature.mfcc(S=decibels, n_mfcc=13).T

    def check_constant_offset(expected: np.ndarray, actual: np.ndarray) -> None:
        np.testing.assert_allclose(actual - actual[0], expected - expected[0], 1e-9, 1e-7)

    return BenchmarkCase(
        f"features, {len(sound) // RATE} s of speech",
        partial(audio.features, sound),
        {"librosa": compute_librosa_mfcc},
        check_constant_offset,
    )


def make_pitch_case(sound: np.ndarray) -> BenchmarkCase:
    """Build the case for YIN, with the same range and threshold, and an even segment length."""
    peer_call = partial(
        librosa.yin, sound, fmin=60, fmax=400, sr=RATE,
        frame_length=FRAME + RATE // 60 + 2, hop_length=HOP, trough_threshold=0.2,
    )  # fmt: skip

    def check_voiced_frames(expected: np.ndarray, actual: np.ndarray) -> None:
        """librosa interpolates between lags, and gives a pitch for unvoiced frames too."""
        is_voiced = ~np.isnan(actual)
        assert is_voiced.mean() > 0.25
        assert np.isclose(actual, expected, rtol=0.05)[is_voiced].mean() > 0.9

    return BenchmarkCase(
        f"pitch, {len(sound) // RATE} s of speech",
        partial(audio.pitch, sound),
        {"librosa": peer_call},
        check_voiced_frames,
    )


def generate_cases() -> Iterator[BenchmarkCase]:
    yield make_soft_barycenter_case("ECG200", 20)
    yield make_soft_barycenter_case("Trace", 10)
    speech = datasets.load_speech("sentence 2").sound
    short_sound, long_sound = (np.resize(speech, seconds * RATE) for seconds in (3, 60))
    yield make_read_wav_case(short_sound, 1)
    yield make_read_wav_case(long_sound, 2)
    for make_case in make_features_case, make_pitch_case:
        yield from map(make_case, (short_sound, long_sound))
