"""The speech detector's network, and the scenes that it learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.compact_network import convolution
from scripts.training.corpus import random_crop
from speakerver.audio.augmentation import coloured_noise, in_room, through_line, through_microphone, with_noise
from speakerver.audio.detector import FRAMES_PER_LOGIT, SURE_LOGIT
from speakerver.audio.spectrum import BANDS, HOP, WINDOW, mel_power
from speakerver.util.arrays import SAMPLE_RATE, Bools, Floats

_CHANNELS = 64
_SCENE_FRAMES = (64, 100, 100, 200)
_SCENES_PER_BATCH = 24


class DetectorNetwork(nn.Module):
    """Mel power, `(batch, time, 64)`, to one speech logit per four frames. No output depends on the level."""

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            convolution(2, 16, stride=(2, 2)),
            nn.ReLU(),
            convolution(16, 24, stride=(2, 2)),
            nn.ReLU(),
            convolution(24, 32, stride=(1, 2)),
            nn.ReLU(),
        )
        self.mix_bands = nn.Conv1d(32 * BANDS // 8, _CHANNELS, 1)
        self.temporal = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(_CHANNELS, _CHANNELS, 3, padding=gap, dilation=gap, bias=False),
                nn.BatchNorm1d(_CHANNELS),
                nn.ReLU(),
            )
            for gap in (1, 2, 4, 8, 1)
        )
        self.decide = nn.Conv1d(_CHANNELS, 1, 1)

    def forward(self, power: Tensor) -> Tensor:
        loudness = power.mean(dim=2)[:, None] + 1e-30
        nearby_peak = functional.max_pool1d(loudness, 61, stride=1, padding=30)
        # Each frame's shape is taken against its own level, so that a loud beep cannot drown its neighbours.
        shape = torch.log(power[:, None] / loudness[..., None] + 1e-4) / 3 + 1
        contour = torch.log(loudness / nearby_peak + 1e-6)[..., None] / 3 + 1
        maps = self.spectral(torch.cat([shape, contour.expand_as(shape)], dim=1))
        frames = self.mix_bands(maps.transpose(2, 3).flatten(1, 2))
        for layer in self.temporal:
            frames = frames + layer(frames)
        logits: Tensor = self.decide(frames)[:, 0]
        return logits


@dataclass(frozen=True)
class DetectorTask:
    speech: Sequence[tuple[Floats, Bools]]
    recorded: Sequence[Floats]
    synthetic: Sequence[Floats]

    def batch(self, step: int, rng: Generator) -> tuple[Tensor, ...]:
        frames = _SCENE_FRAMES[step % len(_SCENE_FRAMES)]
        shares = np.array([len(labels) for _, labels in self.speech]) ** 0.25
        recordings = rng.choice(len(shares), _SCENES_PER_BATCH, p=shares / shares.sum())
        powers, labels = zip(*(self._scene(recording, frames, rng) for recording in recordings), strict=True)
        targets = np.stack(labels).reshape(_SCENES_PER_BATCH, -1, FRAMES_PER_LOGIT).mean(axis=2, dtype=np.float32)
        return torch.from_numpy(np.stack(powers)), torch.from_numpy(targets)

    def loss(self, model: nn.Module, batch: tuple[Tensor, ...], progress: float) -> Tensor:
        logits, targets = model(batch[0]), batch[1]
        frame_loss = functional.binary_cross_entropy_with_logits(logits, targets)
        # Whether a recording has any speech goes by its surest moment, so that moment is trained too.
        amounts = targets.sum(dim=1)
        clear = (amounts == 0) | (amounts >= 4)
        surest = logits.topk(3, dim=1).values.mean(dim=1) - SURE_LOGIT
        return frame_loss + functional.binary_cross_entropy_with_logits(surest[clear], (amounts[clear] > 0).float())

    def _scene(self, recording: int, frames: int, rng: Generator) -> tuple[Floats, Bools]:
        length = (frames - 1) * HOP + WINDOW
        if rng.random() < 0.5:
            samples, labels = self._speech(recording, frames, rng)
            if frames <= 100 and rng.random() < 0.7:
                samples, labels = _one_word(samples, labels, rng)
            if rng.random() < 0.25:
                samples = with_noise(samples, self._other_sound(length, rng), snr_db=rng.uniform(5, 25))
        else:
            samples, labels = self._other_sound(length, rng), np.zeros(frames, bool)
            if rng.random() < 0.2:
                samples, labels = _one_word(samples, labels, rng)
        if rng.random() < 0.1:
            ceiling = np.abs(samples).max() * rng.uniform(0.05, 0.5)
            samples = np.clip(samples, -ceiling, ceiling)
        if rng.random() < 0.6:
            samples = self._in_random_place(samples, rng)
            if (line := rng.random()) < 0.8:
                samples = (through_line if line < 0.17 else through_microphone)(samples, rng)
        if rng.random() < (0.4 if frames > 100 else 0.1):
            # Digital silence, or a sound from elsewhere at any level, such as the beep before a message.
            start, stop = _end_piece(frames, rng)
            piece = slice(start * HOP, stop * HOP + WINDOW - HOP)
            other = with_noise(samples, self._other_sound(length, rng), snr_db=rng.uniform(-40, 40)) - samples
            samples[piece], labels[start:stop] = other[piece] * rng.integers(2), False
        return mel_power(samples / (np.abs(samples).max() + 1e-12)), labels

    def _in_random_place(self, samples: Floats, rng: Generator) -> Floats:
        if rng.random() < 0.4:
            samples = in_room(samples, rng)
        if rng.random() < 0.34:
            noise = random_crop(self.recorded[int(rng.integers(len(self.recorded)))], len(samples), rng)
            return with_noise(samples, noise, snr_db=rng.uniform(3, 20))
        if rng.random() < 0.42:
            return with_noise(samples, coloured_noise(len(samples), rng), snr_db=rng.uniform(3, 35))
        return samples

    def _speech(self, recording: int, frames: int, rng: Generator) -> tuple[Floats, Bools]:
        samples, labels = self.speech[recording]
        speed, first, length = rng.uniform(0.88, 1.2), rng.integers(len(labels)), (frames - 1) * HOP + WINDOW
        positions = first * HOP + np.arange(int(length * speed) + 2)
        piece = samples[: len(labels) * HOP].take(positions, mode="wrap").astype(np.float32)
        heard = soxr.resample(piece, SAMPLE_RATE * speed, SAMPLE_RATE)[:length]
        return heard, labels.take(first + (np.arange(frames) * speed).astype(int), mode="wrap")

    def _other_sound(self, length: int, rng: Generator) -> Floats:
        sounds = self.recorded if rng.random() < 0.5 else self.synthetic
        speed = np.exp(rng.uniform(-0.35, 0.45)) if rng.random() < 0.7 else 1
        piece = random_crop(sounds[int(rng.integers(len(sounds)))], int(length * speed) + 2, rng)
        piece = soxr.resample(piece, SAMPLE_RATE * speed, SAMPLE_RATE)[:length]
        return piece[::-1].copy() if rng.random() < 0.15 else piece


def loud_frames(samples: Floats) -> Bools:
    """Label the speech in a clean recording by its energy, with short pauses filled and a margin at each end."""
    amplitudes = ndimage.uniform_filter1d(mel_power(samples)[:, 2:50] ** 0.5, 3, axis=0).mean(axis=1)
    decibels = 10 * np.log10(amplitudes**2 + 1e-12)
    floor, peak = np.percentile(decibels, [5, 95])
    loud = decibels > np.clip(floor + 6, peak - 30, peak - 12)
    widened = ndimage.binary_dilation(np.pad(loud, 10), iterations=8)
    return np.asarray(ndimage.binary_erosion(widened, iterations=5)[10:-10])


def _one_word(samples: Floats, labels: Bools, rng: Generator) -> tuple[Floats, Bools]:
    """Keep only what lies between the dips to either side of a loud moment, anywhere in a quiet scene."""
    frames = len(labels)
    energy = np.convolve((samples[: frames * HOP].reshape(frames, HOP) ** 2).mean(axis=1), np.ones(3), "same")
    peak = 12 + int(energy[12:-12].argmax())
    first = max(0, peak - int(rng.integers(15, 35)))
    start, stop = (
        first + int(energy[first : peak - 5].argmin()),
        peak + 10 + int(energy[peak + 10 : peak + 45].argmin()),
    )
    kept = (np.arange(frames) >= start) & (np.arange(frames) < stop)
    gate = np.interp(np.arange(len(samples)) / HOP, [start - 1, start + 1, stop - 2, stop + 1], [0, 1, 1, 0])
    shift = int(rng.integers(-start, frames - stop + 1))
    word = np.roll(samples * gate.astype(np.float32), shift * HOP)
    return with_noise(word, coloured_noise(len(word), rng), snr_db=rng.uniform(10, 60)), np.roll(labels & kept, shift)


def _end_piece(frames: int, rng: Generator) -> tuple[int, int]:
    """Choose up to a third of a scene, at its start or its end."""
    size = int(rng.integers(1, frames // 3))
    return (0, size) if rng.random() < 0.5 else (frames - size, frames)
