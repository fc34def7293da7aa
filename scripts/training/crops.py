"""Training examples, a batch at a time: pieces of speech in changed voices, heard through channels."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scripts.training.channels import Channels
from scripts.training.dice import Dice
from scripts.training.voice_changes import with_formants_moved
from speakerver.audio.spectrum import BANDS, FFT_SIZE, HOP, PRE_EMPHASIS, WINDOW, mel_triangles
from speakerver.util.arrays import SAMPLE_RATE

_MOST_SPEED = 1.44
_FAST_FFT_UNIT = 4096


def samples_for(frames: int) -> int:
    return int(np.ceil((frames * HOP * _MOST_SPEED + FFT_SIZE) / _FAST_FFT_UNIT)) * _FAST_FFT_UNIT


@dataclass(frozen=True)
class Voices:
    """A factor for each crop. The pitch is moved by the speed, and `tempo` comes on top of that.

    Longer windows and a stretched frequency axis give the spectrum of faster speech, with no resampling.
    """

    pitch: Tensor
    """Up to 1.28, where a window fills the FFT."""
    formants: Tensor
    tempo: Tensor

    def power(self, samples: Tensor, frames: int, *, pre_emphasis: float = 0) -> Tensor:
        """Return `(crops, frames, FFT bins)`. The bins are those of the samples, before their change of speed."""
        device, pitch = samples.device, self.pitch[:, None]
        starts = (torch.arange(frames, device=device) * HOP * pitch * self.tempo[:, None]).long()
        windows = samples.unfold(1, FFT_SIZE, 1)
        chosen = windows[torch.arange(len(samples), device=device)[:, None], starts % windows.shape[1]]
        phases = (torch.arange(FFT_SIZE, device=device) / ((WINDOW - 1) * pitch)).clamp(max=1)
        if pre_emphasis:
            means = chosen @ functional.normalize((phases < 1).float(), p=1)[..., None]
            chosen = torch.add(chosen, chosen.roll(1, dims=2), alpha=-pre_emphasis).sub_(means, alpha=1 - pre_emphasis)
        povey_taper = torch.sin(torch.pi * phases).abs() ** 1.7
        power = torch.fft.rfft(chosen.mul_(povey_taper[:, None])).abs().square_()
        return with_formants_moved(power, self.formants / self.pitch)

    def filters(self, triangles: Tensor, gains: Tensor) -> Tensor:
        """Return `(crops, FFT bins, bands)`, from `triangles` at each hertz and `gains` at the FFT's usual bins."""
        last = FFT_SIZE // 2
        bins = (torch.arange(last + 1, device=gains.device) * self.pitch[:, None]).clamp(max=last)
        hertz = (bins * (SAMPLE_RATE / FFT_SIZE)).round().long()
        return triangles[hertz] * gains.gather(1, bins.round().long())[..., None]


def band_power(samples: Tensor, frames: int, voices: Voices, gains: Tensor) -> Tensor:
    """Return `(crops, frames, 64)`, as `mel_power` would for the changed voices."""
    return voices.power(samples, frames, pre_emphasis=PRE_EMPHASIS) @ voices.filters(
        _triangles_on(samples.device), gains
    )


def random_features(samples: Tensor, frames: int, voices: Voices, channels: Channels, dice: Dice) -> Tensor:
    """Return a network's input, `(crops, frames, 64)`."""
    count, samples = len(samples), channels.place(samples, dice)
    ceilings = samples.amax(dim=1, keepdim=True).abs() * dice.uniform(0.2, 0.7, count, 1)
    ceilings = ceilings.where(dice.chance(0.04, count, 1), torch.inf)
    power = band_power(samples.clamp_(-ceilings, ceilings), frames, voices, channels.microphones * channels.lines)
    # A fine ripple over the bands, so that none of a recording's own can serve as a fingerprint.
    ripples = (dice.normal(count, 1, BANDS) * dice.uniform(0, 0.25, count, 1, 1)).exp()
    return _with_bands_hidden(relative_log(_processed(power, dice) * ripples), dice)


def relative_log(power: Tensor) -> Tensor:
    """As `spectrum.relative_log` does for one crop."""
    levels = power.mean(dim=2).sort(dim=1).values[:, 3 * power.shape[1] // 4, None, None]
    return torch.log(power / (levels + 1e-30) + 1e-5)


def _processed(power: Tensor, dice: Dice) -> Tensor:
    """Imitate the noise suppression and the gain control of phones and audio editors."""
    count, frames, _ = power.shape
    floor = power.kthvalue(frames // 8 + 1, dim=1, keepdim=True).values * dice.uniform(1, 4, count, 1, 1) + 1e-20
    power = power * (power / (power + floor)).clamp(min=0.1).square().where(dice.chance(0.12, count, 1, 1), 1)
    level = functional.avg_pool1d(power.mean(dim=2), 5, stride=1, padding=2) + 1e-20
    exponents = dice.uniform(-0.4, 0.25, count, 1) * dice.chance(0.2, count, 1)
    return power * ((level / level.mean(dim=1, keepdim=True) + 0.01) ** exponents)[..., None]


def _with_bands_hidden(features: Tensor, dice: Dice) -> Tensor:
    count = len(features)
    above_lowest = torch.arange(BANDS, device=features.device) - dice.integers(0, BANDS, count, 1, 1)
    widths = dice.integers(1, 8, count, 1, 1) * dice.chance(0.25, count, 1, 1)
    return features.where((above_lowest < 0) | (above_lowest >= widths), features.mean(dim=(1, 2), keepdim=True))


@cache
def _triangles_on(device: torch.device) -> Tensor:
    each_hertz = np.arange(SAMPLE_RATE // 2 + 1.0)
    return torch.tensor(mel_triangles(each_hertz), dtype=torch.float32, device=device)
