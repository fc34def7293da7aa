"""Lossless inputs made from the shared speech, because decoding Opus would be most of what is timed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from scripts.suites import SPEECH
from speakerver.audio import recording
from speakerver.lists import folders
from speakerver.util.arrays import SAMPLE_RATE


@dataclass(frozen=True)
class Recordings:
    enroll: list[Path]
    """Three of five seconds."""
    short: Path
    """Three seconds."""
    long: Path
    """Ten minutes."""


def recordings(folder: Path) -> Recordings:
    """The long one repeats the speaker's own speech, so that it is still one person."""
    speech = np.concatenate(
        [recording.load(path).channels[0] for path in sorted((SPEECH / "inputs").glob("enroll-*.flac"))]
    )
    pieces = {f"enroll-{number}": piece for number, piece in enumerate(np.split(speech, 3))}
    pieces |= {
        "short": recording.load(SPEECH / "inputs" / "clean.wav").channels[0, : 3 * SAMPLE_RATE],
        "long": np.resize(speech, 600 * SAMPLE_RATE),
    }
    for name, samples in pieces.items():
        soundfile.write(folder / f"{name}.wav", samples, SAMPLE_RATE)
    *enroll, short, long = (folder / f"{name}.wav" for name in pieces)
    return Recordings(enroll, short, long)


def suite_as_flac(suite: str, folder: Path) -> tuple[Path, Path, float]:
    """Return the enrollment list, the trial list and the seconds of audio."""
    source, seconds = SPEECH / "suites" / suite, 0.0
    (folder / suite / "audio").mkdir(parents=True)
    for path in folders.audio_files(source / "audio"):
        samples = soundfile.read(path)[0]
        soundfile.write(folder / suite / "audio" / f"{path.stem}.flac", samples, SAMPLE_RATE)
        seconds += len(samples) / SAMPLE_RATE
    for name in ("enroll.txt", "trials.txt"):
        (folder / suite / name).write_text((source / name).read_text().replace(".opus", ".flac"))
    return folder / suite / "enroll.txt", folder / suite / "trials.txt", seconds


def pair_list(folder: Path, clips: int) -> Path:
    """Cut one-second clips and list four pair trials for each, two of them targets, as VoxCeleb1-E has."""
    rng = np.random.default_rng(0)
    speakers = max(2, round(clips / 116))
    sources = [
        paths[0]
        for name, paths in folders.speaker_files(SPEECH / "train").items()
        if not name.startswith(("cmd", "cv"))
    ]
    names = np.array([f"{number % speakers}/{number}.wav" for number in range(clips)])
    for speaker in range(speakers):
        (folder / str(speaker)).mkdir(parents=True)
        speech, own = recording.load(sources[speaker % len(sources)]).channels[0], names[speaker::speakers]
        # A source may serve several speakers of the list. Their starts differ, so no two clips are the same audio.
        starts = np.linspace(0, len(speech) - SAMPLE_RATE - 99, len(own)).astype(int) + speaker // len(sources)
        for name, start in zip(own, starts, strict=True):
            soundfile.write(folder / name, speech[start : start + SAMPLE_RATE], SAMPLE_RATE)
    with (folder / "pairs.txt").open("w") as lines:
        for number, name in enumerate(names):
            own = names[number % speakers :: speakers]
            for target in rng.choice(own[own != name], 2, replace=False):
                stranger = (number + rng.integers(1, speakers)) % speakers
                print(f"1 {name} {target}\n0 {name} {rng.choice(names[stranger::speakers])}", file=lines)
    return folder / "pairs.txt"
