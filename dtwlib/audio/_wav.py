"""WAV input and output. The standard `wave` module cannot decode float or G.711 samples."""

import io
import re
import struct
import wave
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._resampling import resample_blocks

RATE = 16_000  # sample rate in Hz: speech has little energy above 8,000 Hz
MIN_RATE, MAX_RATE = 1_000, 768_000
PCM, FLOAT, A_LAW, MU_LAW, EXTENSIBLE = 1, 3, 6, 7, 0xFFFE  # format tags
INVERTED_CORRELATION = -0.8  # below this, a channel is a copy with reversed polarity
EXPORT_HINT = "Open it in an audio editor, such as Audacity, and export it as a 16-bit WAV file."


def _build_g711_tables() -> tuple[np.ndarray, np.ndarray]:
    """Return the mu-law and A-law decoding tables. A code holds a sign, exponent and mantissa."""
    codes = np.arange(256)
    sign = np.where(codes < 128, -1, 1) / 2**15
    exponent, mantissa = np.divmod(~codes & 127, 16)
    mu_law = ((8 * mantissa + 132) << exponent) - 132
    exponent, mantissa = np.divmod((codes ^ 0x55) & 127, 16)
    a_law = np.where(exponent, (8 * mantissa + 132) << exponent, 16 * mantissa + 8)
    return sign * mu_law, sign * a_law


MU_LAW_LEVELS, A_LAW_LEVELS = _build_g711_tables()


class _SampleFormat(NamedTuple):
    encoding: int
    channel_count: int
    rate: int
    sample_width: int  # bytes in one sample of one channel

    @property
    def frame_size(self) -> int:
        """The bytes in one WAV frame, which is one sample of every channel."""
        return self.sample_width * self.channel_count


class _DataChunk(NamedTuple):
    """The location and format of the samples in an open WAV file."""

    file: BinaryIO
    format: _SampleFormat
    offset: int
    frame_count: int

    def iter_seconds(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Yield frames `start:stop` one second at a time, in shape (n_frames, n_channels)."""
        rate, frame_size = self.format.rate, self.format.frame_size
        stop = min(stop, self.frame_count)
        for index in range(start, stop, rate):
            self.file.seek(self.offset + index * frame_size)
            data = self.file.read(min(rate, stop - index) * frame_size)
            samples = _decode_samples(data, self.format)
            if self.format.encoding == FLOAT and not np.isfinite(samples).all():
                raise ValueError(f"The WAV file contains NaN or infinite samples. {EXPORT_HINT}")
            yield samples.reshape(-1, self.format.channel_count)


def read_wav(file: str | PathLike | bytes, *, max_seconds: float = 600) -> np.ndarray:
    """Read a WAV file, downmix it to one channel and resample it to `RATE`.

    Channels are averaged. A channel with reversed polarity (a correlation below -0.8 with the
    loudest channel) is inverted first, so that the two do not cancel. Resampling fades out the
    last 100 Hz below half of the lower rate.

    Parameters
    ----------
    file : str, path or bytes
        The file's path or content. Samples may be 8, 16, 24 or 32-bit integers, floating-point,
        mu-law or A-law.
    max_seconds : float, default=600
        The maximum duration.

    Returns
    -------
    ndarray of shape (n_samples,)

    Raises
    ------
    ValueError
        If the file has another format or exceeds `max_seconds`, before any sample is decoded.

    Examples
    --------
    >>> read_wav(b"ID3, as an MP3 file begins")
    Traceback (most recent call last):
    ValueError: The file is not a WAV file: it has no RIFF/WAVE header. Open it in ...
    """
    with io.BytesIO(file) if isinstance(file, bytes) else Path(file).expanduser().open("rb") as wav:
        chunk = _find_data_chunk(wav)
        if chunk.frame_count == 0:
            raise ValueError("The WAV file contains no samples.")
        if chunk.frame_count > max_seconds * chunk.format.rate:
            seconds = np.ceil(10 * chunk.frame_count / chunk.format.rate) / 10
            raise ValueError(
                f"The WAV duration ({seconds:g} s) exceeds max_seconds={max_seconds:g}. "
                f"Trim the file to {max_seconds:g} s or less."
            )
        read = partial(_read_mono, chunk, _compute_channel_weights(chunk))
        return resample_blocks(read, chunk.frame_count, chunk.format.rate, RATE)


def write_wav(path: str | PathLike, sound: ArrayLike) -> None:
    """Write a 16-bit mono WAV file at `RATE`.

    Parameters
    ----------
    path : str or path
    sound : array-like of shape (n_samples,)
        If its peak exceeds 1, it is scaled down, not clipped.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "loud.wav")
    ...     write_wav(path, [0, 1, -2])
    ...     read_wav(path).round(3).tolist()
    [0.0, 0.5, -1.0]
    """
    samples = validate_sound(sound)
    pcm = np.round(samples / max(1, abs(samples).max()) * (2**15 - 1)).astype("<i2")
    with Path(path).expanduser().open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, len(pcm), "NONE", ""))
        wav.writeframes(pcm.tobytes())


def validate_sound(sound: ArrayLike) -> np.ndarray:
    """Return `sound` as a non-empty, finite float array of shape (n_samples,)."""
    if isinstance(sound, str | bytes | PathLike):
        raise TypeError(
            f"sound must be an array of samples, not {type(sound).__name__}. "
            "Load a file with audio.read_wav."
        )
    samples = np.asarray(sound, dtype=float)
    if samples.ndim != 1 or samples.size == 0:
        raise ValueError(f"sound must be one channel of samples, not shape {samples.shape}.")
    if not (is_finite := np.isfinite(samples)).all():
        raise ValueError(f"sound has a NaN or infinite sample at index {is_finite.argmin()}.")
    return samples


def resample(sound: np.ndarray, rate: int) -> np.ndarray:
    """Resample an array from `rate` to `RATE`."""
    return resample_blocks(lambda start, stop: sound[start:stop], len(sound), rate, RATE)


def encode_mu_law(sound: np.ndarray) -> bytes:
    """Quantize each sample to the nearest of the 256 mu-law levels, one byte per sample."""
    order = np.argsort(MU_LAW_LEVELS, kind="stable")
    levels = MU_LAW_LEVELS[order]
    return order[np.searchsorted((levels[1:] + levels[:-1]) / 2, sound)].astype("u1").tobytes()


def _find_data_chunk(wav: BinaryIO) -> _DataChunk:
    """Parse the RIFF chunks up to the start of the samples."""
    file_size = wav.seek(0, io.SEEK_END)
    wav.seek(0)
    header = wav.read(12)
    if header[:4] not in (b"RIFF", b"RF64", b"BW64") or header[8:] != b"WAVE":
        raise ValueError(f"The file is not a WAV file: it has no RIFF/WAVE header. {EXPORT_HINT}")
    sample_format, rf64_size = None, 0
    while len(header := wav.read(8)) == 8:
        chunk_id, size = struct.unpack("<4sI", header)
        offset = wav.tell()
        if chunk_id == b"data" and sample_format:
            size, remaining = rf64_size or size, file_size - offset
            if not 0 < size <= remaining:
                # An interrupted recorder, or one that writes to a pipe, leaves the size 0 or too
                # large. The samples then run to the end of the file, unless the chunk is empty.
                size = 0 if _is_chunk_header(wav.read(8), remaining) else remaining
            return _DataChunk(wav, sample_format, offset, size // sample_format.frame_size)
        if chunk_id == b"fmt ":
            sample_format = _parse_format(wav.read(min(size, 26)))
        elif chunk_id == b"ds64":
            rf64_size = int.from_bytes(wav.read(16)[8:], "little")
        wav.seek(offset + size + size % 2)
    raise ValueError("The WAV file is corrupt: it ends before its data chunk.")


def _is_chunk_header(header: bytes, remaining: int) -> bool:
    """Test for an ASCII chunk ID, and a chunk size that fits in `remaining` bytes."""
    size = int.from_bytes(header[4:], "little")
    return re.match(rb"[\w ]{4}", header) is not None and 8 + size <= remaining


def _parse_format(chunk: bytes) -> _SampleFormat:
    """Parse and validate the content of a `fmt ` chunk."""
    tag, channel_count, rate, _, frame_size, bit_depth, subformat = struct.unpack(
        "<HHIIHH8xH", chunk.ljust(26, b"\0")
    )
    if not (channel_count and frame_size and MIN_RATE <= rate <= MAX_RATE):
        raise ValueError(
            f"The WAV file is corrupt or is not audio: its header declares {channel_count} "
            f"channels of {bit_depth} bits at {rate:,} Hz."
        )
    encoding, sample_width = subformat if tag == EXTENSIBLE else tag, frame_size // channel_count
    supported_widths = {PCM: (1, 2, 3, 4), FLOAT: (4, 8), A_LAW: (1,), MU_LAW: (1,)}
    if sample_width not in supported_widths.get(encoding, ()):
        raise ValueError(
            f"The WAV file is compressed or has an unsupported encoding (format tag {encoding}, "
            f"{bit_depth} bits). {EXPORT_HINT}"
        )
    return _SampleFormat(encoding, channel_count, rate, sample_width)


def _decode_samples(data: bytes, sample_format: _SampleFormat) -> np.ndarray:
    """Convert interleaved samples to float64, with full scale at 1."""
    encoding, width = sample_format.encoding, sample_format.sample_width
    if encoding == FLOAT:
        return np.frombuffer(data, f"<f{width}").astype(float)
    raw = np.frombuffer(data, np.uint8)
    if encoding != PCM:
        return (MU_LAW_LEVELS if encoding == MU_LAW else A_LAW_LEVELS)[raw]
    if width == 1:
        return raw / 128 - 1  # only 8-bit PCM is unsigned
    if width != 3:
        return np.frombuffer(data, f"<i{width}") * 2.0 ** (1 - 8 * width)
    int32_bytes = np.zeros((len(raw) // width, 4), np.uint8)
    int32_bytes[:, -width:] = raw.reshape(-1, width)
    return int32_bytes.view("<i4").ravel() / 2**31


def _compute_channel_weights(chunk: _DataChunk) -> np.ndarray:
    """Return the weights of the channel mean, negated where a channel's polarity is reversed."""
    if chunk.format.channel_count == 1:
        return np.ones(1)

    def iter_centered() -> Iterator[np.ndarray]:
        for block in chunk.iter_seconds(0, chunk.frame_count):
            channels = block.T.copy()  # contiguous rows reduce several times faster
            yield channels - channels.mean(axis=1, keepdims=True)

    energy = np.sum([np.vecdot(block, block) for block in iter_centered()], axis=0)
    covariance = np.sum([block @ block[energy.argmax()] for block in iter_centered()], axis=0)
    is_inverted = covariance < INVERTED_CORRELATION * np.sqrt(energy * energy.max())
    return np.where(is_inverted, -1, 1) / chunk.format.channel_count


def _read_mono(chunk: _DataChunk, weights: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return frames `start:stop`, downmixed with `weights`."""
    blocks = chunk.iter_seconds(start, stop)
    return np.concatenate([x @ weights if len(weights) > 1 else x[:, 0] for x in blocks])
