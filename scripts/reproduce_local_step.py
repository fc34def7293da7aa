"""Tables 1 and 2 and Figure 1 of the local-step paper (Lee and Choi), and our default training against its base.

python -m scripts.reproduce_local_step [SUITE] [--seeds 5] [--figures docs/figures]
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from matplotlib.figure import Figure
from typer import Argument

from scripts.papers.words import Word, load_words, measure
from scripts.running import run
from scripts.suites import SPEECH
from scripts.tables import print_table, spread
from speakerver.mlp.settings import FAST, PUBLISHED, Settings
from speakerver.util.arrays import Floats

# By learning rate and lambda: EER in percent, epochs, and full, skipped and converted patterns.
PUBLISHED_TABLE_1 = {
    (0.5, 0.0): (1.59, 301, 174_185, 0, 174_185),
    (1.0, 0.0): (1.64, 313, 180_969, 0, 180_969),
    (0.5, 0.1): (1.59, 304, 123_713, 52_086, 144_547),
    (1.0, 0.1): (1.61, 315, 90_033, 92_665, 127_099),
}
# By background speakers: EER without and with skipping, converted patterns without and with, and their ratio.
PUBLISHED_TABLE_2 = {
    10: (2.83, 2.83, 32_951, 27_908, 84.7),
    20: (2.24, 2.20, 85_969, 66_585, 77.5),
    29: (1.64, 1.61, 180_969, 127_099, 70.2),
}
FORMS = {"eer": ".2f", "epochs": ".1f", "full": ",.0f", "skipped": ",.0f", "converted": ",.0f"}


def published(rate: float, skip_lambda: float) -> Settings:
    return replace(PUBLISHED, learning_rate=rate, skip_lambda=skip_lambda)


def table_1(results: dict[tuple[float, float], dict[str, Floats]]) -> None:
    rows = []
    for (rate, skip_lambda), ours in results.items():
        papers = PUBLISHED_TABLE_1[rate, skip_lambda]
        cells = [
            f"{spread(ours[name], form)} ({paper:,})" for (name, form), paper in zip(FORMS.items(), papers, strict=True)
        ]
        rows.append(["Skipping" if skip_lambda else "Online BP", rate, *cells, spread(ours["milliseconds"], ".2f")])
    header = ["Method", "Rate", "EER %", "Epochs", "Full", "Skipped", "Converted", "ms"]
    print_table("Table 1. The paper's figures are in brackets.", header, rows)


def table_2(words: list[Word], seeds: int) -> None:
    rows = []
    for count, papers in PUBLISHED_TABLE_2.items():
        plain, skipping = (measure(words, published(1.0, skip_lambda), seeds, count) for skip_lambda in (0, 0.1))
        ours = [spread(figures[name], FORMS[name]) for name in ("eer", "converted") for figures in (plain, skipping)]
        ours.append(spread(100 * skipping["converted"] / plain["converted"], ".1f"))
        rows.append([count, *(f"{cell} ({paper:,})" for cell, paper in zip(ours, papers, strict=True))])
    header = ["Background speakers", "EER %, BP", "EER %, skipping", "Patterns, BP", "Converted, skipping", "Ratio %"]
    print_table("Table 2, at rate 1.0. The paper's figures are in brackets.", header, rows)


def default_against_base(base: dict[str, Floats], ours: dict[str, Floats]) -> None:
    rows = [
        [label, *(spread(figures[name], ".2f") for name in ("eer", "product_eer"))]
        + [spread(100 * figures[name] / base[name], ".1f") for name in ("converted", "milliseconds")]
        for label, figures in (("Base", base), ("Default", ours))
    ]
    header = ["Training", "EER %, MLP alone", "EER %, whole score", "Converted patterns, % of base", "Time, % of base"]
    print_table("Our default against online BP at rate 0.5 without skipping.", header, rows)


def figure_1(word: Word, path: Path) -> None:
    """Draw the enrollment that takes online BP the median number of epochs."""
    runs = {skip_lambda: word.run(published(1.0, skip_lambda), 0)[0] for skip_lambda in (0, 0.1, 0.4, 0.6)}
    typical = np.argsort([trained.training.epochs for trained in runs[0]], kind="stable")[len(runs[0]) // 2]
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    energy = figure.add_subplot(1, 2, 1, xlabel="Epoch", ylabel="Mean error energy", yscale="log")
    patterns = figure.add_subplot(1, 2, 2, xlabel="Epoch", ylabel="Fully learned patterns", ylim=(0, 610))
    for skip_lambda, trainings in runs.items():
        trained = trainings[typical]
        epochs = np.arange(1, trained.training.epochs + 1)
        energy.plot(epochs, trained.energy_by_epoch, label=f"λ = {skip_lambda}" if skip_lambda else "no skipping")
        patterns.plot(epochs, trained.full_patterns_by_epoch)
    energy.axhline(PUBLISHED.objective, color="grey", linestyle=":", label="E_obj")
    energy.legend()
    figure.savefig(path, dpi=100)


def main(
    suite: Annotated[Path, Argument()] = SPEECH / "suites" / "word",
    seeds: int = 5,
    figures: Path = Path("docs/figures"),
) -> None:
    words = load_words(suite)
    results = {case: measure(words, published(*case), seeds) for case in PUBLISHED_TABLE_1}
    table_1(results)
    default_against_base(results[0.5, 0.0], measure(words, FAST, seeds))
    by_word = [
        [measure([word], settings, 1)["converted"][0] for settings in (FAST, published(0.5, 0))] for word in words
    ]
    print("\nConverted patterns by word, % of base:", ", ".join(f"{100 * ours / base:.0f}" for ours, base in by_word))
    table_2(words, seeds)
    figures.mkdir(parents=True, exist_ok=True)
    figure_1(words[0], figures / "local-step.png")


if __name__ == "__main__":
    run(main, __doc__)
