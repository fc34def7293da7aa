"""One recording in, what was heard in it out."""

from dataclasses import dataclass, field

import numpy as np

from speakerver.audio import decoding
from speakerver.audio.channels import choose_channel
from speakerver.audio.speech import MIN_SPEECH_SECONDS, Quality, Speech
from speakerver.encoders.front_ends import FrontEnd
from speakerver.util.arrays import Floats


@dataclass(frozen=True)
class Hearing:
    """What a front end made of a recording, or the reason that it could make nothing."""

    quality: Quality = field(default_factory=Quality)
    vectors: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    problem: str | None = None


SEVERAL_VOICES = Hearing(
    problem="the channels carry different speech, as in a call recording: choose one with --channel 1 or --channel 2"
)


@dataclass(frozen=True)
class Listener:
    detector: bytes
    front_end: FrontEnd

    def hear(
        self, recording: decoding.Recording, *, channel: int | None = None, unnamed: str = decoding.UNNAMED
    ) -> Hearing:
        """Listen to the channel with that number, counted from 1, or else to the one with the speech."""
        name = decoding.name_of(recording, unnamed)
        return self.hear_channels(decoding.only_channel(decoding.load(recording, name), channel, name))

    def hear_channels(self, channels: Floats) -> Hearing:
        """Listen to decoded audio, `(channels, samples)` at 16 kHz."""
        speech = choose_channel(self.detector, channels)
        return SEVERAL_VOICES if speech is None else self._describe(speech)

    def _describe(self, speech: Speech) -> Hearing:
        if not speech.is_enough:
            problem = (
                f"too little speech ({speech.seconds:.2f} s, and {MIN_SPEECH_SECONDS} s is the least): "
                "speak for a few seconds, close to the microphone"
            )
            return Hearing(speech.quality(), problem=problem)
        return Hearing(speech.quality(), self.front_end.describe(speech))
