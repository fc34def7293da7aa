"""The speech in one channel of a recording, and its quality."""

from dataclasses import dataclass

import numpy as np

from speakerver.audio.detector import find_speech
from speakerver.audio.spectrum import FRAMES_PER_SECOND, HOP, band_edges, mel_power
from speakerver.util.arrays import Floats, Ints

MIN_SPEECH_SECONDS = 0.15

_CENTRES = band_edges()[1:-1]
_PHONE_BANDS = (_CENTRES > 300) & (_CENTRES < 3400)
_TREBLE_BANDS = (_CENTRES > 4400) & (_CENTRES < 7000)
_QUALITY_FRAMES = 6000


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
    strangeness: float = 0.0
    """How far the speech lies from a pack's background, on a log scale where 0 is usual. The pack fills it in."""


@dataclass(frozen=True)
class Speech:
    samples: Floats
    power: Floats
    """Mel power of the whole channel, `(frames, 64)`."""
    frames: Ints
    """The numbers of the frames that hold speech."""

    @classmethod
    def find(cls, detector: bytes, samples: Floats) -> "Speech":
        power = mel_power(samples)
        return cls(samples, power, np.flatnonzero(find_speech(detector, power)))

    @property
    def seconds(self) -> float:
        return len(self.frames) / FRAMES_PER_SECOND

    @property
    def is_enough(self) -> bool:
        return self.seconds >= MIN_SPEECH_SECONDS

    def quality(self) -> Quality:
        """Measure on speech frames alone, so that pauses and level do not move the figures."""
        if not self.is_enough:
            return Quality(self.seconds)
        frames = self.frames[:: 1 + len(self.frames) // _QUALITY_FRAMES]
        # Quantiles within each band, which a click or a beep cannot move.
        ranked = np.sort(self.power[frames], axis=0).astype(np.float64) + 1e-30
        quiet, loud = ranked[len(ranked) // 10], ranked[9 * len(ranked) // 10]
        treble_db = 10 * np.log10(np.sort(loud[_TREBLE_BANDS])[_TREBLE_BANDS.sum() // 2] / loud[_PHONE_BANDS].mean())
        return Quality(
            seconds=self.seconds,
            narrowness=float(np.clip((-30 - treble_db) / 10, 0, 1)),
            clarity_db=float(np.minimum(10 * np.log10(loud / quiet)[_PHONE_BANDS], 50).mean()),
            clipped=self._clipped_share(frames),
        )

    def _clipped_share(self, frames: Ints) -> float:
        samples = self.samples[: len(self.power) * HOP].reshape(-1, HOP)[frames]
        highest, lowest = samples.max(), samples.min()
        margin = 0.025 * (highest - lowest)  # resampling and codecs leave a ripple on the flat tops
        return float(np.mean((samples > highest - margin) | (samples < lowest + margin)))
