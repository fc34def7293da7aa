"""The report's figures, as SVG."""

import io
import warnings
from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit, ndtri

from speakerver.evaluation.analysis import Analysis
from speakerver.scoring.roc import Curve

_DET_PERCENTS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60])
_MOST_POINTS = 1500


def det(systems: Sequence[Analysis]) -> bytes:
    axes = _axes("False accepts (%)", "False rejects (%)")
    lines = []
    for system in systems:
        curve = Curve.of(system.scores, system.trials.is_target)
        points = ndtri(np.clip([curve.false_accept, curve.miss], 1e-7, 1 - 1e-7))
        # Thin the curve evenly along its length, which keeps the tails.
        along = points[1] - points[0]
        kept = np.unique(
            np.searchsorted(along, np.linspace(along[0], along[-1], _MOST_POINTS)).clip(max=len(along) - 1)
        )
        lines += axes.plot(*points[:, kept])
        axes.plot(
            *ndtri(np.clip([system.metrics.far, system.metrics.frr], 1e-4, 0.6)),
            "o",
            color=lines[-1].get_color(),
            clip_on=False,
        )
    ticks, labels = ndtri(_DET_PERCENTS / 100), [f"{percent:g}" for percent in _DET_PERCENTS]
    axes.plot(ticks, ticks, ":", color="grey", linewidth=0.8)
    axes.set(
        xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels
    )
    if all(system.metrics.eer == 0 for system in systems):
        note = "Every target scores above every impostor,\nso the curve lies off the plot."
        axes.text(0.5, 0.5, note, transform=axes.transAxes, ha="center", backgroundcolor="white")
    axes.legend(lines, [_as_text(system.name) for system in systems], loc="upper right")
    return _svg(axes)


def distributions(system: Analysis) -> bytes:
    axes = _axes("Score", "Density")
    scored = np.isfinite(system.scores)
    edges = np.histogram_bin_edges(system.scores[scored], 60)
    for label, kind in (("impostor", ~system.trials.is_target), ("target", system.trials.is_target)):
        if (kind & scored).any():
            axes.stairs(
                np.histogram(system.scores[kind & scored], edges, density=True)[0],
                edges,
                fill=True,
                alpha=0.6,
                label=label,
            )
    axes.axvline(system.threshold, color="black", linestyle="--", label=f"threshold {system.threshold:.2f}")
    axes.legend()
    return _svg(axes)


def calibration(system: Analysis) -> bytes:
    """Compare the probability that each score claims, at even odds, with the share of targets among such scores."""
    axes = _axes("Probability of a target that the score claims", "Share of targets found, classes weighed equally")
    scored = np.isfinite(system.scores)
    claimed, is_target = expit(system.scores[scored]), system.trials.is_target[scored]
    weights = 1 / np.bincount(is_target, minlength=2)[is_target.astype(int)]
    bins = np.minimum((claimed * 10).astype(int), 9)
    mass, claims, targets = (np.bincount(bins, weights * values, 10) for values in (1, claimed, is_target))
    axes.plot([0, 1], [0, 1], ":", color="grey", label="well calibrated")
    axes.plot(claims[mass > 0] / mass[mass > 0], targets[mass > 0] / mass[mass > 0], "o-", label="measured")
    axes.legend()
    return _svg(axes)


def _as_text(label: str) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return label.replace("$", r"\$")


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5, 4.2), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> bytes:
    content = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "speakerver"}), warnings.catch_warnings(action="ignore"):
        # The browser draws the text, so a glyph that matplotlib's own font lacks is no loss.
        cast(Figure, axes.figure).savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()
