"""Finding speech in audio as it arrives. All work is done in blocks of one size, however the bytes were cut."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from speakerver.audio.detector import speech_by_logits, speech_logits
from speakerver.audio.pcm import Pcm
from speakerver.audio.recording import check_finite
from speakerver.audio.spectrum import BANDS, FRAMES_PER_SECOND, HOP, WINDOW, mel_power
from speakerver.audio.speech import Speech
from speakerver.errors import AudioError
from speakerver.util.arrays import SAMPLE_RATE, Bools, Floats
from speakerver.util.onnx import OnnxNetwork

BLOCK_FRAMES = 24
BLOCK_SECONDS = BLOCK_FRAMES / FRAMES_PER_SECOND

# What the detector sees before a block and after it, and over how long it must be convinced.
_PAST_FRAMES, _AHEAD_FRAMES, _CONVINCING_FRAMES = 72, 16, 240


class LiveBlock(NamedTuple):
    samples: Floats
    """With those that its last frames share with the next block."""
    power: Floats
    is_speech: Bools


class LiveDetector:
    def __init__(self, detector: OnnxNetwork, pcm: Pcm) -> None:
        self._detector, self._pcm = detector, pcm
        self._chunk_bytes = pcm.chunk_bytes
        self._resampler = soxr.ResampleStream(pcm.rate, SAMPLE_RATE, 1) if pcm.rate != SAMPLE_RATE else None
        self._bytes = bytearray()
        self._samples = np.zeros(0, np.float32)
        self._power = np.zeros((_CONVINCING_FRAMES, BANDS), np.float32)
        self._logits = np.full(_CONVINCING_FRAMES, -10, np.float32)
        self._heard_frames = 0

    def push(self, chunk: bytes) -> Iterator[LiveBlock]:
        if not isinstance(chunk, bytes | bytearray | memoryview):
            raise AudioError(f"a stream takes bytes, not {type(chunk).__name__}")
        self._bytes += chunk
        while len(self._bytes) >= self._chunk_bytes:
            content = bytes(self._bytes[: self._chunk_bytes])
            del self._bytes[: self._chunk_bytes]
            self._take(content, last=False)
            yield from self._blocks()

    def flush(self) -> Iterator[LiveBlock]:
        self._take(bytes(self._bytes), last=True)
        self._samples = np.pad(self._samples, (0, (BLOCK_FRAMES + _AHEAD_FRAMES) * HOP + WINDOW))
        yield from self._blocks()

    def _take(self, content: bytes, *, last: bool) -> None:
        samples = self._pcm.samples(content)
        check_finite(samples, "the stream")
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples), last=last)
        self._samples = np.concatenate([self._samples, samples])

    def _blocks(self) -> Iterator[LiveBlock]:
        frames = BLOCK_FRAMES + _AHEAD_FRAMES
        while len(self._samples) >= (frames - 1) * HOP + WINDOW:
            known = _AHEAD_FRAMES if self._heard_frames else 0
            power = np.concatenate([self._power, mel_power(self._samples, keep=np.arange(known, frames))])
            seen = frames + min(_PAST_FRAMES, self._heard_frames)
            logits = np.append(self._logits, speech_logits(self._detector, power[-seen:])[-frames:])
            own = slice(-frames, -_AHEAD_FRAMES)
            block = LiveBlock(
                self._samples[: (BLOCK_FRAMES - 1) * HOP + WINDOW].copy(),
                power[own].copy(),
                speech_by_logits(logits, power)[own],
            )
            self._power, self._logits = power[BLOCK_FRAMES:], logits[BLOCK_FRAMES:-_AHEAD_FRAMES]
            self._samples = self._samples[BLOCK_FRAMES * HOP :]
            self._heard_frames += BLOCK_FRAMES
            yield block


def speech_of(blocks: Sequence[LiveBlock]) -> Speech:
    samples = [block.samples[: BLOCK_FRAMES * HOP] for block in blocks[:-1]]
    return Speech(
        np.concatenate([*samples, blocks[-1].samples]),
        np.concatenate([block.power for block in blocks]),
        np.flatnonzero(np.concatenate([block.is_speech for block in blocks])),
    )


class Capture:
    """The blocks that hold speech, each with its neighbours. Long silences take no room."""

    def __init__(self) -> None:
        self.blocks: list[LiveBlock] = []
        self.speech_seconds = 0.0
        self.silent_seconds = 0.0
        """Since the last speech."""
        self._previous: LiveBlock | None = None

    def add(self, block: LiveBlock) -> None:
        previous, self._previous = self._previous, block
        if block.is_speech.any():
            if previous is not None and not (self.blocks and self.blocks[-1] is previous):
                self.blocks.append(previous)
            self.blocks.append(block)
            self.speech_seconds = round(self.speech_seconds + int(block.is_speech.sum()) / FRAMES_PER_SECOND, 2)
            self.silent_seconds = int(np.argmax(block.is_speech[::-1])) / FRAMES_PER_SECOND
            return
        if previous is not None and previous.is_speech.any():
            self.blocks.append(block)
        self.silent_seconds += BLOCK_SECONDS

    def speech(self) -> Speech:
        silence = LiveBlock(
            np.zeros(BLOCK_FRAMES * HOP + WINDOW, np.float32),
            np.zeros((BLOCK_FRAMES, BANDS), np.float32),
            np.zeros(BLOCK_FRAMES, bool),
        )
        return speech_of(self.blocks or [silence])
