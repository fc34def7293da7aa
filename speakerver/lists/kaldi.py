"""Kaldi data folders: wav.scp, segments, utt2spk and spk2utt."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from speakerver.errors import InputError, shortened
from speakerver.lists.clips import Clip
from speakerver.lists.tables import read_lines


def is_data_folder(folder: Path) -> bool:
    return (folder / "wav.scp").is_file()


def tables_in(folder: Path) -> list[Path]:
    return [folder / name for name in ("wav.scp", "segments", "utt2spk", "spk2utt")]


def read_clips(folder: Path) -> dict[str, Clip]:
    """Return each utterance's clip. A path is relative to the folder or, as in Kaldi, to the working directory."""
    recordings = {}
    for where, name, location in _entries(folder / "wav.scp"):
        if location.endswith("|"):
            raise InputError(f"{where}: this entry is a shell command, which is never run; name the audio file itself")
        beside = folder / location
        recordings[name] = Clip(os.path.abspath(beside if os.path.exists(beside) else location))
    if not (folder / "segments").exists():
        return recordings

    clips = {}
    for where, name, rest in _entries(folder / "segments"):
        try:
            recording, start, end = rest.split()
            clip = recordings[recording]._replace(start=float(start), end=math.inf if float(end) == -1 else float(end))
        except KeyError, ValueError:
            raise InputError(
                f"{where}: expected an utterance, a recording of wav.scp, and its start and end in seconds"
            ) from None
        if not 0 <= clip.start < (clip.end or 0):
            raise InputError(f"{where}: the segment must start at 0 or later, and end after its start")
        clips[name] = clip
    return clips


def read_speakers(folder: Path) -> dict[str, list[str]]:
    """Return each speaker's utterances, or nothing if the folder does not say."""
    speakers: dict[str, list[str]] = {}
    if (folder / "utt2spk").exists():
        for _, utterance, speaker in _entries(folder / "utt2spk"):
            speakers.setdefault(speaker, []).append(utterance)
    elif (folder / "spk2utt").exists():
        speakers = {speaker: utterances.split() for _, speaker, utterances in _entries(folder / "spk2utt")}
    return speakers


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each line's place, its key and the rest."""
    seen: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), start=1):
        fields = line.strip().split(maxsplit=1)
        where = f"{path}, line {number}"
        if len(fields) == 1:
            raise InputError(f"{where}: expected a name and a value, apart by a space")
        if fields and fields[0] not in seen:
            seen[fields[0]] = fields[1]
            yield where, fields[0], fields[1]
        elif fields and seen[fields[0]] != fields[1]:
            raise InputError(f"{where}: {shortened(fields[0])} is listed twice; keep one")
