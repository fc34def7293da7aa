"""Folders of speakers: one subfolder per speaker, with sessions as subfolders of those."""

import os
from collections.abc import Iterator
from pathlib import Path

from speakerver.errors import InputError
from speakerver.util.files import has_audio_suffix


def audio_files(folder: Path) -> Iterator[Path]:
    """Yield the recordings below `folder` in a fixed order, leaving out hidden files and folders."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=_unreadable, followlinks=True):
        # A link can lead back to a folder above it.
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if not name.startswith(".") and has_audio_suffix(name):
                yield Path(parent, name)


def speaker_files(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: give one that holds a subfolder for each speaker")
    speakers: dict[str, list[Path]] = {}
    for path in audio_files(folder):
        if path.parent != folder:
            speakers.setdefault(path.relative_to(folder).parts[0], []).append(path)
    if not speakers:
        raise InputError(
            f"{folder} has no subfolder with recordings: put each speaker's recordings in their own subfolder"
        )
    return speakers


def sessions(folder: Path, files: list[Path]) -> list[list[Path]]:
    """Group one speaker's files by the subfolder of `folder/speaker` that they lie in."""
    groups: dict[tuple[str, ...], list[Path]] = {}
    for path in files:
        groups.setdefault(path.parent.relative_to(folder).parts[:2], []).append(path)
    return list(groups.values())


def _unreadable(error: OSError) -> None:
    raise InputError(f"cannot read the folder {error.filename}: {error.strerror}; check the path") from error
