"""The coarse spectrum in which digits are compared: enough to tell ten words apart, and no pitch."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from speakerver.audio.spectrum import BANDS, band_centres, speech_level
from speakerver.audio.speech import Speech
from speakerver.util.arrays import Bools, Floats

COARSE_BANDS = 16

_FRAMES_PER_STEP = 2
# The detector can miss a weak consonant at the edge of a word.
_MARGIN_FRAMES = 8
_FLOOR = 0.02
_CEPSTRA, _LIFTER, _LEVEL_WEIGHT = 13, 0.7, 0.5
_TELEPHONE_HERTZ = (250, 3600)


@dataclass(frozen=True)
class Sound:
    power: Floats
    """Against the speech level, `(steps of 20 ms, 16)`, with long pauses cut short."""
    is_speech: Bools
    noise: Floats
    """The power of what fills the gaps, by band."""

    @classmethod
    def of(cls, speech: Speech) -> Sound:
        power = speech.power.reshape(-1, COARSE_BANDS, BANDS // COARSE_BANDS).mean(axis=2, dtype=np.float64)
        is_speech = np.zeros(len(power), bool)
        is_speech[speech.frames] = True
        is_near = np.convolve(is_speech, np.ones(2 * _MARGIN_FRAMES + 1))[_MARGIN_FRAMES:-_MARGIN_FRAMES] > 0
        near = np.flatnonzero(is_near)
        kept = near[: len(near) // _FRAMES_PER_STEP * _FRAMES_PER_STEP].reshape(-1, _FRAMES_PER_STEP)
        steps = power[kept].mean(axis=1) / speech_level(power[speech.frames])
        # Digital silence between words says nothing of the noise within them.
        heard = steps[steps.mean(axis=1) > 1e-7]
        return cls(steps, np.asarray(is_speech[kept].any(axis=1)), np.sort(heard, axis=0)[len(heard) // 10])

    @property
    def balance(self) -> Floats:
        return balance_of(self.power[self.is_speech])

    def levelled(self) -> Sound:
        """Take out the microphone's own colour."""
        return Sound(self.power / self.balance, self.is_speech, self.noise / self.balance)


def balance_of(power: Floats) -> Floats:
    """Return each band's usual power, by a mean that neither the loudest moments nor the noise rule."""
    return np.asarray(np.mean(np.cbrt(power + 1e-9), axis=0) ** 3)


def cepstra(power: Floats, *, is_narrow: bool) -> Floats:
    """Take levelled power."""
    bands = _bands(is_narrow)
    return np.asarray(np.log(power[:, bands] + _FLOOR) @ _transform(int(bands.sum())))


def _bands(is_narrow: bool) -> Bools:
    centres = band_centres().reshape(COARSE_BANDS, -1).mean(axis=1)
    return np.asarray((centres > _TELEPHONE_HERTZ[0]) & (centres < _TELEPHONE_HERTZ[1]) | (not is_narrow))


@cache
def _transform(bands: int) -> Floats:
    orders = np.arange(min(_CEPSTRA, bands))
    weights = np.where(orders, np.maximum(orders, 1) ** _LIFTER, _LEVEL_WEIGHT)
    return np.asarray(np.cos(np.pi * (np.arange(bands)[:, None] + 0.5) * orders / bands) * weights / bands)
