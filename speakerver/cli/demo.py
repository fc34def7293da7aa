"""A first look, which runs the real commands on synthetic speech."""

import contextlib
import io
import json
import shlex
import tempfile
from pathlib import Path

import click

from speakerver.cli import options as o
from speakerver.errors import SpeakerverError
from speakerver.util import files

_STEPS = (
    (["enroll", "alice", "alice/1.ogg", "alice/2.ogg", "alice/3.ogg"], 0),
    (["verify", "alice", "alice/4.ogg"], 0),
    (["verify", "alice", "carol/4.ogg"], 1),
)


@click.command()
@o.as_json
@click.pass_context
def demo(context: click.Context, as_json: bool) -> None:
    """Enroll, accept and reject, on synthetic speech.

    It runs offline, in a temporary store.

    Example: speakerver demo
    """
    clips = files.CORPORA / "demo"
    transcript = [f"These clips are synthetic speech, made with Piper voices. They are in {clips}\n"]
    results = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(clips):
        for arguments, expected in _STEPS:
            unseen = ["--store", str(Path(folder, "demo.db"))] + ["--json"] * as_json
            unseen += ["--background", str(files.BUNDLED_PACK)] * (arguments[0] == "enroll")
            with contextlib.redirect_stdout(io.StringIO()) as output:
                status = context.find_root().command.main(arguments + unseen, standalone_mode=False) or 0
            command = shlex.join(["speakerver", *arguments])
            if status != expected:
                raise SpeakerverError(f"{command} ended with status {status}, not {expected}: install speakerver again")
            transcript.append(f"$ {command}\n{output.getvalue()}")
            if as_json:
                results.append({"command": command, "result": json.loads(output.getvalue())})
    transcript.append("The temporary store is gone. Try the same commands on your own recordings.")
    print(json.dumps({"speech": "synthetic", "steps": results}) if as_json else "\n".join(transcript))
