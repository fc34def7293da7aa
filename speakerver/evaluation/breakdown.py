"""Where a system's errors lie: by duration, by a column of the list, by speaker and by trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from speakerver.evaluation.analysis import Analysis
from speakerver.lists.trials import numbered
from speakerver.scoring.roc import Curve
from speakerver.util.arrays import Bools, Ints, groups

_SECONDS_EDGES = (0.5, 1, 2, 4, 8)
_SECONDS_LABELS = ("under 0.5 s", "0.5 to 1 s", "1 to 2 s", "2 to 4 s", "4 to 8 s", "8 s or more")
_MOST_VALUES = 30
_WORST = 10


@dataclass(frozen=True)
class Group:
    """A rate is None where the group lacks the trials for it."""

    name: str
    targets: int
    impostors: int
    eer: float | None
    far: float | None
    frr: float | None


def breakdowns(system: Analysis) -> dict[str, list[Group]]:
    tables = {}
    if system.test_seconds is not None:
        bins = np.digitize(system.test_seconds, _SECONDS_EDGES)[system.trials.tests]
        tables["duration of speech"] = _groups(system, _SECONDS_LABELS, bins)
    for heading, column in system.trials.extra.items():
        names, numbers = numbered(column)
        commonest = np.argsort(-np.bincount(numbers), kind="stable")[:_MOST_VALUES]
        numbers = np.where(np.isin(numbers, commonest), numbers, len(names))
        tables[heading] = _groups(system, [*(name or "(empty)" for name in names), "(all others)"], numbers)
    return tables


class SpeakerErrors(NamedTuple):
    name: str
    errors: int
    trials: int


class WorstTrial(NamedTuple):
    model: str
    test: str
    score: float
    is_error: bool


def worst_speakers(system: Analysis) -> dict[str, list[SpeakerErrors]]:
    """Return those behind the most errors of each kind. A false accept has a speaker on either side."""
    trials = system.trials
    model_speakers, test_speakers = trials.speakers
    claimed = model_speakers[trials.models], _labels(model_speakers, trials.model_names, "models")
    speaking = test_speakers[trials.tests], _labels(test_speakers, trials.test_names, "clips")
    is_error = system.accepted != trials.is_target
    return {
        "False rejects, by speaker": _most_errors(*claimed, is_error, trials.is_target),
        "False accepts, by who was claimed": _most_errors(*claimed, is_error, ~trials.is_target),
        "False accepts, by who spoke": _most_errors(*speaking, is_error, ~trials.is_target),
    }


def worst_trials(system: Analysis, *, targets: bool) -> list[WorstTrial]:
    """Return the lowest-scoring targets or the highest-scoring impostors, with the errors first."""
    trials = system.trials
    numbers = np.flatnonzero(trials.is_target == targets)
    is_error, scores = system.accepted[numbers] != targets, system.scores[numbers]
    worst = numbers[np.lexsort((scores if targets else -scores, ~is_error))[:_WORST]]
    return [
        WorstTrial(
            trials.model_names[trials.models[n]],
            trials.test_names[trials.tests[n]],
            float(system.scores[n]),
            bool(system.accepted[n] != targets),
        )
        for n in worst
    ]


def _most_errors(speakers: Ints, labels: dict[int, str], is_error: Bools, chosen: Bools) -> list[SpeakerErrors]:
    errors, counts = np.bincount(speakers[chosen], is_error[chosen]), np.bincount(speakers[chosen])
    worst = np.argsort(-errors, kind="stable")[:_WORST].tolist()
    return [
        SpeakerErrors(labels[speaker], int(errors[speaker]), int(counts[speaker]))
        for speaker in worst
        if errors[speaker]
    ]


def _labels(speakers: Ints, names: Sequence[str], unit: str) -> dict[int, str]:
    """Name a speaker who has several models or clips by what their names start with."""
    labels = {}
    for speaker, numbers in groups(speakers):
        own = [names[number] for number in numbers]
        start = commonprefix(own) or own[0]  # noqa: RUF071 (these are names, not paths)
        labels[speaker] = own[0] if len(own) == 1 else f"{start}… ({len(own)} {unit})"
    return labels


def _groups(system: Analysis, names: Sequence[str], labels: Ints) -> list[Group]:
    return [_group(system, names[label], trials) for label, trials in groups(labels)]


def _group(system: Analysis, name: str, trials: Ints) -> Group:
    scores, is_target = system.scores[trials], system.trials.is_target[trials]
    targets, impostors, accepted = int(is_target.sum()), int((~is_target).sum()), system.accepted[trials]
    return Group(
        name,
        targets,
        impostors,
        eer=Curve.of(scores, is_target).eer if targets and impostors else None,
        far=float(accepted[~is_target].mean()) if impostors else None,
        frr=float(1 - accepted[is_target].mean()) if targets else None,
    )
