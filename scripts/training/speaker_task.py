"""What the compact network learns: to tell speakers apart, whatever the channel."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.channels import ChannelStock
from scripts.training.compact_network import HEAD_SIZE, CompactNetwork
from scripts.training.crops import Voices, random_features, samples_for
from scripts.training.dice import Dice
from scripts.training.tape import Tape
from scripts.training.teacher import TEACHER_SIZE, Teacher, flattening
from scripts.training.voice_changes import VOICE_CHANGES

_CROP_FRAMES = (56, 104, 152, 200, 152, 248)
_CROPS_PER_CHANNEL = 6
_VERSIONS_PER_SPEAKER = 3
_MARGIN, _SCALE, _CENTRE_MEMORY = 0.2, 30.0, 0.6
_TEACHER_WEIGHT, _CHANNEL_WEIGHT = 20.0, 6.0
# The teacher's target is this much of the crop's own embedding, and for the rest its class's mean.
_CROP_SHARE = 0.7


class SpeakerClassifier(nn.Module):
    """The network, and for each speaker and voice change what it and the teacher have made of that class so far."""

    centres: Tensor
    teacher_sums: Tensor

    def __init__(self, speakers: int) -> None:
        super().__init__()
        classes = speakers * len(VOICE_CHANGES)
        self.network = CompactNetwork().to(memory_format=torch.channels_last)
        self.register_buffer("centres", torch.zeros(classes, HEAD_SIZE))
        self.register_buffer("teacher_sums", torch.zeros(classes, TEACHER_SIZE))


class SpeakerTask:
    def __init__(
        self, speech: Tape, shares: Tensor, stock: ChannelStock, teacher: Teacher, *, channels: int, bfloat16: bool
    ) -> None:
        """`speech` holds the versions of each speaker in turn, and `shares` says how often to draw each speaker."""
        self._speech, self._stock, self._teacher, self._bfloat16 = speech, stock, teacher, bfloat16
        self._channels_per_batch, self._device = channels, shares.device
        self._changes = torch.tensor(VOICE_CHANGES, device=self._device)
        self._class_shares = torch.outer(shares, self._changes[:, 2]).flatten()
        typical = torch.cat([self.batch(2, np.random.default_rng(seed))[2] for seed in range(10)])
        self._teacher_mean, self._teacher_transform = flattening(typical, HEAD_SIZE)

    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]:
        """Return the features, their classes, and the teacher's embeddings of the same crops with no room or noise."""
        dice = Dice(rng, self._device)
        count, frames = self._channels_per_batch * _CROPS_PER_CHANNEL, _CROP_FRAMES[step % len(_CROP_FRAMES)]
        classes = dice.choice(self._class_shares, count)
        pitch, formants, _ = self._changes[classes % len(VOICE_CHANGES)].T
        # The tempo varies by itself, or it would give the voice change away.
        voices = Voices(pitch, formants, tempo=dice.uniform(0.87, 1.15, count))
        channels = self._stock.draw(self._channels_per_batch, dice, crops_each=_CROPS_PER_CHANNEL)
        recordings, places_seed = _VERSIONS_PER_SPEAKER * (classes // len(VOICE_CHANGES)), rng.integers(2**62)
        clean, coded = (
            self._speech.crops(chosen, samples_for(frames), Dice(np.random.default_rng(places_seed), self._device))
            for chosen in (recordings, recordings + channels.versions)
        )
        features = random_features(coded, frames, voices, channels, dice)
        mild_microphones = dice.rows(self._stock.microphones, count) ** (1 - _CROP_SHARE)
        return features, classes, self._teacher.embed(clean, frames, voices, mild_microphones, dice)

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        assert isinstance(model, SpeakerClassifier)
        features, classes, teachers = batch
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            pooled = model.network.trunk(features)
        own, taught = model.network.heads(pooled)

        margin_loss = _margin_loss(own, classes, model.centres.clone(), _MARGIN * min(1, 3 * progress))
        model.centres[classes] = functional.normalize(own.detach().lerp(model.centres[classes], _CENTRE_MEMORY))

        model.teacher_sums.index_add_(0, classes, teachers * features.shape[1])
        targets = functional.normalize(model.teacher_sums[classes]).lerp(teachers, _CROP_SHARE)
        targets = functional.normalize((targets - self._teacher_mean) @ self._teacher_transform)
        teacher_loss = 1 - (taught * targets).sum(dim=1).mean()

        channel_loss = _likeness_within_channels(own) + _likeness_within_channels(taught)
        return margin_loss + _TEACHER_WEIGHT * teacher_loss + _CHANNEL_WEIGHT * channel_loss


def _margin_loss(embeddings: Tensor, classes: Tensor, centres: Tensor, margin: float) -> Tensor:
    """Additive-margin softmax, over the classes that have been met before."""
    logits = (_SCALE * embeddings) @ centres.T
    logits.scatter_add_(1, classes[:, None], torch.full_like(logits[:, :1], -_SCALE * margin))
    return (functional.cross_entropy(logits, classes, reduction="none") * centres[classes].any(dim=1)).mean()


def _likeness_within_channels(embeddings: Tensor) -> Tensor:
    """Return the mean cosine of different people on one channel, which is what lets strangers pass there."""
    totals = embeddings.view(-1, _CROPS_PER_CHANNEL, embeddings.shape[1]).sum(dim=1)
    return (totals.square().sum(dim=1).mean() - _CROPS_PER_CHANNEL) / (_CROPS_PER_CHANNEL * (_CROPS_PER_CHANNEL - 1))
