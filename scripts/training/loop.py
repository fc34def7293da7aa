"""The seeded, resumable training loop that all the networks use."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from scripts.training.optimiser import Muon
from speakerver.util import outputs

_RATE, _WEIGHT_DECAY = 0.01, 0.1
_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6
_CHECKPOINT_SECONDS = 60
_STATISTICS_BATCHES = 60
# A forked process shares the gigabytes of speech, where any other gets a copy. Only Linux forks safely.
_START = "fork" if sys.platform == "linux" else "spawn"


class Task(Protocol):
    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]: ...

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        """`progress` runs from 0 to 1 over the whole training."""


class _Batches(Dataset):
    def __init__(self, task: Task, seed: int, device: torch.device) -> None:
        self._task, self._seed, self._device = task, seed, device

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        return self._task.batch(step, np.random.default_rng([self._seed, step]))

    def of(self, steps: range) -> Iterator[tuple[Tensor, ...]]:
        """Without a GPU, another process makes them meanwhile."""
        if self._device.type != "cpu":
            return (self[step] for step in steps)
        return iter(
            DataLoader(
                self, batch_size=None, sampler=steps, num_workers=1, prefetch_factor=8, multiprocessing_context=_START
            )
        )


def train(
    model: nn.Module,
    task: Task,
    *,
    steps: int,
    checkpoint: Path,
    seed: int,
    bfloat16: bool = False,
    stop_now: bool = False,
) -> nn.Module:
    """Return the running average of the weights. With `stop_now`, return it as the checkpoint has it."""
    matrices = [module.weight for module in model.modules() if isinstance(module, nn.Conv1d | nn.Conv2d | nn.Linear)]
    others = [weight for weight in model.parameters() if all(weight is not matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, lr=_RATE, weight_decay=_WEIGHT_DECAY, bfloat16=bfloat16),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.02, fused=True),
    ]
    peak_rates = [optimiser.defaults["lr"] for optimiser in optimisers]
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - 8 / max(16, min(steps / 20, 1500))))
    parts, batches = [model, average, *optimisers], _Batches(task, seed, matrices[0].device)

    first_step = 0
    if checkpoint.exists():
        first_step, states = torch.load(checkpoint, matrices[0].device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        print(f"Resuming from step {first_step}. To start afresh, delete {checkpoint}.", flush=True)

    losses: list[Tensor] = []
    started = saved = time.monotonic()
    remaining = range(steps if stop_now else first_step, steps)
    for step, batch in zip(remaining, batches.of(remaining), strict=False):
        loss = task.loss(model, batch, step / steps)
        model.zero_grad()
        loss.backward()
        scale = min((step + 1) / _WARM_UP_STEPS, 1, (steps - step) / (_DECAY_SHARE * steps))
        for optimiser, peak in zip(optimisers, peak_rates, strict=True):
            optimiser.param_groups[0]["lr"] = peak * scale
            optimiser.step()
        if step % 8 == 0:
            average.update_parameters(model)
        losses.append(loss.detach())
        if time.monotonic() > saved + _CHECKPOINT_SECONDS or step + 1 == steps:
            with outputs.writing(checkpoint) as file:
                torch.save((step + 1, [part.state_dict() for part in parts]), file)
            saved = time.monotonic()
            print(
                f"step {step + 1}/{steps}  loss {torch.stack(losses).mean():.3f}  {saved - started:.0f} s", flush=True
            )
            losses.clear()

    _measure_batch_statistics(average.module, task, batches.of(range(steps, steps + _STATISTICS_BATCHES)))
    return average.module.eval()


@torch.no_grad()
def _measure_batch_statistics(model: nn.Module, task: Task, batches: Iterator[tuple[Tensor, ...]]) -> None:
    """Averaged weights have activations of their own, so batch normalisation must see them afresh."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.reset_running_stats()
            module.momentum = None
    for batch in batches:
        task.loss(model, batch, 1.0)
