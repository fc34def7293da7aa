"""Quality measures of speech. They look at speech frames alone, so that pauses and level do not move them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.audio.spectrum import HOP, band_centres
from speakerver.audio.speech import Speech
from speakerver.util.arrays import Ints

_PHONE_BANDS = (band_centres() > 300) & (band_centres() < 3400)
_TREBLE_BANDS = (band_centres() > 4400) & (band_centres() < 7000)
_MOST_FRAMES = 6000


@dataclass(frozen=True)
class Quality:
    seconds: float = 0.0
    """How much speech there is."""
    narrowness: float = 0.0
    """0 for wide band, 1 when there is nothing above the telephone band, whatever the file's sample rate."""
    clarity_db: float = 0.0
    """How far the speech rises above what fills its gaps. Noise and echo both lower it."""
    clipped: float = 0.0
    """The share of speech samples that sit at the recording's limit."""
    oddness: float = 0.0
    """0 for ordinary speech, 1 where it is as likely to be whispered or at a wrong rate."""

    @property
    def is_narrow(self) -> bool:
        return self.narrowness > 0.5

    @classmethod
    def joined(cls, parts: Sequence[Quality]) -> Quality:
        seconds = sum(part.seconds for part in parts)
        return cls(
            seconds=seconds,
            narrowness=sum(part.narrowness * part.seconds for part in parts) / seconds,
            clarity_db=sum(part.clarity_db * part.seconds for part in parts) / seconds,
            clipped=sum(part.clipped * part.seconds for part in parts) / seconds,
            oddness=sum(part.oddness * part.seconds for part in parts) / seconds,
        )


def measure(speech: Speech) -> Quality:
    if not speech.is_enough:
        return Quality(speech.seconds)
    frames = speech.frames[:: 1 + len(speech.frames) // _MOST_FRAMES]
    # Quantiles within each band, which a click or a beep cannot move.
    ranked = np.sort(speech.power[frames], axis=0)
    quiet, loud = ranked[[len(ranked) // 10, 9 * len(ranked) // 10]].astype(np.float64) + 1e-30
    treble_db = 10 * np.log10(np.sort(loud[_TREBLE_BANDS])[_TREBLE_BANDS.sum() // 2] / loud[_PHONE_BANDS].mean())
    return Quality(
        seconds=speech.seconds,
        narrowness=float(np.clip((-30 - treble_db) / 10, 0, 1)),
        clarity_db=float(np.minimum(10 * np.log10(loud / quiet)[_PHONE_BANDS], 50).mean()),
        clipped=_clipped_share(speech, frames),
    )


def _clipped_share(speech: Speech, frames: Ints) -> float:
    samples = speech.samples[: len(speech.power) * HOP].reshape(-1, HOP)[frames]
    highest, lowest = samples.max(), samples.min()
    margin = 0.025 * (highest - lowest)  # resampling and codecs leave a ripple on the flat tops
    return np.count_nonzero((samples > highest - margin) | (samples < lowest + margin)) / samples.size
