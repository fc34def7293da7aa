"""Samples that are already in memory, in the shapes that programs hold them."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from speakerver.audio import limits
from speakerver.audio.decoding import BLOCK_SAMPLES, Block
from speakerver.errors import AudioError
from speakerver.util.arrays import Floats

# Rows this many and this short are what an audio callback delivered one after another, not channels.
_LEAST_LISTED_FRAMES, _LEAST_STACKED_FRAMES, _LONGEST_FRAME_SECONDS = 3, 17, 1.1
_LEAST_FRAME_SAMPLES = 32


def blocks_of(recording: tuple[Any, ...]) -> Iterator[Block]:
    """Take `(samples, rate)`."""
    if len(recording) != 2 or not isinstance(recording[1], Real):
        raise AudioError("samples go with their rate, as (samples, 48000)")
    given, rate = recording[0], float(recording[1])
    if isinstance(given, bytes | bytearray | memoryview):
        problem = "bytes are not samples: give headerless audio by itself, with its rate and its encoding"
        raise AudioError(problem, "headerless_audio")
    try:
        samples = _time_first(given, rate)
    except TypeError, ValueError:
        # NumPy's own message quotes the whole input.
        raise AudioError("samples must be an array of numbers, or a list of such frames") from None
    for start in range(0, len(samples), BLOCK_SAMPLES):
        yield Block(samples[start : start + BLOCK_SAMPLES], rate)


def _time_first(given: Any, rate: float) -> Floats:
    samples = np.concatenate(given, dtype=np.float32) if _is_frames(given, rate) else np.asarray(given, np.float32)
    if samples.size == 0:
        return np.zeros((0, 1), np.float32)
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and min(samples.shape) > limits.MAX_CHANNELS):
        raise AudioError(f"samples of shape {samples.shape} are not audio: give one axis of time and one of channels")
    samples = np.atleast_2d(samples)
    return samples.T if samples.shape[0] < samples.shape[1] else samples


def _is_frames(given: Any, rate: float) -> bool:
    is_list = isinstance(given, list | tuple)
    if not (is_list or np.ndim(given) > 1) or not len(given) or not np.ndim(given[0]):
        return False
    if is_list and (np.ndim(given[0]) == 2 or len(given[0]) != len(given[-1])):
        return True
    least = _LEAST_LISTED_FRAMES if is_list else _LEAST_STACKED_FRAMES
    shortest = _LEAST_FRAME_SAMPLES if is_list else limits.MAX_CHANNELS + 1
    return len(given) >= least and shortest <= len(given[0]) <= _LONGEST_FRAME_SECONDS * rate
