"""Cutting a folder of speakers into enrollments and tests, from which a pack is fitted."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np

from speakerver.audio import deployments, recording
from speakerver.audio.channels import sides_of
from speakerver.audio.deployments import AS_RECORDED, Deployment
from speakerver.audio.spectrum import HOP
from speakerver.audio.speech import Speech
from speakerver.encoders.front_end import FrontEnd
from speakerver.errors import AudioError
from speakerver.lists import folders
from speakerver.packs.conditions import CHANNELS, Carried, Extract, carry
from speakerver.util.arrays import SAMPLE_RATE, Floats
from speakerver.util.progress import Progress, tracked
from speakerver.util.workers import Workers

MOST_SPEAKERS = 800

# With few speakers, each gives several tests, and goes through every channel.
_WANTED_TESTS, _MOST_TESTS_EACH, _WANTED_SPEAKERS_PER_CHANNEL, _LEAST_CHANNELS_EACH = 200, 6, 60, 3
_ENROLLMENT_PIECES = 3
_PIECE_SECONDS = (0.6, 3.0)
_ENOUGH_SECONDS = 120
_MARGIN_FRAMES = 15
_TALKERS, _TALKER_SAMPLES = 8, 10 * SAMPLE_RATE
_KEEPING_THE_VOICE = frozenset(CHANNELS) - deployments.WRONG_RATES.keys()


@dataclass(frozen=True)
class CorpusSpeaker:
    name: str
    enrollment: list[Carried] = field(default_factory=list)
    tests: list[Carried] = field(default_factory=list)
    """From another session, if there is one."""
    digests: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Why recordings were left out."""

    def extracts(self, channels: Collection[str] = _KEEPING_THE_VOICE) -> list[Extract]:
        found = (item for clip in self.enrollment + self.tests for item in clip.whole.items())
        return [extract for kind, extract in found if kind in channels]


@dataclass(frozen=True)
class _Plan:
    front_end: FrontEnd
    tests_each: int
    channels_each: int
    talkers: list[Floats]
    seed: int


def read_corpus(
    front_end: FrontEnd, folder: Path, *, seed: int, workers: Workers, progress: Progress, most: int = MOST_SPEAKERS
) -> list[CorpusSpeaker]:
    """Read every speaker, or of very many those with the most audio."""
    speakers = list(folders.speaker_files(folder.absolute()).items())
    sizes = [sum(path.stat().st_size for path in paths) for _, paths in speakers]
    chosen = np.sort(np.argsort(sizes, kind="stable")[-most:]).tolist()
    kinds = len(deployments.KINDS)
    plan = _Plan(
        front_end,
        tests_each=min(_MOST_TESTS_EACH, -(-_WANTED_TESTS // len(chosen))),
        channels_each=min(kinds, max(_LEAST_CHANNELS_EACH, -(-kinds * _WANTED_SPEAKERS_PER_CHANNEL // len(chosen)))),
        talkers=talkers_from([speakers[number][1][0] for number in chosen]),
        seed=seed,
    )
    jobs = [(n, speakers[n][0], folders.sessions(folder.absolute(), speakers[n][1])) for n in chosen]
    read = workers.map(_read_speaker, plan, jobs, batch_size=max(1, 8 // plan.tests_each))
    return list(tracked(read, len(jobs), "Reading speakers", progress))


def talkers_from(paths: list[Path] | list[str]) -> list[Floats]:
    """Return a few recordings to talk in the background of the others."""
    talkers = []
    for path in paths[:: max(1, len(paths) // _TALKERS)]:
        try:
            talkers.append(recording.load(path).channels[0, :_TALKER_SAMPLES].copy())
        except AudioError:
            continue  # it is named where its own speaker is read
    return [samples for samples in talkers if len(samples)]


def _read_speaker(plan: _Plan, job: tuple[int, str, list[list[Path]]]) -> CorpusSpeaker:
    number, name, sessions = job
    speaker, rng = CorpusSpeaker(name), np.random.default_rng([plan.seed, number])
    found = _find_speech(plan.front_end, sessions, speaker)
    piece_seconds = float(np.clip(sum(speech.seconds for _, speech in found) / 4, *_PIECE_SECONDS))
    pieces = [(session, piece) for session, speech in found for piece in _pieces(speech, piece_seconds)]
    if len(pieces) < 2:
        speaker.skipped.append(f"{name} has under a second of speech")
        return speaker

    order = rng.permutation(len(pieces)).tolist()
    home = pieces[order[0]][0]
    enrolled = [n for n in order if pieces[n][0] == home][: min(_ENROLLMENT_PIECES, len(pieces) - 1)]
    tested = sorted((n for n in order if n not in enrolled), key=lambda n: pieces[n][0] == home)[: plan.tests_each]
    kinds = rng.permutation(deployments.KINDS)[: plan.channels_each].tolist()
    # Each channel is the same for all who share it, and a large corpus has several of each kind.
    channels = [Deployment(kind, plan.seed + number // 400) for kind in (AS_RECORDED, *kinds)]
    for chosen, clips in ((enrolled, speaker.enrollment), (tested, speaker.tests)):
        for n in chosen:
            is_test = clips is speaker.tests
            clip = carry(plan.front_end, pieces[n][1], channels, rng, talkers=plan.talkers, is_test=is_test)
            if AS_RECORDED in clip.whole:
                clips.append(clip)
    return speaker


def _find_speech(front_end: FrontEnd, sessions: list[list[Path]], speaker: CorpusSpeaker) -> list[tuple[int, Speech]]:
    """Read the sessions by turns until there is enough speech, and note in `speaker` what was read and left out."""
    found: list[tuple[int, Speech]] = []
    for session, path in ((n, path) for turn in zip_longest(*sessions) for n, path in enumerate(turn) if path):
        if len(found) >= 2 and sum(speech.seconds for _, speech in found) >= _ENOUGH_SECONDS:
            break
        try:
            audio = recording.load(path)
        except AudioError as error:
            speaker.skipped.append(str(error))
            continue
        speech, *others = sides_of(front_end.detector, audio.channels)
        if others or not speech.is_enough:
            speaker.skipped.append(f"{path} has {'different speech on its channels' if others else 'no speech'}")
        elif (digest := audio.digest()) not in speaker.digests:
            speaker.digests.append(digest)
            found.append((session, speech))
    return found


def _pieces(speech: Speech, seconds: float) -> list[Floats]:
    """Cut into stretches with about `seconds` of speech each. Their margins never reach into a neighbour's speech."""
    groups = np.array_split(speech.frames, max(1, round(speech.seconds / seconds)))
    firsts, lasts = np.array([group[[0, -1]] for group in groups]).T
    starts = np.maximum(firsts - _MARGIN_FRAMES, np.append(0, lasts[:-1] + 1))
    stops = np.minimum(lasts + _MARGIN_FRAMES, np.append(firsts[1:], len(speech.samples)))
    return [speech.samples[start * HOP : stop * HOP] for start, stop in zip(starts, stops, strict=True)]
