"""Refitting a pack's calibration on labelled recordings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from speakerver.audio import decoding
from speakerver.audio.channels import choose_channel
from speakerver.encoders.listener import Listener
from speakerver.errors import AudioError, some
from speakerver.evaluation import guards, metrics
from speakerver.lists.clips import Clip
from speakerver.lists.protocol import Protocol
from speakerver.packs import conditions, logistic
from speakerver.packs.conditions import Side, Views
from speakerver.packs.evidence import Evidence, gather
from speakerver.packs.pack import Pack, Sources
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util.arrays import Floats
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

# Enough for thirty weights, and for rates down to one in ten thousand.
_MOST_TRIALS = {True: 5_000, False: 100_000}


@dataclass(frozen=True)
class Refit:
    pack: Pack
    before: metrics.Metrics
    after: metrics.Metrics
    """On the recordings as they are, with each trial scored by a fit that left its speakers out."""
    speakers: int
    warnings: list[str]


class Gathered(NamedTuple):
    evidence: Evidence
    digests: dict[str, str]
    failures: list[str]
    """Why recordings were left out."""


class _Job(NamedTuple):
    """One enrollment or one test."""

    number: int
    clips: dict[str, Clip]
    is_enrollment: bool


class _HeardSide(NamedTuple):
    number: int
    views: Views
    digests: dict[str, str]
    failures: list[str]


def recalibrate(
    pack: Pack,
    protocol: Protocol,
    *,
    far: float = DEFAULT_FAR,
    seed: int = 0,
    workers: Workers = ALL_CORES,
    progress: Progress = silent,
) -> Refit:
    threshold = pack.calibration.threshold(far).value
    trials = protocol.trials
    trials.check_both_kinds()
    logistic.check_speakers(len(np.unique(trials.speakers[0][trials.models[trials.is_target]])), "the data")
    evidence, digests, failures = protocol_evidence(pack, protocol, seed=seed, workers=workers, progress=progress)
    speakers = len(np.unique(evidence.claimed[evidence.is_target]))
    logistic.check_speakers(speakers, "the data")

    options = logistic.FitOptions(strangeness_range=pack.calibration.strangeness_range)
    scores, thresholds = logistic.held_out(evidence, far, options)
    recorded = evidence.condition == 0
    is_target, accepted = evidence.is_target[recorded], (scores >= thresholds)[recorded]
    before = metrics.measure(pack.calibration.scores(evidence.rows[recorded]), is_target, threshold)
    after = metrics.measure(scores[recorded], is_target, threshold)
    after = replace(after, far=float(accepted[~is_target].mean()), frr=float(1 - accepted[is_target].mean()))
    calibration = logistic.fit(evidence, options)
    warnings = [*guards.known_to_pack(pack, protocol, digests), *protocol.warnings]
    if failures:
        warnings.append(f"{len(failures)} recordings were left out: {some(failures)}")
    if calibration.threshold(far).extrapolated:
        warnings.append(f"{speakers} speakers are too few to measure --far {far:g}, so its threshold is extrapolated")
    if before.far <= far < after.far:
        warnings.append(f"the old calibration keeps --far {far:g} here and the refit misses it: add speakers first")
    sources = Sources(pack.sources.speakers, sorted({*pack.sources.recordings, *digests.values()}))
    return Refit(replace(pack, calibration=calibration, sources=sources), before, after, speakers, warnings)


def protocol_evidence(pack: Pack, protocol: Protocol, *, seed: int, workers: Workers, progress: Progress) -> Gathered:
    """Run a protocol's trials under every condition."""
    trials, rng = protocol.trials, np.random.default_rng(seed)
    chosen = np.concatenate(
        [rng.permutation(np.flatnonzero(trials.is_target == kind))[:most] for kind, most in _MOST_TRIALS.items()]
    )
    models, model_of = np.unique(trials.models[chosen], return_inverse=True)
    tests, test_of = np.unique(trials.tests[chosen], return_inverse=True)
    names = [protocol.enrollments[model] for model in models] + [[trials.test_names[test]] for test in tests]
    by_recording: dict[str, list[_Job]] = {}
    for number, clips in enumerate(names):
        job = _Job(number, {name: protocol.clips[name] for name in clips}, is_enrollment=number < len(models))
        by_recording.setdefault(protocol.clips[clips[0]].path, []).append(job)
    results = workers.map(_hear_sides, (pack.listener, seed), [*by_recording.values()], batch_size=8)
    heard = sorted(
        side for sides in tracked(results, len(by_recording), "Hearing recordings", progress) for side in sides
    )
    digests = {name: digest for side in heard for name, digest in side.digests.items()}
    guards.check_no_leak(protocol, digests)

    speakers = np.concatenate([trials.speakers[0][models], trials.speakers[1][tests]])
    sides = [Side(speaker, side.views) for speaker, side in zip(speakers.tolist(), heard, strict=True)]
    evidence = gather(pack, sides[: len(models)], sides[len(models) :], model_of, test_of, trials.is_target[chosen])
    return Gathered(evidence, digests, sorted({failure for side in heard for failure in side.failures}))


def _hear_sides(shared: tuple[Listener, int], jobs: list[_Job]) -> list[_HeardSide]:
    """Hear the sides that start in one recording, so that its segments share one decoding."""
    load = lru_cache(maxsize=1)(decoding.load)
    return [_hear_side(*shared, job, load) for job in jobs]


def _hear_side(listener: Listener, seed: int, job: _Job, load: Callable[[str], Floats]) -> _HeardSide:
    voices: list[Floats] = []
    digests, failures = {}, []
    for name, clip in job.clips.items():
        try:
            channels = clip.cut(load(clip.path))
        except AudioError as error:
            failures.append(str(error))
            continue
        if (speech := choose_channel(listener.detector, channels)) and speech.is_enough:
            voices.append(speech.samples)
            digests[name] = decoding.digest(channels)
        else:
            failures.append(f"{name} has too little speech, or several voices")
    if not voices:
        return _HeardSide(job.number, {}, digests, failures)
    rng = np.random.default_rng([seed, job.number])
    views = (
        conditions.enrollment_views(listener, voices, rng)
        if job.is_enrollment
        else conditions.test_views(listener, voices[0], rng)
    )
    return _HeardSide(job.number, views, digests, failures)
