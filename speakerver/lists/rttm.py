"""RTTM, NIST's format for who spoke when."""

import re
from collections.abc import Iterable
from pathlib import Path

from speakerver.results import Turn
from speakerver.util import outputs


def write_rttm(path: Path, recording: str, turns: Iterable[Turn]) -> None:
    spans = ((f"{turn.start:.2f} {turn.end - turn.start:.2f}", _field(label(turn))) for turn in turns)
    lines = (f"SPEAKER {_field(recording)} 1 {span} <NA> <NA> {voice} <NA> <NA>\n" for span, voice in spans)
    with outputs.writing(path) as file:
        file.write("".join(lines).encode(errors="backslashreplace"))


def label(turn: Turn) -> str:
    return turn.speaker or f"voice-{turn.voice}"


def _field(text: str) -> str:
    """Its fields are apart by spaces, and it has no quoting."""
    return re.sub(r"\s", "_", text)
