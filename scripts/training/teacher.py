"""What Resemblyzer makes of each crop. It learned from many sessions of each person; our speakers have one.

Only its outputs are used. Install it with: pip install --no-deps resemblyzer webrtcvad-wheels
"""

import os

import librosa
import torch
from resemblyzer import VoiceEncoder
from torch import Tensor
from torch.nn import functional

from scripts.training.crops import Voices
from scripts.training.dice import Dice
from speakerver.audio.spectrum import FFT_SIZE, WINDOW
from speakerver.util.arrays import SAMPLE_RATE

TEACHER_SIZE = 256

# The sum of a frame's power spectrum, for a signal of unit power.
_UNIT_POWER = FFT_SIZE / 2 * 3 / 8 * WINDOW


class Teacher:
    def __init__(self, device: torch.device) -> None:
        os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # its makers saved it in a format from before torch 1.6
        self._encoder = VoiceEncoder(device, verbose=False).eval()
        triangles = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=SAMPLE_RATE, n_mels=40).T * WINDOW / FFT_SIZE
        self._triangles = torch.tensor(triangles, device=device)

    @torch.no_grad()
    def embed(self, samples: Tensor, frames: int, voices: Voices, microphones: Tensor, dice: Dice) -> Tensor:
        power = voices.power(samples, frames)
        levels = 10 ** (dice.uniform(-30, -25, len(samples), 1) / 10) * _UNIT_POWER
        gains = microphones * levels / ((power.mean(dim=1) * microphones).sum(dim=1, keepdim=True) + 1e-10)
        states, _ = self._encoder.lstm(power @ voices.filters(self._triangles, gains))
        # Any one state says much of the last sound, so take several.
        embeddings = functional.normalize(self._encoder.linear(states[:, frames // 2 :: 4]).relu(), dim=2)
        return functional.normalize(embeddings.mean(dim=1))


def flattening(embeddings: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Return a mean and a transform that flatten their spectrum in part, or little but pitch and sex is learned."""
    variances, axes = (part.float().to(embeddings.device) for part in torch.linalg.eigh(embeddings.T.cov().cpu()))
    return embeddings.mean(dim=0), (axes / (variances + 0.3 * variances.mean()) ** 0.25)[:, -size:]
