"""The conditions under which a threshold has to hold, simulated from recordings as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from speakerver.audio import deployments
from speakerver.audio.deployments import AS_RECORDED, Deployment
from speakerver.audio.quality import Quality
from speakerver.audio.speech import Speech
from speakerver.encoders.front_end import FrontEnd
from speakerver.encoders.segments import Segment
from speakerver.scoring.projection import Projection
from speakerver.scoring.utterance import Utterance
from speakerver.util.arrays import Floats

CHANNELS = (AS_RECORDED, *deployments.KINDS)
CONDITIONS = {
    AS_RECORDED: (AS_RECORDED, AS_RECORDED),
    **{f"{kind}, both sides": (kind, kind) for kind in deployments.KINDS},
    **{f"{kind}, test only": (AS_RECORDED, kind) for kind in ("telephone", "noise", "room")},
}
"""Each one's channel for the enrollment, and for the test."""

_SHORT_FRAMES = 80


@dataclass(frozen=True)
class Extract:
    """What a front end made of some speech. It awaits a projection."""

    segments: list[Segment]
    quality: Quality

    @classmethod
    def of(cls, front_end: FrontEnd, speech: Speech) -> Extract:
        return cls(front_end.segments(speech), front_end.assess(speech)[0])

    @classmethod
    def joined(cls, parts: Sequence[Extract]) -> Extract:
        return cls([s for part in parts for s in part.segments], Quality.joined([part.quality for part in parts]))

    @property
    def vectors(self) -> Floats:
        return np.concatenate([segment.vectors for segment in self.segments])

    def utterance(self, projection: Projection) -> Utterance:
        return Utterance.of(self.segments, self.quality, projection)


@dataclass(frozen=True)
class Carried:
    """One clip through several channels, by channel. Those that left no speech are missing."""

    whole: dict[str, Extract] = field(default_factory=dict)
    short: dict[str, Extract] = field(default_factory=dict)
    """Under a second of it, if it is a test."""


def carry(
    front_end: FrontEnd,
    clip: Floats,
    channels: Sequence[Deployment],
    rng: Generator,
    *,
    talkers: Sequence[Floats],
    is_test: bool,
) -> Carried:
    carried = Carried()
    for channel in channels:
        speech = Speech.find(front_end.detector, channel.carry(clip, rng, talkers))
        if speech.is_enough:
            carried.whole[channel.kind] = Extract.of(front_end, speech)
        if is_test and len(speech.frames) > 1.5 * _SHORT_FRAMES:
            middle = speech.frames[(len(speech.frames) - _SHORT_FRAMES) // 2 :][:_SHORT_FRAMES]
            carried.short[channel.kind] = Extract.of(front_end, speech.only(middle))
    return carried
