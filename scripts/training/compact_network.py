"""The compact speaker network: two small 2-D ResNets that are trained apart, and so make different mistakes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from speakerver.audio.spectrum import BANDS

BRANCH_EMBEDDING_SIZE = 128
# The stem, with so few input channels, is slower in 8 bits, and the pooling costs next to nothing.
QUANTISED_MODULES = ("stages", "mix_bands")
_FRAME_CHANNELS = 320


def convolution(inputs: int, outputs: int, *, stride: tuple[int, int] = (1, 1), kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Stage(nn.Module):
    """A strided convolution and a residual block. Axes are `(batch, channels, time, bands)`."""

    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.shrink = convolution(inputs, outputs, stride=stride)
        self.block = nn.Sequential(convolution(outputs, outputs), nn.ReLU(inplace=True), convolution(outputs, outputs))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.shrink(maps).relu_()
        return functional.relu(self.block(maps) + maps, inplace=True)


class Branch(nn.Module):
    """Log-mel frames, `(batch, time, 64)`, to embeddings of length one.

    The long-term spectrum tells of the voice and of the microphone. A `spectral` branch sees it, and keeps the bands
    apart for longer. The other never sees it, and keeps the frames apart for longer.
    """

    def __init__(self, *, spectral: bool) -> None:
        super().__init__()
        self.mean_axes = [(1,), (1, 2)] if spectral else [(1,)]
        first, third = ((2, 1), (1, 2)) if spectral else ((1, 2), (2, 1))
        self.stem = nn.Sequential(convolution(len(self.mean_axes), 16, stride=first, kernel=5), nn.ReLU(inplace=True))
        self.stages = nn.Sequential(Stage(16, 32, (2, 2)), Stage(32, 48, third), Stage(48, 80, (2, 2)))
        self.mix_bands = nn.Linear(80 * BANDS // 8, _FRAME_CHANNELS, bias=False)
        self.frame_norm = nn.BatchNorm1d(_FRAME_CHANNELS)
        self.attention = nn.Sequential(nn.Linear(_FRAME_CHANNELS, 64), nn.Tanh(), nn.Linear(64, _FRAME_CHANNELS))
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * _FRAME_CHANNELS),
            nn.Linear(2 * _FRAME_CHANNELS, BRANCH_EMBEDDING_SIZE, bias=False),
            nn.BatchNorm1d(BRANCH_EMBEDDING_SIZE, affine=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        views = torch.stack([features - features.mean(dim=axes, keepdim=True) for axes in self.mean_axes], dim=3)
        maps = self.stages(self.stem(views.permute(0, 3, 1, 2)))
        frames = self.mix_bands(maps.permute(0, 2, 3, 1).flatten(2))
        frames = self.frame_norm(frames.transpose(1, 2)).transpose(1, 2).relu().float()
        weights = self.attention(frames).float().softmax(dim=1)
        mean = (weights * frames).sum(dim=1)
        deviation = ((weights * frames * frames).sum(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        embeddings: Tensor = functional.normalize(self.embed(torch.cat([mean, deviation], dim=1)).float())
        return embeddings


class CompactNetwork(nn.Module):
    """The branches' embeddings, joined end to end."""

    def __init__(self, branches: Sequence[nn.Module]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self.branches], dim=1)
