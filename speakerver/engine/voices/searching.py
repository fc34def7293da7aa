"""Who speaks when, and when one person speaks, in recordings of any length. They are read a minute at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from speakerver.audio import recording as recordings
from speakerver.audio.channels import sides_of, without_crosstalk
from speakerver.audio.recording import Audio, Reading, Recording
from speakerver.audio.speech import Speech
from speakerver.engine import matching, trail
from speakerver.engine.context import Context
from speakerver.engine.loaded import Enrolled
from speakerver.engine.voices import linking
from speakerver.engine.voices.linking import Scene
from speakerver.engine.voices.windows import Windows, stretches_of
from speakerver.errors import InputError, quoted
from speakerver.packs.pack import Pack
from speakerver.results import Turn
from speakerver.scoring.calibration import check_far
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import SAMPLE_RATE
from speakerver.util.progress import Progress
from speakerver.util.workers import on_threads

MAX_VOICES = 200

_STRETCH_SECONDS = 60
_JOINED_ACROSS_SECONDS = 0.8
_LEAST_FOUND_SECONDS = 0.7
_MOST_SAMPLES_OF_A_VOICE = 10


class _Voiced(NamedTuple):
    """One channel's speech in one stretch of a recording."""

    start: float
    scene: Scene
    utterances: list[dict[str, Utterance] | None]
    """For each of the scene's own voices, by pack."""


def diarize(
    context: Context, recording: Recording, reading: Reading, voices: int | None, far: float, progress: Progress
) -> list[Turn]:
    check_far(far)
    if voices is not None and (not isinstance(voices, int) or not 1 <= voices <= MAX_VOICES):
        raise InputError(f"the number of voices must be from 1 to {MAX_VOICES}, not {quoted(voices)}")
    with context.reading() as store:
        pack, others = context.packs.current(store), [p for p, _ in context.galleries.of(store, watchlist=False)]
    parts = list(_by_stretch(recording, reading, pack, partial(_voiced, pack, others, voices), progress))
    labelled = linking.link([part.scene for part in parts], voices)

    turns = [
        Turn(round(part.start + start, 2), round(part.start + end, 2), voice, None)
        for part, labels in zip(parts, labelled, strict=True)
        for start, end, voice in stretches_of(part.scene.windows.frames, labels.of_frames)
    ]
    samples: dict[int, list[dict[str, Utterance]]] = {}
    for part, labels in zip(parts, labelled, strict=True):
        for voice, utterances in zip(labels.of_own_voices, part.utterances, strict=True):
            samples.setdefault(voice, []).extend([utterances] if utterances else [])
    names = _names(context, samples, far) if others else {}
    _record(context, "diarize", None)
    return _numbered(_joined([replace(turn, speaker=names.get(turn.voice)) for turn in turns]))


def find(
    context: Context, name: str, recording: Recording, reading: Reading, far: float, progress: Progress
) -> list[Turn]:
    check_far(far)
    with trail.refusals(context, "find", name):
        with context.reading() as store:
            speaker = context.speakers.get(store, name)
        if speaker.is_expired:
            raise InputError(f"the voiceprint of {speaker.name!r} has expired: enroll them again", "expired")
        found = _by_stretch(recording, reading, speaker.pack, partial(_found, speaker, far), progress)
        turns = _joined([turn for turns in found for turn in turns])
    _record(context, "find", speaker.name)
    return turns


def _by_stretch[T](
    recording: Recording, reading: Reading, pack: Pack, work: Callable[[float, Speech], T], progress: Progress
) -> Iterator[T]:
    """Yield `work(start, speech)` for each channel that speaks in each stretch, on all cores."""

    def placed() -> Iterator[tuple[float, Audio]]:
        start, total = 0.0, round(recordings.stated_seconds(recording))
        for audio in recordings.stretches(recording, reading, _STRETCH_SECONDS):
            progress(audio.name, round(start), total)
            yield start, audio
            start += audio.channels.shape[1] / SAMPLE_RATE
        progress(recordings.name_of(recording), round(start), round(start))

    def on_each_side(stretch: tuple[float, Audio]) -> list[T]:
        sides = sides_of(pack.front_end.detector, stretch[1].channels)
        sides = without_crosstalk(sides) if len(sides) > 1 else sides
        return [work(stretch[0], speech) for speech in sides if speech.is_enough]

    return (result for results in on_threads(on_each_side, placed()) for result in results)


def _voiced(pack: Pack, naming: list[Pack], voices: int | None, start: float, speech: Speech) -> _Voiced:
    windows = Windows.of(pack, speech)
    scene = Scene.of(windows, voices)
    labels = windows.assigned(scene.centres)
    utterances: list[dict[str, Utterance] | None] = []
    for voice in range(len(scene.centres)):
        own = windows.utterance(pack, speech, labels == voice) if naming else None
        if own and not pack.front_end.problem(alone := speech.only(speech.frames[labels == voice])):
            by_others = {
                other.id: Utterance.of(other.front_end.segments(alone), own.quality, other.scorer.projection)
                for other in naming
                if other.id != pack.id
            }
            utterances.append(by_others | {pack.id: own})
        else:
            utterances.append(None)
    return _Voiced(start, scene, utterances)


def _found(speaker: Enrolled, far: float, start: float, speech: Speech) -> list[Turn]:
    """Each voice is one try, at the share of `far` that its speech is of a minute."""
    pack = speaker.pack
    windows = Windows.of(pack, speech)
    labels, passing = windows.assigned(windows.voices()), []
    for voice in np.unique(labels):
        own = windows.utterance(pack, speech, labels == voice)
        if own and own.quality.seconds >= _LEAST_FOUND_SECONDS:
            margin = speaker.judge(pack.scorer.tests(own), far * own.quality.seconds / 60).margins[0]
            if margin >= 0 and not pack.front_end.problem(speech.only(speech.frames[labels == voice])):
                passing.append(voice)
    stretches = stretches_of(speech.frames, np.isin(labels, passing).astype(int))
    return [
        Turn(round(start + begin, 2), round(start + end, 2), 0, speaker.name)
        for begin, end, is_own in stretches
        if is_own
    ]


def _names(context: Context, samples: dict[int, list[dict[str, Utterance]]], far: float) -> dict[int, str]:
    def joined(utterances: list[dict[str, Utterance]], pack: Pack) -> Utterance | None:
        own = [by_pack[pack.id] for by_pack in utterances if pack.id in by_pack]
        longest = sorted(own, key=lambda utterance: -utterance.quality.seconds)[:_MOST_SAMPLES_OF_A_VOICE]
        return Material.of(longest).as_utterance() if longest else None

    with context.reading() as store:
        ranked = {voice: matching.ranked(context, store, partial(joined, own), far) for voice, own in samples.items()}
    return {voice: matches[0].speaker.name for voice, matches in ranked.items() if matches and matches[0].passes}


def _joined(turns: list[Turn]) -> list[Turn]:
    """Sort turns, and join those that only the edge of a stretch cut in two."""
    joined: list[Turn] = []
    for turn in sorted(turns, key=lambda turn: (turn.start, turn.end)):
        if joined and joined[-1].voice == turn.voice and turn.start - joined[-1].end <= _JOINED_ACROSS_SECONDS:
            joined[-1] = replace(joined[-1], end=max(turn.end, joined[-1].end))
        else:
            joined.append(turn)
    return joined


def _numbered(turns: list[Turn]) -> list[Turn]:
    """Number the voices from 0, in the order in which they first speak."""
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(turn.voice for turn in turns))}
    return [replace(turn, voice=numbers[turn.voice]) for turn in turns]


def _record(context: Context, action: str, name: str | None) -> None:
    if context.caller.is_served and context.store.exists():
        with context.store.writing() as store:
            trail.record(context, store, action, "done", name)
