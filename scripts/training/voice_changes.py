"""Making new speakers of old ones. They have the same microphone and words, so only the voice tells them apart."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from speakerver.audio.spectrum import FFT_SIZE
from speakerver.util.arrays import Floats


class VoiceChange(NamedTuple):
    pitch: float
    formants: float
    share: float


VOICE_CHANGES = (
    VoiceChange(1, 1, 3),
    *(VoiceChange(speed, speed, 2) for speed in (0.92, 1.08)),
    *(VoiceChange(speed, speed, 1.2) for speed in (0.85, 1.17)),
    *(VoiceChange(pitch, formants, 1) for pitch, formants in ((0.85, 1), (1.17, 1), (1, 0.92), (1, 1.08))),
    *(VoiceChange(pitch, formants, 0.6) for pitch, formants in ((0.8, 0.92), (1.25, 1.08))),
)

# Fewer cepstra than the samples of the shortest pitch period, so that the envelope holds no harmonics.
_ORDERS, _BINS = np.arange(26)[:, None], np.arange(FFT_SIZE // 2 + 1)
_COSINES = np.cos(np.pi * _ORDERS * _BINS / _BINS[-1])
_ANALYSIS = np.linalg.pinv(_COSINES).astype(np.float32)
_LIFTER = np.minimum(1, (len(_ORDERS) - _ORDERS) / 8)


def with_formants_moved(power: Floats, factor: float) -> Floats:
    """Stretch the envelope of each frame of a power spectrum, `(frames, bins)`, and leave its harmonics."""
    if factor == 1:
        return power
    return np.asarray(power * np.exp(np.clip(_cepstra(power) @ _stretching(factor), -3, 3)))


def envelope(power: Floats) -> Floats:
    return np.asarray(np.exp(_cepstra(power) @ (_COSINES * _LIFTER)), np.float32)


def _cepstra(power: Floats) -> Floats:
    return np.asarray(np.log(power + np.float32(1e-4) * power.mean() + 1e-20) @ _ANALYSIS)


@lru_cache(maxsize=64)
def _stretching(factor: float) -> Floats:
    stretched = np.cos(np.pi * _ORDERS * np.minimum(_BINS / factor / _BINS[-1], 1))
    return np.asarray((stretched - _COSINES) * _LIFTER, np.float32)
