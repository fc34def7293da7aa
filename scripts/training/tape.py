"""Many recordings end to end in one tensor, from which a whole batch is cut at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from scripts.training.dice import Dice
from speakerver.util.arrays import Floats, Ints


@dataclass(frozen=True)
class Tape:
    samples: Tensor
    starts: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, recordings: Sequence[Floats | Ints], device: torch.device) -> Tape:
        lengths = np.array([len(recording) for recording in recordings])
        arrays = np.concatenate(recordings), lengths.cumsum() - lengths, lengths
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def crops(self, recordings: Tensor, length: int, dice: Dice) -> Tensor:
        """Cut `length` samples from anywhere in each of these recordings, wrapping around its end."""
        places = dice.integers(0, 2**30, len(recordings), 1) + torch.arange(length, device=recordings.device)
        places.remainder_(self.lengths[recordings, None]).add_(self.starts[recordings, None])
        return self.samples[places].float()
