"""Fitting a calibration to observed trials, and measuring it on speakers that the fit did not see."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from speakerver.errors import InputError
from speakerver.packs.observations import Observations
from speakerver.scoring.calibration import DEFAULT_FAR, HIGHEST_FAR, Calibration, similarity_weights
from speakerver.scoring.scorer import Judgement
from speakerver.util.arrays import Bools, Floats, Ints

LEAST_SPEAKERS = 10

_MOST_TRIALS_PER_CELL = 3000
_FOLDS = 4
# A rate counts as measured where the trials would hold this many errors.
_ERRORS_NEEDED = 10
# The same two voices err together, so more trials of one pair say little more.
_TRIALS_THAT_COUNT_PER_PAIR = 10
_SLOPES = (4.0, 30.0)
# What moves the threshold without company, and by how much similarity at the most.
_STRICTNESS_BOUNDS = {
    "test_shortness": (-0.4, 0.0),
    "enrolled_narrowness*test_narrowness": (0.0, 0.4),
    "band_mismatch": (-0.3, 0.0),
    "noise_mismatch": (-0.3, 0.0),
    "crowding": (0.0, 4.0),
}
_NOVELTY_SPAN = 0.8
# Not fitted: odd speech in a language that the corpus lacks sounds more alike than any that the corpus can show.
_ODDNESS_WEIGHT = 0.35
# Crowding counts from where a channel has drawn voices closer together than most recordings lie.
_USUAL_CROWDING_SHARE = 0.9
# In similarity. Few speakers measure only the middle of the strangers, whose slope would shut every owner out.
_STEEPEST_TAIL = 0.13
_MOST_FAR_IN_COMPANY = 1.5 * DEFAULT_FAR


@dataclass(frozen=True)
class FitOptions:
    crowding_weight: float
    novelty_weight: float = 0.5
    """No corpus can show how alike the speakers of another language sound, so this one is not fitted."""
    least_shortness_weight: float = -0.1
    """Pieces of running speech score low when short, but real short trials repeat one word, and score high."""
    tolerance: float = 1.0
    """The very worst condition may let this many times the rate pass."""


def unfitted(crowding_weight: float) -> Calibration:
    """Return a calibration whose score is the similarity itself."""
    return Calibration(similarity_weights(crowding_weight), 0.0, 1.0, crowding_weight, [HIGHEST_FAR, 1e-9], [0.0, 0.0])


def check_speakers(count: int, where: object) -> None:
    if count < LEAST_SPEAKERS:
        problem = f"{where} has {count} usable speakers and {LEAST_SPEAKERS} are needed"
        raise InputError(f"{problem}: add {LEAST_SPEAKERS - count} or more", "too_few_speakers")


def fit(observed: Observations, options: FitOptions) -> Calibration:
    """The score is a straight line of the similarity. The thresholds are fitted to the strangers' trials alone."""
    plain = unfitted(options.crowding_weight)
    slope, bias = _likelihood_line(observed, plain.similarities(observed.evidence))
    strangers = observed.where(~observed.is_target)
    usual = float(np.median(strangers.evidence["novelty"][strangers.is_as_recorded]))
    novelty = options.novelty_weight * strangers.evidence["novelty"].clip(usual, usual + _NOVELTY_SPAN)
    similarities = plain.similarities(strangers.evidence) - novelty
    similarities -= _ODDNESS_WEIGHT * strangers.evidence["enrolled_oddness"]

    crowded = float(np.quantile(strangers.evidence["crowding"][strangers.is_as_recorded], _USUAL_CROWDING_SHARE))
    ranges = {"novelty": [usual, usual + _NOVELTY_SPAN], "crowding": [crowded, 1.0]}
    terms = np.column_stack(
        [replace(plain, ranges=ranges).term(name, strangers.evidence) for name in _STRICTNESS_BOUNDS]
    )
    cells = list(strangers.cells())
    weights = _tail_regression(terms, similarities, _sample(cells), options)
    fars, bars = _worst_quantiles(similarities - terms @ weights, strangers, cells, options.tolerance)
    strictness = dict(zip(_STRICTNESS_BOUNDS, weights.tolist(), strict=True))
    strictness |= {"novelty": options.novelty_weight, "enrolled_oddness": _ODDNESS_WEIGHT}
    return Calibration(
        weights={name: slope * weight for name, weight in plain.weights.items()},
        bias=bias,
        slope=slope,
        crowding_weight=options.crowding_weight,
        fars=fars.tolist(),
        thresholds=(slope * bars + bias).tolist(),
        strictness={name: slope * weight for name, weight in strictness.items()},
        ranges=ranges,
        steepest_tail=slope * _STEEPEST_TAIL,
        cohort_surcharge=_surcharge(strangers.shortfalls[strangers.is_as_recorded]),
    )


def held_out(observed: Observations, tested: Bools, far: float, options: FitOptions) -> Judgement:
    """Judge the `tested` trials without company, each by a calibration that was fitted without its two speakers."""
    enrolled = np.unique(observed.claimed)
    fold = np.arange(max(observed.speaking.max(), enrolled[-1]) + 1) % _FOLDS
    fold[enrolled] = np.arange(len(enrolled)) % _FOLDS
    low, high = np.sort([fold[observed.claimed], fold[observed.speaking]], axis=0)
    scores, thresholds = np.empty(len(low)), np.empty(len(low))
    for pair in combinations_with_replacement(range(_FOLDS), 2):
        if (trials := tested & (low == pair[0]) & (high == pair[1])).any():
            calibration = fit(observed.where(~np.isin(low, pair) & ~np.isin(high, pair)), options)
            evidence = observed.where(trials).evidence
            scores[trials], thresholds[trials] = (
                calibration.scores(evidence),
                calibration.thresholds_alone(evidence, far),
            )
    return Judgement(scores[tested], thresholds[tested])


def _sample(cells: list[Ints]) -> Ints:
    rng = np.random.default_rng(0)
    return np.concatenate([rng.permutation(trials)[:_MOST_TRIALS_PER_CELL] for trials in cells])


def _likelihood_line(observed: Observations, similarities: Floats) -> tuple[float, float]:
    kinds = [np.flatnonzero(observed.is_as_recorded & (observed.is_target == kind)) for kind in (False, True)]
    chosen = np.concatenate(kinds)
    regression = LogisticRegression(alpha=len(chosen) / 1e4, class_weight="balanced")
    regression.fit(10 * similarities[chosen, None], observed.is_target[chosen])
    fitted = 10 * float(regression.coef_[0, 0])
    slope = float(np.clip(fitted, *_SLOPES))
    even_odds = -regression.intercept_[0] / fitted if fitted > 0 else similarities[chosen].mean()
    return slope, float(-slope * even_odds)


def _tail_regression(terms: Floats, similarities: Floats, chosen: Ints, options: FitOptions) -> Floats:
    """Return how the strangers' 99th percentile moves with each term. scikit-learn's regression takes no bounds."""
    inputs, softness = np.column_stack([terms[chosen], np.ones(len(chosen))]), 0.01

    def cost_and_gradient(weights: Floats) -> tuple[float, Floats]:
        excess = (similarities[chosen] - inputs @ weights) / softness
        cost = softness * np.mean(np.logaddexp(0, excess) - DEFAULT_FAR * excess)
        return float(cost / DEFAULT_FAR), (1 - expit(excess) / DEFAULT_FAR) @ inputs / len(inputs)

    bounds = _STRICTNESS_BOUNDS | {"test_shortness": (options.least_shortness_weight, 0.0), "constant": (-9, 9)}
    return minimize(cost_and_gradient, np.zeros(len(bounds)), jac=True, bounds=[*bounds.values()]).x[:-1]


def _worst_quantiles(
    values: Floats, strangers: Observations, cells: list[Ints], tolerance: float
) -> tuple[Floats, Floats]:
    """Return falling rates, and for each the value that no cell passes more often."""
    pairs = strangers.claimed * (strangers.speaking.max() + 1) + strangers.speaking
    counts = [min(len(trials), _TRIALS_THAT_COUNT_PER_PAIR * len(np.unique(pairs[trials]))) for trials in cells]
    fars = np.geomspace(HIGHEST_FAR, min(_ERRORS_NEEDED / max(counts), HIGHEST_FAR / 4), 25)
    passing = np.minimum(tolerance * fars, HIGHEST_FAR)
    return fars, np.max([np.quantile(values[trials], 1 - passing, method="higher") for trials in cells], axis=0) + 1e-6


def _surcharge(shortfalls: Floats) -> float:
    known = shortfalls[np.isfinite(shortfalls)]
    return max(0.0, float(-np.quantile(known, _MOST_FAR_IN_COMPANY))) if len(known) else 0.0
