"""Fitting a calibration to evidence, and measuring it on speakers that the fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from speakerver.errors import InputError
from speakerver.packs.conditions import CONDITIONS
from speakerver.packs.evidence import Evidence
from speakerver.scoring.calibration import DIRECT_COLUMNS, HIGHEST_FAR, WHOLE_RANGE, Calibration, regressors
from speakerver.util.arrays import Bools, Floats, groups

LEAST_SPEAKERS = 10

_MOST_TRIALS_PER_CELL = 3000
_FOLDS = 4
# A rate counts as measured where the trials would hold this many errors.
_ERRORS_NEEDED = 10
# The same two voices err together, so more trials of one pair say little more.
_TRIALS_THAT_COUNT_PER_PAIR = 10


@dataclass(frozen=True)
class FitOptions:
    cautious: bool = False
    """Lets neither shortness nor strangeness raise a score.

    That is for trials cut from running speech. There short clips score low, and a fit would make up for it; but real
    short trials repeat one word, so their impostors score high.
    """
    strangeness_range: Sequence[float] = WHOLE_RANGE
    penalty: float = 0.04
    """Divided by the number of speakers: the fewer, the harder the weights are held back."""
    as_recorded_weight: float = 3
    """How many simulated conditions the recordings count for, as they are."""


def check_speakers(count: int, where: object) -> None:
    if count < LEAST_SPEAKERS:
        raise InputError(
            f"{where} has {count} usable speakers and {LEAST_SPEAKERS} are needed: add {LEAST_SPEAKERS - count} or more"
        )


def fit(evidence: Evidence, options: FitOptions) -> Calibration:
    """Fit by logistic regression."""
    rng = np.random.default_rng(0)
    cells = [
        rng.permutation(trials)[:_MOST_TRIALS_PER_CELL]
        for _, trials in groups(2 * evidence.condition + evidence.is_target)
    ]
    chosen = np.concatenate(cells)
    is_target, as_recorded = evidence.is_target[chosen], evidence.condition[chosen] % len(CONDITIONS) == 0
    cell_sizes = np.concatenate([[len(cell)] * len(cell) for cell in cells])
    shares = np.where(as_recorded, options.as_recorded_weight, 1) / cell_sizes
    shares /= 2 * np.where(is_target, shares[is_target].sum(), shares[~is_target].sum())

    terms = regressors(evidence.rows[chosen], options.strangeness_range)
    # Only the direct columns are standardised: a flaw that hardly occurs must keep a weight near zero.
    scale = np.ones(terms.shape[1])
    scale[:DIRECT_COLUMNS] = np.maximum(terms[:, :DIRECT_COLUMNS].std(axis=0), 0.05)
    doubtful, free = (None, 0 if options.cautious else None), (None, None)
    # More similarity never counts against a claim. The quality terms follow in fours, as `quality_terms` gives them.
    bounds = [(0, None)] * 3 + [doubtful] * 2 + [doubtful, free, free, doubtful] * ((len(scale) - DIRECT_COLUMNS) // 4)
    penalty = options.penalty / len(np.unique(evidence.claimed))
    weights = _regression((terms - terms.mean(axis=0)) / scale, is_target, shares, penalty, bounds)
    slopes = weights[:-1] / scale
    unthresholded = Calibration(
        slopes.tolist(), float(weights[-1] - terms.mean(axis=0) @ slopes), [], [], list(options.strangeness_range)
    )

    impostors = evidence.where(~evidence.is_target)
    fars, thresholds = _thresholds(unthresholded.scores(impostors.rows), impostors)
    return replace(unthresholded, fars=fars, thresholds=thresholds)


def _regression(
    terms: Floats, is_target: Bools, shares: Floats, penalty: float, bounds: Sequence[tuple[int | None, int | None]]
) -> Floats:
    """Return the weights, then the bias. scikit-learn's logistic regression takes no bounds."""
    signed = np.column_stack([terms, np.ones(len(terms))]) * np.where(is_target, 1, -1)[:, None]

    def cost_and_gradient(weights: Floats) -> tuple[float, Floats]:
        margins, held_back = signed @ weights, np.append(weights[:-1], 0)
        cost = -shares @ log_expit(margins) + penalty / 2 * held_back @ held_back
        return cost, penalty * held_back - (shares * expit(-margins)) @ signed

    return minimize(cost_and_gradient, np.zeros(signed.shape[1]), jac=True, bounds=[*bounds, (None, None)]).x


def held_out(evidence: Evidence, far: float, options: FitOptions) -> tuple[Floats, Floats]:
    """Return each trial's score and threshold under a calibration fitted without either of its speakers."""
    enrolled = np.unique(evidence.claimed)
    fold = np.arange(max(evidence.speaking.max(), enrolled[-1]) + 1) % _FOLDS
    fold[enrolled] = np.arange(len(enrolled)) % _FOLDS
    low, high = np.sort([fold[evidence.claimed], fold[evidence.speaking]], axis=0)
    scores, thresholds = np.empty(len(low)), np.empty(len(low))
    for pair in combinations_with_replacement(range(_FOLDS), 2):
        tested = (low == pair[0]) & (high == pair[1])
        if tested.any():
            calibration = fit(evidence.where(~np.isin(low, pair) & ~np.isin(high, pair)), options)
            scores[tested], thresholds[tested] = (
                calibration.scores(evidence.rows[tested]),
                calibration.threshold(far).value,
            )
    return scores, thresholds


def _thresholds(scores: Floats, impostors: Evidence) -> tuple[list[float], list[float]]:
    conditions = [trials for _, trials in groups(impostors.condition)]
    pairs = impostors.claimed * (impostors.speaking.max() + 1) + impostors.speaking
    counts = [min(len(trials), _TRIALS_THAT_COUNT_PER_PAIR * len(np.unique(pairs[trials]))) for trials in conditions]
    fars = np.geomspace(HIGHEST_FAR, min(_ERRORS_NEEDED / float(np.median(counts)), HIGHEST_FAR / 4), 25)
    quantiles = [np.quantile(scores[trials], 1 - fars, method="higher") for trials in conditions]
    return fars.tolist(), (np.max(quantiles, axis=0) + 1e-6).tolist()
