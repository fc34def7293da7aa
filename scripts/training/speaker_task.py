"""What the compact network learns: to tell speakers apart through random rooms, microphones and noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.compact_network import EMBEDDING_SIZE, CompactNetwork
from scripts.training.corpus import in_random_conditions, random_crop
from speakerver.arrays import SAMPLE_RATE, Floats
from speakerver.frontend.spectrum import HOP, WINDOW, mel_power, relative_log

# Each speed makes a new speaker with the same microphone and words, so only the voice tells them apart.
SPEEDS = (0.82, 0.91, 1.0, 1.1, 1.2)
_SPEED_SHARES = (0.14, 0.22, 0.28, 0.22, 0.14)
_CROP_FRAMES = (64, 112, 160, 208)
_PAIRS_PER_BATCH = 16
_LEAD_IN_FRAMES = 15
_MARGIN = 0.2
_MATURE_STEPS = 3000
_SCALE = 30.0
_PAIR_SCALE = 10.0


class SpeakerClassifier(nn.Module):
    """The network, and one direction per speaker and speed that is dropped after training."""

    def __init__(self, speakers: int) -> None:
        super().__init__()
        self.network = CompactNetwork().to(memory_format=torch.channels_last)
        self.directions = nn.Parameter(0.05 * torch.randn(speakers * len(SPEEDS), EMBEDDING_SIZE))


@dataclass(frozen=True)
class SpeakerTask:
    speakers: Sequence[Floats]
    noises: Sequence[Floats]

    def loss(self, model: nn.Module, step: int, rng: Generator) -> Tensor:
        """Return the loss of one random batch, which has two crops of each of its speakers."""
        assert isinstance(model, SpeakerClassifier)
        shares = np.array([len(speech) for speech in self.speakers]) ** 0.75
        speakers = rng.choice(
            len(shares), _PAIRS_PER_BATCH, p=shares / shares.sum(), replace=len(shares) < _PAIRS_PER_BATCH
        )
        speeds = rng.choice(len(SPEEDS), _PAIRS_PER_BATCH, p=_SPEED_SHARES)
        frames = _CROP_FRAMES[step % len(_CROP_FRAMES)]
        crops = [
            self._crop(speaker, SPEEDS[speed], frames, rng)
            for speaker, speed in [*zip(speakers, speeds, strict=True)] * 2
        ]
        labels = torch.from_numpy(speakers * len(SPEEDS) + speeds).repeat(2)
        embeddings = functional.normalize(model.network(torch.from_numpy(np.stack(crops))))

        maturity = min(1, step / _MATURE_STEPS)
        cosines = embeddings @ model.directions.T / model.directions.norm(dim=1)
        margins = torch.full((len(labels), 1), -_MARGIN * maturity)
        margin_loss = functional.cross_entropy(_SCALE * cosines.scatter_add(1, labels[:, None], margins), labels)

        # Finding a crop's partner teaches from the first step, long before each direction has been seen often enough.
        similarities = (_PAIR_SCALE * embeddings @ embeddings.T).masked_fill(
            torch.eye(len(labels), dtype=torch.bool), -1e4
        )
        partners = torch.arange(len(labels)).roll(_PAIRS_PER_BATCH)
        return margin_loss + (3 - 2 * maturity) * functional.cross_entropy(similarities, partners)

    def _crop(self, speaker: int, speed: float, frames: int, rng: Generator) -> Floats:
        length = (frames + _LEAD_IN_FRAMES - 1) * HOP + WINDOW
        samples = random_crop(self.speakers[speaker], int(length * speed) + 2, rng)
        samples = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)[:length]
        features = relative_log(mel_power(in_random_conditions(samples, self.noises, rng)[_LEAD_IN_FRAMES * HOP :]))
        # A fine ripple over the bands, so that none of a recording's own can serve as a fingerprint.
        features += rng.normal(0, rng.uniform(0, 0.35), features.shape[1:])
        if rng.random() < 0.2:
            lowest = rng.integers(features.shape[1])
            features[:, lowest : lowest + rng.integers(1, 7)] = features.mean()
        return features
