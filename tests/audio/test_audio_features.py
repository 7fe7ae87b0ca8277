"""Audio features, against SciPy, tones of known pitch and a speech recognizer."""

import numpy as np
import pytest
from scipy import fft, signal

import dtwlib
from dtwlib import audio, datasets
from dtwlib.audio import HOP, RATE
from tests.audio.wav_files import make_voice, make_wav


def test_spectrogram_and_mfcc_match_scipy():
    sound = datasets.load_speech("ten of clubs").sound
    power = audio.spectrogram(sound)
    transform = signal.ShortTimeFFT.from_window("hann", RATE, 400, 400 - HOP)
    np.testing.assert_allclose(
        power, transform.spectrogram(sound, p0=0, p1=len(power)).T, atol=1e-9
    )
    expected = fft.dct(audio.mel_spectrogram(sound), norm="ortho")
    np.testing.assert_allclose(audio.mfcc(sound), expected[:, :13], atol=1e-9)


@pytest.mark.parametrize("band", [5, 20, 38])
def test_mel_spectrogram_peaks_in_band_of_tone(band):
    mel = (band + 1) / 41 * 2595 * np.log10(1 + 8000 / 700)
    tone = np.sin(2 * np.pi * 700 * (10 ** (mel / 2595) - 1) * np.arange(RATE) / RATE)
    assert audio.mel_spectrogram(tone)[50].argmax() == band


def test_features_ignore_volume_offset_and_silence_at_the_ends():
    sound = datasets.load_speech("synthetic 2").sound
    sound = sound - sound.mean()
    expected = audio.features(sound)
    np.testing.assert_allclose(audio.features(sound / 500 + 0.2), expected, atol=1e-6)
    np.testing.assert_allclose(
        audio.features(np.pad(sound, 200 * HOP))[200:-200], expected, atol=1e-6
    )


@pytest.mark.parametrize("sound", [np.zeros(999), [0.5], np.ones(50)], ids=["silent", "1", "flat"])
def test_features_and_retime_are_finite_for_constant_sound(sound):
    assert np.isfinite(audio.features(audio.trim(sound))).all()
    assert np.isfinite(audio.retime(sound, [(0, 0)], 500)).all()


@pytest.mark.parametrize("noise", [0, 0.003, 0.01])
def test_trim_keeps_speech_with_short_margins(noise):
    utterance = datasets.load_speech("sentence 2")
    padded = np.pad(utterance.sound, 2 * RATE)
    padded += np.random.default_rng(0).normal(0, noise, len(padded))
    trimmed = audio.trim(padded)
    start = np.flatnonzero(padded == trimmed[RATE])
    (start,) = [
        k - RATE for k in start if np.array_equal(padded[k - RATE :][: len(trimmed)], trimmed)
    ]
    speech_interval = utterance.estimated_times[[0, -1], [0, 1]] + 2
    margins = speech_interval[0] - start / RATE, (start + len(trimmed)) / RATE - speech_interval[1]
    assert min(margins) > 0 and max(margins) < 0.5


@pytest.mark.parametrize("frequency", [65, 110, 220, 380])
def test_pitch_matches_fundamental_frequency(frequency):
    assert np.nanmedian(audio.pitch(make_voice(frequency))) == pytest.approx(frequency, rel=0.01)


def test_pitch_is_nan_for_noise_and_silence():
    noise = np.random.default_rng(0).normal(size=RATE // 2)
    assert np.isnan(audio.pitch(np.pad(noise, RATE // 4))).all()


@pytest.mark.parametrize(
    ("sound", "message"),
    [("a.wav", "read_wav"), (np.zeros((9, 2)), "one channel"), ([], "shape"), ([np.nan], "NaN")],
)
def test_features_reject_invalid_sound(sound, message):
    with pytest.raises((TypeError, ValueError), match=message):
        audio.features(sound)


def test_features_align_noisy_stereo_recording_with_long_silences():
    real, synthetic = datasets.load_speech("sentence 2"), datasets.load_speech("synthetic 2")
    recording = signal.resample_poly(np.pad(real.sound, 2 * RATE), 441, 160)[:, None]
    recording = recording + np.random.default_rng(0).normal(0, 0.002, (len(recording), 2))
    sound = audio.trim(audio.read_wav(make_wav(recording, 44_100, "int24", extensible=True)))
    time_map = dtwlib.dtw(audio.features(synthetic.sound), audio.features(sound)).time_map()
    starts = np.interp(synthetic.known_times[:, 0], *(time_map.T * HOP / RATE))
    assert np.median(abs(np.diff(starts) - np.diff(real.estimated_times[:, 0]))) < 0.04


@pytest.mark.parametrize("length", [1, HOP - 1, HOP, 1000])
@pytest.mark.parametrize("size", [1, 400, 667])
def test_frames_match_slices(length, size):
    sound = np.arange(1.0, length + 1)
    padded = np.pad(sound, (size // 2, size))
    expected = [padded[start : start + size] for start in range(0, length + 1, HOP)]
    np.testing.assert_array_equal(audio.frames(sound, size), expected)
