"""A file's sound, by FFmpeg. As in a player, damage costs only its own stretch, and the timing stays."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import BinaryIO, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer

from speakerver.audio import joined, limits
from speakerver.errors import AudioError
from speakerver.util.arrays import Floats

BLOCK_SAMPLES = 2**16

_OPENING = {
    # Playlists and reference movies name other files and URLs. With no protocol allowed, FFmpeg opens none of them.
    "protocol_whitelist": "none",
    # Searching a WAV file's samples for a hidden DTS stream takes longer than all the rest of a verification.
    "max_probe_packets": "1",
}
# FFmpeg reads the padding of a WAV file as empty chunks, eight bytes at a time.
_WAV_MARKS, _WAV_HEADER_BYTES = (b"RIFF", b"RIFX", b"RF64", b"BW64", b"riff"), 2**20
# A shorter jump in the timestamps is their rounding, and a longer one a splice.
_LEAST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 0.25, 10
_STATING_THEIR_LENGTH = ("flac", "ogg", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")


class Block(NamedTuple):
    samples: Floats
    """`(samples, channels)`"""
    rate: float
    is_lost: bool = False
    """Silence, in the place of sound that could not be decoded."""


def decode(file: BinaryIO, name: str, most_minutes: float) -> Iterator[Block]:
    for part in joined.parts(file, name):
        with _opened(part, name) as container:
            if (container.duration or 0) / av.time_base <= most_minutes * 60:
                yield from _blocks(container)
                continue
            # A header's duration may be a guess. Counting packets settles it without the cost of decoding.
            seconds = 0.0
            for packet in _packets(container):
                seconds += _seconds(packet)
                limits.check_length(seconds, most_minutes, name)
        with _opened(part, name) as container:
            yield from _blocks(container)


def stated_seconds(file: BinaryIO) -> float:
    with _opened(joined.Part(file, 0, file.seek(0, os.SEEK_END)), "") as container:
        return (container.duration or 0) / av.time_base


@contextmanager
def _opened(part: joined.Part, name: str) -> Iterator[InputContainer]:
    part.allowance = _WAV_HEADER_BYTES if part.first_bytes().startswith(_WAV_MARKS) else None
    part.seek(0)
    with av.open(cast(BinaryIO, part), "r", container_options=_OPENING) as container:
        part.allowance = None
        if not container.streams.audio:
            raise AudioError(f"{name} has no sound track: give a recording with sound")
        codec = container.streams.audio[0].codec_context
        if codec is None:
            raise AudioError(f"{name} uses a codec that cannot be decoded: export it as WAV or FLAC")
        codec.thread_count = 1
        yield container


def _blocks(container: InputContainer) -> Iterator[Block]:
    rate, channels = 8000, 1
    for shape, run in groupby(_frames_and_losses(container), _shape):
        if shape is None:
            lost = round(sum(cast(Iterable[float], run)) * rate)
            for start in range(0, lost, BLOCK_SAMPLES):
                yield Block(np.zeros((min(BLOCK_SAMPLES, lost - start), channels), np.float32), rate, is_lost=True)
            continue
        rate, channels, _ = shape
        to_float = av.AudioResampler(format="flt", frame_size=BLOCK_SAMPLES, threads=1)
        for frame in _then_none(cast(Iterable[av.AudioFrame], run)):
            for block in to_float.resample(frame):
                yield Block(cast(Floats, block.to_ndarray()).reshape(block.samples, -1), rate)


def _frames_and_losses(container: InputContainer) -> Iterator[av.AudioFrame | float]:
    """Yield the decoded frames and, where sound is missing, its length in seconds."""
    failure, decoded, expected_start = None, False, math.inf
    for packet in _packets(container):
        if packet.pts is not None:
            start = packet.pts * _tick_seconds(packet)
            if _LEAST_GAP_SECONDS < start - expected_start < _LONGEST_GAP_SECONDS:
                yield start - expected_start
            expected_start = start + (_seconds(packet) or math.inf)
        try:
            for frame in packet.decode():
                decoded = True
                yield frame
        except av.FFmpegError as error:
            failure = error
            yield min(_seconds(packet), _LONGEST_GAP_SECONDS)
    if failure and not decoded:
        raise failure
    if container.format.name in _STATING_THEIR_LENGTH and len(container.streams) == 1:
        missing = (container.duration or 0) / av.time_base - expected_start
        if missing > _LEAST_GAP_SECONDS:
            yield missing


def _packets(container: InputContainer) -> Iterator[av.Packet[av.AudioStream]]:
    """Yield the packets of the first sound track, as far as the container makes sense."""
    found = False
    try:
        for packet in container.demux(audio=0):
            found = True
            yield packet
    except av.FFmpegError:
        if not found:
            raise


def _seconds(packet: av.Packet[av.AudioStream]) -> float:
    return max(0.0, (packet.duration or 0) * _tick_seconds(packet))


def _tick_seconds(packet: av.Packet[av.AudioStream]) -> float:
    """Exact fractions would take longer than decoding the packet."""
    return float(packet.time_base or 0)


def _shape(frame: av.AudioFrame | float) -> tuple[int, int, str] | None:
    if isinstance(frame, float | int):
        return None
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name + frame.layout.name


def _then_none(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    yield from frames
    yield None
