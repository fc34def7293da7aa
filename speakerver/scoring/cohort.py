"""The store's own speakers as a cohort. They came through the user's channel, and are each other's strangers.

Their similarities show how alike strangers sound there, with no labels. Every figure is taken from the nearest few,
so a voice that is unlike the others changes nothing.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from speakerver.scoring.evidence import fisher_z, shortness
from speakerver.scoring.profiles import Profiles
from speakerver.util.arrays import Bools, Floats

SIZE = 40
"""The voiceprints of the same band that were enrolled nearest in time. Those tend to share a channel too."""
RIVALS = SIZE // 2
"""An MLP learns against those that were enrolled before it."""

LEAST_COMPANY, ENOUGH_COMPANY, FULL_COMPANY = 3, 7, 16

_NEAREST = 4
_SAME_VOICE_COSINE, _SAME_VOICE_GAP = 0.7, 0.45
_SAME_CONDITION_DB = 10
# Even where the store has nobody like this voice, the pack shows how near its strangers come.
_SHARE_OF_CROWDING = 0.55

# The bar for one stranger in a hundred, by quantile regression over corpora and channels.
_TEST_WEIGHT, _STORE_WEIGHT, _FADING, _SHORT_ENROLLMENT, _MARGIN = 0.61, 0.52, 0.48, 0.15, 0.24
_FEW_MARGIN, _ODD_MARGIN = 0.16, 0.12
# How the bar moves with the normal quantile of other rates. Strangers' tails are wider than their middle.
_SPREAD_ABOVE, _SPREAD_BELOW = 0.1, 0.24
_FITTED_FAR, _LEAST_MEASURED_FAR, _PER_E_FOLD = 0.01, 0.001, 0.07


@dataclass(frozen=True)
class Cohort:
    """The neighbours of one voiceprint, each voice once."""

    enrolled: Profiles
    members: Profiles
    crowding_weight: float
    company: int
    """How many of them share its condition."""
    level: float
    """How similar their nearest strangers are to the more crowded of them."""

    @classmethod
    def of(cls, enrolled: Profiles, neighbours: Profiles, crowding_weight: float) -> "Cohort":
        everyone = Profiles.joined([enrolled, neighbours])
        cosines = everyone["embedding"] @ everyone["embedding"].T
        similarities = _similarities(cosines, everyone, everyone, crowding_weight)
        np.fill_diagonal(similarities, -np.inf)
        is_kept = _are_first_of_their_voice(cosines > _SAME_VOICE_COSINE)
        if is_kept.sum() > LEAST_COMPANY:
            usual = np.median(_nearest_means(similarities[is_kept][:, is_kept]))
            is_kept &= _are_first_of_their_voice(similarities > usual + _SAME_VOICE_GAP)

        members = neighbours.where(is_kept[1:])
        company = int(np.sum(np.abs(members["clarity_db"] - enrolled["clarity_db"]) < _SAME_CONDITION_DB))
        if company < LEAST_COMPANY:
            return cls(enrolled, members, crowding_weight, company, 0.0)
        levels = np.sort(_nearest_means(similarities[is_kept][:, is_kept]))[::-1]
        upper_quartile = float(np.interp(company / 4, np.arange(len(levels)), levels))
        return cls(enrolled, members, crowding_weight, company, upper_quartile)

    @property
    def trust(self) -> float:
        """From 0, where only the pack can tell, to 1, where the cohort alone sets the threshold."""
        return min(max((self.company - LEAST_COMPANY + 1) / (ENOUGH_COMPANY - LEAST_COMPANY + 1), 0), 1)

    def bars(self, tests: Profiles, far: float) -> Floats:
        """Return the similarity that a share `far` of strangers reaches, for each test."""
        weights = _TEST_WEIGHT, _STORE_WEIGHT, -_FADING, _SHORT_ENROLLMENT, _FEW_MARGIN
        return np.asarray(self.terms(tests) @ weights + _ODD_MARGIN * self.enrolled["oddness"] + _margin(far))

    def terms(self, tests: Profiles) -> Floats:
        cosines = tests["embedding"] @ self.members["embedding"].T
        similarities = _similarities(cosines, tests, self.members, self.crowding_weight)
        # A neighbour this near is the test's own voice, enrolled under another name.
        lowest = similarities.min(axis=1, keepdims=True)
        strangers = np.where(similarities > self.level + _SAME_VOICE_GAP, lowest, similarities)
        floor = (_SHARE_OF_CROWDING - self.crowding_weight) * (self.enrolled["crowding"] + tests["crowding"]) / 2
        by_test, by_store = np.maximum(_nearest_means(strangers), floor), np.maximum(self.level, floor)
        fewness = max(0.0, math.log(FULL_COMPANY / self.company))
        # Voiceprints hold more speech than a short test, in which a likeness fades.
        fading = by_store * shortness(tests["seconds"])
        return np.column_stack(
            np.broadcast_arrays(by_test, by_store, fading, shortness(self.enrolled["seconds"]), fewness)
        )


def other_voices(enrolled: Floats, neighbours: Floats) -> Bools:
    """Mark the neighbours' embeddings that are not the enrolled voice under another name."""
    return np.asarray(neighbours @ enrolled <= _SAME_VOICE_COSINE)


def window(before: int, after: int) -> tuple[int, int]:
    """Return how many to take of those enrolled before a voiceprint, and of those after it."""
    taken_before = min(before, max(SIZE // 2, SIZE - after))
    return taken_before, min(after, SIZE - taken_before)


def _similarities(cosines: Floats, rows: Profiles, columns: Profiles, crowding_weight: float) -> Floats:
    return fisher_z(cosines) - crowding_weight * (rows["crowding"][:, None] + columns["crowding"]) / 2


def _are_first_of_their_voice(is_same: Bools) -> Bools:
    return np.asarray(~np.triu(is_same, 1).any(axis=0))


def _nearest_means(similarities: Floats) -> Floats:
    nearest = np.sort(similarities, axis=1)[:, -_NEAREST:]
    return np.asarray(nearest.mean(axis=1, where=np.isfinite(nearest)))


def _margin(far: float) -> float:
    measured = max(far, _LEAST_MEASURED_FAR)
    deviations = NormalDist().inv_cdf(_FITTED_FAR) - NormalDist().inv_cdf(measured)
    spread = _SPREAD_BELOW if deviations > 0 else _SPREAD_ABOVE
    return _MARGIN + spread * deviations + _PER_E_FOLD * math.log(measured / far)
