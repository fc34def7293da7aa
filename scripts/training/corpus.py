"""Training speech in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from speakerver.audio import codecs, recording
from speakerver.audio.spectrum import HOP
from speakerver.audio.speech import Speech
from speakerver.lists import folders
from speakerver.packs import archive
from speakerver.util import files
from speakerver.util.arrays import SAMPLE_RATE, Floats, Ints
from speakerver.util.onnx import OnnxNetwork
from speakerver.util.workers import ALL_CORES, on_threads

# Speakers are drawn by their amount of speech, up to this much.
_FULL_SHARE_SAMPLES = 30 * SAMPLE_RATE


@dataclass(frozen=True)
class TrainingSpeaker:
    name: str
    samples: Ints
    """All their speech without its pauses, in 16 bits."""
    narrow_coded: Ints
    wide_coded: Ints
    """The same through a real codec of either band, which is too slow to run on each crop."""

    @property
    def versions(self) -> tuple[Ints, Ints, Ints]:
        return self.samples, self.narrow_coded, self.wide_coded


def read_speakers(folder: Path) -> list[TrainingSpeaker]:
    detector = archive.load(files.BUNDLED_PACK).front_end.detector
    jobs = enumerate(folders.speaker_files(folder.absolute()).items())
    return [speaker for speaker in ALL_CORES.map(_read_speaker, detector, jobs, batch_size=16) if speaker]


def shares_of(speakers: Sequence[TrainingSpeaker], weights: dict[str, float]) -> Floats:
    """Return how often to draw each. `weights` favours those whose names start in some way."""
    amounts = np.minimum([len(speaker.samples) for speaker in speakers], _FULL_SHARE_SAMPLES).astype(float)
    for prefix, weight in weights.items():
        amounts[[speaker.name.startswith(prefix) for speaker in speakers]] *= weight
    return np.asarray(amounts / amounts.sum())


def read_recordings(paths: Iterable[Path]) -> list[Floats]:
    """Return the first channel of each recording that holds a quarter of a second of sound."""
    sounds = (np.trim_zeros(audio.channels[0]) for audio in on_threads(recording.load, paths))
    return [samples for samples in sounds if len(samples) >= SAMPLE_RATE // 4]


def random_crop(samples: Floats | Ints, length: int, rng: Generator) -> Floats:
    """Cut `length` samples from anywhere, wrapping around the end."""
    start = int(rng.integers(len(samples)))
    crop = samples[start : start + length]
    if len(crop) < length:
        return np.concatenate([crop, np.resize(samples[: length - len(crop)], length - len(crop))], dtype=np.float32)
    return crop.astype(np.float32)


def _read_speaker(detector: OnnxNetwork, job: tuple[int, tuple[str, list[Path]]]) -> TrainingSpeaker | None:
    number, (name, paths) = job
    found = (Speech.find(detector, recording.load(path).channels[0]) for path in paths)
    samples = np.concatenate([s.samples[HOP:][: len(s.power) * HOP].reshape(-1, HOP)[s.frames].ravel() for s in found])
    if len(samples) < SAMPLE_RATE:
        return None
    # The first of each kind loses next to nothing.
    chosen = (kinds[1:][number % (len(kinds) - 1)] for kinds in (codecs.NARROW_BAND, codecs.WIDE_BAND))
    return TrainingSpeaker(name, _in_16_bits(samples), *(_in_16_bits(codecs.through_codec(samples, c)) for c in chosen))


def _in_16_bits(samples: Floats) -> Ints:
    return np.asarray(np.round(samples * (32767 / np.abs(samples).max())), np.int16)
