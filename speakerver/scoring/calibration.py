"""A pack's calibration: from evidence to a log-likelihood ratio, and the threshold where there is no company."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from speakerver.errors import InputError, quoted
from speakerver.scoring.evidence import Evidence
from speakerver.util.arrays import Floats

DEFAULT_FAR = 0.01
LOWEST_FAR, HIGHEST_FAR = 1e-9, 0.5

MLP_WEIGHT = 0.012

type Weights = Mapping[str, float]
"""By term: the name of a measure, or a product such as `enrolled_narrowness*test_narrowness`."""


@dataclass(frozen=True)
class Calibration:
    weights: Weights
    bias: float
    slope: float
    """How fast the score rises with the similarity."""
    crowding_weight: float
    """How much of the two sides' crowding the similarity leaves out."""
    fars: Sequence[float]
    """Falling false-accept rates, down to the least that the calibration's trials could measure."""
    thresholds: Sequence[float]
    """For each of `fars`, the threshold at which the worst condition kept it."""
    strictness: Weights = field(default_factory=dict)
    """Added to those thresholds."""
    ranges: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Bounds on measures, so that odd audio cannot push a score or a threshold far."""
    cohort_surcharge: float = 0.0
    """Added to the similarity that the store's cohort asks for, by what this front end's strangers need."""
    steepest_tail: float | None = None
    """The most that the threshold rises as a rate below `fars` falls e-fold."""

    def similarities(self, evidence: Evidence) -> Floats:
        return self._sum(similarity_weights(self.crowding_weight), evidence)

    def scores(self, evidence: Evidence) -> Floats:
        return self._sum(self.weights, evidence) + self.bias

    def thresholds_alone(self, evidence: Evidence, far: float) -> Floats:
        return self._tabled(far) + self._sum(self.strictness, evidence)

    def threshold(self, far: float) -> float:
        """Return the threshold without company, for long and familiar wide-band speech."""
        least = sum(weight * self.ranges[term][0] for term, weight in self.strictness.items() if term in self.ranges)
        return round(self._tabled(far) + least, 6)

    def _tabled(self, far: float) -> float:
        rarity, rarities = -math.log(far), -np.log(self.fars)
        if not self.is_extrapolated(far):
            return float(np.interp(rarity, rarities, self.thresholds))
        # Impostors' scores thin out ever faster, so the average slope so far overshoots. For a true likelihood ratio
        # the rate falls at least e-fold per unit, hence a slope of one at the least.
        so_far = (self.thresholds[-1] - self.thresholds[0]) / (rarities[-1] - rarities[0])
        slope = max(1.0, min(so_far, self.steepest_tail or math.inf))
        return self.thresholds[-1] + float(slope * (rarity - rarities[-1]))

    def is_extrapolated(self, far: float) -> bool:
        return far < self.fars[-1]

    def term(self, name: str, evidence: Evidence) -> Floats:
        return math.prod((self._bounded(measure, evidence) for measure in name.split("*")), start=np.ones(1))

    def _bounded(self, measure: str, evidence: Evidence) -> Floats:
        if measure not in self.ranges:
            return evidence[measure]
        lowest, highest = self.ranges[measure]
        return evidence[measure].clip(lowest, highest)

    def _sum(self, weights: Weights, evidence: Evidence) -> Floats:
        terms = (weight * self.term(name, evidence) for name, weight in weights.items())
        return sum(terms, start=np.zeros(len(evidence["cosine"])))


def similarity_weights(crowding_weight: float) -> dict[str, float]:
    """The similarity is the cosine, less its part that any voice nearby would have too, with the MLP's vote."""
    crowding = -crowding_weight / 2
    return {"fisher_z": 1.0, "enrolled_crowding": crowding, "test_crowding": crowding, "mlp_vote": MLP_WEIGHT}


def check_far(far: float) -> None:
    if not isinstance(far, Real) or not LOWEST_FAR <= far <= HIGHEST_FAR:
        wanted = f"a fraction from {LOWEST_FAR:g} to {HIGHEST_FAR} (0.01 means 1%)"
        raise InputError(f"far must be {wanted}, not {quoted(far)}")
