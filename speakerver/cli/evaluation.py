"""The commands that measure error rates."""

import math
import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from speakerver.cli import options as o
from speakerver.cli.inputs import using
from speakerver.cli.output import aligned, progress_bars, show
from speakerver.errors import InputError
from speakerver.evaluation import runner
from speakerver.evaluation.analysis import METRIC_LABELS, Analysis
from speakerver.evaluation.evaluate import evaluate as run_evaluation
from speakerver.evaluation.metrics import BAYES_THRESHOLD
from speakerver.lists import protocol, trial_lists
from speakerver.lists.protocol import Protocol
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.options import EnrollmentOptions
from speakerver.store.interface import is_url
from speakerver.util import files, outputs
from speakerver.util.workers import Workers


def evaluate(
    folder: o.LabelledFolder = None,
    trials: o.Trials = None,
    enroll: o.Enroll = None,
    audio_root: o.AudioRoot = None,
    background: o.Background = None,
    far: o.Far = DEFAULT_FAR,
    alone: Annotated[bool, Option("--alone", help="Give each model a store of its own.")] = False,
    report: o.Report = None,
    scores: Annotated[Path | None, Option(metavar="OUT", help="Write rows of: model clip score.")] = None,
    write_protocol: Annotated[Path | None, Option(metavar="DIR", help="Write the lists that are in use.")] = None,
    cache: Annotated[Path | None, Option(metavar="DIR", help="Keep the front end's work here, and reuse it.")] = None,
    store: Annotated[
        str | None, Option(metavar="FILE|URL", help="Without --background, use this store's pack.")
    ] = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    rule: o.Rule = None,
    learning_rate: o.LearningRate = None,
    momentum: o.Momentum = None,
    objective: o.Objective = None,
    skip_lambda: o.SkipLambda = None,
    cohort_size: o.CohortSize = None,
    exact: o.Exact = False,
    seed: o.Seed = 0,
    as_json: o.AsJson = False,
) -> None:
    """Measure error rates on labelled recordings, or score a list that has no labels.

    FOLDER has one subfolder per speaker, or is a Kaldi data folder or a SpeechBrain manifest. Or give --trials.

    Example: speakerver evaluate recordings/ --report report.html
    """
    training = EnrollmentOptions.of(
        rule=rule,
        learning_rate=learning_rate,
        momentum=momentum,
        objective=objective,
        skip_lambda=skip_lambda,
        cohort_size=cohort_size,
        exact=exact,
        seed=seed,
    )
    outputs.check_outputs(scores, report, inputs=[trials, enroll, background, store])
    pack = _pack(background, store)
    plan = protocol.load(folder, trials, enroll, audio_root, seed=seed)
    outputs.check_outputs(scores, report, inputs=plan.files)
    if plan.trials.has_labels or report or not scores:
        plan.trials.check_both_kinds()
    if write_protocol:
        plan.write(write_protocol)
    with progress_bars() as progress:
        settings = runner.Settings(far, alone, training, Workers(jobs, cluster), cache, progress)
        if scores and not plan.trials.has_labels:
            return _score_only(pack, plan, settings, scores, as_json)
        result = run_evaluation(pack, plan, settings)
    if scores:
        trial_lists.write_scores(scores, plan.trials, result.scores)
    shown = {"pack": pack.id, "far": far, "alone": alone, "seed": seed, "cohort_size": cohort_size or "default"}
    _report(report, [result], shown | asdict(training.settings))
    return show(result.summary(), _lines([result]) + _notes(result), as_json=as_json)


def metrics(
    score_files: Annotated[list[Path], Argument(metavar="SCORE_FILES...")],
    threshold: Annotated[float | None, Option(help="Accept from this score up. Default: ln 99.")] = None,
    trials: o.Trials = None,
    report: o.Report = None,
    as_json: o.AsJson = False,
) -> None:
    """Analyse score files from any tool, side by side.

    Example: speakerver metrics ours.txt theirs.txt --trials trials.txt --report both.html
    """
    threshold = BAYES_THRESHOLD if threshold is None else threshold
    if not math.isfinite(threshold):
        raise InputError(f"the threshold must be a finite number, not {threshold}")
    outputs.check_outputs(report, inputs=[trials, *score_files])
    key = trial_lists.read_trials(trials) if trials else None
    systems = []
    for path in score_files:
        system = Analysis.of(str(path), *trial_lists.read_scores(path, key), threshold)
        if unscored := system.summary()["undecided"]:
            warning = f"{unscored} trials have no score in {path}, or NaN or -inf, and count as rejected"
            system = replace(system, warnings=[warning])
        systems.append(system)
    _report(report, systems, {"threshold": threshold})
    summaries = [{"name": system.name, **system.summary()} for system in systems]
    show(systems[0].summary() if len(systems) == 1 else {"systems": summaries}, _lines(systems), as_json=as_json)


def _pack(background: Path | None, store: str | None) -> Pack:
    if background or not store:
        return archive.load(background or files.default_pack())
    with using(store) as verifier:
        return verifier.pack()


def _score_only(pack: Pack, plan: Protocol, settings: runner.Settings, path: Path, as_json: bool) -> None:
    run = runner.run(pack, plan, settings)
    trial_lists.write_scores(path, plan.trials, run.scores)
    failed = int(run.failed.sum())
    counts = {"trials": len(plan.trials), "undecided": int((run.scores == -math.inf).sum()) - failed, "failed": failed}
    lines = [f"Warning: {warning}" for warning in run.warnings]
    lines.append(f"Wrote {path}: {len(plan.trials)} scores. The list has no labels, so there are no error rates.")
    show({"warnings": run.warnings, **counts, "pack": pack.id}, lines, as_json=as_json)


def _report(path: Path | None, systems: Sequence[Analysis], settings: dict[str, object]) -> None:
    if path:
        files.keep_font_cache_in_own_folder()
        from speakerver.evaluation.report import write_report

        # A database's address may hold its password.
        words = ["URL" if is_url(word.removeprefix("--store=")) else word for word in sys.argv[1:]]
        write_report(path, systems, {"command": shlex.join(["speakerver", *words]), **settings})


def _lines(systems: Sequence[Analysis]) -> list[str]:
    summaries = [system.summary() for system in systems]
    rows = [["", *(system.name for system in systems)]]
    rows += [[label, *(system.shown(metric) for system in systems)] for metric, label in METRIC_LABELS.items()]
    rows.append(["Threshold", *(f"{system.threshold:.3f}" for system in systems)])
    rows.append(["Trials", *(f"{s['trials']} ({s['targets']} target, {s['undecided']} undecided)" for s in summaries)])
    lines = [f"Warning: {warning}" for system in systems for warning in system.warnings] + aligned(rows)
    if systems[0].intervals:
        lines.append("In brackets, 95% intervals from resampling speakers.")
    return lines


def _notes(result: Analysis) -> list[str]:
    details, means = result.details, result.details["training"]
    notes = [
        "Each trial has its own threshold, and the median is shown.",
        f"Trials that failed on an unreadable recording: {details['failed']}",
        f"Models that enroll would refuse: {details['refused_models']} of {details['models']}",
        f"Training per model: {means['epochs']:.1f} epochs, {means['full_patterns']:.0f} full and"
        f" {means['skipped_patterns']:.0f} skipped patterns; {means['not_converged']} stopped at the epoch limit",
    ]
    if details["extrapolated"]:
        notes.append("The threshold is extrapolated: the calibration had too few trials for this --far.")
    return notes
