import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from sklearn.metrics import roc_curve

from speakerver.evaluation import metrics

seeds = st.integers(0, 10_000)


def random_trials(seed, *, unscored=0.0):
    rng = np.random.default_rng(seed)
    is_target = np.append([True, False], rng.random(rng.integers(5, 400)) < 0.3)
    scores = np.round(rng.normal(rng.uniform(0, 6) * (is_target - 0.5), 2), rng.integers(0, 4))
    scores[2:][rng.random(len(scores) - 2) < unscored] = -np.inf
    return scores, is_target


def test_a_small_case_worked_by_hand():
    figures = metrics.measure(np.array([0.9, 0.8, 0.6, 0.35, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1]), np.arange(10) < 4, 0.6)
    assert (figures.eer, figures.min_dcf, figures.act_dcf, figures.far, figures.frr) == pytest.approx(
        (0.25, 0.5, 1, 1 / 6, 0.25)
    )


@given(seeds)
def test_eer_and_min_dcf_agree_with_scikit_learns_curve(seed):
    scores, is_target = random_trials(seed)
    false_accept, hit, _ = (values[::-1] for values in roc_curve(is_target, scores))
    curve = metrics.Curve.of(scores, is_target)
    assert curve.eer == pytest.approx(np.interp(0, 1 - hit - false_accept, 1 - hit))
    assert curve.min_dcf == pytest.approx((1 - hit + 99 * false_accept).min())


@given(seeds)
def test_cllr_and_min_cllr_agree_with_llreval(seed):
    scores, is_target = random_trials(seed, unscored=0.1)
    scored = np.isfinite(scores)
    _, cllr, min_cllr = tarnon_2_eer_cllr_mincllr(scores[is_target & scored], scores[~is_target & scored])
    figures = metrics.measure(scores, is_target, 0)
    assert (figures.cllr, figures.min_cllr) == pytest.approx((cllr, min_cllr), abs=1e-6)


@given(seeds)
def test_unscored_trials_count_as_the_independent_scorer_counts_them(shared, seed):
    scores, is_target = random_trials(seed, unscored=0.2)
    expected = runpy.run_path(str(shared / "tools" / "score.py"))["report"](np.maximum(scores, -1e3), is_target)
    figures = metrics.measure(scores, is_target, 0)
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)


@given(seeds)
def test_a_weight_is_the_same_as_repeating_the_trial(seed):
    scores, is_target = random_trials(seed, unscored=0.1)
    ranking = metrics.Ranking(scores, is_target, scores >= 0.5)
    times = [np.random.default_rng(seed).integers(1, 4, len(side)) for side in (ranking.targets, ranking.impostors)]
    repeated = np.append(np.repeat(ranking.targets, times[0]), np.repeat(ranking.impostors, times[1]))
    expected = metrics.measure(scores[repeated], np.arange(len(repeated)) < times[0].sum(), 0.5)
    assert vars(ranking.metrics(*times)) == pytest.approx(vars(expected))


def test_repeating_the_same_speakers_trials_does_not_narrow_the_interval():
    claimed, speaking = np.indices((30, 30)).reshape(2, -1)
    scores = np.random.default_rng(0).normal(2 * (claimed == speaking), 1)

    def interval(times):
        c, s = np.tile(claimed, times), np.tile(speaking, times)
        ranking = metrics.Ranking(np.tile(scores, times), c == s, np.tile(scores, times) >= 0)
        return metrics.intervals(ranking, claimed=c, speaking=s)["eer"]

    low, high = interval(1)
    assert low < metrics.Curve.of(scores, claimed == speaking).eer < high
    assert interval(20) == pytest.approx((low, high))
