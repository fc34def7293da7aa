"""Cutting a folder of speakers into enrollments and tests, from which a pack is fitted."""

from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np

from speakerver.audio import decoding
from speakerver.audio.channels import choose_channel
from speakerver.audio.spectrum import HOP
from speakerver.audio.speech import Speech
from speakerver.encoders.listener import Listener
from speakerver.errors import AudioError
from speakerver.lists import folders
from speakerver.packs.conditions import AS_RECORDED, Side, enrollment_views, test_views
from speakerver.util.arrays import Floats
from speakerver.util.progress import Progress, tracked
from speakerver.util.workers import Workers

MOST_SPEAKERS = 800

# With few speakers, each gives several enrollments and tests.
_WANTED_ROUNDS, _MOST_ROUNDS_EACH = 400, 10
_PIECE_SECONDS = (0.6, 3.0)
_ENOUGH_SECONDS = 120
_MARGIN_FRAMES = 15


@dataclass(frozen=True)
class Voice:
    """All that was heard of one background speaker."""

    name: str
    enrollments: list[Side] = field(default_factory=list)
    tests: list[Side] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Why recordings were left out."""


@dataclass(frozen=True)
class _Job:
    number: int
    name: str
    sessions: list[list[Path]]
    rounds: int
    seed: int


def hear_folder(listener: Listener, folder: Path, *, seed: int, workers: Workers, progress: Progress) -> list[Voice]:
    """Hear every speaker, or of very many those with the most audio."""
    speakers = list(folders.speaker_files(folder.absolute()).items())
    sizes = [sum(path.stat().st_size for path in paths) for _, paths in speakers]
    chosen = np.sort(np.argsort(sizes, kind="stable")[-MOST_SPEAKERS:]).tolist()
    rounds = min(_MOST_ROUNDS_EACH, -(-_WANTED_ROUNDS // len(chosen)))
    jobs = [_Job(n, speakers[n][0], folders.sessions(folder.absolute(), speakers[n][1]), rounds, seed) for n in chosen]
    voices = workers.map(_hear_speaker, listener, jobs, batch_size=max(1, 8 // rounds))
    return list(tracked(voices, len(jobs), "Hearing speakers", progress))


def _hear_speaker(listener: Listener, job: _Job) -> Voice:
    voice, rng = Voice(job.name), np.random.default_rng([job.seed, job.number])
    found = _find_speech(listener, job, voice)
    piece_seconds = float(np.clip(sum(speech.seconds for _, speech in found) / 4, *_PIECE_SECONDS))
    pieces = [(session, piece) for session, speech in found for piece in _pieces(speech, piece_seconds)]
    if len(pieces) < 2:
        voice.skipped.append(f"{job.name} has under a second of speech")
        return voice
    for tested in rng.permutation(len(pieces))[: job.rounds]:
        others = [n for n in rng.permutation(len(pieces)) if n != tested]
        # Enroll within one session, and test on another if there is one.
        home = next((pieces[n][0] for n in others if pieces[n][0] != pieces[tested][0]), pieces[tested][0])
        clips = [pieces[n][1] for n in others if pieces[n][0] == home][:3]
        enrollment, test = (
            enrollment_views(listener, clips, rng, degraded_clips=1),
            test_views(listener, pieces[tested][1], rng),
        )
        if AS_RECORDED in enrollment and AS_RECORDED in test:
            voice.enrollments.append(Side(job.number, enrollment))
            voice.tests.append(Side(job.number, test))
    return voice


def _find_speech(listener: Listener, job: _Job, voice: Voice) -> list[tuple[int, Speech]]:
    """Read the sessions by turns until there is enough speech, and note in `voice` what was read and left out."""
    found: list[tuple[int, Speech]] = []
    for session, path in ((n, path) for turn in zip_longest(*job.sessions) for n, path in enumerate(turn) if path):
        if len(found) >= 2 and sum(speech.seconds for _, speech in found) >= _ENOUGH_SECONDS:
            break
        try:
            channels = decoding.load(path)
        except AudioError as error:
            voice.skipped.append(str(error))
            continue
        speech = choose_channel(listener.detector, channels)
        if speech is None or not speech.is_enough:
            voice.skipped.append(f"{path} has {'no speech' if speech else 'different speech on its channels'}")
        elif (digest := decoding.digest(channels)) not in voice.digests:
            voice.digests.append(digest)
            found.append((session, speech))
    return found


def _pieces(speech: Speech, seconds: float) -> list[Floats]:
    """Cut into stretches with about `seconds` of speech each. Their margins never reach into a neighbour's speech."""
    groups = np.array_split(speech.frames, max(1, round(speech.seconds / seconds)))
    firsts, lasts = np.array([group[[0, -1]] for group in groups]).T
    starts = np.maximum(firsts - _MARGIN_FRAMES, np.append(0, lasts[:-1] + 1))
    stops = np.minimum(lasts + _MARGIN_FRAMES, np.append(firsts[1:], len(speech.samples)))
    return [speech.samples[start * HOP : stop * HOP] for start, stop in zip(starts, stops, strict=True)]
