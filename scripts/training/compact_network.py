"""The compact speaker network: a small 2-D ResNet with attentive statistics pooling."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from speakerver.frontend.spectrum import BANDS

EMBEDDING_SIZE = 192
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


class CompactNetwork(nn.Module):
    """Log-mel frames, `(batch, time, 64)`, to embeddings, `(batch, 192)`."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(
            convolution(2, 16, stride=(2, 1), kernel=5),
            nn.ReLU(inplace=True),
            Stage(16, 32, (2, 2)),
            Stage(32, 48, (1, 2)),
            Stage(48, 80, (2, 2)),
        )
        self.mix_bands = nn.Linear(80 * BANDS // 8, _FRAME_CHANNELS, bias=False)
        self.frame_norm = nn.BatchNorm1d(_FRAME_CHANNELS)
        self.attention = nn.Sequential(nn.Linear(_FRAME_CHANNELS, 64), nn.Tanh(), nn.Linear(64, _FRAME_CHANNELS))
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * _FRAME_CHANNELS),
            nn.Linear(2 * _FRAME_CHANNELS, EMBEDDING_SIZE, bias=False),
            nn.BatchNorm1d(EMBEDDING_SIZE, affine=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        # The long-term spectrum tells of the voice and of the microphone. The network sees it kept and removed.
        views = torch.stack(
            [features - features.mean(dim=(1, 2), keepdim=True), features - features.mean(dim=1, keepdim=True)], dim=3
        )
        maps = self.stages(views.permute(0, 3, 1, 2))
        frames = self.mix_bands(maps.permute(0, 2, 3, 1).flatten(2))
        frames = self.frame_norm(frames.transpose(1, 2)).transpose(1, 2).relu()
        weights = self.attention(frames).softmax(dim=1)
        mean = (weights * frames).sum(dim=1)
        deviation = ((weights * frames * frames).sum(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        embeddings: Tensor = self.embed(torch.cat([mean, deviation], dim=1))
        return embeddings
