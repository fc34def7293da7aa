"""Training examples: a piece of speech in a changed voice, heard through a channel."""

import numpy as np
import soxr
from numpy.random import Generator

from scripts.training.channels import Channel
from scripts.training.corpus import random_crop
from scripts.training.voice_changes import with_formants_moved
from speakerver.audio.spectrum import HOP, WINDOW, power_spectrum, relative_log
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

# Frames before the crop, whose echo reaches into it.
_LEAD_IN_FRAMES = 15


def random_features(
    speech: Ints, frames: int, channel: Channel, rng: Generator, *, pitch: float, formants: float, tempo: float
) -> Floats:
    """Return a network's input, `(frames, 64)`. The pitch is moved by the speed, and `tempo` comes on top of that."""
    kept = (0 if channel.room is None else _LEAD_IN_FRAMES) + (np.arange(frames) * tempo).astype(int)
    length = int(kept[-1]) * HOP + WINDOW
    samples = random_crop(speech, int(length * pitch) + 4, rng)
    if pitch != 1:
        samples = soxr.resample(samples, SAMPLE_RATE * pitch, SAMPLE_RATE, "MQ")
    samples = channel.place(samples[:length], rng)
    if rng.random() < 0.04:
        ceiling = np.abs(samples).max() * rng.uniform(0.2, 0.7)
        samples = np.clip(samples, -ceiling, ceiling)
    power = _processed(with_formants_moved(power_spectrum(samples, kept), formants / pitch) @ channel.filters, rng)
    # A fine ripple over the bands, so that none of a recording's own can serve as a fingerprint.
    features = relative_log(power * rng.lognormal(0, rng.uniform(0, 0.25), (power.shape[1],)).astype(np.float32))
    if rng.random() < 0.25:
        lowest = rng.integers(features.shape[1])
        features[:, lowest : lowest + rng.integers(1, 8)] = features.mean()
    return features


def _processed(power: Floats, rng: Generator) -> Floats:
    """Imitate the noise suppression and the gain control of phones and audio editors."""
    if rng.random() < 0.12:
        floor = np.sort(power, axis=0)[len(power) // 8] * rng.uniform(1, 4) + 1e-20
        power = power * np.maximum(power / (power + floor), 0.1) ** 2
    if rng.random() < 0.2:
        level = np.convolve(power.mean(axis=1), np.hanning(9), "same") + 1e-20
        power = power * (level / level.mean() + 0.01)[:, None] ** rng.uniform(-0.4, 0.25)
    return power.astype(np.float32)
