"""The random channels of training. Several crops share each, as the users of one installation do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scripts.training.corpus import TrainingSpeaker, random_crop
from speakerver.audio import augmentation
from speakerver.audio.spectrum import BIN_HERTZ, mel_filters
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

_ROOM_SHARE, _NOISE_SHARE, _LINE_SHARE, _POOR_FILTER_SHARE, _MICROPHONE_SHARE = 0.33, 0.5, 0.3, 0.09, 0.8
_CODED_SHARE_ON_A_LINE, _CODED_SHARE = 0.45, 0.15
_ROOMS, _SYNTHETIC_NOISES = 8000, 500


@dataclass(frozen=True)
class Channel:
    is_narrow: bool
    is_coded: bool
    room: Floats | None
    noises: Sequence[Floats | Ints]
    snr_db: float
    filters: Floats
    """The mel filters, times the response of the microphone and the line."""

    def source(self, speaker: TrainingSpeaker) -> Ints:
        if not self.is_coded:
            return speaker.samples
        return speaker.narrow_coded if self.is_narrow else speaker.wide_coded

    def place(self, samples: Floats, rng: Generator) -> Floats:
        if self.room is not None:
            samples = augmentation.convolved(samples, self.room)
        if self.noises:
            noise = np.sum([random_crop(noise, len(samples), rng) for noise in self.noises], axis=0)
            samples = augmentation.with_noise(samples, noise, snr_db=self.snr_db)
        return samples


@dataclass(frozen=True)
class Channels:
    """What is too slow to make afresh for each channel."""

    rooms: Sequence[Floats]
    recorded_noises: Sequence[Floats]
    synthetic_noises: Sequence[Floats]
    talkers: Sequence[Ints]

    @classmethod
    def of(cls, recorded_noises: Sequence[Floats], talkers: Sequence[Ints]) -> "Channels":
        rng = np.random.default_rng(0)
        makers = [augmentation.coloured_noise] * 7 + [augmentation.hum]
        synthetic = [makers[number % len(makers)](3 * SAMPLE_RATE, rng) for number in range(_SYNTHETIC_NOISES)]
        return cls([_varied_room(rng) for _ in range(_ROOMS)], recorded_noises or synthetic, synthetic, talkers)

    def draw(self, rng: Generator) -> Channel:
        kind = rng.random()
        is_narrow = kind < _LINE_SHARE
        gain: Floats = np.ones(len(BIN_HERTZ))
        if is_narrow:
            gain = augmentation.line_gain(BIN_HERTZ, rng)
        elif kind < _LINE_SHARE + _POOR_FILTER_SHARE:
            gain = augmentation.poor_filter_gain(BIN_HERTZ, rng)
        if rng.random() < _MICROPHONE_SHARE:
            gain = gain * augmentation.microphone_gain(BIN_HERTZ, rng)
        return Channel(
            is_narrow,
            rng.random() < (_CODED_SHARE_ON_A_LINE if is_narrow else _CODED_SHARE),
            self.rooms[int(rng.integers(len(self.rooms)))] if rng.random() < _ROOM_SHARE else None,
            *(self._noise(rng) if rng.random() < _NOISE_SHARE else ([], 0.0)),
            filters=(mel_filters() * gain[:, None] ** 2).astype(np.float32),
        )

    def _noise(self, rng: Generator) -> tuple[Sequence[Floats | Ints], float]:
        kind = rng.random()
        if kind < 0.45:
            return [self.recorded_noises[int(rng.integers(len(self.recorded_noises)))]], rng.uniform(3, 22)
        if kind < 0.85:
            return [self.synthetic_noises[int(rng.integers(len(self.synthetic_noises)))]], rng.uniform(3, 35)
        return [self.talkers[n] for n in rng.integers(len(self.talkers), size=rng.integers(2, 5))], rng.uniform(10, 25)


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
