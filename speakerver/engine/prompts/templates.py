"""How one speaker says each digit, and what it costs to hear a sound as those digits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speakerver.engine.prompts.sounds import COARSE_BANDS, Sound, cepstra
from speakerver.errors import StoreError
from speakerver.util.arrays import Floats, Ints

VERSION = 1
DIGITS = "0123456789"

# Levels are kept in sixteen steps of 3 dB.
_LEVELS, _LEVEL_DB, _LOWEST_DB = 16, 3.0, -24.0
# What a step costs as a cough or an "um", between the nearest state (0) and a usual one (1).
FILLER_COST = 0.5
_HIGHEST_COST = 1.3


@dataclass(frozen=True)
class Costs:
    """For each step, above its nearest state, in units of a usual mismatch."""

    states: Floats
    """`(steps, states)`"""
    pause: Floats
    nearest: Floats
    """How far the nearest state itself is, in the same units."""
    unit: float


@dataclass(frozen=True)
class Templates:
    power: Floats
    """The levelled spectrum of each state, digit after digit, `(states, 16)`."""
    lengths: Ints
    """The number of states of each digit."""
    is_narrow: bool

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    def costs(self, sound: Sound, *, is_narrow: bool) -> Costs:
        """Take a levelled sound. The templates get its noise, so that noise counts against no digit."""
        is_narrow = is_narrow or self.is_narrow
        heard = cepstra(sound.power, is_narrow=is_narrow)
        known = cepstra(np.vstack([self.power, np.zeros(COARSE_BANDS)]) + sound.noise, is_narrow=is_narrow)
        squares = (heard**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * heard @ known.T
        distances = np.sqrt(np.maximum(squares, 0))
        nearest = distances.min(axis=1, keepdims=True)
        unit = float(np.mean((distances[:, :-1] - nearest)[sound.is_speech])) + 1e-9
        above = np.minimum((distances - nearest) / unit, _HIGHEST_COST)
        pause = np.where(sound.is_speech, np.minimum(above[:, -1], FILLER_COST), 0)
        return Costs(above[:, :-1], pause, nearest[:, 0] / unit, unit)

    def to_bytes(self) -> bytes:
        levels = np.clip(np.round((10 * np.log10(self.power + 1e-12) - _LOWEST_DB) / _LEVEL_DB), 0, _LEVELS - 1)
        return bytes([VERSION, self.is_narrow, *self.lengths.tolist()]) + levels.astype(np.uint8).tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Templates:
        if content[0] != VERSION:
            raise StoreError("these digits were enrolled by a newer release: upgrade speakerver")
        lengths, levels = np.split(np.frombuffer(content, np.uint8, offset=2).astype(int), [len(DIGITS)])
        power = 10 ** ((_LOWEST_DB + _LEVEL_DB * levels.reshape(-1, COARSE_BANDS)) / 10)
        return cls(power, lengths, bool(content[1]))
