"""Online backpropagation with local-step skipping."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from speakerver.mlp import kernel
from speakerver.mlp.network import Network
from speakerver.mlp.settings import Settings
from speakerver.util.arrays import Floats

# Rows padded with zeros to a multiple of this leave the compiled vector loops no slow remainder.
_VECTOR_WIDTH = 16
# Python trains on this many patterns in the time that numba takes to load. Both give the same weights.
_patterns_left_to_python = 60_000


@dataclass(frozen=True)
class Training:
    """What one training took."""

    epochs: int
    full_patterns: int
    """Patterns that had a forward and a backward pass."""
    skipped_patterns: int
    """Patterns that had a forward pass only."""
    converged: bool
    seconds: float


@dataclass(frozen=True)
class Trained:
    network: Network
    training: Training
    energy_by_epoch: Floats
    full_patterns_by_epoch: Floats


def train(start: Network, patterns: Floats, desired: Floats, settings: Settings) -> Trained:
    """Learn `desired` (0 or 1) from `patterns`, `(patterns, inputs)`, which every epoch presents in the given order."""
    global _patterns_left_to_python
    if (epochs := min(_patterns_left_to_python // len(patterns), settings.epoch_limit)) > 0:
        trained = _train(kernel.run_epochs, start, patterns, desired, replace(settings, epoch_limit=epochs))
        _patterns_left_to_python -= trained.training.epochs * len(patterns)
        if trained.training.converged or epochs == settings.epoch_limit:
            return trained
    return _train(load_kernel(), start, patterns, desired, settings)


@cache
def load_kernel() -> Callable[..., int]:
    """Switch to the compiled kernel, and run it once, so that no reported time includes loading it."""
    global _patterns_left_to_python
    from speakerver.mlp.compiled import run_epochs

    _train(run_epochs, Network(np.zeros((1, 2)), np.zeros(2)), np.zeros((1, 1)), np.zeros(1), Settings(epoch_limit=1))
    _patterns_left_to_python = 0
    return run_epochs


def _train(
    run_epochs: Callable[..., int], start: Network, patterns: Floats, desired: Floats, settings: Settings
) -> Trained:
    """Work in double precision, so that the order of a sum does not reach the single precision that is kept."""
    count, inputs = patterns.shape
    width = -(-(inputs + 1) // _VECTOR_WIDTH) * _VECTOR_WIDTH
    with_bias, hidden = np.zeros((count, width)), np.zeros((len(start.hidden), width))
    with_bias[:, :inputs], with_bias[:, inputs] = patterns, 1
    hidden[:, : inputs + 1], output = start.hidden, start.output.astype(np.float64)
    history = np.empty((settings.epoch_limit, 3))
    started = time.perf_counter()
    epochs = run_epochs(
        patterns=with_bias,
        desired=desired.astype(np.float64),
        hidden=hidden,
        output=output,
        eml=settings.rule == "eml",
        rate=float(settings.learning_rate),
        momentum=float(settings.momentum),
        objective=float(settings.objective),
        psi=float(settings.skip_lambda * settings.objective),  # LS 5
        longest_rest=settings.longest_rest,
        hidden_step=np.zeros_like(hidden),
        output_step=np.zeros_like(output),
        activation=np.zeros_like(output),
        energy=np.zeros(count),
        rest=np.zeros(count, np.int64),
        wakes_at=np.zeros(count, np.int64),
        history=history,
    )
    seconds = time.perf_counter() - started
    energy, full, skipped = history[:epochs].T.copy()
    converged = bool(energy[-1] < settings.objective and full[-1] + skipped[-1] == count)
    training = Training(epochs, int(full.sum()), int(skipped.sum()), converged, seconds)
    network = Network(hidden[:, : inputs + 1].astype(np.float32), output.astype(np.float32))
    return Trained(network, training, energy, full)
