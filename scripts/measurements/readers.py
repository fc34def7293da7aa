"""The `read` suite by reader and chapter, and calls assembled from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scripts.suites import load_suite, men_of_read, suite_folder
from speakerver.audio import recording
from speakerver.util.arrays import SAMPLE_RATE, Floats

_LEVEL = 0.05


@dataclass(frozen=True)
class Chapter:
    reader: str
    is_man: bool
    enrollment: list[Floats]
    tests: list[Floats]

    @property
    def speech(self) -> Floats:
        """All of it, at one level."""
        return np.concatenate([clip * np.float32(_LEVEL / clip.std()) for clip in self.tests + self.enrollment])


@dataclass(frozen=True)
class Reader:
    first: Chapter
    """The one that is enrolled."""
    others: list[Chapter]

    @property
    def name(self) -> str:
        return self.first.reader

    @property
    def later(self) -> Chapter:
        return (self.others or [self.first])[0]

    def strangers_among(self, readers: Sequence[Reader]) -> list[Reader]:
        """Those of the same sex, as in the suite's own trials."""
        return [other for other in readers if other.name != self.name and other.first.is_man == self.first.is_man]


@cache
def read_readers(channel: str | None) -> list[Reader]:
    protocol, men = load_suite(suite_folder("read", channel)), men_of_read()

    def loaded(names: Sequence[str]) -> list[Floats]:
        return [recording.load(protocol.clips[name].path).channels[0] for name in names]

    chapters: dict[str, list[Chapter]] = {}
    for model, clips in zip(protocol.trials.model_names, protocol.enrollments, strict=True):
        reader = model.partition("-")[0]
        tests = sorted(name for name in protocol.trials.test_names if Path(name).name.startswith(f"{model}-"))
        chapters.setdefault(reader, []).append(Chapter(reader, reader in men, loaded(clips), loaded(tests)))
    return [Reader(first, others) for first, *others in chapters.values()]


def shuffled(readers: Sequence[Reader], rng: Generator) -> list[Reader]:
    return [readers[number] for number in rng.permutation(len(readers))]


class Call(NamedTuple):
    samples: Floats
    turns: list[tuple[float, float, str]]

    def seconds_of(self, reader: str, start: float = 0.0, end: float = np.inf) -> float:
        return sum(max(0, min(end, last) - max(start, first)) for first, last, who in self.turns if who == reader)


def assemble_call(chapters: Sequence[Chapter], rng: Generator) -> Call:
    """Turns of 1 to 6 s at equal level, 20 to 40 s in all."""
    left, parts, turns, now = [chapter.speech for chapter in chapters], [], [], 0.0
    total, speaking = rng.uniform(20, 40), int(rng.integers(2))
    while now < total and len(left[speaking]) >= SAMPLE_RATE:
        part, left[speaking] = np.split(left[speaking], [int(rng.uniform(1, 6) * SAMPLE_RATE)])
        parts.append(part)
        turns.append((now, now := now + len(part) / SAMPLE_RATE, chapters[speaking].reader))
        speaking = 1 - speaking
    return Call(np.concatenate(parts), turns)
