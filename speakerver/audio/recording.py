"""Any recording to 16 kHz samples: the one input type, and the one place that resamples it."""

import hashlib
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Real
from typing import BinaryIO, cast

import av
import numpy as np
import soxr
from numpy.typing import ArrayLike

from speakerver.audio import decoding, limits, samples
from speakerver.audio.decoding import BLOCK_SAMPLES, Block
from speakerver.audio.pcm import Pcm
from speakerver.errors import AudioError, TooLargeError, shortened
from speakerver.util.arrays import SAMPLE_RATE, Floats

Recording = str | os.PathLike[str] | bytes | BinaryIO | tuple[ArrayLike, float]

UNNAMED = "the recording"

_CONTAINER_MARKS = (b"RIFF", b"OggS", b"fLaC", b"#!AMR", b"NIST_1A", b"\x1a\x45\xdf\xa3")


@dataclass(frozen=True)
class Reading:
    """How to read recordings."""

    channel: int | None = None
    """Counted from 1. None keeps all."""
    pcm: Pcm | None = None
    """What headerless files hold."""


AS_IT_IS = Reading()


@dataclass(frozen=True)
class Audio:
    channels: Floats
    """`(channels, samples)` at 16 kHz"""
    name: str = UNNAMED
    lost_seconds: float = 0.0
    source_rate: float = SAMPLE_RATE

    def only(self, channel: int | None) -> Audio:
        if channel is None:
            return self
        if not 1 <= channel <= len(self.channels):
            raise AudioError(f"{self.name} has no channel {channel}: choose from 1 to {len(self.channels)}")
        return replace(self, channels=self.channels[channel - 1 : channel])

    def digest(self) -> str:
        """Return a name for the sound, the same whichever lossless file it came in."""
        return hashlib.sha256(np.ascontiguousarray(self.channels.T).data).hexdigest()[:16]


def name_of(recording: Recording, unnamed: str = UNNAMED) -> str:
    """Return what to call a recording in a message."""
    name = os.fspath(recording) if isinstance(recording, str | os.PathLike) else getattr(recording, "name", None)
    return shortened(name) if isinstance(name, str) else unnamed


def as_list(recordings: Recording | Iterable[Recording]) -> list[Recording]:
    """Take one recording or several. Paths, files and `(samples, rate)` are iterable themselves."""
    is_samples = isinstance(recordings, tuple) and len(recordings) == 2 and isinstance(recordings[1], Real)
    is_one = isinstance(recordings, str | bytes | bytearray | memoryview | os.PathLike | np.ndarray)
    if is_samples or is_one or hasattr(recordings, "read"):
        return [cast(Recording, recordings)]
    return list(cast(Iterable[Recording], recordings))


def load(recording: Recording, reading: Reading = AS_IT_IS, unnamed: str = UNNAMED) -> Audio:
    name = name_of(recording, unnamed)
    return _joined(_blocks(recording, reading.pcm, name, limits.MAX_MINUTES), name).only(reading.channel)


def stretches(recording: Recording, reading: Reading, seconds: float) -> Iterator[Audio]:
    """Yield a recording of any length in pieces of about `seconds`, so that it is never held whole."""
    name, position = name_of(recording), 0

    def stretch_number(block: Block) -> int:
        nonlocal position
        position += len(block.samples)
        return int((position - len(block.samples)) / (seconds * SAMPLE_RATE))

    for _, blocks in groupby(_blocks(recording, reading.pcm, name, limits.MAX_SEARCH_MINUTES), stretch_number):
        yield _joined(blocks, name).only(reading.channel)


def stated_seconds(recording: Recording) -> float:
    """Return the length that a file's header gives, or 0. It is good enough for a progress bar."""
    if isinstance(recording, str | os.PathLike) and os.path.isfile(recording):
        with suppress(av.FFmpegError, AudioError, OSError, ValueError), open(recording, "rb") as file:
            return decoding.stated_seconds(file)
    return 0.0


def _joined(blocks: Iterable[Block], name: str) -> Audio:
    """Where a file goes from mono to stereo, the mono part is on both channels."""
    content, channels, lost, rate = bytearray(), 1, 0, float(SAMPLE_RATE)
    for block in blocks:
        if block.samples.shape[1] > channels:
            so_far = np.frombuffer(content, np.float32).reshape(-1, channels)
            channels = block.samples.shape[1]
            content = bytearray(_widened(so_far, channels).tobytes())
        content += _widened(block.samples, channels).tobytes()
        lost, rate = (lost + len(block.samples), rate) if block.is_lost else (lost, block.rate)
        limits.check_length(len(content) / 4 / channels / SAMPLE_RATE, limits.MAX_CHANNEL_MINUTES / channels, name)
    return Audio(np.frombuffer(content, np.float32).reshape(-1, channels).T, name, lost / SAMPLE_RATE, rate)


def _widened(block: Floats, channels: int) -> Floats:
    return block if block.shape[1] == channels else block[:, np.arange(channels) % block.shape[1]]


def _blocks(recording: Recording, pcm: Pcm | None, name: str, most_minutes: float) -> Iterator[Block]:
    """Yield the sound at 16 kHz. Each block still tells the rate that it had."""
    seconds = 0.0
    source = samples.blocks_of(recording) if isinstance(recording, tuple) else _read(recording, pcm, name, most_minutes)
    for (rate, channels, is_lost), run in groupby(source, lambda b: (b.rate, b.samples.shape[1], b.is_lost)):
        limits.check_rate(rate, name)
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, channels) if rate != SAMPLE_RATE else None
        for block in run:
            check_finite(block.samples, name)
            seconds += len(block.samples) / rate
            limits.check_length(seconds, most_minutes, name)
            limits.spend(block.samples.size / rate)
            converted = resampler.resample_chunk(np.ascontiguousarray(block.samples)) if resampler else block.samples
            yield Block(converted, rate, is_lost)
        if resampler:
            yield Block(resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True), rate, is_lost)


def check_finite(block: Floats, name: str) -> None:
    if not np.abs(block).max(initial=0) < 1e12:
        raise AudioError(f"{name} has samples that are NaN, infinite or out of range: export it again")


def _read(
    recording: str | os.PathLike[str] | bytes | BinaryIO, pcm: Pcm | None, name: str, most_minutes: float
) -> Iterator[Block]:
    try:
        with _opened(recording, name) as file:
            if not file.seek(0, os.SEEK_END):
                raise AudioError(f"{name} is empty: record it again")
            yield from _headerless(file, pcm, name) if pcm else decoding.decode(file, name, most_minutes)
    except (av.FFmpegError, ValueError) as error:
        cause = shortened(str(getattr(error, "strerror", error)))
        advice = "export it again or, if it is headerless, give its rate and its encoding"
        raise AudioError(f"{name} is not audio, or is damaged ({cause}): {advice}", "unknown_format") from error
    except OSError as error:
        raise AudioError(f"cannot read {name}: {error.strerror or shortened(str(error))}; check the path") from None


def _headerless(file: BinaryIO, pcm: Pcm, name: str) -> Iterator[Block]:
    file.seek(0)
    if file.read(8).startswith(_CONTAINER_MARKS):
        raise AudioError(f"{name} has a header, which tells its rate and its encoding: leave those out")
    file.seek(0)
    while content := file.read(BLOCK_SAMPLES * pcm.sample_bytes):
        yield Block(pcm.samples(content)[:, None], pcm.rate)


@contextmanager
def _opened(recording: str | os.PathLike[str] | bytes | BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Yield a seekable file."""
    if isinstance(recording, bytes | bytearray | memoryview):
        yield io.BytesIO(recording)
    elif isinstance(recording, str | os.PathLike):
        with open(recording, "rb") as file:
            yield file if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else _in_memory(file, name)
    elif not hasattr(recording, "seekable") or isinstance(recording, io.TextIOBase):
        kind = type(recording).__name__
        raise AudioError(f"a recording is a path, bytes, a binary file or (samples, rate), not {kind}")
    else:
        yield recording if recording.seekable() else _in_memory(recording, name)


def _in_memory(stream: BinaryIO, name: str) -> BinaryIO:
    content = io.BytesIO()
    while block := stream.read(2**20):
        content.write(block)
        if content.tell() > limits.MAX_STREAM_BYTES:
            raise TooLargeError(f"{name} is over {limits.MAX_STREAM_BYTES // 2**20} MB: save it to a file, or cut it")
    return content
