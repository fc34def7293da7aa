"""Training audio in memory, and the random conditions that it is heard in."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from speakerver.audio import augmentation, decoding
from speakerver.audio.spectrum import HOP, mel_power
from speakerver.util.arrays import SAMPLE_RATE, Bools, Floats


def read_recordings(paths: Iterable[Path]) -> list[Floats]:
    """Return the first channel of each recording that is at least a quarter of a second long."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return [channels[0] for channels in threads.map(decoding.load, paths) if channels.shape[1] >= SAMPLE_RATE // 4]


def loud_frames(samples: Floats) -> Bools:
    """Label the speech in a clean recording by its energy, with short pauses filled and a margin at each end."""
    decibels = 10 * np.log10(
        ndimage.uniform_filter1d(mel_power(samples)[:, 2:50] ** 0.5, 3, axis=0).mean(axis=1) ** 2 + 1e-12
    )
    floor, peak = np.percentile(decibels, [5, 95])
    loud = decibels > np.clip(floor + 6, peak - 30, peak - 12)
    widened = ndimage.binary_dilation(np.pad(loud, 10), iterations=8)
    return np.asarray(ndimage.binary_erosion(widened, iterations=5)[10:-10])


def without_pauses(samples: Floats) -> Floats:
    speech = loud_frames(samples)
    return samples[HOP : HOP + len(speech) * HOP].reshape(-1, HOP)[speech].ravel()


def random_crop(samples: Floats, length: int, rng: Generator) -> Floats:
    """Cut `length` samples from anywhere, wrapping around the end."""
    start = rng.integers(len(samples))
    return samples.take(np.arange(start, start + length), mode="wrap").astype(np.float32)


def in_random_place(samples: Floats, noises: Sequence[Floats], rng: Generator) -> Floats:
    """Give speech a new room and noise, and now and then too high a level."""
    if rng.random() < 0.4:
        samples = augmentation.in_room(samples, rng)
    if rng.random() < 0.62:
        recorded = len(noises) > 0 and rng.random() < 0.55
        noise = noises[int(rng.integers(len(noises)))] if recorded else _coloured_noise(int(rng.integers(1000)))
        snr_db = rng.uniform(3, 20 if recorded else 35)
        samples = augmentation.with_noise(samples, random_crop(noise, len(samples), rng), snr_db=snr_db)
    if rng.random() < 0.05:
        ceiling = np.abs(samples).max() * rng.uniform(0.2, 0.7)
        samples = np.clip(samples, -ceiling, ceiling)
    return samples


@cache
def _coloured_noise(number: int) -> Floats:
    return augmentation.coloured_noise(3 * SAMPLE_RATE, np.random.default_rng(number))
