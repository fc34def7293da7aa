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
LOWEST_HERTZ, HIGHEST_HERTZ = 20.0, SAMPLE_RATE / 2
BIN_HERTZ = np.linspace(0, SAMPLE_RATE / 2, FFT_SIZE // 2 + 1)

# Small enough to stay in the processor's cache, and to keep memory flat on long recordings.
_BLOCK_FRAMES = 128

Taper = Literal["hamming", "povey"]


def frame_count(samples: Floats) -> int:
    return max(0, 1 + (len(samples) - WINDOW) // HOP)


def mel_power(
    samples: Floats,
    *,
    bands: int = BANDS,
    highest_hertz: float = HIGHEST_HERTZ,
    taper: Taper = "povey",
    keep: Ints | None = None,
) -> Floats:
    """Return the power in each band, `(frames, bands)`, of all frames or of those numbered in `keep`."""
    keep = np.arange(frame_count(samples)) if keep is None else keep
    power = np.empty((len(keep), bands), np.float32)
    for start in range(0, len(keep), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        power[block] = power_spectrum(samples, keep[block], taper) @ mel_filters(bands, highest_hertz)
    return power


def power_spectrum(samples: Floats, keep: Ints, taper: Taper = "povey") -> Floats:
    """Return `(frames, FFT bins)` for the frames numbered in `keep`."""
    frames = sliding_window_view(samples, WINDOW)[::HOP][keep]
    frames -= frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]
    frames[:, 0] *= 1 - PRE_EMPHASIS
    # NumPy's FFT is nine times as fast when it has a norm, which keeps it in single precision, and need not pad.
    padded = np.zeros((len(keep), FFT_SIZE), np.float32)
    np.multiply(frames, FFT_SIZE * _taper(taper), out=padded[:, :WINDOW])
    spectrum = np.fft.rfft(padded, norm="forward")
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def speech_level(power: Floats) -> np.float32:
    """Return the upper quartile of the frames' mean power, which a click cannot move."""
    loudness = np.sort(power.mean(axis=1))
    return np.float32(loudness[3 * len(loudness) // 4] + 1e-30)


def relative_log(power: Floats) -> Floats:
    """Return log band power against the speech level. A floor 50 dB down hides whatever fills empty bands."""
    logs: Floats = np.log(power / speech_level(power) + np.float32(1e-5))
    return logs


def band_centres(bands: int = BANDS, highest_hertz: float = HIGHEST_HERTZ) -> Floats:
    """Return the peak of each triangular filter, in hertz."""
    return 700 * np.expm1(np.linspace(_mel(LOWEST_HERTZ), _mel(highest_hertz), bands + 2))[1:-1]


@cache
def mel_filters(bands: int = BANDS, highest_hertz: float = HIGHEST_HERTZ) -> Floats:
    """Return `(FFT bins, bands)`, in double precision: a product's last bit depends on how many threads share it."""
    return mel_triangles(BIN_HERTZ, bands, highest_hertz)


def mel_triangles(hertz: Floats, bands: int = BANDS, highest_hertz: float = HIGHEST_HERTZ) -> Floats:
    """Kaldi's are straight in mel; librosa's are straight in hertz, and so do not suit pretrained encoders."""
    centres = _mel(band_centres(bands, highest_hertz))
    return np.maximum(0, 1 - np.abs(_mel(hertz)[:, None] - centres) / (centres[1] - centres[0]))


def _mel(hertz: Floats | float) -> Floats:
    return np.log1p(np.asarray(hertz) / 700)


@cache
def _taper(name: Taper) -> Floats:
    return (np.hamming(WINDOW) if name == "hamming" else np.hanning(WINDOW) ** 0.85).astype(np.float32)
