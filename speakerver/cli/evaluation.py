"""The commands that measure error rates. Their imports wait, because every command's start would pay for them."""

import math
import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from click import argument, command, option

from speakerver.cli import options as o
from speakerver.cli.output import aligned, progress_bars, show
from speakerver.errors import InputError
from speakerver.packs.pack import Pack
from speakerver.scoring.options import EnrollmentOptions, TrainingKeywords
from speakerver.util import files
from speakerver.util.workers import Workers
from speakerver.verifier import Verifier

if TYPE_CHECKING:
    from speakerver.evaluation.analysis import Analysis


@command()
@o.together(o.labelled_recordings, o.background, o.far, o.report)
@option("--scores", type=o.PATH, metavar="OUT", help="Write rows of: model clip score.")
@option("--write-protocol", type=o.PATH, metavar="DIR", help="Write the enroll.txt and trials.txt in use.")
@option("--cache", type=o.PATH, metavar="DIR", help="Keep the front end's work here, and reuse it.")
@option("--store", type=o.PATH, help="Without --background, use this store's pack and calibration.")
@o.together(o.jobs, o.cluster, o.training, o.as_json)
def evaluate(
    folder: Path | None,
    trials: Path | None,
    enroll: Path | None,
    audio_root: Path | None,
    background: Path | None,
    far: float,
    report: Path | None,
    scores: Path | None,
    write_protocol: Path | None,
    cache: Path | None,
    store: Path | None,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
    **training: Unpack[TrainingKeywords],
) -> None:
    """Measure error rates on labelled recordings.

    FOLDER has one subfolder per speaker, or is a Kaldi data folder. Or give --trials.

    Example: speakerver evaluate recordings/ --report report.html
    """
    from speakerver.evaluation.evaluate import evaluate as run_evaluation
    from speakerver.lists import protocol, trial_lists

    options = EnrollmentOptions.of(**training)
    pack_file = background or store or files.default_pack()
    files.check_outputs(scores, report, inputs=[trials, enroll, pack_file])
    pack = Verifier(store).pack() if store and not background else Pack.load(pack_file)
    workers = Workers(jobs, cluster)
    plan = protocol.load(folder, trials, enroll, audio_root, seed=options.seed)
    if write_protocol:
        plan.write(write_protocol)
    with progress_bars() as progress:
        result = run_evaluation(
            pack, plan, far=far, options=options, workers=workers, cache_folder=cache, progress=progress
        )
    if scores:
        trial_lists.write_scores(scores, plan.trials, result.scores)
    settings = {
        "pack": f"{pack.id} ({pack_file})",
        "far": far,
        "seed": options.seed,
        "cohort_size": options.cohort_size or "default",
    }
    _report(report, [result], settings | asdict(options.settings))
    means = result.details["training"]
    notes = [
        f"Trials that failed on an unreadable recording: {result.details['failed']}",
        f"Models that enroll would refuse: {result.details['refused_models']} of {result.details['models']}",
        f"Training per model: {means['epochs']:.1f} epochs, {means['full_patterns']:.0f} full and"
        f" {means['skipped_patterns']:.0f} skipped patterns; {means['not_converged']} stopped at the epoch limit",
        *["The threshold is extrapolated: the calibration had too few trials for this --far."]
        * result.details["extrapolated"],
    ]
    show(result.summary(), _lines([result]) + notes, as_json=as_json)


@command()
@argument("score_files", type=o.PATH, nargs=-1, required=True)
@option("--threshold", type=float, help="Accept from this score up. Default: the Bayes threshold, ln 99.")
@o.together(o.trials, o.report, o.as_json)
def metrics(
    score_files: tuple[Path, ...], threshold: float | None, trials: Path | None, report: Path | None, as_json: bool
) -> None:
    """Analyse score files from any tool, side by side.

    Example: speakerver metrics ours.txt theirs.txt --trials trials.txt --report both.html
    """
    from speakerver.evaluation.analysis import Analysis
    from speakerver.evaluation.metrics import BAYES_THRESHOLD
    from speakerver.lists import trial_lists

    threshold = BAYES_THRESHOLD if threshold is None else threshold
    if not math.isfinite(threshold):
        raise InputError(f"the threshold must be a finite number, not {threshold}")
    files.check_outputs(report, inputs=[trials, *score_files])
    key = trial_lists.read_trials(trials) if trials else None
    systems = []
    for path in score_files:
        system = Analysis.of(str(path), *trial_lists.read_scores(path, key), threshold)
        unscored = system.summary()["undecided"]
        warning = f"{unscored} trials have no score in {path}, or NaN or -inf, and count as rejected"
        systems.append(replace(system, warnings=[warning] * bool(unscored)))
    _report(report, systems, {"threshold": threshold})
    summaries = [{"name": system.name, **system.summary()} for system in systems]
    show(systems[0].summary() if len(systems) == 1 else {"systems": summaries}, _lines(systems), as_json=as_json)


def _report(path: Path | None, systems: Sequence["Analysis"], settings: dict[str, object]) -> None:
    if path:
        from speakerver.evaluation.report import write_report

        write_report(path, systems, {"command": shlex.join(["speakerver", *sys.argv[1:]]), **settings})


def _lines(systems: Sequence["Analysis"]) -> list[str]:
    from speakerver.evaluation.analysis import METRIC_LABELS

    summaries = [system.summary() for system in systems]
    rows = [["", *(system.name for system in systems)]]
    rows += [[label, *(system.shown(metric) for system in systems)] for metric, label in METRIC_LABELS.items()]
    rows.append(["Threshold", *(f"{system.threshold:.3f}" for system in systems)])
    rows.append(["Trials", *(f"{s['trials']} ({s['targets']} target, {s['undecided']} undecided)" for s in summaries)])
    warnings = [f"Warning: {warning}" for system in systems for warning in system.warnings]
    return [
        *warnings,
        *aligned(rows),
        *["In brackets, 95% intervals from resampling speakers."] * bool(systems[0].intervals),
    ]
