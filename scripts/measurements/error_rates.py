"""`evaluate` on each suite, what each part of the score adds, and the rates by language and by sex."""

from pathlib import Path

import numpy as np

from scripts.measurements.conditions import CACHE
from scripts.suites import SUITES, load_suite, men_of_read, suite_folder
from scripts.tables import print_table
from speakerver.evaluation import runner
from speakerver.evaluation.analysis import Analysis
from speakerver.evaluation.evaluate import evaluate
from speakerver.evaluation.extraction import extract_all
from speakerver.lists.protocol import Protocol
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.scoring.roc import Curve
from speakerver.util.arrays import Bools, Floats

_SETTINGS = runner.Settings(cache_folder=CACHE)
_LANGUAGES = {"en": "English", "fr": "French", "zh": "Mandarin"}


def measure(path: Path) -> None:
    pack, columns, results = archive.load(path), {}, {}
    for suite, channel in [*((suite, None) for suite in SUITES), ("read", "g711")]:
        name, protocol = f"`{suite}`, G.711" if channel else f"`{suite}`", load_suite(suite_folder(suite, channel))
        results[suite, channel] = evaluate(pack, protocol, _SETTINGS)
        columns[name] = _column(pack, protocol, results[suite, channel])
    rows = [[label, *(column[label] for column in columns.values())] for label in columns["`read`"]]
    print_table(f"Pack {pack.id}, in percent", ["", *columns], rows)

    read, tongues, men = results["read", None], results["tongues", None], men_of_read()
    is_man = np.array([name.partition("-")[0] in men for name in read.trials.model_names])
    rows = [_group("`read`, women", read, ~is_man), _group("`read`, men", read, is_man)]
    for code, language in _LANGUAGES.items():
        is_own = np.array([name.startswith(code) for name in tongues.trials.model_names])
        rows.append(_group(f"`tongues`, {language}", tongues, is_own))
    print_table("By sex and by language, in percent", ["", "EER", "False accepts", "False rejects"], rows)


def _column(pack: Pack, protocol: Protocol, result: Analysis) -> dict[str, str]:
    extracted = extract_all(pack, protocol, cache_folder=CACHE)
    parts = np.full((3, len(protocol.trials)), -np.inf)
    for tried in runner.try_all(pack, protocol, extracted, _SETTINGS):
        evidence = tried.evidence
        unvoted = pack.calibration.scores(evidence | {"mlp_vote": np.zeros(len(tried.trials))})
        parts[:, tried.trials] = evidence["cosine"], unvoted, evidence["mlp"]
    cosine, without_mlp, mlp = (Curve.of(scores, protocol.trials.is_target) for scores in parts)
    low, high = result.intervals["eer"]
    return {
        "EER": _percent(result.metrics.eer),
        "Its 95% interval": f"{100 * low:.1f} to {100 * high:.1f}",
        "False accepts": _percent(result.metrics.far),
        "False rejects": _percent(result.metrics.frr),
        "EER of the plain cosine": _percent(cosine.eer),
        "EER without the MLP": _percent(without_mlp.eer),
        "EER of the MLP alone": _percent(mlp.eer),
        "minDCF, with and without the MLP": f"{result.metrics.min_dcf:.3f}, {without_mlp.min_dcf:.3f}",
        "Cllr": f"{result.metrics.cllr:.3f}",
        "Clips undecided": _percent(np.mean([not clip.utterance for clip in extracted.values()])),
        "Enrollments refused": _percent(result.details["refused_models"] / result.details["models"]),
    }


def _group(name: str, result: Analysis, models: Bools) -> list[str]:
    chosen = models[result.trials.models]
    is_target, accepted = result.trials.is_target[chosen], result.accepted[chosen]
    eer = Curve.of(result.scores[chosen], is_target).eer
    return [name, *map(_percent, (eer, accepted[~is_target].mean(), 1 - accepted[is_target].mean()))]


def _percent(rate: float | np.floating | Floats) -> str:
    return f"{100 * rate:.2f}"
