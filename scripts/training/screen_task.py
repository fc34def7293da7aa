"""The screen's network, and what it learns: ordinary speech from that at a wrong sample rate, and from whispers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import librosa
import numpy as np
import soxr
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.channels import ChannelStock
from scripts.training.compact_network import Stage, Trunk
from scripts.training.corpus import TrainingSpeaker, random_crop
from scripts.training.crops import Voices, random_features, samples_for
from scripts.training.dice import CPU, Dice
from scripts.training.voice_changes import envelope
from speakerver.audio.screen import ODDITIES
from speakerver.audio.spectrum import BIN_HERTZ, FFT_SIZE
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

ORDINARY, SLOWED, SPED_UP, WHISPERED = range(1 + len(ODDITIES))

_CROP_FRAMES = (40, 96, 200, 296)
_CROPS_PER_BATCH = 48
_KIND_SHARES = (0.55, 0.2, 0.12, 0.13)
_WIDTH = 96


class ScreenNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(16, [Stage(24, 0), Stage(32, 1)], _WIDTH)
        self.decide = nn.Linear(2 * _WIDTH, 1 + len(ODDITIES))

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.decide(self.trunk(features))
        return logits


@dataclass(frozen=True)
class ScreenTask:
    speakers: Sequence[TrainingSpeaker]
    shares: Floats
    stock: ChannelStock

    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]:
        count, frames, dice = _CROPS_PER_BATCH, _CROP_FRAMES[step % len(_CROP_FRAMES)], Dice(rng, CPU)
        kinds = rng.choice(len(_KIND_SHARES), count, p=_KIND_SHARES)
        speakers, channels = rng.choice(len(self.speakers), count, p=self.shares), self.stock.draw(count, dice)
        # Slowing leaves the top bands empty, but so does many a codec.
        is_kept = (torch.tensor(BIN_HERTZ) < dice.uniform(4000, 7500, count, 1)) | dice.chance(0.8, count, 1)
        sources = (self.speakers[n].versions[v] for n, v in zip(speakers, channels.versions.tolist(), strict=True))
        crops = (_crop(speech, kind, samples_for(frames), rng) for speech, kind in zip(sources, kinds, strict=True))
        samples, formants, tempo = (torch.tensor(np.array(part, np.float32)) for part in zip(*crops, strict=True))
        voices, channels = Voices(torch.ones(count), formants, tempo), replace(channels, lines=channels.lines * is_kept)
        return random_features(samples, frames, voices, channels, dice), torch.from_numpy(kinds)

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        return functional.cross_entropy(model(batch[0]), batch[1])


def _crop(speech: Ints, kind: int, length: int, rng: Generator) -> tuple[Floats, float, float]:
    """Return samples at a changed speed, and the factors for their formants and tempo that come on top of it."""
    formants, tempo = 1.0, rng.uniform(0.85, 1.15)
    if kind in (SLOWED, SPED_UP):
        speed = np.exp(rng.uniform(*np.log((0.33, 0.76) if kind == SLOWED else (1.38, 3))))
        speed = speed if rng.random() < 0.6 or kind == SPED_UP else rng.uniform(0.66, 0.76)
    else:
        # Children and very deep voices are ordinary, and they speak at an ordinary pace.
        pitch = rng.uniform(0.8, 1.25) if rng.random() < 0.3 else 1
        speed = pitch * (rng.uniform(0.88, 1.35) if rng.random() < 0.5 else 1)
        formants, tempo = 1 / pitch, tempo / speed
    if kind == WHISPERED:
        speech = whispered(random_crop(speech, 4 * SAMPLE_RATE, rng), rng)
    samples = random_crop(speech, int(length * speed) + 4, rng)
    return soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE, "MQ")[:length], formants, tempo


def whispered(samples: Floats, rng: Generator) -> Ints:
    """Return a synthetic whisper: noise, shaped by the speech's envelope."""
    size = {"n_fft": FFT_SIZE, "hop_length": 128}
    power = np.abs(librosa.stft(samples, **size).T) ** 2
    bass_cut = 1 / (1 + (rng.uniform(0, 700) / np.maximum(BIN_HERTZ, 1)) ** 2)
    noise = librosa.stft(rng.standard_normal(len(samples), np.float32), **size)
    whisper = librosa.istft(noise * np.sqrt(envelope(power) * bass_cut).T, **size)
    return np.asarray(whisper * (32000 / np.abs(whisper).max()), np.int16)
