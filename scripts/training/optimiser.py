"""Muon (Jordan et al., 2024) for weight matrices, which needs fewer steps than AdamW on small networks."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """torch's own Muon takes no convolution kernels and insists on bfloat16, which most processors only emulate."""

    def __init__(self, parameters: Iterable[Tensor], *, lr: float, weight_decay: float, bfloat16: bool) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.9})
        self._precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        for group in self.param_groups:
            # Matrices of one shape go together, since a GPU waits on each call.
            for _, alike in groupby(sorted(group["params"], key=Tensor.size), key=Tensor.size):
                weights = list(alike)
                gradients = torch.stack([weight.grad.flatten(1) for weight in weights])
                velocities = self.state[weights[0]].setdefault("velocities", torch.zeros_like(gradients))
                velocities.mul_(group["momentum"]).add_(gradients)
                directions = _orthogonalised(gradients.add_(velocities, alpha=group["momentum"]), self._precision)
                for weight, direction in zip(weights, directions, strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(direction.view(weight.shape), alpha=group["lr"])


def _orthogonalised(matrices: Tensor, precision: torch.dtype) -> Tensor:
    """Push every singular value of each towards one by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT, precision).mT.contiguous()
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(precision)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices.float()
