"""The figures of one system on one list of trials, whether speakerver or another tool made the scores."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from speakerver.evaluation import metrics
from speakerver.lists.trials import Trials
from speakerver.util.arrays import Bools, Floats

METRIC_LABELS = {
    "eer": "EER",
    "far": "False accepts",
    "frr": "False rejects",
    "min_dcf": "minDCF",
    "act_dcf": "actDCF",
    "cllr": "Cllr",
    "min_cllr": "minCllr",
}


@dataclass(frozen=True)
class Analysis:
    name: str
    trials: Trials
    scores: Floats
    accepted: Bools
    threshold: float
    """The median, where each trial has its own."""
    metrics: metrics.Metrics
    intervals: dict[str, tuple[float, float]]
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """What only speakerver's own run knows: training, failures, the pack."""
    test_seconds: Floats | None = None

    @classmethod
    def of(cls, name: str, trials: Trials, scores: Floats, thresholds: Floats | float) -> Analysis:
        trials.check_both_kinds()
        accepted, (model_speakers, test_speakers) = scores >= thresholds, trials.speakers
        ranking = metrics.Ranking(scores, trials.is_target, accepted)
        intervals = metrics.intervals(
            ranking, claimed=model_speakers[trials.models], speaking=test_speakers[trials.tests]
        )
        return cls(name, trials, scores, accepted, float(np.median(thresholds)), ranking.metrics(), intervals)

    def summary(self) -> dict[str, Any]:
        """Return the JSON of `evaluate` and `metrics`."""
        return {
            "warnings": self.warnings,
            **asdict(self.metrics),
            "threshold": self.threshold,
            "intervals": self.intervals,
            "trials": len(self.trials),
            "targets": int(self.trials.is_target.sum()),
            "undecided": int(np.isneginf(self.scores).sum()) - self.details.get("failed", 0),
            **self.details,
        }

    def shown(self, metric: str) -> str:
        """Return a metric with its interval, as text."""
        form = ".2%" if metric in ("eer", "far", "frr") else ".3f"
        value = format(getattr(self.metrics, metric), form)
        return (
            f"{value} ({' to '.join(format(end, form) for end in self.intervals[metric])})" if self.intervals else value
        )
