"""Running a protocol: take in each clip once, enroll each model once, and decide every trial as `verify` would."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from speakerver.engine import consistency
from speakerver.errors import shortened, some
from speakerver.evaluation import guards
from speakerver.evaluation.cache import Extracted
from speakerver.evaluation.extraction import digests_of, extract_all
from speakerver.lists.protocol import Protocol
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR, check_far
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.scoring.trials import Tried, numbers_among_present, run_trials
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import Bools, Floats
from speakerver.util.progress import Progress, silent
from speakerver.util.workers import ALL_CORES, Workers


@dataclass(frozen=True)
class Settings:
    far: float = DEFAULT_FAR
    alone: bool = False
    """Each model has a store to itself. Otherwise the list's models are one store, enrolled in the list's order."""
    training: EnrollmentOptions = DEFAULT_OPTIONS
    workers: Workers = ALL_CORES
    cache_folder: Path | None = None
    progress: Progress = silent

    def __post_init__(self) -> None:
        check_far(self.far)


@dataclass(frozen=True)
class Run:
    scores: Floats
    """One for each trial: minus infinity if it was undecided or failed."""
    thresholds: Floats
    failed: Bools
    """The trials with a recording that could not be read."""
    test_seconds: Floats
    """The speech in each test."""
    trainings: list[Training]
    refused_models: int
    """Enrollments that `enroll` would refuse as different people. They are scored all the same."""
    warnings: list[str]


def run(pack: Pack, protocol: Protocol, settings: Settings) -> Run:
    extracted = extract_all(
        pack, protocol, workers=settings.workers, cache_folder=settings.cache_folder, progress=settings.progress
    )
    trials = protocol.trials
    scores, thresholds = np.full(len(trials), -np.inf), np.full(len(trials), pack.calibration.threshold(settings.far))
    trainings = []
    for tried in try_all(pack, protocol, extracted, settings):
        scores[tried.trials], thresholds[tried.trials] = tried.judgement
        trainings.append(tried.trained.training)

    tests = [extracted[name] for name in trials.test_names]
    enrollments = [[extracted[name] for name in names] for names in protocol.enrollments]
    failed_models = np.array([any(clip.failure for clip in clips) for clips in enrollments])
    return Run(
        scores,
        thresholds,
        failed=failed_models[trials.models] | np.array([bool(test.failure) for test in tests])[trials.tests],
        test_seconds=np.array([test.utterance.quality.seconds if test.utterance else 0 for test in tests]),
        trainings=trainings,
        refused_models=sum(_would_be_refused(pack, clips) for clips in enrollments),
        warnings=[
            *guards.known_to_pack(pack, protocol, digests_of(extracted)),
            *protocol.warnings,
            *_failures(extracted, [trials.model_names[n] for n in np.flatnonzero(failed_models)]),
        ],
    )


def try_all(pack: Pack, protocol: Protocol, extracted: dict[str, Extracted], settings: Settings) -> Iterator[Tried]:
    """Yield each model's scored trials, numbered as in the protocol."""
    trials = protocol.trials
    enrollments = [enrolled_utterances([extracted[name] for name in names]) for names in protocol.enrollments]
    tests = [extracted[name].utterance for name in trials.test_names]
    claimed, tested = numbers_among_present(enrollments)[trials.models], numbers_among_present(tests)[trials.tests]
    if not len(scored := np.flatnonzero((claimed >= 0) & (tested >= 0))):
        return
    for tried in run_trials(
        pack.scorer,
        [Material.of(utterances, settings.training) for utterances in enrollments if utterances],
        pack.scorer.tests(*filter(None, tests)),
        claimed[scored],
        tested[scored],
        far=settings.far,
        alone=settings.alone,
        workers=settings.workers,
        progress=settings.progress,
    ):
        yield tried._replace(trials=scored[tried.trials])


def enrolled_utterances(clips: list[Extracted]) -> list[Utterance]:
    """As in `enroll`, a repeat or a clip without speech is left out, and an unreadable one fails the enrollment."""
    if any(clip.failure for clip in clips):
        return []
    utterances = filter(None, (clip.for_enrolling for clip in clips))
    return list({utterance.embedding.tobytes(): utterance for utterance in utterances}.values())


def _would_be_refused(pack: Pack, clips: list[Extracted]) -> bool:
    has_several = any(clip.problem == "several_voices" for clip in clips)
    return has_several or bool(consistency.odd_ones(pack.scorer, enrolled_utterances(clips)))


def _failures(extracted: dict[str, Extracted], failed_models: list[str]) -> Iterator[str]:
    if failures := sorted({clip.failure for clip in extracted.values() if clip.failure}):
        yield f"{len(failures)} recordings could not be read, and their trials count as rejected: {some(failures)}"
    if failed_models:
        names = some([shortened(name) for name in failed_models])
        yield f"every trial of {len(failed_models)} models fails, for an unreadable recording: {names}"
