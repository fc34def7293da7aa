"""Making new speakers of old ones. They have the same microphone and words, so only the voice tells them apart."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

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
_FLOOR = 1e-4


def with_formants_moved(power: Tensor, factors: Tensor) -> Tensor:
    """Stretch the envelope of each frame, `(crops, frames, bins)`, by each crop's factor, and leave its harmonics."""
    orders, bins, cosines, analysis, lifter = _constants_on(power.device)
    stretched = torch.cos(torch.pi * orders * (bins / _BINS[-1] / factors[:, None, None]).clamp(max=1))
    cepstra = torch.log(power + (_FLOOR * power.mean(dim=(1, 2), keepdim=True) + 1e-20)) @ analysis
    return power * (cepstra @ ((stretched - cosines) * lifter)).clamp_(-3, 3).exp_()


def envelope(power: Floats) -> Floats:
    cepstra = np.log(power + _FLOOR * power.mean() + 1e-20) @ _ANALYSIS
    return np.asarray(np.exp(cepstra @ (_COSINES * _LIFTER)), np.float32)


@cache
def _constants_on(device: torch.device) -> list[Tensor]:
    arrays = _ORDERS, _BINS, _COSINES, _ANALYSIS, _LIFTER
    return [torch.tensor(array, dtype=torch.float32, device=device) for array in arrays]
