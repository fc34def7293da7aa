"""Simulated rooms, microphones, telephone lines and noise. Each draws its own settings from `rng`."""

import numpy as np

from speakerver.util.arrays import SAMPLE_RATE, Floats

_GRID_HERTZ = np.linspace(0, SAMPLE_RATE / 2, 513)[1:]
_GRID_MEL = np.log1p(_GRID_HERTZ / 700) / np.log1p(SAMPLE_RATE / 2 / 700)
_RIPPLE_ORDERS = np.arange(1, 17)[:, None]
_RIPPLES = np.cos(np.pi * _RIPPLE_ORDERS * _GRID_MEL) / _RIPPLE_ORDERS**0.75


def microphone_gain(hertz: Floats, rng: np.random.Generator) -> Floats:
    """Return a response at these frequencies: a tilt, ripples, and a roll-off at each end."""
    decibels = rng.normal(0, 4, len(_RIPPLES)) @ _RIPPLES
    band = _band_gain(_GRID_HERTZ, rng.uniform(20, 200), rng.uniform(4500, 14000), order=int(rng.integers(2, 9)))
    return np.interp(hertz, _GRID_HERTZ, 10 ** (decibels / 20) * band)


def line_gain(hertz: Floats, rng: np.random.Generator) -> Floats:
    """Return the response of an 8 kHz line: two in three keep the telephone band alone."""
    lowest = rng.uniform(150, 380) if rng.random() < 0.65 else 20
    band = _band_gain(hertz, lowest, rng.uniform(3200, 4000), order=int(rng.integers(1, 7)))
    return band / np.sqrt(1 + (hertz / rng.uniform(3700, 3950)) ** 120)


def poor_filter_gain(hertz: Floats, rng: np.random.Generator) -> Floats:
    """Return the response of a covered microphone or, one time in three, of a tiny loudspeaker."""
    if rng.random() < 1 / 3:
        return 1 / np.sqrt(1 + (rng.uniform(150, 700) / np.maximum(hertz, 1)) ** rng.uniform(2, 8))
    return 1 / np.sqrt(1 + (hertz / rng.uniform(1000, 4000)) ** rng.uniform(2, 10))


def through_microphone(samples: Floats, rng: np.random.Generator) -> Floats:
    return _filtered(samples, microphone_gain(_GRID_HERTZ, rng))


def through_line(samples: Floats, rng: np.random.Generator) -> Floats:
    return _filtered(samples, line_gain(_GRID_HERTZ, rng))


def through_poor_filter(samples: Floats, rng: np.random.Generator) -> Floats:
    return _filtered(samples, poor_filter_gain(_GRID_HERTZ, rng))


def room_response(rng: np.random.Generator) -> Floats:
    """Return a direct path, early reflections and a diffuse tail whose treble dies first."""
    decay_seconds = np.exp(rng.uniform(np.log(0.15), np.log(1.6)))
    length = int(min(decay_seconds, 0.8) * SAMPLE_RATE * 0.7)
    envelope = np.exp(np.arange(length) * -6.9 / decay_seconds / SAMPLE_RATE)
    white = rng.standard_normal(length)
    bass = convolved(white, np.hanning(8) / 3.5)
    response = bass * envelope + (white - bass) * envelope ** rng.uniform(1, 2.5)
    response[rng.integers(30, 800, 8)] += rng.normal(0, 5, 8)
    response[: rng.integers(16, 160)] = 0
    response *= 10 ** (-rng.uniform(-8, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(response, np.float32)


def in_room(samples: Floats, rng: np.random.Generator) -> Floats:
    return convolved(samples, room_response(rng))


def with_echo(samples: Floats, rng: np.random.Generator) -> Floats:
    """Add one or two distinct repeats, as a speakerphone or a bad line does."""
    response = np.zeros(SAMPLE_RATE // 4, np.float32)
    response[(np.geomspace(40, len(response) - 1, 200)[rng.integers(200, size=2)]).astype(int)] = rng.uniform(0, 0.7, 2)
    response[0] = 1
    return convolved(samples, response)


def convolved(samples: Floats, response: Floats) -> Floats:
    from scipy.signal import fftconvolve  # slow to import, and an enrollment needs no room

    return np.asarray(fftconvolve(samples, response)[: len(samples)])


def coloured_noise(length: int, rng: np.random.Generator) -> Floats:
    """Return noise with a random slope and random humps, steady or slowly swelling."""
    humps = np.interp(_GRID_MEL, np.linspace(0, 1, 9), rng.normal(0, 5, 9))
    gain = (_GRID_HERTZ + 100) ** -rng.uniform(0, 1.1) * 10 ** (humps / 20)
    knots = np.exp(rng.normal(0, rng.uniform(0, 0.6), 2 + length // 4000))
    swell = np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)
    return _filtered(rng.standard_normal(length, np.float32), gain) * swell.astype(np.float32)


def noise_power(power: Floats, hertz: Floats, rng: np.random.Generator, *, snr_db: float) -> Floats:
    """Return the band power of a steady noise, to add to that of speech, `(frames, bands)`."""
    spectrum = (hertz + 100) ** rng.uniform(0, 2)
    # Pre-emphasis has raised the treble of both by 6 dB an octave.
    as_recorded = (hertz + 80) ** -2.0
    level = (power.mean(axis=0) @ as_recorded) / (spectrum @ as_recorded) * 10 ** (-snr_db / 10)
    return np.asarray(level * spectrum * rng.gamma(3, 1 / 3, power.shape))


def hum(length: int, rng: np.random.Generator) -> Floats:
    """Return mains hum, from a pure drone to a sharp buzz."""
    period = round(SAMPLE_RATE / rng.choice([50, 60, 100, 120]))
    harmonics = np.arange(1, period // 2)
    levels = rng.lognormal(0, 0.7, len(harmonics)) / harmonics ** rng.uniform(0.5, 2.5)
    cycle = np.fft.irfft(np.append(0, levels * np.exp(2j * np.pi * rng.random(len(levels)))), period)
    return np.resize(cycle.astype(np.float32), length)


def with_noise(samples: Floats, noise: Floats, *, snr_db: float) -> Floats:
    gain = np.sqrt(np.mean(samples**2) / (np.mean(noise**2) + 1e-20)) * 10 ** (-snr_db / 20)
    return samples + np.float32(gain) * noise


def _band_gain(hertz: Floats, low: float, high: float, *, order: int) -> Floats:
    return 1 / np.sqrt((1 + (low / np.maximum(hertz, 1)) ** (2 * order)) * (1 + (hertz / high) ** (4 * order)))


def _filtered(samples: Floats, gain: Floats) -> Floats:
    size = 1 << (len(samples) + 256).bit_length()
    response = np.interp(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), _GRID_HERTZ, gain).astype(np.float32)
    return np.asarray(np.fft.irfft(np.fft.rfft(samples, size) * response, size)[: len(samples)], np.float32)
