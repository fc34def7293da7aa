"""Cut the `read` suite from LibriSpeech's public archives (650 MB), and measure a pack on it.

python -m scripts.reproduce_read [--background PACK]

The chapters, the tested sentences and the trials are the suite's own. The enrolled sentences and the cuts may differ.
"""

import csv
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import soundfile

from scripts.running import run
from scripts.suites import load_suite
from speakerver.audio import recording
from speakerver.audio.spectrum import HOP
from speakerver.audio.speech import Speech
from speakerver.cli.output import progress_bars
from speakerver.evaluation.evaluate import evaluate
from speakerver.evaluation.runner import Settings
from speakerver.packs import archive, downloads
from speakerver.packs.recipe import Recipe
from speakerver.packs.setup import DEFAULT_RECIPE
from speakerver.util import files
from speakerver.util.arrays import SAMPLE_RATE, Floats
from speakerver.util.onnx import OnnxNetwork

_RECIPES = DEFAULT_RECIPE, Path(__file__).with_name("librispeech-dev-other.toml")
_ENROLLED_CLIPS, _ENROLLED_SECONDS, _TEST_SECONDS = 3, 5, 3
_LEAD_SAMPLES = SAMPLE_RATE // 5


class Chapter(NamedTuple):
    name: str
    sex: str
    tests: list[str]
    """LibriSpeech's names for the tested sentences."""

    @property
    def reader(self) -> str:
        return self.name.partition("-")[0]


def listed_chapters() -> list[Chapter]:
    with Path(__file__).with_name("read_chapters.tsv").open(newline="") as file:
        return [
            Chapter(row["chapter"], row["sex"], [f"{row['chapter']}-{number}" for number in row["tests"].split()])
            for row in csv.DictReader(file, delimiter="\t")
        ]


def trials_among(chapters: list[Chapter]) -> Iterator[str]:
    """Each chapter meets the tests of every other one whose reader is of the same sex."""
    for enrolled in chapters:
        for other in chapters:
            if other != enrolled and other.sex == enrolled.sex:
                label = "target" if other.reader == enrolled.reader else "nontarget"
                yield from (f"{enrolled.name} {test}.wav {label}\n" for test in other.tests)


def cut_suite(corpus: Path, chapters: list[Chapter], folder: Path) -> None:
    detector, enrollments = archive.load(files.BUNDLED_PACK).front_end.detector, []
    sentences = sorted(corpus.rglob("*.flac"))
    for chapter in chapters:
        own = [path for path in sentences if path.stem.startswith(f"{chapter.name}-")]
        tests = _openings(detector, (path for path in own if path.stem in chapter.tests), _TEST_SECONDS)
        others = _openings(detector, (path for path in own if path.stem not in chapter.tests), _ENROLLED_SECONDS)
        enrolled = dict(islice(others, _ENROLLED_CLIPS))
        for name, samples in (*enrolled.items(), *tests):
            soundfile.write(folder / name, samples, SAMPLE_RATE)
        enrollments.append(f"{chapter.name} {' '.join(enrolled)}\n")
    (folder / "enroll.txt").write_text("".join(enrollments))
    (folder / "trials.txt").write_text("".join(trials_among(chapters)))


def _openings(detector: OnnxNetwork, paths: Iterable[Path], seconds: int) -> Iterator[tuple[str, Floats]]:
    """Yield a clip of each sentence that is long enough, from just before its first word."""
    length = seconds * SAMPLE_RATE
    for path in paths:
        samples = recording.load(path).channels[0]
        if len(samples) >= length:
            onset = int(next(iter(Speech.find(detector, samples).frames), 0)) * HOP
            start = min(max(0, onset - _LEAD_SAMPLES), len(samples) - length)
            yield f"{path.stem}.wav", samples[start : start + length]


def main(background: Path = files.BUNDLED_PACK) -> None:
    pack = archive.load(background)
    with tempfile.TemporaryDirectory() as name, progress_bars() as progress:
        folder = Path(name)
        for recipe in _RECIPES:
            Recipe.read(recipe).unpack(folder, progress)
        cut_suite(folder / "LibriSpeech", listed_chapters(), folder)
        result = evaluate(pack, load_suite(folder), Settings(progress=progress))
    downloads.discard()
    for warning in result.warnings:
        print("Warning:", warning)
    print(f"EER {result.shown('eer')} over {len(result.trials)} trials")


if __name__ == "__main__":
    run(main, __doc__)
