"""Simulated rooms, microphones, phone lines and noise, for calibration and for training."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from speakerver.util.arrays import SAMPLE_RATE, Floats

_GRID_HERTZ = np.linspace(0, SAMPLE_RATE / 2, 513)[1:]
_GRID_MEL = np.log1p(_GRID_HERTZ / 700) / np.log1p(SAMPLE_RATE / 2 / 700)
_RIPPLE_ORDERS = np.arange(1, 17)[:, None]
_RIPPLES = np.cos(np.pi * _RIPPLE_ORDERS * _GRID_MEL) / _RIPPLE_ORDERS**0.75


def microphone_gain(hertz: Floats, rng: Generator) -> Floats:
    """Return a random response at these frequencies: a tilt, ripples, and a roll-off at each end."""
    decibels = rng.normal(0, 4, len(_RIPPLES)) @ _RIPPLES
    band = _band_gain(rng.uniform(20, 200), rng.uniform(4500, 14000), order=int(rng.integers(2, 9)))
    return np.interp(hertz, _GRID_HERTZ, 10 ** (decibels / 20) * band)


def through_microphone(samples: Floats, rng: Generator) -> Floats:
    return _filtered(samples, microphone_gain(_GRID_HERTZ, rng))


def through_phone(samples: Floats, rng: Generator) -> Floats:
    """Keep the telephone band and quantise as 8-bit mu-law does."""
    low, high = rng.uniform(100, 380), rng.uniform(3200, 3900)
    narrow = _filtered(samples, _band_gain(low, high, order=int(rng.integers(3, 10))) * (_GRID_HERTZ < 4000))
    peak = np.abs(narrow).max() * rng.uniform(1, 4) + 1e-12
    steps = np.round(np.log1p(255 * np.abs(narrow) / peak) / np.log(256) * 127)
    quantised = np.sign(narrow) * np.expm1(steps / 127 * np.log(256)) / 255 * peak
    return _filtered(quantised.astype(np.float32), 1.0 * (_GRID_HERTZ < 3950))


def in_room(samples: Floats, rng: Generator) -> Floats:
    """Convolve with a direct path, early reflections and a diffuse tail whose treble dies first."""
    decay_seconds = np.exp(rng.uniform(np.log(0.15), np.log(1.6)))
    length = int(min(decay_seconds, 0.8) * SAMPLE_RATE * 0.7)
    envelope = np.exp(np.arange(length, dtype=np.float32) * np.float32(-6.9 / decay_seconds / SAMPLE_RATE))
    white = rng.standard_normal(length, np.float32)
    bass = np.convolve(white, np.hanning(8).astype(np.float32) / 3.5, "same")
    response = bass * envelope + (white - bass) * envelope ** rng.uniform(1, 2.5)
    response[rng.integers(30, 800, 8)] += rng.normal(0, 5, 8)
    response[: rng.integers(16, 160)] = 0
    response *= 10 ** (-rng.uniform(-8, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(len(samples) + length, real=True)
    return np.asarray(fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)], np.float32)


def coloured_noise(length: int, rng: Generator) -> Floats:
    """Return noise with a random slope and random humps, steady or slowly swelling."""
    humps = np.interp(_GRID_MEL, np.linspace(0, 1, 9), rng.normal(0, 5, 9))
    gain = (_GRID_HERTZ + 100) ** -rng.uniform(0, 1.1) * 10 ** (humps / 20)
    knots = np.exp(rng.normal(0, rng.uniform(0, 0.6), 2 + length // 4000))
    swell = np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)
    return _filtered(rng.standard_normal(length, np.float32), gain) * swell.astype(np.float32)


def with_noise(samples: Floats, noise: Floats, *, snr_db: float) -> Floats:
    gain = np.sqrt(np.mean(samples**2) / (np.mean(noise**2) + 1e-20)) * 10 ** (-snr_db / 20)
    return samples + np.float32(gain) * noise


def _band_gain(low: float, high: float, *, order: int) -> Floats:
    return 1 / np.sqrt((1 + (low / _GRID_HERTZ) ** (2 * order)) * (1 + (_GRID_HERTZ / high) ** (4 * order)))


def _filtered(samples: Floats, gain: Floats) -> Floats:
    size = fft.next_fast_len(len(samples) + 256, real=True)
    response = np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), _GRID_HERTZ, gain).astype(np.float32)
    return np.asarray(fft.irfft(fft.rfft(samples, size) * response, size)[: len(samples)], np.float32)
