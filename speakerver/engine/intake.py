"""From decoded audio to the utterance of one voice, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from speakerver.audio.channels import sides_of, without_crosstalk
from speakerver.audio.quality import Quality
from speakerver.audio.recording import Audio
from speakerver.audio.screen import Problem
from speakerver.audio.speech import Speech
from speakerver.engine.loaded import Enrolled
from speakerver.engine.voices import exclusion, noticing
from speakerver.packs.pack import Pack
from speakerver.scoring.utterance import Utterance


@dataclass(frozen=True)
class Intake:
    name: str
    quality: Quality = field(default_factory=Quality)
    lost_seconds: float = 0.0
    utterance: Utterance | None = None
    problem: Problem | None = None
    """There is either this or an utterance."""
    speech: Speech | None = None
    """For as long as another pack or a check may need the sound itself."""

    def utterance_by(self, pack: Pack, own: Pack) -> Utterance:
        """Return the same speech as another pack hears it. `own` is the pack that took it in."""
        assert self.utterance and self.speech
        if pack.id == own.id:
            return self.utterance
        segments = pack.front_end.segments(self.speech)
        return Utterance.of(segments, self.quality, pack.scorer.projection, self.utterance.digest)


def take_in(pack: Pack, audio: Audio, excluded: Sequence[Enrolled] = (), *, is_one_person: bool = False) -> Intake:
    """Drop the turns of `excluded`, and check that one voice is left, unless the caller vouches for that."""
    sides = sides_of(pack.front_end.detector, audio.channels)
    if excluded:
        sides = without_crosstalk(sides) if len(sides) > 1 else sides
        for speaker in excluded:
            sides = exclusion.without(speaker, sides)
        sides = [speech for speech in sides if speech.is_enough] or sides[:1]
    intake = Intake(audio.name, lost_seconds=round(audio.lost_seconds, 2))
    if len(sides) > 1:
        advice = "choose one channel, or exclude an enrolled speaker"
        problem = Problem("several_voices", f"the channels carry different speech, as in a call recording: {advice}")
        return replace(intake, problem=problem)
    return of_speech(pack, sides[0], intake, audio.digest(), is_one_person=is_one_person)


def of_speech(pack: Pack, speech: Speech, intake: Intake, digest: str, *, is_one_person: bool = False) -> Intake:
    quality, problem = pack.front_end.assess(speech)
    intake = replace(intake, quality=quality, speech=speech)
    if problem:
        return replace(intake, problem=problem)
    segments = pack.front_end.segments(speech)
    if not is_one_person and (problem := noticing.several_voices(pack, speech, segments)):
        return replace(intake, problem=problem)
    return replace(intake, utterance=Utterance.of(segments, intake.quality, pack.scorer.projection, digest))


def for_enrollment(pack: Pack, intake: Intake) -> Intake:
    """Add a frame of the speech as another channel would carry it, for the MLP to learn, and let go of the sound."""
    if not (intake.utterance and intake.speech and pack.front_end.augments_enrollment):
        return replace(intake, speech=None)
    projection = pack.scorer.projection
    augmented = projection.frames(projection.apply(pack.front_end.through_another_channel(intake.speech)))
    frames = np.concatenate([intake.utterance.frames, augmented])
    return replace(intake, utterance=replace(intake.utterance, frames=frames), speech=None)
