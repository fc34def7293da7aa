"""The features that an encoder takes, as a pack declares them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from speakerver.audio.spectrum import BANDS, HIGHEST_HERTZ, Taper, band_centres, mel_power, relative_log, speech_level
from speakerver.audio.speech import Speech
from speakerver.util.arrays import FRAME_SIZE, Floats, Ints

# The mean band power of speech at about -25 dB of full scale.
_USUAL_LEVEL = 0.3


@dataclass(frozen=True)
class Features:
    """Log mel bands of 25 ms every 10 ms. None depends on the recording's level."""

    bands: int
    log: Literal["relative", "kaldi"]
    """Against the speech level, with a floor 50 dB down; or Kaldi's, less each band's mean."""
    highest_hertz: float = HIGHEST_HERTZ
    taper: Taper = "povey"
    sample_scale: float = 1.0
    least_frames: int = 0
    """Shorter speech is filled up with the nearest quiet: less a word's own mean, little of the voice is left."""

    def __post_init__(self) -> None:
        if self.log not in ("relative", "kaldi") or self.taper not in ("povey", "hamming"):
            raise NotImplementedError(f"{self.log} {self.taper}")

    @property
    def centres(self) -> Floats:
        return band_centres(self.bands, self.highest_hertz)

    def power(self, speech: Speech, frames: Ints) -> Floats:
        """Return `(frames, bands)`."""
        if len(frames) < self.least_frames:
            frames = _with_surroundings(speech, frames, self.least_frames)
        if (self.bands, self.highest_hertz, self.taper) == (BANDS, HIGHEST_HERTZ, "povey"):
            return speech.power[frames]
        return mel_power(
            speech.samples, bands=self.bands, highest_hertz=self.highest_hertz, taper=self.taper, keep=frames
        )

    def logs(self, power: Floats) -> Floats:
        if self.log == "relative":
            return relative_log(power)
        # Kaldi's floor is absolute, so without a fixed level a quiet recording would lose its weak bands.
        levelled = power / speech_level(power) * np.float32(_USUAL_LEVEL) * np.float32(self.sample_scale**2)
        logs = np.log(np.maximum(levelled, np.finfo(np.float32).eps))
        return np.asarray(logs - logs.mean(axis=0))


def _with_surroundings(speech: Speech, frames: Ints, count: int) -> Ints:
    loudness = speech.power.mean(axis=1)
    level = speech_level(speech.power[frames])
    quiet = np.setdiff1d(np.flatnonzero((loudness < level) & (loudness > 1e-8 * level)), frames)
    nearest = np.argsort(np.abs(quiet - np.median(frames)), kind="stable")[: count - len(frames)]
    return np.union1d(frames, quiet[nearest])


FILTERBANK = Features(FRAME_SIZE, "relative")
COMPACT = Features(BANDS, "relative")
WESPEAKER = Features(80, "kaldi", taper="hamming", sample_scale=32768, least_frames=100)
# At 8 kHz, Kaldi's frames and bins are those of 16 kHz, and the mean takes out the difference in pre-emphasis.
WESPEAKER_8K = Features(64, "kaldi", highest_hertz=4000, taper="hamming", sample_scale=32768, least_frames=100)
THREE_D_SPEAKER = Features(80, "kaldi", least_frames=100)
