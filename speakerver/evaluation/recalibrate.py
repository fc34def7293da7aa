"""Refitting a pack's calibration on labelled recordings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from speakerver.audio.channels import sides_of
from speakerver.audio.deployments import Deployment
from speakerver.errors import AudioError, some
from speakerver.evaluation import guards, metrics
from speakerver.lists.clips import Clip, by_recording, load_clips
from speakerver.lists.protocol import Protocol
from speakerver.packs import calibrating
from speakerver.packs.conditions import CHANNELS, Carried, carry
from speakerver.packs.corpus import talkers_from
from speakerver.packs.observations import Design, Observations, observe
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR, check_far
from speakerver.util.arrays import Floats
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

# Enough for rates down to one in a thousand.
_MOST_TRIALS = {True: 3_000, False: 30_000}


@dataclass(frozen=True)
class Refit:
    pack: Pack
    before: metrics.Metrics
    after: metrics.Metrics
    """On the recordings as they are and without company, each trial by a fit that left its speakers out."""
    speakers: int
    warnings: list[str]
    keeps_the_rate: bool


class Observed(NamedTuple):
    observations: Observations
    digests: dict[str, str]
    failures: list[str]
    """Why recordings were left out."""


class _Plan(NamedTuple):
    pack: Pack
    channels: list[Deployment]
    talkers: list[Floats]
    tests: set[Clip]
    seed: int


def recalibrate(
    pack: Pack,
    protocol: Protocol,
    *,
    far: float = DEFAULT_FAR,
    seed: int = 0,
    workers: Workers = ALL_CORES,
    progress: Progress = silent,
) -> Refit:
    check_far(far)
    trials = protocol.trials
    trials.check_both_kinds()
    calibrating.check_speakers(len(np.unique(trials.speakers[0][trials.models[trials.is_target]])), "the data")
    observed, digests, failures = observe_protocol(pack, protocol, seed=seed, workers=workers, progress=progress)
    speakers = len(np.unique(observed.claimed[observed.is_target]))
    calibrating.check_speakers(speakers, "the data")

    options, old = calibrating.FitOptions(pack.calibration.crowding_weight), pack.calibration
    recorded = observed.where(observed.is_as_recorded)
    before = metrics.measure(
        old.scores(recorded.evidence), recorded.is_target, old.thresholds_alone(recorded.evidence, far)
    )
    held_out = calibrating.held_out(observed, observed.is_as_recorded, far, options)
    after = metrics.measure(held_out.scores, recorded.is_target, held_out.thresholds)
    calibration = calibrating.fit(observed, options)

    warnings = [*guards.known_to_pack(pack, protocol, digests), *protocol.warnings]
    if failures:
        warnings.append(f"{len(failures)} recordings were left out: {some(failures)}")
    if calibration.is_extrapolated(far):
        warnings.append(
            f"{speakers} speakers are too few to measure a rate of {far:g}, so its threshold is extrapolated"
        )
    if after.far > far:
        warnings.append(f"the refit lets {after.far:.2%} of strangers pass, where {far:.2%} may: add speakers first")
    return Refit(
        pack.calibrated(calibration, set(digests.values())), before, after, speakers, warnings, after.far <= far
    )


def observe_protocol(
    pack: Pack,
    protocol: Protocol,
    *,
    seed: int,
    workers: Workers,
    progress: Progress,
    channels: tuple[str, ...] = CHANNELS,
) -> Observed:
    """Run a protocol's trials under every condition that those channels make."""
    trials, rng = protocol.trials, np.random.default_rng(seed)
    chosen = np.concatenate(
        [rng.permutation(np.flatnonzero(trials.is_target == kind))[:most] for kind, most in _MOST_TRIALS.items()]
    )
    models, claimed = np.unique(trials.models[chosen], return_inverse=True)
    tests, tested = np.unique(trials.tests[chosen], return_inverse=True)
    test_names = [trials.test_names[test] for test in tests]
    names = [*dict.fromkeys([*(name for model in models for name in protocol.enrollments[model]), *test_names])]

    groups = by_recording([protocol.clips[name] for name in names])
    talkers = talkers_from([group[0].path for group in groups])
    plan = _Plan(
        pack, [Deployment(kind, seed) for kind in channels], talkers, {protocol.clips[n] for n in test_names}, seed
    )
    results = tracked(
        workers.map(_carry, plan, enumerate(groups), batch_size=8), len(groups), "Reading recordings", progress
    )
    by_clip = {
        clip: outcome
        for group, result in zip(groups, results, strict=True)
        for clip, outcome in zip(group, result, strict=True)
    }
    outcomes = {name: by_clip[protocol.clips[name]] for name in names}
    digests = {name: outcome.digest for name, outcome in outcomes.items() if outcome.digest}
    guards.check_no_leak(protocol, digests)

    design = Design(
        enrollments=[[outcomes[name].carried for name in protocol.enrollments[model]] for model in models],
        tests=[outcomes[name].carried for name in test_names],
        enrollment_speakers=trials.speakers[0][models],
        test_speakers=trials.speakers[1][tests],
        claimed=claimed,
        tested=tested,
        is_target=trials.is_target[chosen],
    )
    scorer = replace(pack.scorer, calibration=calibrating.unfitted(pack.calibration.crowding_weight))
    return Observed(observe(scorer, design), digests, sorted({o.failure for o in outcomes.values() if o.failure}))


class _Outcome(NamedTuple):
    carried: Carried
    digest: str = ""
    failure: str = ""


def _carry(plan: _Plan, job: tuple[int, list[Clip]]) -> list[_Outcome]:
    (number, clips), front_end = job, plan.pack.front_end
    rng, outcomes = np.random.default_rng([plan.seed, number]), []
    for clip, audio in zip(clips, load_clips(clips), strict=True):
        if isinstance(audio, AudioError):
            outcomes.append(_Outcome(Carried(), failure=str(audio)))
            continue
        speech, *others = sides_of(front_end.detector, audio.channels)
        if others or not speech.is_enough:
            outcomes.append(_Outcome(Carried(), failure=f"{audio.name} has too little speech, or several voices"))
            continue
        carried = carry(front_end, speech.samples, plan.channels, rng, talkers=plan.talkers, is_test=clip in plan.tests)
        outcomes.append(_Outcome(carried, audio.digest()))
    return outcomes
