"""The commands that work on a store."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

from click import argument, command, option

from speakerver.audio.decoding import Recording
from speakerver.cli import options as o
from speakerver.cli.output import EXIT_STATUS, aligned, show
from speakerver.errors import InputError
from speakerver.lists.folders import has_audio_suffix
from speakerver.results import Verification
from speakerver.scoring.options import TrainingKeywords
from speakerver.verifier import Verifier


@command()
@argument("name")
@argument("audio", nargs=-1, required=True)
@option("--add", is_flag=True, help="Extend an existing voiceprint.")
@option("--replace", is_flag=True, help="Overwrite an existing voiceprint.")
@option("--same-person", is_flag=True, help="Take the recordings even if they sound like different people.")
@o.together(o.background, o.channel, o.training, o.store, o.as_json)
def enroll(
    name: str,
    audio: tuple[str, ...],
    add: bool,
    replace: bool,
    same_person: bool,
    background: Path | None,
    channel: int | None,
    store: Path | None,
    as_json: bool,
    **training: Unpack[TrainingKeywords],
) -> None:
    """Make a voiceprint from a few recordings.

    AUDIO is a file in any format, or - for standard input.

    Example: speakerver enroll alice one.wav two.m4a three.mp3
    """
    if has_audio_suffix(name) and os.path.isfile(name):
        raise InputError(f"{name} is a recording: give the speaker's name first")
    verifier = Verifier(store, background=background)
    result = verifier.enroll(
        name, map(_recording, audio), add=add, replace=replace, same_person=same_person, channel=channel, **training
    )
    lines = [f"Enrolled {result.speaker} from {result.speech_seconds:.1f} s of speech."]
    for report in result.recordings:
        state = f"{report.speech_seconds:.1f} s" if report.used else "left out"
        lines.append(f"  {report.recording}: {'; '.join([state, *report.problems])}")
    show(asdict(result), lines + (result.advice or ["That is enough speech."]), as_json=as_json)


@command()
@argument("name")
@argument("audio")
@o.together(o.far, o.channel, o.store, o.as_json)
def verify(name: str, audio: str, far: float, channel: int | None, store: Path | None, as_json: bool) -> int:
    """Check that a recording is of NAME.

    AUDIO is a file in any format, or - for standard input. Exit status: 0 accept, 1 reject, 2 error, 3 undecided.

    Example: speakerver verify alice claim.wav --far 0.001
    """
    result = Verifier(store).verify(name, _recording(audio), far=far, channel=channel)
    show(asdict(result), [_verdict(result)], as_json=as_json)
    return EXIT_STATUS[result.decision]


@command()
@argument("audio")
@o.together(o.far, o.channel, o.store, o.as_json)
def identify(audio: str, far: float, channel: int | None, store: Path | None, as_json: bool) -> int:
    """Find who speaks in a recording, if anyone.

    --far is the chance that a stranger is taken for anyone. Exit status: 0 match, 1 no match, 2 error, 3 undecided.

    Example: speakerver identify caller.wav
    """
    result = Verifier(store).identify(_recording(audio), far=far, channel=channel)
    runners_up = [f"  runner-up: {candidate.speaker} (score {candidate.score:.2f})" for candidate in result.runners_up]
    show(asdict(result), [_verdict(result), *runners_up], as_json=as_json)
    return EXIT_STATUS[result.decision]


@command("list")
@o.together(o.store, o.as_json)
def list_(store: Path | None, as_json: bool) -> None:
    """List the enrolled speakers.

    Example: speakerver list --json
    """
    speakers = Verifier(store).list()
    rows = [[s.name, f"{s.speech_seconds:.1f} s", str(s.recordings), s.enrolled_at] for s in speakers]
    lines = aligned([["Name", "Speech", "Recordings", "Enrolled"], *rows]) if rows else ["Nobody is enrolled."]
    show({"speakers": [asdict(speaker) for speaker in speakers]}, lines, as_json=as_json)


@command()
@argument("name")
@o.together(o.store, o.as_json)
def remove(name: str, store: Path | None, as_json: bool) -> None:
    """Delete a speaker and every trace of them.

    Example: speakerver remove alice
    """
    Verifier(store).remove(name)
    show({"removed": name}, [f"Removed {name}."], as_json=as_json)


@command()
@argument("file", type=o.PATH)
@argument("names", nargs=-1)
@o.together(o.store, o.as_json)
def export(file: Path, names: tuple[str, ...], store: Path | None, as_json: bool) -> None:
    """Copy all speakers, or NAMES, to a new file.

    Example: speakerver export team.db alice bob
    """
    copied = Verifier(store).export(file, names or None)
    show({"exported": copied}, [f"Speakers exported to {file}: {len(copied)}"], as_json=as_json)


@command("import")
@argument("file", type=o.PATH)
@argument("names", nargs=-1)
@option("--replace", is_flag=True, help="Overwrite speakers of the same names.")
@o.together(o.store, o.as_json)
def import_(file: Path, names: tuple[str, ...], replace: bool, store: Path | None, as_json: bool) -> None:
    """Copy all speakers, or NAMES, from an export.

    Example: speakerver import team.db
    """
    copied = Verifier(store).import_(file, names or None, replace=replace)
    show({"imported": copied}, [f"Speakers imported from {file}: {len(copied)}"], as_json=as_json)


def _recording(given: str) -> Recording:
    if given != "-":
        return given
    if sys.stdin.isatty():
        raise InputError("- reads a recording from standard input, which is a terminal: pipe one in")
    return sys.stdin.buffer


def _verdict(result: Verification) -> str:
    scored = "" if result.score is None else f" (score {result.score:.2f}, threshold {result.threshold:.2f})"
    return f"{result.decision}{f' {result.speaker}' if result.speaker else ''}{scored}: {result.reason}"
