"""Fitting a calibration to evidence, and measuring it on speakers that the fit did not see."""

from itertools import combinations_with_replacement

import numpy as np
from sklearn.linear_model import LogisticRegression

from speakerver.arrays import Floats, groups
from speakerver.background.calibration import DIRECT_COLUMNS, HIGHEST_FAR, Calibration, regressors
from speakerver.errors import InputError
from speakerver.fitting.conditions import CONDITIONS
from speakerver.fitting.evidence import Evidence

LEAST_SPEAKERS = 10

# The fewer the speakers, the harder the weights are held back.
_PENALTY_TIMES_SPEAKERS = 0.04
_AS_RECORDED_WEIGHT = 3
_FOLDS = 4
# A rate counts as measured where the trials would hold this many errors.
_ERRORS_NEEDED = 10
# The same two voices err together, so more trials of one pair say little more.
_TRIALS_THAT_COUNT_PER_PAIR = 10


def check_speakers(count: int, where: object) -> None:
    if count < LEAST_SPEAKERS:
        raise InputError(
            f"{where} has {count} usable speakers and {LEAST_SPEAKERS} are needed: add {LEAST_SPEAKERS - count} or more"
        )


def fit(evidence: Evidence) -> Calibration:
    """Fit by logistic regression, with equal weight on both classes, and most on recordings that were not degraded."""
    is_target = evidence.is_target
    cells = 2 * evidence.condition + is_target
    weights = np.where(evidence.condition % len(CONDITIONS) == 0, _AS_RECORDED_WEIGHT, 1) / np.bincount(cells)[cells]
    weights /= 2 * np.where(is_target, weights[is_target].sum(), weights[~is_target].sum())
    terms = regressors(evidence.rows)
    # Only the direct columns are standardised: a flaw that hardly occurs must keep a weight near zero.
    scale = np.ones(terms.shape[1])
    scale[:DIRECT_COLUMNS] = np.maximum(terms[:, :DIRECT_COLUMNS].std(axis=0), 0.05)
    model = LogisticRegression(
        C=len(np.unique(evidence.claimed)) / _PENALTY_TIMES_SPEAKERS, solver="newton-cholesky"
    ).fit(terms / scale, is_target, sample_weight=weights)
    unthresholded = Calibration((model.coef_[0] / scale).tolist(), float(model.intercept_[0]), [], [])
    impostors = evidence.where(~is_target)
    return Calibration(
        unthresholded.weights, unthresholded.bias, *_thresholds(unthresholded.scores(impostors.rows), impostors)
    )


def held_out(evidence: Evidence, far: float) -> tuple[Floats, Floats]:
    """Return each trial's score and threshold under a calibration fitted without either of its speakers."""
    enrolled = np.unique(evidence.claimed)
    fold = np.arange(max(evidence.speaking.max(), enrolled[-1]) + 1) % _FOLDS
    fold[enrolled] = np.arange(len(enrolled)) % _FOLDS
    low, high = np.sort([fold[evidence.claimed], fold[evidence.speaking]], axis=0)
    scores, thresholds = np.empty(len(low)), np.empty(len(low))
    for pair in combinations_with_replacement(range(_FOLDS), 2):
        tested = (low == pair[0]) & (high == pair[1])
        if tested.any():
            calibration = fit(evidence.where(~np.isin(low, pair) & ~np.isin(high, pair)))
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
