"""The front ends: each turns speech into vectors, which a pack projects to 50-dimensional frames."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from speakerver.audio.spectrum import Taper, mel_power, relative_log, speech_level
from speakerver.audio.speech import Speech
from speakerver.errors import PackError
from speakerver.util import onnx
from speakerver.util.arrays import FRAME_SIZE, Floats, Ints, unit_length

ENCODER_BANDS = 80

_LEAST_FRAMES, _WINDOW_FRAMES = 100, 600
# The mean band power of speech at about -25 dB of full scale.
_USUAL_LEVEL = 0.3


def kaldi_log(power: Floats, *, sample_scale: float) -> Floats:
    logs: Floats = np.log(np.maximum(power * np.float32(sample_scale**2), np.finfo(np.float32).eps))
    return logs


def _with_surroundings(speech: Speech, frames: Ints) -> Ints:
    """Fill a word up to a second with the nearest quiet: less the word's own mean, little of the voice is left."""
    if len(frames) >= _LEAST_FRAMES:
        return frames
    loudness = speech.power.mean(axis=1)
    level = speech_level(speech.power[frames])
    quiet = np.setdiff1d(np.flatnonzero((loudness < level) & (loudness > 1e-8 * level)), frames)
    nearest = np.argsort(np.abs(quiet - np.median(frames)), kind="stable")[: _LEAST_FRAMES - len(frames)]
    return np.union1d(frames, quiet[nearest])


def _pretrained_features(speech: Speech, frames: Ints, *, taper: Taper, sample_scale: float) -> Floats:
    power = mel_power(speech.samples, bands=ENCODER_BANDS, taper=taper, keep=_with_surroundings(speech, frames))
    # Kaldi's floor is absolute, so without a fixed level a quiet recording would lose its weak bands.
    logs = kaldi_log(power / speech_level(power) * np.float32(_USUAL_LEVEL), sample_scale=sample_scale)
    return np.asarray(logs - logs.mean(axis=0))


RECIPES: dict[str, Callable[[Speech, Ints], Floats]] = {
    "compact": lambda speech, frames: relative_log(speech.power[frames]),
    "wespeaker": partial(_pretrained_features, taper="hamming", sample_scale=32768),
    "3d-speaker": partial(_pretrained_features, taper="povey", sample_scale=1),
}


@dataclass(frozen=True)
class Encoder:
    """An ONNX network from log-mel frames to one embedding."""

    recipe: str
    network: bytes

    def embed(self, speech: Speech, frames: Ints) -> Floats:
        embedding = onnx.run(self.network, RECIPES[self.recipe](speech, frames))
        if embedding.ndim != 1 or len(embedding) < FRAME_SIZE or not np.isfinite(embedding).all():
            raise PackError(
                f"the encoder must give one finite embedding of {FRAME_SIZE} values or more; it gave {embedding.shape}"
            )
        return unit_length(embedding)


@dataclass(frozen=True)
class FrontEnd:
    """An encoder or, with none, the paper's filter bank."""

    name: str
    encoder: Encoder | None = None

    @property
    def kind(self) -> str:
        return "filterbank" if not self.encoder else "compact" if self.encoder.recipe == "compact" else "pretrained"

    def describe(self, speech: Speech) -> Floats:
        """Return `(vectors, size)`: one vector per 10 ms from the filter bank, one per window from an encoder."""
        if not self.encoder:
            return relative_log(mel_power(speech.samples, bands=FRAME_SIZE, keep=speech.frames))
        windows = np.array_split(speech.frames, -(-len(speech.frames) // _WINDOW_FRAMES))
        return np.stack([self.encoder.embed(speech, frames) for frames in windows])


FILTERBANK = FrontEnd("filterbank")
