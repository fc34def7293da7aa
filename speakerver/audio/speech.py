"""The speech in one channel of a recording."""

from dataclasses import dataclass

import numpy as np

from speakerver.audio.detector import find_speech
from speakerver.audio.spectrum import FRAMES_PER_SECOND, mel_power
from speakerver.util.arrays import Floats, Ints
from speakerver.util.onnx import OnnxNetwork

MIN_SPEECH_SECONDS = 0.15


@dataclass(frozen=True)
class Speech:
    samples: Floats
    power: Floats
    """Mel power of the whole channel, `(frames, 64)`."""
    frames: Ints
    """The numbers of the frames that hold speech."""

    @classmethod
    def find(cls, detector: OnnxNetwork, samples: Floats) -> Speech:
        power = mel_power(samples)
        return cls(samples, power, np.flatnonzero(find_speech(detector, power)))

    @property
    def seconds(self) -> float:
        return len(self.frames) / FRAMES_PER_SECOND

    @property
    def is_enough(self) -> bool:
        return self.seconds >= MIN_SPEECH_SECONDS

    def only(self, frames: Ints) -> Speech:
        return Speech(self.samples, self.power, frames)
