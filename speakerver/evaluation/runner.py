"""Running a protocol: hear each clip once, enroll each model once, score every trial."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakerver.engine import consistency
from speakerver.errors import some
from speakerver.evaluation import cache, guards
from speakerver.lists.clips import Clip, Heard, hear_clips
from speakerver.lists.protocol import Protocol
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.scoring.voiceprint import Models, Sample
from speakerver.util.arrays import Bools, Floats, groups
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

_RECORDINGS_PER_BATCH = 24
# An enrollment or a test takes a millisecond, so only many of them are worth a worker's start.
_MODELS_PER_BATCH = 400
_LEAST_TESTS_FOR_WORKERS = 4000
_TRIALS_PER_BATCH = 2000


@dataclass(frozen=True)
class Run:
    scores: Floats
    """One for each trial: minus infinity if it was undecided or failed."""
    failed: Bools
    """The trials with a recording that could not be read."""
    test_seconds: Floats
    """The speech in each test."""
    trainings: list[Training]
    refused_models: int
    """Enrollments that `enroll` would refuse as different people. They are scored all the same."""
    warnings: list[str]


class _Enrolled(NamedTuple):
    row: Floats
    training: Training
    refused: bool


def run(
    pack: Pack,
    protocol: Protocol,
    *,
    options: EnrollmentOptions = DEFAULT_OPTIONS,
    workers: Workers = ALL_CORES,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> Run:
    heard = hear_all(pack, protocol, workers=workers, cache_folder=cache_folder, progress=progress)
    trials = protocol.trials
    tests = [heard[name] for name in trials.test_names]
    # As in `enroll`, one unreadable recording fails the enrollment.
    failed_models = np.array([any(heard[name].failure for name in names) for names in protocol.enrollments])
    samples = enrolled_samples(protocol, heard)
    usable = np.array([bool(model) for model in samples]) & ~failed_models

    jobs = [samples[number] for number in np.flatnonzero(usable)]
    results = workers.map(_enroll, (pack, options), jobs, batch_size=_MODELS_PER_BATCH)
    enrolled = list(tracked(results, len(jobs), "Enrolling", progress))
    rows, row_of = np.array([model.row for model in enrolled]), np.cumsum(usable) - 1

    scorable = [
        (sample, scored)
        for test, numbers in groups(trials.tests)
        if (sample := tests[test].sample) and len(scored := numbers[usable[trials.models[numbers]]])
    ]
    claims = ((Models(rows[row_of[trials.models[scored]]]), sample) for sample, scored in scorable)
    scorers = workers if len(scorable) >= _LEAST_TESTS_FOR_WORKERS else Workers(1)
    by_test = scorers.map(_score, pack, claims, batch_size=1 + _TRIALS_PER_BATCH * len(tests) // len(trials))
    scores = np.full(len(trials), -np.inf)
    for (_, scored), values in zip(scorable, tracked(by_test, len(scorable), "Scoring", progress), strict=True):
        scores[scored] = values

    return Run(
        scores,
        failed=failed_models[trials.models] | np.array([bool(test.failure) for test in tests])[trials.tests],
        test_seconds=np.array([test.sample.quality.seconds if test.sample else 0 for test in tests]),
        trainings=[model.training for model in enrolled],
        refused_models=sum(model.refused for model in enrolled),
        warnings=[
            *guards.known_to_pack(pack, protocol, _digests(heard)),
            *protocol.warnings,
            *_failures(heard, [trials.model_names[n] for n in np.flatnonzero(failed_models)]),
        ],
    )


def hear_all(
    pack: Pack,
    protocol: Protocol,
    *,
    workers: Workers = ALL_CORES,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Heard]:
    """Return what was heard in each of the protocol's clips, by name."""
    clips = list(dict.fromkeys(protocol.clips.values()))
    with cache.opened(cache_folder, pack.id) as store:
        keys = {clip: store.key(clip) for clip in clips} if store else {}
        heard = {clip: found for clip, key in keys.items() if store and (found := store.get(key))}
        by_recording: dict[str, list[Clip]] = {}
        for clip in clips:
            if clip not in heard:
                by_recording.setdefault(clip.path, []).append(clip)
        jobs = list(by_recording.values())
        results = workers.map(
            hear_clips, pack, jobs, batch_size=max(1, _RECORDINGS_PER_BATCH * len(jobs) // len(clips))
        )
        for job, result in zip(jobs, tracked(results, len(jobs), "Hearing recordings", progress), strict=True):
            for clip, found in zip(job, result, strict=True):
                heard[clip] = found
                if store:
                    store.put(keys[clip], found)
    by_name = {name: heard[clip] for name, clip in protocol.clips.items()}
    guards.check_no_leak(protocol, _digests(by_name))
    return by_name


def enrolled_samples(protocol: Protocol, heard: dict[str, Heard]) -> list[list[Sample]]:
    """Return each model's samples. As in `enroll`, a recording without speech is left out."""
    return [[sample for name in names if (sample := heard[name].sample)] for names in protocol.enrollments]


def _enroll(shared: tuple[Pack, EnrollmentOptions], samples: list[Sample]) -> _Enrolled:
    pack, options = shared
    voiceprint, trained = scorer.make_voiceprint(pack, samples, options)
    return _Enrolled(voiceprint.model.rows[0], trained.training, bool(consistency.odd_ones(pack, samples)))


def _score(pack: Pack, claims: tuple[Models, Sample]) -> Floats:
    return scorer.scores(pack, *claims)


def _digests(heard: dict[str, Heard]) -> dict[str, str]:
    return {name: clip.digest for name, clip in heard.items() if clip.sample}


def _failures(heard: dict[str, Heard], failed_models: list[str]) -> Iterator[str]:
    if failures := sorted({clip.failure for clip in heard.values() if clip.failure}):
        yield f"{len(failures)} recordings could not be read, and their trials count as rejected: {some(failures)}"
    if failed_models:
        yield f"every trial of {len(failed_models)} models fails, for an unreadable recording: {some(failed_models)}"
