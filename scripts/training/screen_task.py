"""The screen's network, and what it learns: ordinary speech from that at a wrong sample rate, and from whispers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import librosa
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.channels import Channels
from scripts.training.compact_network import Trunk
from scripts.training.corpus import TrainingSpeaker, random_crop
from scripts.training.crops import random_features
from scripts.training.voice_changes import envelope
from speakerver.audio.screen import ODDITIES
from speakerver.audio.spectrum import BIN_HERTZ, FFT_SIZE, band_centres
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

ORDINARY, SLOWED, SPED_UP, WHISPERED = range(1 + len(ODDITIES))

_CROP_FRAMES = (40, 96, 200, 296)
_CROPS_PER_BATCH = 48
_KIND_SHARES = (0.55, 0.2, 0.12, 0.13)
_WIDTH = 96


class ScreenNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(16, [(24, 0), (32, 1)], _WIDTH)
        self.decide = nn.Linear(2 * _WIDTH, 1 + len(ODDITIES))

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.decide(self.trunk(features))
        return logits


@dataclass(frozen=True)
class ScreenTask:
    speakers: Sequence[TrainingSpeaker]
    shares: Floats
    channels: Channels

    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]:
        kinds = rng.choice(len(_KIND_SHARES), _CROPS_PER_BATCH, p=_KIND_SHARES)
        speakers = rng.choice(len(self.speakers), _CROPS_PER_BATCH, p=self.shares)
        frames = _CROP_FRAMES[step % len(_CROP_FRAMES)]
        crops = [self._crop(self.speakers[n], kind, frames, rng) for n, kind in zip(speakers, kinds, strict=True)]
        return torch.from_numpy(np.stack(crops)), torch.from_numpy(kinds)

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        return functional.cross_entropy(model(batch[0]), batch[1])

    def _crop(self, speaker: TrainingSpeaker, kind: int, frames: int, rng: Generator) -> Floats:
        channel = self.channels.draw(rng)
        if rng.random() < 0.2:
            # Slowing leaves the top bands empty, but so does many a codec.
            channel = replace(channel, filters=channel.filters * (band_centres() < rng.uniform(4000, 7500)))
        speech, tempo = channel.source(speaker), rng.uniform(0.85, 1.15)
        if kind in (SLOWED, SPED_UP):
            pitch = formants = np.exp(rng.uniform(*np.log((0.33, 0.76) if kind == SLOWED else (1.38, 3))))
            pitch = formants = pitch if rng.random() < 0.6 or kind == SPED_UP else rng.uniform(0.66, 0.76)
        else:
            # Children and very deep voices are ordinary, and they speak at an ordinary pace.
            formants = rng.uniform(0.88, 1.35) if rng.random() < 0.5 else 1
            pitch = formants * (rng.uniform(0.8, 1.25) if rng.random() < 0.3 else 1)
            tempo /= pitch
        if kind == WHISPERED:
            speech = whispered(random_crop(speech, 4 * SAMPLE_RATE, rng), rng)
        return random_features(speech, frames, channel, rng, pitch=pitch, formants=formants, tempo=tempo)


def whispered(samples: Floats, rng: Generator) -> Ints:
    """Return a synthetic whisper: noise, shaped by the speech's envelope."""
    size = {"n_fft": FFT_SIZE, "hop_length": 128}
    power = np.abs(librosa.stft(samples, **size).T) ** 2
    bass_cut = 1 / (1 + (rng.uniform(0, 700) / np.maximum(BIN_HERTZ, 1)) ** 2)
    noise = librosa.stft(rng.standard_normal(len(samples), np.float32), **size)
    whisper = librosa.istft(noise * np.sqrt(envelope(power) * bass_cut).T, **size)
    return np.asarray(whisper * (32000 / np.abs(whisper).max()), np.int16)
