"""Muon (Jordan et al., 2024) for weight matrices, which needs fewer steps than AdamW on small networks."""

from collections.abc import Iterable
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
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(group["momentum"]).add_(weight.grad)
                direction = _orthogonalised(
                    weight.grad.add(velocity, alpha=group["momentum"]).flatten(1), self._precision
                )
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction.view(weight.shape), alpha=group["lr"])


def _orthogonalised(matrix: Tensor, precision: torch.dtype) -> Tensor:
    """Push every singular value towards one by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T, precision).T.contiguous()
    matrix = (matrix / (matrix.norm() + 1e-7)).to(precision)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix.float()
