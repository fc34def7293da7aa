"""From evidence to a log-likelihood ratio, and from a false-accept rate to a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.audio.speech import Quality
from speakerver.errors import InputError
from speakerver.util.arrays import Floats

DEFAULT_FAR = 0.01
LOWEST_FAR, HIGHEST_FAR = 1e-9, 0.5

# The columns of an evidence matrix.
MLP, COSINE, NORMALISED_COSINE = range(3)
# After the three scores come each side's mean cosine to its nearest strangers, then each side's quality terms.
DIRECT_COLUMNS = 5
ENROLLED_QUALITY, TEST_QUALITY = slice(5, 9), slice(9, 13)
EVIDENCE_COLUMNS = 13
WHOLE_RANGE = (-1.0, 1.5)


def quality_terms(quality: Quality) -> list[float]:
    """Return shortness, narrowness, noisiness and strangeness. All get bounds, so odd audio cannot push a score far."""
    shortness = math.log(10 / min(max(quality.seconds, 0.25), 10)) / math.log(40)
    noisiness = min(max((30 - quality.clarity_db) / 18, 0), 1)
    return [shortness, quality.narrowness, noisiness, 4 * quality.strangeness]


def regressors(evidence: Floats, strangeness_range: Sequence[float]) -> Floats:
    """Return what the weights multiply, `(trials, terms)`: the scores, and how quality shifts and scales them."""
    enrolled, test = evidence[:, ENROLLED_QUALITY].copy(), evidence[:, TEST_QUALITY].copy()
    for terms in (enrolled, test):
        terms[:, -1] = terms[:, -1].clip(min(strangeness_range), max(strangeness_range))
    # A flaw on both sides makes all voices alike, where the same flaw on one side makes them all differ.
    flaws = np.hstack([enrolled, test, enrolled * test])
    return np.hstack([evidence[:, :DIRECT_COLUMNS], flaws, flaws * evidence[:, [NORMALISED_COSINE]] / 5])


@dataclass(frozen=True)
class Threshold:
    value: float
    extrapolated: bool


@dataclass(frozen=True)
class Calibration:
    weights: list[float]
    bias: float
    fars: list[float]
    """Falling false-accept rates, down to the least that the calibration's trials could measure."""
    thresholds: list[float]
    """For each of `fars`, the lowest threshold at which the worst condition kept it."""
    strangeness_range: Sequence[float] = WHOLE_RANGE
    """Past these ends, speech counts as simply familiar or simply strange."""

    def scores(self, evidence: Floats) -> Floats:
        # Rounding hides the last bit, in which a batch's arithmetic may differ from a single trial's.
        scores: Floats = np.round(
            (regressors(evidence, self.strangeness_range) * self.weights).sum(axis=1) + self.bias, 6
        )
        return scores

    def threshold(self, far: float, *, speakers: int = 1) -> Threshold:
        """Return the threshold at which a stranger passes as any of `speakers` with probability `far`."""
        check_far(far)
        rarity, rarities = -math.log(far / speakers), -np.log(self.fars)
        if rarity <= rarities[-1]:
            return Threshold(round(float(np.interp(rarity, rarities, self.thresholds)), 6), extrapolated=False)
        # Impostors' scores thin out ever faster, so the average slope so far overshoots. For a true likelihood ratio
        # the rate falls at least e-fold per unit, hence a slope of one at the least.
        slope = max(1.0, (self.thresholds[-1] - self.thresholds[0]) / (rarities[-1] - rarities[0]))
        return Threshold(round(self.thresholds[-1] + float(slope * (rarity - rarities[-1])), 6), extrapolated=True)


def check_far(far: float) -> None:
    if not LOWEST_FAR <= far <= HIGHEST_FAR:
        raise InputError(f"far must be a fraction from {LOWEST_FAR:g} to {HIGHEST_FAR} (0.01 means 1%), not {far:g}")
