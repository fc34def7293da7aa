"""SpeechBrain's manifests: a CSV file of `ID,duration,wav,start,stop,spk_id`, in which start and stop count samples."""

import os
from pathlib import Path

from speakerver.errors import InputError, quoted
from speakerver.lists.clips import Clip
from speakerver.lists.tables import Table, read_rows, read_table, spelling

_NEEDED = ("id", "wav", "spkid")


def is_manifest(path: Path) -> bool:
    return set(_NEEDED) <= set(Table(path, [], [], read_rows(path, least_columns=3)[0]).headings)


def read(path: Path, audio_root: Path | None) -> tuple[dict[str, Clip], dict[str, list[str]]]:
    """Return each utterance's clip, and each speaker's utterances."""
    if not is_manifest(path):
        raise InputError(
            f"{path} is neither a folder nor a SpeechBrain manifest, which has the columns ID, wav and spk_id"
        )
    table = read_table(path, least_columns=3, is_value=str.isdecimal)
    clips: dict[str, Clip] = {}
    speakers: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for row, cells in enumerate(zip(*table.columns, strict=True)):
        entry = dict(zip(table.headings, cells, strict=True))
        if not all(entry[heading] for heading in _NEEDED):
            raise table.error(row, "the ID, the wav or the spk_id is empty; fill it in")
        if (earlier := spellings.setdefault(spelling(entry["spkid"]), entry["spkid"])) != entry["spkid"]:
            raise table.error(row, f"{quoted(entry['spkid'])} is spelt {quoted(earlier)} above; use one spelling")
        clip = Clip(_located(entry["wav"], audio_root or path.parent), *_span(table, row, entry), in_samples=True)
        if entry["id"] not in clips:
            speakers.setdefault(entry["spkid"], []).append(entry["id"])
        if clips.setdefault(entry["id"], clip) != clip:
            raise table.error(row, f"{quoted(entry['id'])} is listed twice; keep one")
    return clips, speakers


def _located(wav: str, root: Path) -> str:
    """A manifest may leave its audio's folder open, as `$data_root`."""
    beside = root / (wav.partition("/")[2] if wav.startswith("$") else wav)
    return os.path.abspath(beside if os.path.exists(beside) else wav)


def _span(table: Table, row: int, entry: dict[str, str]) -> tuple[float, float | None]:
    start, stop = (entry.get(heading, "").removesuffix(".0") or "0" for heading in ("start", "stop"))
    if not (start.isdecimal() and stop.isdecimal()) or int(stop) < int(start):
        raise table.error(row, "start and stop must be whole numbers of samples, in that order")
    # As in SpeechBrain, a stop that equals the start means the rest of the file.
    return int(start), int(stop) if stop != start else None
