"""Where a system's errors lie: by duration, by a column of the list, by speaker and by trial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.evaluation.analysis import Analysis
from speakerver.evaluation.metrics import Curve
from speakerver.lists.trials import numbered
from speakerver.util.arrays import Ints, groups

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


def worst_speakers(system: Analysis) -> list[Group]:
    """Return the claimed speakers with the highest sum of the two error rates, each named by one of their models."""
    speakers = system.trials.speakers[0]
    names = dict(zip(speakers[::-1].tolist(), system.trials.model_names[::-1], strict=True))
    rated = [
        _group(system, names[speaker], trials, with_eer=False)
        for speaker, trials in groups(speakers[system.trials.models])
    ]
    return sorted((group for group in rated if group.far or group.frr), key=lambda g: -(g.far or 0) - (g.frr or 0))[
        :_WORST
    ]


def worst_trials(system: Analysis, *, targets: bool) -> list[tuple[str, str, float]]:
    """Return the lowest-scoring targets or the highest-scoring impostors."""
    trials = system.trials
    numbers = np.flatnonzero(trials.is_target == targets)
    worst = numbers[np.argsort(system.scores[numbers] * (1 if targets else -1), kind="stable")[:_WORST]]
    return [
        (trials.model_names[trials.models[n]], trials.test_names[trials.tests[n]], float(system.scores[n]))
        for n in worst
    ]


def _groups(system: Analysis, names: Sequence[str], labels: Ints) -> list[Group]:
    return [_group(system, names[label], trials, with_eer=True) for label, trials in groups(labels)]


def _group(system: Analysis, name: str, trials: Ints, *, with_eer: bool) -> Group:
    scores, is_target = system.scores[trials], system.trials.is_target[trials]
    targets, impostors, accepted = int(is_target.sum()), int((~is_target).sum()), scores >= system.threshold
    return Group(
        name,
        targets,
        impostors,
        eer=Curve.of(scores, is_target).eer if with_eer and targets and impostors else None,
        far=float(accepted[~is_target].mean()) if impostors else None,
        frr=float(1 - accepted[is_target].mean()) if targets else None,
    )
