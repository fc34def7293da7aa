"""What a branch of the compact network learns: to tell speakers apart, whatever the channel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from scripts.training.compact_network import BRANCH_EMBEDDING_SIZE, Branch
from scripts.training.crops import VOICE_CHANGE_SHARES, VOICE_CHANGES, random_features
from speakerver.util.arrays import SAMPLE_RATE, Floats

_CROP_FRAMES = (64, 112, 160, 208)
_PAIRS_PER_BATCH = 32
# Speakers are drawn by their amount of speech, up to this much.
_FULL_SHARE_SAMPLES = 25 * SAMPLE_RATE
_MARGIN = 0.2
_MATURE_STEPS = 4000
_SCALE = 30.0
_PAIR_SCALE = 10.0


class SpeakerClassifier(nn.Module):
    """A branch, and one direction per speaker and voice change that is dropped after training."""

    def __init__(self, branch: Branch, speakers: int) -> None:
        super().__init__()
        self.branch = branch.to(memory_format=torch.channels_last)
        self.directions = nn.Parameter(0.05 * torch.randn(speakers * len(VOICE_CHANGES), BRANCH_EMBEDDING_SIZE))


@dataclass(frozen=True)
class SpeakerTask:
    speakers: Sequence[Floats]
    noises: Sequence[Floats]
    bfloat16: bool

    def batch(self, frames: int, rng: Generator) -> tuple[Tensor, Tensor]:
        """Return features and labels. The second half has the speakers of the first again."""
        shares = np.minimum([len(speech) for speech in self.speakers], _FULL_SHARE_SAMPLES)
        speakers = rng.choice(
            len(shares), _PAIRS_PER_BATCH, p=shares / shares.sum(), replace=len(shares) < _PAIRS_PER_BATCH
        )
        changes = rng.choice(len(VOICE_CHANGES), _PAIRS_PER_BATCH, p=VOICE_CHANGE_SHARES)
        crops = [
            random_features(self.speakers[speaker], VOICE_CHANGES[change], frames, self.noises, rng)
            for speaker, change in [*zip(speakers, changes, strict=True)] * 2
        ]
        return torch.from_numpy(np.stack(crops)), torch.from_numpy(speakers * len(VOICE_CHANGES) + changes).repeat(2)

    def loss(self, model: nn.Module, step: int, rng: Generator) -> Tensor:
        assert isinstance(model, SpeakerClassifier)
        features, labels = self.batch(_CROP_FRAMES[step % len(_CROP_FRAMES)], rng)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            embeddings = model.branch(features)
            products = embeddings @ model.directions.T

        maturity = min(1, step / _MATURE_STEPS)
        cosines = products / model.directions.norm(dim=1)
        margins = torch.full((len(labels), 1), -_MARGIN * maturity)
        margin_loss = functional.cross_entropy(_SCALE * cosines.scatter_add(1, labels[:, None], margins), labels)

        # Finding a crop's partner teaches from the first step, long before each direction has been seen often enough.
        similarities = (_PAIR_SCALE * embeddings @ embeddings.T).masked_fill(
            torch.eye(len(labels), dtype=torch.bool), -1e4
        )
        partners = torch.arange(len(labels)).roll(_PAIRS_PER_BATCH)
        return margin_loss + (3 - 2 * maturity) * functional.cross_entropy(similarities, partners)
