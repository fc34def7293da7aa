"""A picture of who speaks when."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from speakerver.results import Turn
from speakerver.util import outputs

_MOST_ROWS = 60


def write_timeline(path: Path, rows: Mapping[str, Sequence[Turn]]) -> None:
    """Draw one row for each label: of very many, those with the most speech."""
    longest = sorted(rows, key=lambda label: -sum(turn.end - turn.start for turn in rows[label]))[:_MOST_ROWS]
    labels = [label for label in rows if label in longest]
    end = max((turn.end for turns in rows.values() for turn in turns), default=1)
    unit, seconds = ("Minutes", 60) if end > 600 else ("Seconds", 1)
    figure = Figure(figsize=(10, 1.2 + 0.35 * len(labels)), layout="constrained")
    axes = figure.add_subplot(xlabel=unit, xlim=(0, end / seconds), ylim=(max(len(labels), 1) - 0.5, -0.5))
    for row, label in enumerate(labels):
        spans = [(turn.start / seconds, (turn.end - turn.start) / seconds) for turn in rows[label]]
        axes.broken_barh(spans, (row - 0.35, 0.7), color=f"C{row % 10}")
    axes.set_yticks(range(len(labels)), [label[-40:] for label in labels], parse_math=False)
    axes.grid(axis="x", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    # A glyph that the font lacks is drawn as a box, which is no cause for a warning.
    with outputs.writing(path) as file, warnings.catch_warnings(action="ignore"):
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)
