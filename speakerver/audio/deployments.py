"""Whole channels, as an installation has them: the same line, room or noise for everyone who uses it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from speakerver.audio import augmentation, codecs
from speakerver.util.arrays import SAMPLE_RATE, Floats

AS_RECORDED = "as recorded"
WRONG_RATES = {"slowed": 0.71, "sped up": 1.42}
"""An app that declares the wrong rate, by too little for the screen to be sure. It makes a voice another voice."""
KINDS = ("line", "telephone", "codec", "filter", "room", "echo", "noise", "hum", "talkers", *WRONG_RATES)

_NOISE_SAMPLES = 4 * SAMPLE_RATE


class Deployment(NamedTuple):
    kind: str
    seed: int = 0
    """Settles which line, room or noise of that kind it is."""

    def carry(self, samples: Floats, rng: Generator, talkers: Sequence[Floats] = ()) -> Floats:
        """Return `samples` as they arrive. `rng` only picks the moment of a noise, and who of `talkers` is near."""
        own = np.random.default_rng([self.seed, *self.kind.encode()])
        match self.kind:
            case "line":
                return augmentation.through_line(samples, own)
            case "telephone":
                codec = codecs.NARROW_BAND[self.seed % len(codecs.NARROW_BAND)]
                return codecs.through_codec(augmentation.through_line(samples, own), codec)
            case "codec":
                return codecs.through_codec(samples, codecs.WIDE_BAND[self.seed % len(codecs.WIDE_BAND)])
            case "filter":
                return augmentation.through_poor_filter(samples, own)
            case "room":
                return augmentation.through_microphone(augmentation.in_room(samples, own), own)
            case "echo":
                return augmentation.with_echo(samples, own)
            case "noise":
                return _mixed(samples, augmentation.coloured_noise(_NOISE_SAMPLES, own), own.uniform(3, 15), rng)
            case "hum":
                return _mixed(samples, augmentation.hum(_NOISE_SAMPLES, own), own.uniform(0, 15), rng)
            case kind if kind in WRONG_RATES:
                return np.asarray(soxr.resample(samples, SAMPLE_RATE * WRONG_RATES[kind], SAMPLE_RATE))
            case "talkers" if talkers:
                near = [_piece(talkers[n], _NOISE_SAMPLES, rng) for n in rng.integers(len(talkers), size=3)]
                babble = np.sum([speech / (speech.std() + 1e-12) for speech in near], axis=0)
                return _mixed(samples, babble, own.uniform(8, 18), rng)
        return samples


def _mixed(samples: Floats, noise: Floats, snr_db: float, rng: Generator) -> Floats:
    return augmentation.with_noise(samples, _piece(noise, len(samples), rng), snr_db=snr_db)


def _piece(sound: Floats, length: int, rng: Generator) -> Floats:
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)
