"""A clip: a recording, or a stretch or a channel of one. And what was heard in it."""

from typing import NamedTuple

from speakerver.audio import decoding
from speakerver.errors import AudioError
from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.voiceprint import Sample
from speakerver.util.arrays import SAMPLE_RATE, Floats


class Clip(NamedTuple):
    path: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    def cut(self, channels: Floats) -> Floats:
        """Take this clip from its decoded recording, `(channels, samples)`."""
        if self.start and self.start * SAMPLE_RATE >= channels.shape[1]:
            raise AudioError(f"{self.path} ends before a segment that starts at {self.start:g} s: check the segments")
        stop = None if self.end is None else round(min(self.end * SAMPLE_RATE, channels.shape[1]))
        return decoding.only_channel(channels, self.channel, self.path)[:, round(self.start * SAMPLE_RATE) : stop]


class Heard(NamedTuple):
    """With neither a sample nor a failure, the clip is undecided."""

    sample: Sample | None = None
    digest: str = ""
    failure: str | None = None


def hear_clips(pack: Pack, clips: list[Clip]) -> list[Heard]:
    """Hear the clips of one recording, which is decoded once."""
    try:
        channels = decoding.load(clips[0].path)
    except AudioError as error:
        return [Heard(failure=str(error))] * len(clips)
    return [_hear(pack, clip, channels) for clip in clips]


def _hear(pack: Pack, clip: Clip, channels: Floats) -> Heard:
    try:
        channels = clip.cut(channels)
    except AudioError as error:
        return Heard(failure=str(error))
    hearing = pack.listener.hear_channels(channels)
    return Heard(None if hearing.problem else scorer.sample_of(pack, hearing), decoding.digest(channels))
