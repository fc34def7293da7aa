"""The seeded, resumable training loop that both networks use."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scripts.training.optimiser import Muon
from speakerver.util.files import replacing

# A model, the step's number and a generator, to the loss of one batch.
BatchLoss = Callable[[nn.Module, int, Generator], Tensor]

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6
_CHECKPOINT_STEPS = 250


def train(model: nn.Module, batch_loss: BatchLoss, *, steps: int, checkpoint: Path, seed: int) -> nn.Module:
    """Train on one core, and return the running average of the weights."""
    # Convolutions this small gain little from more threads.
    torch.set_num_threads(1)
    weights = list(model.parameters())
    matrices = [module.weight for module in model.modules() if isinstance(module, nn.Conv1d | nn.Conv2d | nn.Linear)]
    others = [weight for weight in weights if all(weight is not matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, lr=0.01, weight_decay=0.1),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.02, fused=True),
    ]
    peak_rates = [optimiser.defaults["lr"] for optimiser in optimisers]
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    parts = [model, average, *optimisers]

    first_step = 0
    if checkpoint.exists():
        first_step, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        print(f"Resuming from step {first_step}. To start afresh, delete {checkpoint}.", flush=True)

    losses: list[float] = []
    started = time.monotonic()
    for step in range(first_step, steps):
        loss = batch_loss(model, step, np.random.default_rng([seed, step]))
        model.zero_grad()
        loss.backward()
        scale = min((step + 1) / _WARM_UP_STEPS, 1, (steps - step) / (_DECAY_SHARE * steps))
        for optimiser, peak in zip(optimisers, peak_rates, strict=True):
            optimiser.param_groups[0]["lr"] = peak * scale
            optimiser.step()
        if step % 8 == 0:
            average.update_parameters(model)
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            with replacing(checkpoint) as unfinished:
                torch.save((step + 1, [part.state_dict() for part in parts]), unfinished)
            seconds = time.monotonic() - started
            print(
                f"{checkpoint.stem}: step {step + 1}/{steps}  loss {np.mean(losses):.3f}  {seconds:.0f} s", flush=True
            )
            losses.clear()

    _measure_batch_statistics(average.module, batch_loss, steps, seed)
    return average.module.eval()


@torch.no_grad()
def _measure_batch_statistics(model: nn.Module, batch_loss: BatchLoss, step: int, seed: int) -> None:
    """Averaged weights have activations of their own, so batch normalisation must see them afresh."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.reset_running_stats()
            module.momentum = None
    for batch in range(60):
        batch_loss(model, step + batch, np.random.default_rng([seed, step + batch]))
