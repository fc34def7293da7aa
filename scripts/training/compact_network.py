"""The compact speaker network: a small 2-D ResNet with attentive pooling."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from speakerver.audio.spectrum import BANDS

HEAD_SIZE = 128
# The stem, with so few input channels, is slower in 8 bits, and the pooling costs next to nothing.
QUANTISED_MODULES = ("stages", "mix_bands")


def convolution(inputs: int, outputs: int, *, stride: tuple[int, int] = (1, 1), kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.block = nn.Sequential(
            convolution(channels, channels), nn.ReLU(inplace=True), convolution(channels, channels)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.block(maps) + maps, inplace=True)


class Stage(NamedTuple):
    channels: int
    residual_blocks: int


class Trunk(nn.Module):
    """Log-mel frames, `(batch, time, 64)`, to the mean and deviation of `width` features over time.

    The stem and each stage halve both the frames and the bands.
    """

    def __init__(self, stem: int, stages: Sequence[Stage], width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(2, stem, stride=(2, 2), kernel=5), nn.ReLU(inplace=True))
        self.stages, channels = nn.Sequential(), stem
        for outputs, blocks in stages:
            self.stages.extend([convolution(channels, outputs, stride=(2, 2)), nn.ReLU(inplace=True)])
            self.stages.extend(Residual(outputs) for _ in range(blocks))
            channels = outputs
        bands = BANDS >> (1 + len(stages))
        self.mix_bands = nn.Sequential(convolution(channels * bands, width, kernel=1), nn.ReLU(inplace=True))
        self.attention = nn.Sequential(nn.Linear(width, 64), nn.Tanh(), nn.Linear(64, width))

    def forward(self, features: Tensor) -> Tensor:
        # The long-term spectrum tells of the voice and of the microphone: one view has it, and one does not.
        views = torch.stack([features - features.mean(dim=axes, keepdim=True) for axes in [(1,), (1, 2)]], dim=3)
        maps = self.stages(self.stem(views.permute(0, 3, 1, 2)))
        stacked_bands = maps.permute(0, 2, 3, 1).flatten(2)[:, :, None].permute(0, 3, 1, 2)
        frames = self.mix_bands(stacked_bands).permute(0, 2, 3, 1).flatten(2)
        weights, frames = self.attention(frames).float().softmax(dim=1), frames.float()
        mean = (weights * frames).sum(dim=1)
        deviation = ((weights * frames * frames).sum(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        return torch.cat([mean, deviation], dim=1)


class CompactNetwork(nn.Module):
    """Its embedding joins two heads: one tells the training speakers apart, and one imitates the teacher."""

    def __init__(self, width: int = 576) -> None:
        super().__init__()
        self.trunk = Trunk(32, [Stage(48, 2), Stage(128, 2)], width)
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * width),
            nn.Linear(2 * width, 2 * HEAD_SIZE, bias=False),
            nn.BatchNorm1d(2 * HEAD_SIZE, affine=False),
        )
        self.imitate = nn.Linear(HEAD_SIZE, HEAD_SIZE, bias=False)

    def heads(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        both = self.embed(pooled)
        return functional.normalize(both[:, :HEAD_SIZE]), functional.normalize(self.imitate(both[:, HEAD_SIZE:]))

    @torch.no_grad()
    def fold(self) -> None:
        """Make one layer of the heads' four, once they are trained. Each costs onnxruntime as much as a convolution."""
        size = self.embed[0].num_features
        both = self.embed(torch.cat([torch.zeros(1, size), torch.eye(size)]))
        outputs = torch.cat([both[:, :HEAD_SIZE], self.imitate(both[:, HEAD_SIZE:])], dim=1)
        self.embed, self.imitate = nn.Linear(size, 2 * HEAD_SIZE), nn.Identity()
        self.embed.load_state_dict({"weight": (outputs[1:] - outputs[0]).T, "bias": outputs[0]})

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat(self.heads(self.trunk(features)), dim=1)
