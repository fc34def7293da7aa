"""A pack's error rates on the four suites, what each part of the score adds, and how often identify takes a stranger.

python -m scripts.measure_accuracy [PACK]
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from scripts.suites import SPEECH, SUITES, load_suite
from scripts.tables import print_table
from speakerver.engine import consistency
from speakerver.evaluation.evaluate import evaluate
from speakerver.evaluation.metrics import Curve
from speakerver.evaluation.runner import enrolled_samples, hear_all
from speakerver.lists.clips import Heard
from speakerver.lists.protocol import Protocol
from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.calibration import COSINE, DEFAULT_FAR, EVIDENCE_COLUMNS, MLP, NORMALISED_COSINE
from speakerver.scoring.voiceprint import Models, Sample
from speakerver.util import files
from speakerver.util.arrays import Floats, groups

PARTS = {"MLP alone": MLP, "cosine alone": COSINE, "normalised cosine alone": NORMALISED_COSINE}


def evidence_of_all_pairs(pack: Pack, protocol: Protocol, heard: dict[str, Heard]) -> Floats:
    """Return `(models, tests, columns)`, with NaN where a side has no speech."""
    samples = enrolled_samples(protocol, heard)
    usable = [number for number, model in enumerate(samples) if model]
    models = Models(np.concatenate([scorer.make_voiceprint(pack, samples[n])[0].model.rows for n in usable]))
    evidence = np.full((len(samples), len(protocol.trials.test_names), EVIDENCE_COLUMNS), np.nan)
    for number, name in enumerate(protocol.trials.test_names):
        if sample := heard[name].sample:
            evidence[usable, number] = scorer.evidence(pack, models, sample)
    return evidence


def strangers_identified(pack: Pack, protocol: Protocol, evidence: Floats, enrolled: int) -> float:
    """Enroll random people, 200 times over, and return the share of everyone else's clips that match someone."""
    model_speakers, test_speakers = protocol.trials.speakers
    scores = pack.calibration.scores(evidence.reshape(-1, evidence.shape[2])).reshape(evidence.shape[:2])
    passes = scores >= pack.calibration.threshold(DEFAULT_FAR, speakers=enrolled).value
    rng, people = np.random.default_rng(0), [models for _, models in groups(model_speakers)]
    draws = [[rng.choice(people[n]) for n in rng.permutation(len(people))[:enrolled]] for _ in range(200)]
    rates = [passes[d][:, ~np.isin(test_speakers, model_speakers[d])].any(axis=0).mean() for d in draws]
    return float(np.mean(rates))


def additions_refused(pack: Pack, protocol: Protocol, heard: dict[str, Heard], *, targets: bool) -> float:
    """Return the share of 500 trials' tests that `--add` would refuse."""
    trials, samples = protocol.trials, enrolled_samples(protocol, heard)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(trials.is_target == targets))[:500]
    pairs = [(samples[trials.models[n]], heard[trials.test_names[trials.tests[n]]].sample) for n in chosen]
    return float(np.mean([consistency.is_stranger(pack, Sample.pooled(m), test) for m, test in pairs if m and test]))


def suite_column(pack: Pack, suite: str, cache: Path) -> dict[str, str]:
    protocol = load_suite(SPEECH / "suites" / suite)
    trials, result = protocol.trials, evaluate(pack, protocol, cache_folder=cache)
    heard = hear_all(pack, protocol, cache_folder=cache)
    evidence = evidence_of_all_pairs(pack, protocol, heard)
    by_trial = np.nan_to_num(evidence[trials.models, trials.tests], nan=-np.inf)
    column = {
        "EER (95% interval)": result.shown("eer"),
        "False accepts": f"{result.metrics.far:.2%}",
        "False rejects": f"{result.metrics.frr:.2%}",
        "minDCF": f"{result.metrics.min_dcf:.3f}",
        "Cllr / minCllr": f"{result.metrics.cllr:.3f} / {result.metrics.min_cllr:.3f}",
        "Undecided clips": f"{sum(not clip.sample for clip in heard.values())} of {len(heard)}",
        "True enrollments refused": f"{result.details['refused_models']} of {result.details['models']}",
        "`--add` refuses the owner": f"{additions_refused(pack, protocol, heard, targets=True):.1%}",
        "`--add` refuses a stranger": f"{additions_refused(pack, protocol, heard, targets=False):.1%}",
    }
    column |= {f"EER, {name}": f"{Curve.of(by_trial[:, c], trials.is_target).eer:.2%}" for name, c in PARTS.items()}
    if suite == "read":
        rates = (f"{strangers_identified(pack, protocol, evidence, count):.2%}" for count in (1, 10, 20))
        column["Strangers identified among 1, 10, 20 people"] = ", ".join(rates)
    return column


@click.command(help=__doc__)
@click.argument("path", type=Path, metavar="[PACK]", default=files.BUNDLED_PACK)
def main(path: Path) -> None:
    pack = Pack.load(path)
    with tempfile.TemporaryDirectory() as cache:
        columns = [suite_column(pack, suite, Path(cache)) for suite in SUITES]
    rows = [[label, *(column.get(label, "") for column in columns)] for label in columns[0]]
    title = f"{pack.listener.front_end.name}, threshold {pack.calibration.threshold(DEFAULT_FAR).value:.2f}"
    print_table(title, ["", *(f"`{suite}`" for suite in SUITES)], rows)


if __name__ == "__main__":
    main()
