"""The random channels of training. Several crops share each, as the users of one installation do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from scripts.training.corpus import random_crop
from scripts.training.dice import Dice
from scripts.training.tape import Tape
from speakerver.audio import augmentation
from speakerver.audio.spectrum import BIN_HERTZ
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

_ROOM_SHARE, _NOISE_SHARE, _LINE_SHARE, _POOR_FILTER_SHARE, _MICROPHONE_SHARE = 0.33, 0.5, 0.3, 0.09, 0.8
_CODED_SHARE_ON_A_LINE, _CODED_SHARE = 0.45, 0.15
_ROOMS, _RESPONSES, _SYNTHETIC_NOISES, _BABBLES = 8000, 20000, 500, 500
# Recorded noise, synthetic noise and babble: the share of each, and its range of SNR in decibels.
_NOISE_KINDS = ((0.45, 3, 22), (0.4, 3, 35), (0.15, 10, 25))


@dataclass(frozen=True)
class Channels:
    """One row for each crop. The first `len(rooms)` are in a room."""

    versions: Tensor
    """Which of a speaker's `versions` is heard."""
    rooms: Tensor
    noise_tape: Tape
    noises: Tensor
    noise_levels: Tensor
    """Against the speech, as amplitudes."""
    microphones: Tensor
    lines: Tensor
    """Each is a gain in power at the FFT's bins."""

    def place(self, samples: Tensor, dice: Dice) -> Tensor:
        """Put the crops in their rooms and their noise. An echo wraps around, as if speech had come before."""
        count, length = len(self.rooms), samples.shape[1]
        echoed = torch.fft.irfft(torch.fft.rfft(samples[:count]) * torch.fft.rfft(self.rooms, length), length)
        samples, noise = torch.cat([echoed, samples[count:]]), self.noise_tape.crops(self.noises, length, dice)
        levels = self.noise_levels * samples.norm(dim=1) / (noise.norm(dim=1) + 1e-10)
        return torch.addcmul(samples, levels[:, None], noise)


@dataclass(frozen=True)
class ChannelStock:
    """What is too slow to make afresh for each channel."""

    rooms: Tensor
    microphones: Tensor
    narrow_lines: Tensor
    poor_filters: Tensor
    noises: Tape
    noise_shares: Tensor
    noise_snr_db: Tensor
    """The lowest and the highest for each noise."""

    @classmethod
    def of(cls, recorded_noises: Sequence[Floats], talkers: Sequence[Ints], device: torch.device) -> ChannelStock:
        def rows(values: Sequence[Floats] | Floats) -> Tensor:
            return torch.from_numpy(np.array(values, np.float32)).to(device)

        rng = np.random.default_rng(0)
        rooms = [_varied_room(rng) for _ in range(_ROOMS)]
        longest = max(map(len, rooms))
        gains = augmentation.microphone_gain, augmentation.line_gain, augmentation.poor_filter_gain
        microphones, lines, filters = (rows([gain(BIN_HERTZ, rng) ** 2 for _ in range(_RESPONSES)]) for gain in gains)
        noises = _noises_by_kind(recorded_noises, talkers, rng)
        counts = np.array([len(kind) for kind in noises])
        kinds = np.repeat(_NOISE_KINDS, counts, axis=0)
        return cls(
            rows([np.pad(room, (0, longest - len(room))) for room in rooms]),
            microphones,
            lines,
            filters,
            Tape.of([noise for kind in noises for noise in kind], device),
            rows(kinds[:, 0] / np.repeat(counts, counts)),
            rows(kinds[:, 1:]),
        )

    def draw(self, count: int, dice: Dice, *, crops_each: int = 1) -> Channels:
        def shared(values: Tensor) -> Tensor:
            return values.repeat_interleave(crops_each, dim=0)

        kinds = dice.uniform(0, 1, count)
        is_narrow = kinds < _LINE_SHARE
        lines = torch.where(
            is_narrow[:, None], dice.rows(self.narrow_lines, count), dice.rows(self.poor_filters, count)
        )
        is_coded = torch.where(is_narrow, dice.chance(_CODED_SHARE_ON_A_LINE, count), dice.chance(_CODED_SHARE, count))
        noises = dice.choice(self.noise_shares, count)
        snr_db = torch.lerp(*self.noise_snr_db[noises].T, dice.uniform(0, 1, count))
        return Channels(
            shared(is_coded * (2 - is_narrow.long())),
            shared(dice.rows(self.rooms, round(_ROOM_SHARE * count))),
            self.noises,
            shared(noises),
            shared(dice.chance(_NOISE_SHARE, count) * 10 ** (-snr_db / 20)),
            shared(dice.rows(self.microphones, count).where(dice.chance(_MICROPHONE_SHARE, count, 1), 1)),
            shared(lines.where(kinds[:, None] < _LINE_SHARE + _POOR_FILTER_SHARE, 1)),
        )


def _noises_by_kind(recorded: Sequence[Floats], talkers: Sequence[Ints], rng: Generator) -> list[Sequence[Floats]]:
    makers = [augmentation.coloured_noise] * 7 + [augmentation.hum]
    synthetic = [makers[number % len(makers)](3 * SAMPLE_RATE, rng) for number in range(_SYNTHETIC_NOISES)]
    crowds = (rng.integers(len(talkers), size=rng.integers(2, 5)) for _ in range(_BABBLES))
    babbles = [np.sum([random_crop(talkers[n], 8 * SAMPLE_RATE, rng) for n in crowd], axis=0) for crowd in crowds]
    return [recorded or synthetic, synthetic, babbles]


def _varied_room(rng: Generator) -> Floats:
    """Real rooms colour their echo, ring at a few low notes and have single hard reflections."""
    response = augmentation.room_response(rng)
    if rng.random() < 0.3:
        return response
    echo, length = np.append(0, response[1:]) / np.linalg.norm(response[1:]), len(response)
    if rng.random() < 0.3:
        delays = np.exp(rng.uniform(np.log(12), np.log(min(length - 1, 3000)), rng.integers(2, 25))).astype(int)
        echo *= rng.random()
        echo[delays] += rng.normal(0, len(delays) ** -0.5, len(delays))
    hertz = np.fft.rfftfreq(2 * length, 1 / SAMPLE_RATE)
    gain = augmentation.microphone_gain(hertz, rng)
    for mode in np.exp(rng.uniform(np.log(70), np.log(1500), rng.integers(10))):
        gain *= 1 + rng.uniform(1, 5) / (1 + ((hertz - mode) / rng.uniform(3, 20)) ** 2)
    echo = np.fft.irfft(np.fft.rfft(echo, 2 * length) * gain)[:length]
    echo *= 10 ** (-rng.uniform(-14, 10) / 20) / np.linalg.norm(echo)
    echo[0] += 1
    return np.asarray(echo, np.float32)
