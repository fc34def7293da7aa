"""Seeded random tensors, drawn on the device that trains, so that it need not wait for them."""

import torch
from numpy.random import Generator
from torch import Tensor

CPU = torch.device("cpu")


class Dice:
    def __init__(self, rng: Generator, device: torch.device) -> None:
        self._device = device
        self._generator = torch.Generator(device).manual_seed(int(rng.integers(2**63)))

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self._device).uniform_(low, high, generator=self._generator)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self._device, generator=self._generator)

    def integers(self, low: int, high: int, *shape: int) -> Tensor:
        return torch.randint(low, high, shape, device=self._device, generator=self._generator)

    def chance(self, share: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < share

    def choice(self, shares: Tensor, count: int) -> Tensor:
        return torch.multinomial(shares, count, replacement=True, generator=self._generator)

    def rows(self, table: Tensor, count: int) -> Tensor:
        return table[self.integers(0, len(table), count)]
