"""WAV input and output, against SciPy and signals with known samples."""

import struct
import tracemalloc

import numpy as np
import pytest
from scipy.io import wavfile

from dtwlib import audio
from dtwlib.audio import RATE
from tests.audio.wav_files import make_chunk, make_voice, make_wav

SAMPLE_TYPES = ["int8", "int16", "int24", "int32", "float32", "float64"]


@pytest.mark.parametrize("sample_type", SAMPLE_TYPES)
@pytest.mark.parametrize("channel_count", [1, 2, 6])
@pytest.mark.parametrize("extensible", [False, True])
def test_read_wav_decodes_every_sample_type(sample_type, channel_count, extensible):
    content = make_wav(
        np.tile(make_voice()[:, None], channel_count), RATE, sample_type, extensible=extensible
    )
    tolerance = 2**-8 if sample_type == "int8" else 2**-16
    np.testing.assert_allclose(audio.read_wav(content), make_voice(), atol=tolerance)


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 48_000, 96_000, 192_000, 44_101])
def test_read_wav_resamples_every_rate(rate, tmp_path):
    wavfile.write(tmp_path / "voice.wav", rate, make_voice(seconds=1, rate=rate).astype("float32"))
    np.testing.assert_allclose(
        audio.read_wav(tmp_path / "voice.wav"), make_voice(seconds=1), atol=1e-5
    )


def test_read_wav_does_not_alias():
    time = np.arange(48_000) / 48_000
    tone = 0.5 * np.sin(2 * np.pi * 15_000 * time) * np.sin(np.pi * time)
    assert abs(audio.read_wav(make_wav(tone, 48_000))).max() < 1e-4


@pytest.mark.parametrize("options", [{"tagged": True}, {"size": 0}, {"size": 2**32 - 1}])
def test_read_wav_ignores_metadata_and_placeholder_size(options):
    expected = audio.read_wav(make_wav(make_voice()))
    assert np.array_equal(audio.read_wav(make_wav(make_voice(), **options)), expected)


def test_read_wav_drops_truncated_sample():
    assert (
        len(audio.read_wav(make_wav(make_voice(), sample_type="int24")[:-4]))
        == len(make_voice()) - 2
    )


@pytest.mark.parametrize(("right", "level"), [(0, 0.5), (-1, 1)], ids=["silent", "inverted"])
def test_read_wav_keeps_signal_with_silent_or_inverted_channel(right, level):
    sound = audio.read_wav(make_wav(np.outer(make_voice(), [1, right]), sample_type="float64"))
    np.testing.assert_allclose(sound, level * make_voice(), atol=1e-12)


@pytest.mark.parametrize(
    ("format_tag", "data", "levels"),
    [(7, [0x00, 0x80, 0xFF, 0xFE], [-32124, 32124, 0, 8]), (6, [0x2A, 0xD5], [-32256, 8])],
    ids=["mu-law", "A-law"],
)
def test_read_wav_decodes_g711_levels(format_tag, data, levels):
    format_chunk = make_chunk(b"fmt ", struct.pack("<HHIIHH", format_tag, 1, RATE, RATE, 1, 8))
    content = make_chunk(b"RIFF", b"WAVE" + format_chunk + make_chunk(b"data", bytes(data)))
    assert (audio.read_wav(content) * 2**15).tolist() == levels


VALID_WAV = make_wav(make_voice())


INVALID_FILES = {
    "empty": (b"", "not a WAV file"),
    "renamed m4a": (b"\0\0\0\x20ftypM4A " + bytes(99), "not a WAV file"),
    "other RIFF": (VALID_WAV.replace(b"WAVE", b"WEBP"), "not a WAV file"),
    "truncated header": (VALID_WAV[:38], "corrupt"),
    "no channels": (VALID_WAV[:22] + b"\0\0" + VALID_WAV[24:], "0 channels"),
    "rate of 1": (make_wav(make_voice(), rate=1), "at 1 Hz"),
    "ADPCM": (VALID_WAV[:20] + b"\x11\0" + VALID_WAV[22:], "compressed"),
    "no samples": (make_wav([]), "no samples"),
    "NaN": (make_wav([0, np.nan], sample_type="float32"), "NaN or infinite"),
    "too long": (make_wav(np.zeros(RATE + 1)), r"\(1.1 s\) exceeds max_seconds=1"),
}


@pytest.mark.parametrize("case", INVALID_FILES)
def test_read_wav_rejects_invalid_file(case):
    content, message = INVALID_FILES[case]
    with pytest.raises(ValueError, match=message):
        audio.read_wav(content, max_seconds=1)


def test_write_wav_scales_loud_sound_without_clipping(tmp_path):
    audio.write_wav(tmp_path / "loud.wav", 5 * make_voice())
    rate, samples = wavfile.read(tmp_path / "loud.wav")
    assert rate == RATE
    np.testing.assert_allclose(samples / 2**15, make_voice() / abs(make_voice()).max(), atol=1e-4)


@pytest.mark.parametrize("size", [0, 2**32 - 1])
@pytest.mark.parametrize(
    "metadata", [make_chunk(b"LIST", b"INFOodd"), make_chunk(b"id3 ", bytes(500))]
)
def test_read_wav_rejects_empty_data_chunk_before_metadata(size, metadata):
    content = make_chunk(b"RIFF", make_wav([], size=size)[8:] + metadata)
    with pytest.raises(ValueError, match="no samples"):
        audio.read_wav(content)


def test_read_wav_keeps_samples_that_spell_chunk_id():
    samples = np.r_[np.frombuffer(b"LIST", "<i2"), np.full(99, 300)] / 2**15
    np.testing.assert_array_equal(audio.read_wav(make_wav(samples, size=0)), samples)


@pytest.mark.parametrize(
    ("correlation", "sign"), [(0.9, 1), (-0.009, 1), (-0.3, 1), (-0.7, 1), (-0.9, -1), (-0.999, -1)]
)
def test_read_wav_inverts_only_strongly_anticorrelated_channel(correlation, sign):
    phase = 2 * np.pi * 200 * np.arange(3 * RATE) / RATE
    left, right = 0.5 * np.sin(phase), 0.2 * np.sin(phase + np.arccos(correlation)) + 0.3
    actual = audio.read_wav(make_wav(np.c_[left, right], sample_type="float64"))
    np.testing.assert_allclose(actual, (left + sign * right) / 2, atol=1e-12)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize("seconds", [10, 10.5, 21.25])
def test_read_wav_is_continuous_across_blocks(rate, seconds):
    content = make_wav(make_voice(113.7, seconds, rate), rate, "float32")
    np.testing.assert_allclose(audio.read_wav(content), make_voice(113.7, seconds), atol=1e-5)


def test_read_wav_workspace_does_not_grow_with_duration():
    workspace_sizes = []
    for seconds in 30, 120:
        content = make_wav(np.zeros((seconds * 8_000, 2)), 8_000)
        tracemalloc.start()
        sound = audio.read_wav(content)
        workspace_sizes.append(tracemalloc.get_traced_memory()[1] - sound.nbytes)
        tracemalloc.stop()
    assert workspace_sizes[1] < 1.2 * workspace_sizes[0]


@pytest.mark.parametrize("rate", [8_000, 11_025, 44_100, 44_101, 48_000])
def test_read_wav_keeps_tones_up_to_transition_band(rate):
    frequencies = np.linspace(50, min(rate, RATE) / 2 - 100, 7)

    def make_tones(sample_rate):
        time = np.arange(5 * sample_rate) / sample_rate
        return np.sin(2 * np.pi * np.outer(time, frequencies)).mean(axis=1)

    actual = audio.read_wav(make_wav(make_tones(rate), rate, "float64"))
    interior = slice(RATE // 10, -RATE // 10)  # the abrupt ends ring
    np.testing.assert_allclose(actual[interior], make_tones(RATE)[interior], atol=1e-3)


@pytest.mark.parametrize("rate", [1_000, 44_100, 768_000])
@pytest.mark.parametrize("sample_count", [1, 2, 98_784, 98_785])
def test_read_wav_fills_output_of_any_length(rate, sample_count):
    actual = audio.read_wav(make_wav(np.zeros(sample_count), rate))
    np.testing.assert_array_equal(actual, np.zeros(max(1, round(sample_count * RATE / rate))))
