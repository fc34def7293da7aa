"""A front end: all that lies between decoded audio and segments."""

from dataclasses import dataclass, field, replace

import numpy as np

from speakerver.audio import augmentation, quality, screen
from speakerver.audio.quality import Quality
from speakerver.audio.screen import Problem
from speakerver.audio.spectrum import FRAMES_PER_SECOND
from speakerver.audio.speech import MIN_SPEECH_SECONDS, Speech
from speakerver.encoders.encoder import Encoder
from speakerver.encoders.segments import Segment, Segmentation
from speakerver.util.arrays import Floats, Ints
from speakerver.util.onnx import OnnxNetwork

_EXCERPT_FRAMES = 100


@dataclass(frozen=True)
class FrontEnd:
    detector: OnnxNetwork
    encoder: Encoder
    segmentation: Segmentation = field(default_factory=Segmentation)
    screen: OnnxNetwork | None = None
    augments_enrollment: bool = False

    def assess(self, speech: Speech) -> tuple[Quality, Problem | None]:
        """Return the quality of this speech, and the reason that it cannot be scored, if there is one."""
        if not speech.is_enough:
            return Quality(speech.seconds), too_little_speech(speech.seconds)
        oddness, problem = screen.examine(self.screen, speech) if self.screen else (0.0, None)
        return replace(quality.measure(speech), oddness=oddness), problem

    def problem(self, speech: Speech) -> Problem | None:
        return self.assess(speech)[1]

    def segments(self, speech: Speech) -> list[Segment]:
        return [self.segment(speech, frames) for frames in self.segmentation.cut(speech.frames)]

    def segment(self, speech: Speech, frames: Ints) -> Segment:
        start, end, seconds = (int(count) / FRAMES_PER_SECOND for count in (frames[0], frames[-1] + 1, len(frames)))
        return Segment(start, end, seconds, self.encoder.vectors(self.encoder.features.power(speech, frames)))

    def through_another_channel(self, speech: Speech) -> Floats:
        """Return the vectors of a second of the speech over a telephone line or, as often, in noise."""
        features, rng = self.encoder.features, np.random.default_rng(len(speech.frames))
        power = features.power(speech, speech.frames[-_EXCERPT_FRAMES:])
        if rng.random() < 0.5:
            power = power * augmentation.line_gain(features.centres, rng) ** 2
        else:
            power = power + augmentation.noise_power(power, features.centres, rng, snr_db=10)
        return self.encoder.vectors(power.astype(np.float32))

    def close(self) -> None:
        for network in (self.detector, self.encoder.network, self.screen):
            if network:
                network.close()


def too_little_speech(seconds: float) -> Problem:
    amount = f"{seconds:.2f} s, and {MIN_SPEECH_SECONDS} s is the least"
    return Problem(
        "too_little_speech", f"too little speech ({amount}): speak for a few seconds, close to the microphone"
    )
