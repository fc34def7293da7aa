"""Refitting a pack's calibration on labelled recordings."""

from dataclasses import dataclass, replace

import numpy as np

from speakerver import audio
from speakerver.arrays import Floats
from speakerver.background.calibration import DEFAULT_FAR
from speakerver.background.pack import Pack
from speakerver.errors import AudioError
from speakerver.evaluation import metrics
from speakerver.evaluation.clips import Clip
from speakerver.evaluation.protocol import Protocol
from speakerver.evaluation.runner import check_no_leak
from speakerver.fitting import conditions, logistic
from speakerver.fitting.conditions import Side, Views
from speakerver.fitting.evidence import Evidence, gather
from speakerver.frontend.channels import choose_channel
from speakerver.frontend.listener import Listener
from speakerver.progress import Progress, silent, tracked
from speakerver.workers import ALL_CORES, Workers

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


@dataclass(frozen=True)
class HeardSide:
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
    evidence, failures = protocol_evidence(pack, protocol, seed=seed, workers=workers, progress=progress)
    speakers = len(np.unique(evidence.claimed[evidence.is_target]))
    logistic.check_speakers(speakers, "the data")

    strangeness_range = pack.calibration.strangeness_range
    scores, thresholds = logistic.held_out(evidence, far, strangeness_range)
    recorded = evidence.condition == 0
    is_target, accepted = evidence.is_target[recorded], (scores >= thresholds)[recorded]
    before = metrics.measure(pack.calibration.scores(evidence.rows[recorded]), is_target, threshold)
    after = metrics.measure(scores[recorded], is_target, threshold)
    after = replace(after, far=float(accepted[~is_target].mean()), frr=float(1 - accepted[is_target].mean()))
    left_out = [f"{len(failures)} recordings were left out, such as: {failures[0]}"] if failures else []
    return Refit(
        replace(pack, calibration=logistic.fit(evidence, strangeness_range=strangeness_range)),
        before,
        after,
        speakers,
        protocol.warnings + left_out,
    )


def protocol_evidence(
    pack: Pack, protocol: Protocol, *, seed: int, workers: Workers, progress: Progress
) -> tuple[Evidence, list[str]]:
    """Run a protocol's trials under every condition. Also return why recordings were left out."""
    trials, rng = protocol.trials, np.random.default_rng(seed)
    chosen = np.concatenate(
        [rng.permutation(np.flatnonzero(trials.is_target == kind))[:most] for kind, most in _MOST_TRIALS.items()]
    )
    models, model_of = np.unique(trials.models[chosen], return_inverse=True)
    tests, test_of = np.unique(trials.tests[chosen], return_inverse=True)
    names = [protocol.enrollments[model] for model in models] + [[trials.test_names[test]] for test in tests]
    jobs = [
        ({name: protocol.clips[name] for name in clips}, n < len(models), (seed, n)) for n, clips in enumerate(names)
    ]
    heard = list(
        tracked(workers.map(_hear_side, pack.listener, jobs, batch_size=8), len(jobs), "Hearing recordings", progress)
    )
    check_no_leak(protocol, {name: digest for side in heard for name, digest in side.digests.items()})

    speakers = np.concatenate([trials.speakers[0][models], trials.speakers[1][tests]])
    sides = [Side(speaker, side.views) for speaker, side in zip(speakers.tolist(), heard, strict=True)]
    failures = sorted({failure for side in heard for failure in side.failures})
    return gather(pack, sides[: len(models)], sides[len(models) :], model_of, test_of), failures


def _hear_side(listener: Listener, job: tuple[dict[str, Clip], bool, tuple[int, int]]) -> HeardSide:
    clips, is_enrollment, seed = job
    voices: list[Floats] = []
    digests, failures = {}, []
    for name, clip in clips.items():
        try:
            channels = clip.cut(audio.load(clip.path))
        except AudioError as error:
            failures.append(str(error))
            continue
        if (speech := choose_channel(listener.detector, channels)) and speech.is_enough:
            voices.append(speech.samples)
            digests[name] = audio.digest(channels)
        else:
            failures.append(f"{name} has too little speech, or several voices")
    if not voices:
        return HeardSide({}, digests, failures)
    rng = np.random.default_rng(seed)
    views = (
        conditions.enrollment_views(listener, voices, rng)
        if is_enrollment
        else conditions.test_views(listener, voices[0], rng)
    )
    return HeardSide(views, digests, failures)
