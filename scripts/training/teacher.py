"""What Resemblyzer makes of each training speaker. It learned from many sessions of each person; ours have one.

Only its outputs are used. Install it with: pip install --no-deps resemblyzer webrtcvad-wheels
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import librosa
import numpy as np
import soxr
import torch
from numpy.random import Generator

from scripts.training.corpus import TrainingSpeaker
from scripts.training.voice_changes import VOICE_CHANGES, VoiceChange, with_formants_moved
from speakerver.audio.augmentation import microphone_gain
from speakerver.audio.spectrum import BIN_HERTZ, FFT_SIZE, HOP, WINDOW
from speakerver.util.arrays import SAMPLE_RATE, Floats, unit_length
from speakerver.util.workers import ALL_CORES

TARGET_SIZE = 128

_MOST_SAMPLES = 40 * SAMPLE_RATE
_WINDOW_FRAMES, _HOP_FRAMES, _MOST_WINDOWS = 160, 110, 14
_MEL = (librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FFT_SIZE, n_mels=40).T * WINDOW / FFT_SIZE).astype(np.float32)
# The sum of a frame's power spectrum, for a signal of unit power.
_UNIT_POWER = FFT_SIZE / 2 * 3 / 8 * WINDOW


def teacher_embeddings(speakers: Sequence[TrainingSpeaker], *, bfloat16: bool) -> Floats:
    """Return `(speakers, voice changes, 256)`."""
    jobs = ((number, speaker.samples[:_MOST_SAMPLES]) for number, speaker in enumerate(speakers))
    return np.array(list(ALL_CORES.map(_embed_speaker, bfloat16, jobs, batch_size=16)))


def as_targets(embeddings: Floats, shares: Floats) -> Floats:
    """Centre them and flatten their spectrum in part, or pitch and sex would be nearly all that is learned."""
    weights = np.outer(shares, [change.share for change in VOICE_CHANGES]).ravel()
    flat = embeddings.reshape(len(weights), -1)
    variances, axes = np.linalg.eigh(np.cov(flat.T, aweights=weights))
    transform = (axes / (variances + 0.3 * variances.mean()) ** 0.25)[:, -TARGET_SIZE:]
    return unit_length((flat - np.average(flat, axis=0, weights=weights)) @ transform).astype(np.float32)


def _embed_speaker(bfloat16: bool, job: tuple[int, Any]) -> Floats:
    rng = np.random.default_rng(job[0])
    windows = [_windows(job[1].astype(np.float32), change, rng) for change in VOICE_CHANGES]
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        embeddings = _encoder()(torch.from_numpy(np.concatenate(windows))).float()
    return np.array([part.mean(dim=0).numpy() for part in embeddings.split([len(own) for own in windows])])


def _windows(samples: Floats, change: VoiceChange, rng: Generator) -> Floats:
    """Each window gets a mild microphone and a level of its own, so that their mean has less of either."""
    moved = soxr.resample(samples, SAMPLE_RATE * change.pitch, SAMPLE_RATE)
    power = np.abs(librosa.stft(moved, n_fft=FFT_SIZE, hop_length=HOP, win_length=WINDOW).T) ** 2
    power = with_formants_moved(power, change.formants / change.pitch)
    count = int(np.clip(np.ceil((len(power) - _WINDOW_FRAMES) / _HOP_FRAMES) + 1, 2, _MOST_WINDOWS))
    windows = []
    for start in np.linspace(0, max(0, len(power) - _WINDOW_FRAMES), count).astype(int):
        gain = microphone_gain(BIN_HERTZ, rng)
        gain *= 10 ** (rng.uniform(-30, -25) / 10) * _UNIT_POWER / (power.mean(axis=0) @ gain)
        frames = power.take(range(start, start + _WINDOW_FRAMES), axis=0, mode="wrap")
        windows.append(frames @ (_MEL * gain[:, None]).astype(np.float32))
    return np.array(windows, np.float32)


@cache
def _encoder() -> Any:
    from resemblyzer import VoiceEncoder

    torch.set_num_threads(1)
    return VoiceEncoder("cpu", verbose=False).eval()
