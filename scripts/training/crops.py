"""The compact network's training examples: a piece of speech in a changed voice, heard through a random channel."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from scripts.training.corpus import in_random_place, random_crop
from speakerver.audio import augmentation
from speakerver.audio.spectrum import BIN_HERTZ, HOP, WINDOW, band_power, mel_filters, relative_log
from speakerver.util.arrays import SAMPLE_RATE, Floats

# Frames before the crop, whose echo reaches into it.
_LEAD_IN_FRAMES = 15


class VoiceChange(NamedTuple):
    speed: float
    """Moves pitch and formants together."""
    warp: float = 1.0
    """Moves the pitch and the first formant alone."""


# Each change makes a new speaker with the same microphone and words, so only the voice tells them apart.
VOICE_CHANGES = (
    *(VoiceChange(speed) for speed in (0.82, 0.91, 1.0, 1.1, 1.2)),
    *(VoiceChange(speed, warp) for speed in (0.94, 1.07) for warp in (0.86, 1.16)),
)
VOICE_CHANGE_SHARES = (0.09, 0.15, 0.2, 0.15, 0.09, 0.08, 0.08, 0.08, 0.08)


def random_features(
    speech: Floats, change: VoiceChange, frames: int, noises: Sequence[Floats], rng: Generator
) -> Floats:
    """Return the network's input, `(frames, 64)`, for a random piece of `speech`."""
    # The tempo varies by itself, or it would give the speed away.
    kept = _LEAD_IN_FRAMES + (np.arange(frames) * rng.uniform(0.87, 1.15)).astype(int)
    length = int(kept[-1]) * HOP + WINDOW
    samples = random_crop(speech, int(length * change.speed) + 2, rng)
    samples = in_random_place(soxr.resample(samples, SAMPLE_RATE * change.speed, SAMPLE_RATE), noises, rng)
    filters, line = _warped_filters(change.warp), rng.random()
    if line < 0.15:
        samples = augmentation.through_phone(samples, rng)
    elif line < 0.85:
        filters = filters * augmentation.microphone_gain(BIN_HERTZ, rng).astype(np.float32)[:, None] ** 2
    features = relative_log(_processed(band_power(samples, filters, keep=kept), rng))
    # A fine ripple over the bands, so that none of a recording's own can serve as a fingerprint.
    features += rng.normal(0, rng.uniform(0, 0.35), features.shape[1:])
    if rng.random() < 0.25:
        lowest = rng.integers(features.shape[1])
        features[:, lowest : lowest + rng.integers(1, 8)] = features.mean()
    return features


def _processed(power: Floats, rng: Generator) -> Floats:
    """Imitate the noise suppression and the gain control of phones and audio editors."""
    if rng.random() < 0.15:
        floor = np.sort(power, axis=0)[len(power) // 8] * rng.uniform(1, 4) + 1e-20
        power = power * np.maximum(power / (power + floor), 0.1) ** 2
    if rng.random() < 0.25:
        level = np.convolve(power.mean(axis=1), np.hanning(9), "same") + 1e-20
        power = power * (level / level.mean() + 0.01)[:, None] ** rng.uniform(-0.4, 0.25)
    return power.astype(np.float32)


@cache
def _warped_filters(warp: float) -> Floats:
    return mel_filters(BIN_HERTZ * warp ** np.interp(BIN_HERTZ, (400, 1600), (1, 0))).astype(np.float32)
