"""Rebuild models/compact.pack from ../shared/speech, and measure its calibration on speakers left out of the fit.

python -m scripts.build_bundled_pack [--encoder compact.onnx] [--detector detector.onnx]

The networks default to those in the current pack. The background comes from `train` alone. The network has learned
those speakers, so their scores would flatter it, and the calibration's few weights are fitted on the suites instead.
"""

from dataclasses import replace
from pathlib import Path

import click
from speakerver.encoders.front_ends import FrontEnd
from speakerver.encoders.listener import Listener
from speakerver.packs.evidence import Evidence
from speakerver.packs.listeners import load_encoder

from scripts.suites import SPEECH, SUITES, load_suite
from scripts.tables import print_table
from speakerver.cli.output import progress_bars
from speakerver.evaluation import metrics
from speakerver.evaluation.recalibrate import protocol_evidence
from speakerver.packs import logistic
from speakerver.packs.build import build_pack
from speakerver.packs.conditions import CONDITIONS
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util import files
from speakerver.util.arrays import groups
from speakerver.util.progress import Progress
from speakerver.util.workers import ALL_CORES

# The range runs from `read`, whose kind of speech the background knows, to the middle of `phrase`: past that,
# differences of strangeness are noise. Trials of three real corpora need less holding back than a user's few.
FIT = logistic.FitOptions(strangeness_range=(-0.25, 0.25), penalty=0.004, as_recorded_weight=15)
_MOST_SPEAKERS = 1000


def suite_evidence(pack: Pack, progress: Progress) -> Evidence:
    parts = []
    for number, suite in enumerate(SUITES):
        protocol = load_suite(SPEECH / "suites" / suite)
        evidence = protocol_evidence(pack, protocol, seed=number, workers=ALL_CORES, progress=progress).evidence
        # `rough` lists the trials of `read`, so its speakers have the same numbers.
        first = _MOST_SPEAKERS * SUITES.index(suite.replace("rough", "read"))
        condition = evidence.condition + number * len(CONDITIONS)
        renumbered = replace(
            evidence, claimed=first + evidence.claimed, speaking=first + evidence.speaking, condition=condition
        )
        # `rough` is degraded already.
        parts.append(renumbered.where((evidence.condition == 0) | (suite != "rough")))
    return Evidence.joined(parts)


def print_held_out(evidence: Evidence) -> None:
    scores, thresholds = logistic.held_out(evidence, DEFAULT_FAR, FIT)
    cells = [[""] * len(SUITES) for _ in range(len(CONDITIONS) + 1)]
    for number, trials in groups(evidence.condition):
        suite, condition = divmod(number, len(CONDITIONS))
        is_target, accepted = evidence.is_target[trials], scores[trials] >= thresholds[trials]
        cells[condition][suite] = (
            f"{100 * accepted[~is_target].mean():.2f} / {100 - 100 * accepted[is_target].mean():.1f}"
        )
        if condition == 0:
            figures = metrics.measure(scores[trials], is_target, 0)
            cells[-1][suite] = f"{100 * figures.eer:.2f}; {figures.cllr:.3f} / {figures.min_cllr:.3f}"
    labels = [*CONDITIONS, "EER; Cllr / minCllr, as recorded"]
    title = "False accepts / false rejects in percent, of scored trials, by calibrations that left their speakers out"
    print_table(title, ["Condition", *SUITES], ([label, *row] for label, row in zip(labels, cells, strict=True)))


@click.command(help=__doc__)
@click.option("--encoder", type=Path)
@click.option("--detector", type=Path)
@click.option("--output", type=Path, default=files.BUNDLED_PACK)
def main(encoder: Path | None, detector: Path | None, output: Path) -> None:
    listener = Listener(
        detector.read_bytes() if detector else Pack.load(files.BUNDLED_PACK).listener.detector,
        FrontEnd("compact", load_encoder(encoder)) if encoder else Pack.load(files.BUNDLED_PACK).listener.front_end,
    )
    with progress_bars() as progress:
        pack = build_pack(listener, SPEECH / "train", progress=progress).pack
        evidence = suite_evidence(pack, progress)
    replace(pack, calibration=logistic.fit(evidence, FIT)).save(output)
    print_held_out(evidence)


if __name__ == "__main__":
    main()
