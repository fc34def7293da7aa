"""Cutting stretches out of a recording, without holding it whole."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from speakerver.audio.recording import Reading, stretches
from speakerver.errors import InputError
from speakerver.util.arrays import SAMPLE_RATE, Floats


def cut_out(recording: str, reading: Reading, spans: Sequence[tuple[float, float]], folder: Path) -> list[Path]:
    """Write each span, in seconds and in order, as a new FLAC file at 16 kHz. No file is replaced."""
    import soundfile

    paths: list[Path] = []
    pieces = _pieces(recording, reading, spans) if spans else iter(())
    piece = next(pieces, None)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        while piece:
            (number, samples), (start, end) = piece, spans[piece[0]]
            paths.append(_free_name(folder, f"{Path(recording).stem}-{start:09.2f}-{end:09.2f}"))
            with (
                paths[-1].open("xb") as file,
                soundfile.SoundFile(file, "w", SAMPLE_RATE, samples.shape[1], format="FLAC") as sound,
            ):
                while piece and piece[0] == number:
                    sound.write(np.clip(piece[1][:, np.arange(sound.channels) % piece[1].shape[1]], -1, 1))
                    piece = next(pieces, None)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another folder") from error
    return paths


def _pieces(recording: str, reading: Reading, spans: Sequence[tuple[float, float]]) -> Iterator[tuple[int, Floats]]:
    """Yield each span's number with its samples, `(samples, channels)`, in several pieces if it is long."""
    bounds, position = np.round(np.array(spans) * SAMPLE_RATE).astype(int), 0
    for audio in stretches(recording, reading, 60):
        length = audio.channels.shape[1]
        for number in np.flatnonzero((bounds[:, 0] < position + length) & (bounds[:, 1] > position)).tolist():
            start, stop = np.clip(bounds[number] - position, 0, length)
            yield number, audio.channels[:, start:stop].T
        position += length


def _free_name(folder: Path, stem: str) -> Path:
    names = (folder / (f"{stem}-{number}.flac" if number > 1 else f"{stem}.flac") for number in count(1))
    return next(path for path in names if not path.exists())
