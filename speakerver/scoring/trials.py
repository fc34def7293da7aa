"""Many enrollments and many claims at once, as a store of those speakers would judge them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerver.mlp.trainer import Trained, load_kernel
from speakerver.scoring import cohort as cohorts
from speakerver.scoring import evidence as evidences
from speakerver.scoring.evidence import Evidence, Tests
from speakerver.scoring.profiles import Profiles
from speakerver.scoring.scorer import Judgement, Scorer
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import Floats, Ints, groups
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ONE_CORE, Workers

# Fewer are not worth a worker's start, and more take much memory, since each brings its neighbours along.
MODELS_PER_BATCH = 250


class Claims(NamedTuple):
    """All the trials of one model."""

    material: Material
    profile: Profiles
    tests: Tests
    rivals: Profiles
    neighbours: Profiles


class Tried(NamedTuple):
    trials: Ints
    """The numbers of one model's trials."""
    trained: Trained
    judgement: Judgement
    evidence: Evidence
    bars: Floats
    """The similarity that the cohort asks for, or NaN where it is too small."""


@dataclass(frozen=True)
class Roster:
    """Speakers in the order of their enrollment."""

    profiles: Profiles
    by_band: dict[int, Ints]

    @classmethod
    def of(cls, profiles: Profiles) -> Roster:
        return cls(profiles, dict(groups(profiles.bands)))

    def around(self, number: int) -> tuple[Profiles, Profiles]:
        """Return that speaker's rivals and neighbours."""
        band = self.by_band[int(self.profiles.where(slice(number, number + 1)).bands[0])]
        place = int(np.searchsorted(band, number))
        before, after = cohorts.window(place, len(band) - place - 1)
        neighbours = np.concatenate([band[place - before : place], band[place + 1 : place + 1 + after]])
        return self.profiles.where(band[max(0, place - cohorts.RIVALS) : place]), self.profiles.where(neighbours)


def run_trials(
    scorer: Scorer,
    materials: Sequence[Material],
    tests: Tests,
    claimed: Ints,
    tested: Ints,
    *,
    far: float,
    alone: bool = False,
    workers: Workers = ONE_CORE,
    progress: Progress = silent,
) -> Iterator[Tried]:
    """Try `materials[claimed]` on `tests[tested]`, model by model. With `alone`, each has a store to itself."""
    profiles = [scorer.profile(material) for material in materials]
    roster = None if alone else Roster.of(Profiles.joined(profiles))
    by_model = list(groups(claimed))
    jobs = (
        Claims(
            materials[model],
            profiles[model],
            tests.where(tested[trials]),
            *(roster.around(model) if roster else [scorer.nobody] * 2),
        )
        for model, trials in by_model
    )
    results = workers.map(_try, (scorer, far), jobs, batch_size=MODELS_PER_BATCH)
    for (_, trials), result in zip(by_model, tracked(results, len(by_model), "Scoring", progress), strict=True):
        yield Tried(trials, *result)


def numbers_among_present(items: Sequence[object]) -> Ints:
    """Return each item's number once the empty ones are left out, and -1 for those."""
    is_present = np.array([bool(item) for item in items])
    return np.where(is_present, np.cumsum(is_present) - 1, -1)


def _try(shared: tuple[Scorer, float], claims: Claims) -> tuple[Trained, Judgement, Evidence, Floats]:
    scorer, far = shared
    load_kernel()
    model, trained = scorer.train(claims.material, claims.rivals, claims.profile)
    cohort, evidence = scorer.cohort(model, claims.neighbours), evidences.gather(model, claims.tests)
    has_company = cohort.company >= cohorts.ENOUGH_COMPANY
    bars = cohort.bars(claims.tests.profiles, far) if has_company else np.full(len(claims.tests.frames), np.nan)
    return trained, scorer.weigh(evidence, claims.tests, cohort, far), evidence, bars
