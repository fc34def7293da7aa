"""A clip: a recording, or a stretch or a channel of one."""

from dataclasses import replace
from typing import NamedTuple

from speakerver.audio import recording
from speakerver.audio.recording import Audio
from speakerver.errors import AudioError
from speakerver.util.arrays import SAMPLE_RATE


class Clip(NamedTuple):
    path: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    in_samples: bool = False
    """`start` and `end` count the recording's own samples, not seconds."""


def load_clips(clips: list[Clip]) -> list[Audio | AudioError]:
    """Load the clips of one recording, which is decoded once. One that cannot be read gives its error."""
    try:
        audio = recording.load(clips[0].path)
    except AudioError as error:
        return [error] * len(clips)
    return [_cut(audio, clip) for clip in clips]


def by_recording(clips: list[Clip]) -> list[list[Clip]]:
    groups: dict[str, list[Clip]] = {}
    for clip in dict.fromkeys(clips):
        groups.setdefault(clip.path, []).append(clip)
    return list(groups.values())


def _cut(audio: Audio, clip: Clip) -> Audio | AudioError:
    length, scale = audio.channels.shape[1], SAMPLE_RATE / audio.source_rate if clip.in_samples else SAMPLE_RATE
    start, stop = (
        round(min(clip.start * scale, length)),
        length if clip.end is None else round(min(clip.end * scale, length)),
    )
    if clip.start and start == length:
        seconds = clip.start * scale / SAMPLE_RATE
        return AudioError(f"{audio.name} ends before a segment that starts at {seconds:g} s: check the segments")
    try:
        return replace(audio, channels=audio.channels[:, start:stop]).only(clip.channel)
    except AudioError as error:
        return error
