"""The store's own speakers as a cohort. They came through the user's channel, and are each other's strangers.

Their similarities show how alike strangers sound there, with no labels. Every figure is taken from the nearest few,
so a voice that is unlike the others changes nothing.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from speakerver.scoring.evidence import fisher_z, mismatches, shortness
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
_SHARE_OF_CROWDING, _USUAL_SHARE_OF_CROWDING = 0.55, 0.8

# The bar for one stranger in a hundred, by quantile regression over corpora and channels.
_TEST_WEIGHT, _STORE_WEIGHT, _FADING, _SHORT_TEST, _SHORT_ENROLLMENT, _MARGIN = 0.61, 0.52, 0.48, 0.18, 0.15, 0.32
_FEW_MARGIN, _ODD_MARGIN, _MISMATCH_RELIEF = 0.22, 0.12, 0.05
# A voice that is far newer to the pack than its neighbours are belongs to a minority, whose strangers they do not show.
_USUAL_EXCESS_NOVELTY, _NOVELTY_MARGIN = 0.25, 0.5
# How the bar moves with the normal quantile of other rates. Strangers' tails are wider than their middle, and wider
# still where the store is closer than the pack expects, as when everyone says the same words.
_SPREAD_ABOVE, _CLOSENESSES, _SPREADS_BELOW = 0.1, (0.15, 0.35), (0.22, 0.36)
_FITTED_FAR, _LEAST_MEASURED_FAR, _PER_E_FOLD = 0.01, 0.001, 0.07
# A voiceprint whose nearest neighbours lie this far under the store's level came some other way than they did.
_APARTNESSES = (0.1, 0.2)
# So did one whose amount of speech lies this many deviations from theirs, such as a pass phrase among free sentences.
_LENGTH_DEVIATIONS, _LEAST_SHORTNESS_DEVIATION = (1.5, 3.0), 0.027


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
    apartness: float = 0.0
    """How much less similar its own nearest strangers are to it."""
    length_deviations: float = 0.0
    """How far its amount of speech lies from theirs."""

    @classmethod
    def of(cls, enrolled: Profiles, neighbours: Profiles, crowding_weight: float) -> Cohort:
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
        levels = _nearest_means(similarities[is_kept][:, is_kept])
        upper_quartile = float(np.interp(company / 4, np.arange(len(levels)), np.sort(levels)[::-1]))
        unlikeness = upper_quartile - float(levels[0]), _length_deviations(enrolled, members)
        return cls(enrolled, members, crowding_weight, company, upper_quartile, *unlikeness)

    @property
    def trust(self) -> float:
        """From 0, where only the pack can tell, to 1, where the cohort alone sets the threshold."""
        by_number = np.interp(self.company, (LEAST_COMPANY - 1, ENOUGH_COMPANY), (0, 1))
        by_voice = np.interp(self.apartness, _APARTNESSES, (1, 0))
        by_length = np.interp(self.length_deviations, _LENGTH_DEVIATIONS, (1, 0))
        return float(by_number * by_voice * by_length)

    def bars(self, tests: Profiles, far: float) -> Floats:
        """Return the similarity that a share `far` of strangers reaches, for each test."""
        cosines = tests["embedding"] @ self.members["embedding"].T
        similarities = _similarities(cosines, tests, self.members, self.crowding_weight)
        # A neighbour this near is the test's own voice, enrolled under another name.
        lowest = similarities.min(axis=1, keepdims=True)
        strangers = np.where(similarities > self.level + _SAME_VOICE_GAP, lowest, similarities)
        floor = (_SHARE_OF_CROWDING - self.crowding_weight) * (self.enrolled["crowding"] + tests["crowding"]) / 2
        by_test, by_store = np.maximum(_nearest_means(strangers), floor), np.maximum(self.level, floor)
        # Voiceprints hold more speech than a short test, in which a likeness fades.
        fading = (_FADING * by_store + _SHORT_TEST) * shortness(tests["seconds"])
        fading += _MISMATCH_RELIEF * sum(mismatches(self.enrolled, tests).values())
        margin = self._caution() + self._margin(far)
        return np.asarray(_TEST_WEIGHT * by_test + _STORE_WEIGHT * by_store - fading + margin)

    def _caution(self) -> Floats:
        """Return what the bar gains where the neighbours say less about this voiceprint's strangers."""
        enrolled = self.enrolled
        fewness = max(0.0, math.log(FULL_COMPANY / self.company))
        excess_novelty = enrolled["novelty"] - np.median(self.members["novelty"]) - _USUAL_EXCESS_NOVELTY
        return np.asarray(
            _FEW_MARGIN * fewness
            + _ODD_MARGIN * enrolled["oddness"]
            + _SHORT_ENROLLMENT * shortness(enrolled["seconds"])
            + _NOVELTY_MARGIN * excess_novelty.clip(min=0)
        )

    def _margin(self, far: float) -> float:
        measured = max(far, _LEAST_MEASURED_FAR)
        deviations = NormalDist().inv_cdf(_FITTED_FAR) - NormalDist().inv_cdf(measured)
        closeness = self.level - (_USUAL_SHARE_OF_CROWDING - self.crowding_weight) * self.members["crowding"].mean()
        spread = float(np.interp(closeness, _CLOSENESSES, _SPREADS_BELOW)) if deviations > 0 else _SPREAD_ABOVE
        return _MARGIN + spread * deviations + _PER_E_FOLD * math.log(measured / far)


def other_voices(enrolled: Floats, neighbours: Floats) -> Bools:
    """Mark the neighbours' embeddings that are not the enrolled voice under another name."""
    return np.asarray(neighbours @ enrolled <= _SAME_VOICE_COSINE)


def window(before: int, after: int) -> tuple[int, int]:
    """Return how many to take of those enrolled before a voiceprint, and of those after it."""
    taken_before = min(before, max(SIZE // 2, SIZE - after))
    return taken_before, min(after, SIZE - taken_before)


def _similarities(cosines: Floats, rows: Profiles, columns: Profiles, crowding_weight: float) -> Floats:
    return fisher_z(cosines) - crowding_weight * (rows["crowding"][:, None] + columns["crowding"]) / 2


def _length_deviations(enrolled: Profiles, members: Profiles) -> float:
    own, theirs = shortness(enrolled["seconds"])[0], shortness(members["seconds"])
    return float(abs(own - np.median(theirs)) / max(theirs.std(), _LEAST_SHORTNESS_DEVIATION))


def _are_first_of_their_voice(is_same: Bools) -> Bools:
    return np.asarray(~np.triu(is_same, 1).any(axis=0))


def _nearest_means(similarities: Floats) -> Floats:
    nearest = np.sort(similarities, axis=1)[:, -_NEAREST:]
    return np.asarray(nearest.mean(axis=1, where=np.isfinite(nearest)))
