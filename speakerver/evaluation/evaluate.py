"""`speakerver evaluate`, as one function."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from speakerver.evaluation import runner
from speakerver.evaluation.analysis import Analysis
from speakerver.lists.protocol import Protocol
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.util.progress import Progress, silent
from speakerver.util.workers import ALL_CORES, Workers


def evaluate(
    pack: Pack,
    protocol: Protocol,
    *,
    far: float = DEFAULT_FAR,
    options: EnrollmentOptions = DEFAULT_OPTIONS,
    workers: Workers = ALL_CORES,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> Analysis:
    threshold = pack.calibration.threshold(far)
    protocol.trials.check_both_kinds()
    run = runner.run(pack, protocol, options=options, workers=workers, cache_folder=cache_folder, progress=progress)
    details = {
        "failed": int(run.failed.sum()),
        "extrapolated": threshold.extrapolated,
        "models": len(protocol.enrollments),
        "refused_models": run.refused_models,
        "training": mean_training(run.trainings),
        "front_end": pack.listener.front_end.name,
        "pack": pack.id,
    }
    analysis = Analysis.of(f"speakerver ({pack.listener.front_end.name})", protocol.trials, run.scores, threshold.value)
    return replace(analysis, warnings=run.warnings, details=details, test_seconds=run.test_seconds)


def mean_training(trainings: list[Training]) -> dict[str, Any]:
    """Return the means per enrollment, and how many enrollments stopped at the epoch limit."""
    names = ("epochs", "full_patterns", "skipped_patterns", "seconds")
    means = {name: float(np.mean([getattr(training, name) for training in trainings] or 0)) for name in names}
    return means | {"not_converged": sum(not training.converged for training in trainings)}
