"""Kaldi-style mel filter banks, the one spectral analysis behind every front end."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints

WINDOW = 400
HOP = 160
FFT_SIZE = 512
FRAMES_PER_SECOND = SAMPLE_RATE // HOP
PRE_EMPHASIS = 0.97
BANDS = 64
LOWEST_HERTZ = 20.0
BIN_HERTZ = np.linspace(0, SAMPLE_RATE / 2, FFT_SIZE // 2 + 1)

# Small enough to stay in the processor's cache, and to keep memory flat on long recordings.
_BLOCK_FRAMES = 256

Taper = Literal["hamming", "povey"]


def frame_count(samples: Floats) -> int:
    return max(0, 1 + (len(samples) - WINDOW) // HOP)


def mel_power(samples: Floats, *, bands: int = BANDS, taper: Taper = "povey", keep: Ints | None = None) -> Floats:
    """Return the power in each band, `(frames, bands)`, of all frames or of those numbered in `keep`."""
    return band_power(samples, _usual_filters(bands), taper=taper, keep=keep)


def band_power(samples: Floats, filters: Floats, *, taper: Taper = "povey", keep: Ints | None = None) -> Floats:
    """Like `mel_power`, through any `filters`, `(FFT bins, bands)`."""
    keep = np.arange(frame_count(samples)) if keep is None else keep
    power = np.empty((len(keep), filters.shape[1]), np.float32)
    padded = np.zeros((min(len(keep), _BLOCK_FRAMES), FFT_SIZE), np.float32)
    for start in range(0, len(keep), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        frames = sliding_window_view(samples, WINDOW)[::HOP][keep[block]]
        frames -= frames.mean(axis=1, keepdims=True)
        frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]
        frames[:, 0] *= 1 - PRE_EMPHASIS
        # NumPy's FFT is nine times as fast when it has a norm, which keeps it in single precision, and need not pad.
        np.multiply(frames, FFT_SIZE * _taper(taper), out=padded[: len(frames), :WINDOW])
        spectrum = np.fft.rfft(padded[: len(frames)], norm="forward")
        power[block] = (spectrum.real**2 + spectrum.imag**2) @ filters
    return power


def speech_level(power: Floats) -> np.float32:
    """Return the upper quartile of the frames' mean power, which a click cannot move."""
    loudness = np.sort(power.mean(axis=1))
    return np.float32(loudness[3 * len(loudness) // 4] + 1e-30)


def relative_log(power: Floats) -> Floats:
    """Return log band power against the speech level. A floor 50 dB down hides whatever fills empty bands."""
    logs: Floats = np.log(power / speech_level(power) + np.float32(1e-5))
    return logs


def band_edges(bands: int = BANDS) -> Floats:
    """Return the `bands + 2` corner frequencies of the triangular filters, in hertz."""
    return 700 * np.expm1(np.linspace(_mel(LOWEST_HERTZ), _mel(SAMPLE_RATE / 2), bands + 2))


def mel_filters(hertz: Floats, bands: int = BANDS) -> Floats:
    """Return each band's weight at these frequencies, `(frequencies, bands)`."""
    # Kaldi's triangles are straight in mel; librosa's are straight in hertz, and so do not suit pretrained encoders.
    corners = _mel(band_edges(bands))
    distance = np.abs(_mel(hertz)[:, None] - corners[1:-1]) / (corners[1] - corners[0])
    return np.maximum(0, 1 - distance)


def _mel(hertz: Floats | float) -> Floats:
    return np.log1p(np.asarray(hertz) / 700)


@cache
def _usual_filters(bands: int) -> Floats:
    # In double precision, because the last bit of a matrix product depends on how many threads share it.
    return mel_filters(BIN_HERTZ, bands)


@cache
def _taper(name: Taper) -> Floats:
    return (np.hamming(WINDOW) if name == "hamming" else np.hanning(WINDOW) ** 0.85).astype(np.float32)
