"""`verify` and `enroll` themselves. Their plain forms skip typer, whose start would take a quarter of their time."""

import os
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from speakerver.cli.failures import status_of
from speakerver.cli.inputs import recording, using
from speakerver.cli.output import EXIT_STATUS, enrollment_lines, show, verdict
from speakerver.errors import InputError, shortened
from speakerver.util.files import has_audio_suffix


def verify_claim(name: str, audio: str, store: str | None, as_json: bool, **options: Any) -> int:
    with using(store) as verifier:
        result = verifier.verify(name, recording(audio), **options)
    show(asdict(result), [verdict(result)], as_json=as_json)
    return EXIT_STATUS[result.decision]


def enroll_speaker(
    name: str, audio: list[str], store: str | None, as_json: bool, background: Path | None = None, **options: Any
) -> int:
    if has_audio_suffix(name) and os.path.isfile(name):
        raise InputError(f"{shortened(name)} is a recording: give the speaker's name first")
    with using(store, background=background, may_be_new=True) as verifier:
        result = verifier.enroll(name, map(recording, audio), **options)
    show(asdict(result), enrollment_lines(result), as_json=as_json)
    return 0


def plain_command(arguments: list[str]) -> Callable[[], int] | None:
    """Take `--store`, `--json`, and `--add` or `--replace` for `enroll`. Anything else is for typer."""
    words, store = list(arguments), None
    if "--store" in words[:-1]:
        store = words.pop(words.index("--store") + 1)
        words.remove("--store")
    flags = {word for word in words if word.startswith("-")}
    as_json = "--json" in flags
    match [word for word in words if word not in flags]:
        case ["verify", name, audio] if flags <= {"--json"}:
            command = partial(verify_claim, name, audio, store, as_json)
        case ["enroll", name, *files] if files and flags <= {"--json", "--add", "--replace"}:
            add, replace = "--add" in flags, "--replace" in flags
            command = partial(enroll_speaker, name, files, store, as_json, add=add, replace=replace)
        case _:
            return None
    return partial(status_of, command, as_json=as_json)
