"""Online backpropagation with local-step skipping."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from speakerver.mlp.network import Network
from speakerver.mlp.settings import Settings
from speakerver.util.arrays import Floats

# Rows padded with zeros to a multiple of this leave the compiled vector loops no slow remainder.
_VECTOR_WIDTH = 32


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
    load_kernel()
    return _train(start, patterns, desired, settings)


@cache
def load_kernel() -> None:
    """Run the kernel once, so that no reported time includes loading or compiling it."""
    _train(Network(np.zeros((1, 2)), np.zeros(2)), np.zeros((1, 1)), np.zeros(1), Settings(epoch_limit=1))


def _train(start: Network, patterns: Floats, desired: Floats, settings: Settings) -> Trained:
    from speakerver.mlp.kernel import run_epochs  # numba takes longer to import than a verification takes

    count, inputs = patterns.shape
    width = -(-(inputs + 1) // _VECTOR_WIDTH) * _VECTOR_WIDTH
    with_bias, hidden = np.zeros((count, width), np.float32), np.zeros((len(start.hidden), width), np.float32)
    with_bias[:, :inputs], with_bias[:, inputs] = patterns, 1
    hidden[:, : inputs + 1], output = start.hidden, start.output.astype(np.float32)
    history = np.empty((settings.epoch_limit, 3))
    psi = settings.skip_lambda * settings.objective  # LS 5
    arguments = (
        *(with_bias, desired.astype(np.float32), hidden, output),
        *(settings.rule == "eml", np.float32(settings.learning_rate), np.float32(settings.momentum)),
        *(float(settings.objective), float(psi), settings.longest_rest),
        *(np.zeros_like(hidden), np.zeros_like(output), np.zeros_like(output)),
        *(np.zeros(count, np.float32), np.zeros(count, np.int64), np.zeros(count, np.int64), history),
    )
    started = time.perf_counter()
    epochs = run_epochs(*arguments)
    seconds = time.perf_counter() - started
    energy, full, skipped = history[:epochs].T
    converged = bool(energy[-1] < settings.objective and full[-1] + skipped[-1] == count)
    training = Training(epochs, int(full.sum()), int(skipped.sum()), converged, seconds)
    return Trained(Network(hidden[:, : inputs + 1], output), training, energy, full)
