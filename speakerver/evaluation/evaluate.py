"""`speakerver evaluate`, as one function."""

from dataclasses import replace
from typing import Any

import numpy as np

from speakerver.evaluation import runner
from speakerver.evaluation.analysis import Analysis
from speakerver.evaluation.runner import Settings
from speakerver.lists.protocol import Protocol
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack


def evaluate(pack: Pack, protocol: Protocol, settings: Settings | None = None) -> Analysis:
    settings = settings or Settings()
    protocol.trials.check_both_kinds()
    run, front_end = runner.run(pack, protocol, settings), pack.front_end.encoder.name
    details = {
        "failed": int(run.failed.sum()),
        "extrapolated": pack.calibration.is_extrapolated(settings.far),
        "models": len(protocol.enrollments),
        "refused_models": run.refused_models,
        "training": mean_training(run.trainings),
        "front_end": front_end,
        "pack": pack.id,
    }
    analysis = Analysis.of(f"speakerver ({front_end})", protocol.trials, run.scores, run.thresholds)
    return replace(analysis, warnings=run.warnings, details=details, test_seconds=run.test_seconds)


def mean_training(trainings: list[Training]) -> dict[str, Any]:
    """Return the means per enrollment, and how many enrollments stopped at the epoch limit."""
    names = ("epochs", "full_patterns", "skipped_patterns", "seconds")
    means = {name: float(np.mean([getattr(training, name) for training in trainings] or 0)) for name in names}
    return means | {"not_converged": sum(not training.converged for training in trainings)}
