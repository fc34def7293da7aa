"""Figures 1 and 2 of the EML paper (Semnani and Holt), and the same comparison on enrollment.

python -m scripts.reproduce_eml [SUITE] [--seeds 5] [--figures docs/figures]
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from matplotlib.figure import Figure
from typer import Argument

from scripts.papers.glyphs import glyph_pairs
from scripts.papers.words import load_words, measure
from scripts.running import run
from scripts.suites import SPEECH
from scripts.tables import print_table, spread
from speakerver.mlp.network import Network, sigmoid
from speakerver.mlp.settings import PUBLISHED, Settings
from speakerver.mlp.trainer import train
from speakerver.util.arrays import Floats

# As the paper advises, EML's rate is a quarter of BP's.
RULES = {"BP": replace(PUBLISHED, skip_lambda=0), "EML": replace(PUBLISHED, skip_lambda=0).with_rule("eml")}
STARTS, EPOCHS = 10, 300
WIDE_START, WIDE_STARTS = 10.0, 100


def cost_surfaces(path: Path) -> None:
    x, desired = np.array([0.0, 0.1, 0.3, 0.2, 0.4, 0.5]), np.array([0, 0, 0, 1, 1, 1])
    w0, w1 = np.meshgrid(np.linspace(-20, 20, 300), np.linspace(-40, 60, 300))
    net = w0[..., None] + w1[..., None] * x
    costs = {
        "(a) Sum of squared errors (BP)": ((desired - sigmoid(net)) ** 2).sum(axis=-1) / 2,
        "(b) Negative log likelihood (EML)": np.logaddexp(0, np.where(desired, -net, net)).sum(axis=-1),
    }
    figure, rows = Figure(figsize=(9, 3.8), layout="constrained"), []
    for number, (title, cost) in enumerate(costs.items(), start=1):
        axes = figure.add_subplot(1, 2, number, title=title, xlabel="w0", ylabel="w1")
        figure.colorbar(axes.contourf(w0, w1, cost, 24))
        axes.plot(w0.flat[cost.argmin()], w1.flat[cost.argmin()], "w+")
        slope = np.hypot(*np.gradient(cost, w1[:, 0], w0[0]))
        rows.append([title, f"{np.mean(slope < 0.01 * slope.max()):.1%}"])
    figure.savefig(path, dpi=100)
    print_table("Figure 1.", ["Cost", "Area with under 1% of the steepest slope"], rows)


def glyph_task(seed: int) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    rng = np.random.default_rng(seed)
    return glyph_pairs(50, rng), glyph_pairs(500, rng)


def curves(settings: Settings, seed: int) -> Floats:
    """Return the training error energy and the test accuracy in percent, `(2, epochs)`, as means over the starts."""
    (patterns, desired), (tests, truth) = glyph_task(seed)
    results = np.empty((STARTS, 2, EPOCHS))
    for start in range(STARTS):
        network = Network.random(4, np.random.default_rng([seed, start]), spread=0.5)
        for epoch in range(EPOCHS):
            network = train(network, patterns, desired, replace(settings, epoch_limit=1)).network
            energy = np.mean((desired - network.outputs(patterns)) ** 2) / 2
            results[start, :, epoch] = energy, 100 * np.mean((network.outputs(tests) > 0.5) == truth)
    return np.asarray(results.mean(axis=0))


def stalled_share(settings: Settings, seed: int) -> float:
    """Return the percentage of far-flung starts that still get a quarter of the training pairs wrong at the end."""
    (patterns, desired), _ = glyph_task(seed)
    starts = (
        Network.random(4, np.random.default_rng([seed, start]), spread=WIDE_START) for start in range(WIDE_STARTS)
    )
    ends = (train(start, patterns, desired, replace(settings, epoch_limit=EPOCHS)).network for start in starts)
    return 100 * float(np.mean([np.mean((network.outputs(patterns) > 0.5) != desired) >= 0.25 for network in ends]))


def learning_curves(path: Path, seeds: int) -> None:
    figure, rows = Figure(figsize=(9, 3.6), layout="constrained"), []
    learning = figure.add_subplot(1, 2, 1, xlabel="Epoch", ylabel="Error energy on 50 training pairs", xscale="log")
    generalisation = figure.add_subplot(1, 2, 2, xlabel="Epoch", ylabel="Correct of 500 test pairs (%)", xscale="log")
    for rule, settings in RULES.items():
        energy, accuracy = np.stack([curves(settings, seed) for seed in range(seeds)], axis=1)
        learning.plot(np.arange(1, EPOCHS + 1), energy.mean(axis=0), label=rule)
        generalisation.plot(np.arange(1, EPOCHS + 1), accuracy.mean(axis=0))
        steady = 1 + np.argmax(accuracy >= accuracy[:, -1:] - 1, axis=1)
        stalled = [stalled_share(settings, seed) for seed in range(seeds)]
        rows.append(
            [
                rule,
                spread(steady, ".0f"),
                spread(energy[:, -1], ".4f"),
                spread(accuracy[:, -1], ".1f"),
                spread(stalled, ".1f"),
            ]
        )
    learning.legend()
    figure.savefig(path, dpi=100)
    header = [
        "Rule",
        "Epochs to within a point of the final accuracy",
        "Final error energy",
        "Test accuracy %",
        "Wide starts that stall %",
    ]
    print_table(f"Figure 2, on synthetic glyph pairs: {STARTS} starts on each of {seeds} data sets.", header, rows)


def enrollment(suite: Path, seeds: int) -> None:
    words, forms = load_words(suite), {"eer": ".2f", "epochs": ".1f", "milliseconds": ".2f", "stalled": ".1f"}
    results = {rule: measure(words, settings, seeds) for rule, settings in RULES.items()}
    rows = [[rule, *(spread(figures[name], form) for name, form in forms.items())] for rule, figures in results.items()]
    print_table(
        "Enrollment on the word suite.", ["Rule", "EER %", "Epochs", "ms", "Starts that reach the epoch limit %"], rows
    )


def main(
    suite: Annotated[Path, Argument()] = SPEECH / "suites" / "word",
    seeds: int = 5,
    figures: Path = Path("docs/figures"),
) -> None:
    figures.mkdir(parents=True, exist_ok=True)
    cost_surfaces(figures / "eml-costs.png")
    learning_curves(figures / "eml-curves.png", seeds)
    if suite.is_dir():
        enrollment(suite, seeds)
    else:
        print(f"\nNo enrollment comparison: {suite} is not a folder of lists.")


if __name__ == "__main__":
    run(main, __doc__)
