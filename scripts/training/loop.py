"""The seeded, resumable training loop that both networks use."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from scripts.training.optimiser import Muon

# A model, the step's number and a generator, to the loss of one batch.
BatchLoss = Callable[[nn.Module, int, Generator], Tensor]

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6
_CHECKPOINT_STEPS = 250


def train(
    model: nn.Module, batch_loss: BatchLoss, *, steps: int, checkpoint: Path, seed: int, batches: int
) -> nn.Module:
    """Train on `batches` batches a step, one thread each, and return the running average of the weights."""
    # Whole batches side by side use the cores better than torch's threads within one small convolution.
    torch.set_num_threads(1)
    weights = list(model.parameters())
    matrices = [module.weight for module in model.modules() if isinstance(module, nn.Conv1d | nn.Conv2d | nn.Linear)]
    others = [weight for weight in weights if all(weight is not matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, lr=0.01, weight_decay=0.1),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.02, fused=True),
    ]
    peak_rates = [optimiser.defaults["lr"] for optimiser in optimisers]
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.98))
    parts = [model, average, *optimisers]

    first_step = 0
    if checkpoint.exists():
        first_step, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    def gradients(step: int, batch: int) -> tuple[float, tuple[Tensor, ...]]:
        loss = batch_loss(model, step, np.random.default_rng([seed, step, batch]))
        return loss.item(), torch.autograd.grad(loss, weights)

    losses: list[float] = []
    started = time.monotonic()
    with ThreadPoolExecutor(batches) as threads:
        for step in range(first_step, steps):
            batch_losses, batch_gradients = zip(*threads.map(partial(gradients, step), range(batches)), strict=True)
            for weight, *shares in zip(weights, *batch_gradients, strict=True):
                weight.grad = torch.empty_like(weight).copy_(sum(shares[1:], shares[0])).div_(batches)
            scale = min((step + 1) / _WARM_UP_STEPS, 1, (steps - step) / (_DECAY_SHARE * steps))
            for optimiser, peak in zip(optimisers, peak_rates, strict=True):
                optimiser.param_groups[0]["lr"] = peak * scale
            list(threads.map(lambda optimiser: optimiser.step(), optimisers))
            if step % 8 == 0:
                average.update_parameters(model)
            losses += batch_losses
            if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
                unfinished = checkpoint.with_suffix(".part")
                torch.save((step + 1, [part.state_dict() for part in parts]), unfinished)
                unfinished.replace(checkpoint)
                print(
                    f"step {step + 1}/{steps}  loss {np.mean(losses):.3f}  {time.monotonic() - started:.0f} s",
                    flush=True,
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
        batch_loss(model, step + batch, np.random.default_rng([seed, step, batch]))


def export(network: nn.Module, example: Tensor, path: Path) -> None:
    """Write a network whose input is `(1, time, bands)` as ONNX."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network, (example,), path, input_names=["features"], dynamic_axes={"features": {1: "time"}}, dynamo=False
        )
