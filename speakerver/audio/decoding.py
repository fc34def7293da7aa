"""Any recording to 16 kHz samples. The only place that decodes and resamples."""

import hashlib
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import BinaryIO, cast

import av
import numpy as np
import soxr
from av.container import InputContainer
from numpy.typing import ArrayLike

from speakerver.errors import AudioError, TooLargeError
from speakerver.util.arrays import SAMPLE_RATE, Floats

Recording = str | os.PathLike[str] | bytes | BinaryIO | tuple[ArrayLike, float]

MAX_MINUTES = 30
MAX_CHANNEL_MINUTES = 160
MAX_CHANNELS = 64
MAX_STREAM_BYTES = 512 * 2**20
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
UNNAMED = "the recording"

_BLOCK_SAMPLES = 2**16
_OPENING = {
    # Playlists and reference movies name other files and URLs. With no protocol allowed, FFmpeg opens none of them.
    "protocol_whitelist": "none",
    # Searching a WAV file's samples for a hidden DTS stream takes longer than all the rest of a verification.
    "max_probe_packets": "1",
}


def name_of(recording: Recording, unnamed: str = UNNAMED) -> str:
    """Return what to call a recording in a message."""
    if isinstance(recording, str | os.PathLike):
        return os.fspath(recording)
    name = getattr(recording, "name", None)
    return name if isinstance(name, str) else unnamed


def as_list(recordings: Recording | Iterable[Recording]) -> list[Recording]:
    """Take one recording or several. Paths, files and `(samples, rate)` are iterable themselves."""
    is_samples = isinstance(recordings, tuple) and len(recordings) == 2 and isinstance(recordings[1], Real)
    if is_samples or isinstance(recordings, str | bytes | os.PathLike | np.ndarray) or hasattr(recordings, "read"):
        return [cast(Recording, recordings)]
    return list(cast(Iterable[Recording], recordings))


def load(recording: Recording, unnamed: str = UNNAMED) -> Floats:
    """Return `(channels, samples)` at 16 kHz, from a path, a file or its bytes, or samples with their rate."""
    name = name_of(recording, unnamed)
    if isinstance(recording, tuple):
        return _from_samples(recording, name)
    try:
        with _opened(io.BytesIO(recording) if isinstance(recording, bytes) else recording, name) as file:
            return _decode(file, name)
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise AudioError(f"{name} is not audio, or is damaged ({cause}): export or record it again") from error
    except OSError as error:
        raise AudioError(f"cannot read {name}: {error.strerror or error}; check the path") from error


def only_channel(channels: Floats, channel: int | None, name: str) -> Floats:
    """Keep the channel with that number, counted from 1, or all of them for None."""
    if channel is None:
        return channels
    if not 1 <= channel <= len(channels):
        raise AudioError(f"{name} has no channel {channel}: choose from 1 to {len(channels)}")
    return channels[channel - 1 : channel]


def digest(channels: Floats) -> str:
    """Return a name for decoded audio, the same whichever lossless file it came in."""
    return hashlib.sha256(np.ascontiguousarray(channels.T).data).hexdigest()[:16]


@contextmanager
def _opened(recording: str | os.PathLike[str] | BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Yield a seekable file with no name, so that only its content decides its format."""
    if not isinstance(recording, str | os.PathLike):
        yield _in_memory(recording, name)
        return
    with open(recording, "rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        yield file if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else _in_memory(file, name)


def _in_memory(stream: BinaryIO, name: str) -> BinaryIO:
    if not hasattr(stream, "seekable") or isinstance(stream, io.TextIOBase):
        raise AudioError(f"a recording is a path, bytes, a binary file or (samples, rate), not {type(stream).__name__}")
    if stream.seekable():
        stream.seek(0)
    content = io.BytesIO()
    while block := stream.read(2**20):
        content.write(block)
        if content.tell() > MAX_STREAM_BYTES:
            raise TooLargeError(f"{name} is over {MAX_STREAM_BYTES // 2**20} MB: save it to a file, or cut it")
    return content


def _decode(file: BinaryIO, name: str) -> Floats:
    if not file.seek(0, os.SEEK_END):
        raise AudioError(f"{name} is empty: record it again")
    with _container(file, name) as container:
        if (container.duration or 0) / av.time_base <= MAX_MINUTES * 60:
            return _decode_stream(container, name)
        # A header's duration may be a guess. Counting packets settles it without the cost of decoding.
        seconds = 0.0
        for packet in container.demux(audio=0):
            seconds += float((packet.duration or 0) * (packet.time_base or 0))
            _check_length(seconds, 1, name)
    with _container(file, name) as container:
        return _decode_stream(container, name)


@contextmanager
def _container(file: BinaryIO, name: str) -> Iterator[InputContainer]:
    file.seek(0)
    with av.open(file, "r", container_options=_OPENING) as container:
        if not container.streams.audio:
            raise AudioError(f"{name} has no sound track: give a recording with sound")
        yield container


def _decode_stream(container: InputContainer, name: str) -> Floats:
    codec = container.streams.audio[0].codec_context
    if codec is None:
        raise AudioError(f"{name} uses a codec that cannot be decoded: export it as WAV or FLAC")
    codec.thread_count = 1
    to_float = av.AudioResampler(format="flt", frame_size=_BLOCK_SAMPLES, threads=1)
    frames = (block for frame in _frames(container) for block in to_float.resample(frame))
    blocks = ((cast(Floats, frame.to_ndarray()).reshape(frame.samples, -1), frame.sample_rate) for frame in frames)
    return _resampled(blocks, name)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame | None]:
    """Yield the decoded frames, then None to flush. As in a player, a broken packet costs only its own sound."""
    failure, decoded = None, False
    for packet in container.demux(audio=0):
        try:
            for frame in packet.decode():
                decoded = True
                yield frame
        except av.InvalidDataError as error:
            failure = error
    if failure and not decoded:
        raise failure
    yield None


def _from_samples(recording: tuple[ArrayLike, float], name: str) -> Floats:
    if len(recording) != 2 or not isinstance(recording[1], Real):
        raise AudioError("samples go with their rate, as (samples, 48000)")
    try:
        samples = np.asarray(recording[0], np.float32)
    except (TypeError, ValueError) as error:
        raise AudioError(f"samples must be an array of numbers ({error})") from error
    if samples.size == 0:
        return np.zeros((1, 0), np.float32)
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and min(samples.shape) > MAX_CHANNELS):
        raise AudioError(f"samples of shape {samples.shape} are not audio: give one axis of time and one of channels")
    samples = np.atleast_2d(samples)
    samples = samples.T if samples.shape[0] < samples.shape[1] else samples
    starts = range(0, len(samples), _BLOCK_SAMPLES)
    return _resampled(((samples[start : start + _BLOCK_SAMPLES], float(recording[1])) for start in starts), name)


def _resampled(blocks: Iterable[tuple[Floats, float]], name: str) -> Floats:
    """Join blocks of `(samples, channels)` at their own rate, so that only the 16 kHz result is held whole."""
    joined, resampler, channels, seconds = bytearray(), None, 1, 0.0
    for block, rate in blocks:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise AudioError(f"{name} has a sample rate of {rate:g} Hz: use {LOWEST_RATE} to {HIGHEST_RATE} Hz")
        if not np.abs(block).max(initial=0) < 1e12:
            raise AudioError(f"{name} has samples that are NaN, infinite or out of range: export it again")
        seconds, channels = seconds + len(block) / rate, block.shape[1]
        _check_length(seconds, channels, name)
        if rate != SAMPLE_RATE:
            resampler = resampler or soxr.ResampleStream(rate, SAMPLE_RATE, channels)
            block = resampler.resample_chunk(np.ascontiguousarray(block))
        joined += block.tobytes()
    if resampler:
        joined += resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True).tobytes()
    return np.frombuffer(joined, np.float32).reshape(-1, channels).T


def _check_length(seconds: float, channels: int, name: str) -> None:
    minutes = min(MAX_MINUTES, MAX_CHANNEL_MINUTES / channels)
    if seconds > minutes * 60 + 1:
        raise TooLargeError(f"{name} is longer than the limit of {minutes:.0f} minutes: cut out the part to check")
