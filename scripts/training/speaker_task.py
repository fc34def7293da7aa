"""What the compact network learns: to tell speakers apart, whatever the channel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.channels import Channels
from scripts.training.compact_network import HEAD_SIZE, CompactNetwork
from scripts.training.corpus import TrainingSpeaker
from scripts.training.crops import random_features
from scripts.training.voice_changes import VOICE_CHANGES
from speakerver.util.arrays import Floats

_CROP_FRAMES = (56, 104, 152, 200, 152, 248)
_CHANNELS_PER_BATCH, _CROPS_PER_CHANNEL = 16, 6
_RIVAL_CLASSES = 8192
_MARGIN, _SCALE, _CENTRE_MEMORY = 0.2, 30.0, 0.6
_TEACHER_WEIGHT, _CHANNEL_WEIGHT = 20.0, 6.0


class SpeakerClassifier(nn.Module):
    """The network, and a centre for each speaker and voice change: the running mean of its embeddings."""

    centres: Tensor

    def __init__(self, speakers: int) -> None:
        super().__init__()
        self.network = CompactNetwork().to(memory_format=torch.channels_last)
        self.register_buffer("centres", torch.zeros(speakers * len(VOICE_CHANGES), HEAD_SIZE))


@dataclass(frozen=True)
class SpeakerTask:
    speakers: Sequence[TrainingSpeaker]
    shares: Floats
    channels: Channels
    targets: Tensor
    """The teacher's, for each class."""
    bfloat16: bool

    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]:
        """Return the features, their classes, and the classes that they are to be told from."""
        count, frames = _CHANNELS_PER_BATCH * _CROPS_PER_CHANNEL, _CROP_FRAMES[step % len(_CROP_FRAMES)]
        speakers = rng.choice(len(self.speakers), count, p=self.shares, replace=len(self.speakers) < count)
        change_shares = np.array([change.share for change in VOICE_CHANGES])
        changes = rng.choice(len(VOICE_CHANGES), count, p=change_shares / change_shares.sum())
        channels = [self.channels.draw(rng) for _ in range(_CHANNELS_PER_BATCH)]
        crops = []
        for number, (speaker, change) in enumerate(zip(speakers, changes, strict=True)):
            channel, (pitch, formants, _) = channels[number // _CROPS_PER_CHANNEL], VOICE_CHANGES[change]
            # The tempo varies by itself, or it would give the voice change away.
            speech, tempo = channel.source(self.speakers[speaker]), rng.uniform(0.87, 1.15)
            crops.append(random_features(speech, frames, channel, rng, pitch=pitch, formants=formants, tempo=tempo))
        rivals = rng.integers(len(self.targets), size=_RIVAL_CLASSES)
        return tuple(map(torch.from_numpy, (np.stack(crops), speakers * len(VOICE_CHANGES) + changes, rivals)))

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        assert isinstance(model, SpeakerClassifier)
        features, classes, rivals = batch
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            pooled = model.network.trunk(features)
        own, taught = model.network.heads(pooled)
        margin_loss = _margin_loss(own, classes, rivals, model.centres, _MARGIN * min(1, 3 * progress))
        model.centres[classes] = functional.normalize(own.detach().lerp(model.centres[classes], _CENTRE_MEMORY))
        teacher_loss = 1 - (taught * self.targets[classes]).sum(dim=1).mean()
        channel_loss = _likeness_within_channels(own) + _likeness_within_channels(taught)
        return margin_loss + _TEACHER_WEIGHT * teacher_loss + _CHANNEL_WEIGHT * channel_loss


def _margin_loss(embeddings: Tensor, classes: Tensor, rivals: Tensor, centres: Tensor, margin: float) -> Tensor:
    """Additive-margin softmax, over the classes that have been met before."""
    own_centres = centres[classes]
    to_own = (embeddings * own_centres).sum(dim=1, keepdim=True) - margin
    to_rivals = (embeddings @ centres[rivals].T).masked_fill(rivals == classes[:, None], -1)
    losses = -functional.log_softmax(_SCALE * torch.cat([to_own, to_rivals], dim=1), dim=1)[:, 0]
    return (losses * own_centres.any(dim=1)).mean()


def _likeness_within_channels(embeddings: Tensor) -> Tensor:
    """Return the mean cosine of different people on one channel, which is what lets strangers pass there."""
    totals = embeddings.view(-1, _CROPS_PER_CHANNEL, embeddings.shape[1]).sum(dim=1)
    return (totals.square().sum(dim=1).mean() - _CROPS_PER_CHANNEL) / (_CROPS_PER_CHANNEL * (_CROPS_PER_CHANNEL - 1))
