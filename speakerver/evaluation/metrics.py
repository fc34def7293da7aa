"""Error rates and costs of a set of scores. A score of minus infinity is a trial that was never accepted."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from speakerver.scoring.roc import FALSE_ACCEPT_WEIGHT, Curve, corners
from speakerver.util.arrays import Bools, Floats, Ints

BAYES_THRESHOLD = math.log(FALSE_ACCEPT_WEIGHT)


@dataclass(frozen=True)
class Metrics:
    """Rates are fractions. `far` and `frr` count the decisions."""

    eer: float
    min_dcf: float
    act_dcf: float
    cllr: float
    min_cllr: float
    far: float
    frr: float


class Ranking:
    """Trials sorted once, so that they can be measured many times under different weights.

    There must be trials of both kinds. `accepted` holds the decisions, since each trial may have its own threshold.
    """

    def __init__(self, scores: Floats, is_target: Bools, accepted: Bools) -> None:
        order = np.argsort(scores)
        self.targets, self.impostors = order[is_target[order]], order[~is_target[order]]
        self._scores = scores[self.targets], scores[self.impostors]
        self._errors = ~accepted[self.targets], accepted[self.impostors]
        self._targets_below, self._impostors_below = corners(*self._scores)

    def metrics(self, target_weights: Floats | None = None, impostor_weights: Floats | None = None) -> Metrics:
        """Measure with one weight per trial, in the order of `targets` and of `impostors`."""
        targets, impostors = _Weighted(self._scores[0], target_weights), _Weighted(self._scores[1], impostor_weights)
        curve = Curve(targets.share[self._targets_below], 1 - impostors.share[self._impostors_below])
        false_accepts_at_bayes = 1 - impostors.rejected(BAYES_THRESHOLD)
        return Metrics(
            eer=curve.eer,
            min_dcf=curve.min_dcf,
            act_dcf=targets.rejected(BAYES_THRESHOLD) + FALSE_ACCEPT_WEIGHT * false_accepts_at_bayes,
            cllr=(targets.mean_loss(sign=-1) + impostors.mean_loss(sign=1)) / 2,
            min_cllr=_min_cllr(
                targets.scored_steps(self._targets_below), impostors.scored_steps(self._impostors_below)
            ),
            far=float(np.average(self._errors[1], weights=impostor_weights)),
            frr=float(np.average(self._errors[0], weights=target_weights)),
        )


class _Weighted:
    """The sorted scores of one class of trials."""

    def __init__(self, scores: Floats, weights: Floats | None) -> None:
        self.scores = scores
        self.weights = np.ones(len(scores)) if weights is None else weights
        total = np.append(0, np.cumsum(self.weights))
        self.share = total / total[-1]
        self.unscored = int(np.searchsorted(scores, -np.inf, "right"))

    def rejected(self, threshold: float) -> float:
        return float(self.share[max(self.unscored, int(np.searchsorted(self.scores, threshold)))])

    def mean_loss(self, *, sign: int) -> float:
        """Return the mean log loss of the scored trials in bits, or that of a guess if there are none."""
        scores, weights = sign * self.scores[self.unscored :], self.weights[self.unscored :]
        losses = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return float(losses @ weights / weights.sum() / math.log(2)) if weights.any() else 1.0

    def scored_steps(self, corners: Ints) -> Floats:
        """Return the share of the scored trials between each corner and the next."""
        steps = np.diff(self.share[np.maximum(corners, self.unscored)])
        return np.asarray(steps / max(steps.sum(), 1e-300))


def _min_cllr(targets: Floats, impostors: Floats) -> float:
    """Return the Cllr after the best order-preserving recalibration, found by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression

    if not targets.any() or not impostors.any():
        return 1.0
    mass = targets + impostors
    targets, impostors, mass = targets[mass > 0], impostors[mass > 0], mass[mass > 0]
    posterior = np.clip(isotonic_regression(targets / mass, weights=mass).x, 1e-15, 1 - 1e-15)
    return float(-(targets @ np.log2(posterior) + impostors @ np.log2(1 - posterior)) / 2)


def measure(scores: Floats, is_target: Bools, thresholds: Floats | float) -> Metrics:
    return Ranking(scores, is_target, scores >= thresholds).metrics()


def intervals(ranking: Ranking, *, claimed: Ints, speaking: Ints) -> dict[str, tuple[float, float]]:
    """Return a 95% interval for each metric by resampling speakers, whom `claimed` and `speaking` number per trial.

    A trial counts once for each way that the drawn speakers make it. Too few speakers give no intervals.
    """
    targets, impostors = ranking.targets, ranking.impostors
    owners, claimants, strangers = claimed[targets], claimed[impostors], speaking[impostors]
    speakers = int(max(claimed.max(), speaking.max())) + 1
    rng = np.random.default_rng(0)
    draws = []
    rounds = 200 if len(claimed) < 2_000_000 else 60
    for _ in range(rounds):
        times = np.bincount(rng.integers(speakers, size=speakers), minlength=speakers).astype(float)
        target_weights, impostor_weights = times[owners], times[claimants] * times[strangers]
        if target_weights.any() and impostor_weights.any():
            draws.append(asdict(ranking.metrics(target_weights, impostor_weights)))
    if len(draws) < 0.9 * rounds:
        return {}
    bounds = {name: np.percentile([draw[name] for draw in draws], [2.5, 97.5]) for name in draws[0]}
    return {name: (float(low), float(high)) for name, (low, high) in bounds.items()}
