"""A first look, which runs the real commands on synthetic speech."""

import contextlib
import io
import json
import re
import shlex
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from speakerver.cli import options as o
from speakerver.cli.app import run
from speakerver.engine.prompts.takes import ORDERS
from speakerver.errors import SpeakerverError
from speakerver.util import files


@dataclass
class _Session:
    store: Path
    as_json: bool
    transcript: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)

    def run(self, *arguments: str, expected: int = 0) -> str:
        unseen = ["--store", str(self.store)]
        unseen += ["--background", str(files.BUNDLED_PACK)] if arguments[0] == "enroll" else []
        unseen += ["--json"] if self.as_json else []
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = run([*arguments, *unseen])
        command = shlex.join(["speakerver", *arguments])
        if status != expected:
            raise SpeakerverError(f"{command} ended with status {status}, not {expected}: install speakerver again")
        self.transcript.append(f"$ {command}\n{output.getvalue()}")
        if self.as_json:
            self.steps.append({"command": command, "result": json.loads(output.getvalue())})
        return output.getvalue()

    def challenge(self, name: str) -> str:
        return re.findall("[0-9a-f]{32}", self.run("challenge", name))[0]


def demo(as_json: o.AsJson = False) -> None:
    """Enroll, accept, reject and foil a replay, on synthetic speech.

    It runs offline, in a temporary store.

    Example: speakerver demo
    """
    clips = files.CORPORA / "demo"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(clips):
        session = _Session(Path(folder, "demo.db"), as_json)
        session.transcript.append(f"These clips are synthetic speech, made with Piper voices. They are in {clips}\n")
        session.run("enroll", "alice", "alice/1.ogg", "alice/2.ogg", "alice/3.ogg")
        session.run("verify", "alice", "alice/4.ogg")
        session.run("verify", "alice", "carol/4.ogg", expected=1)

        session.transcript.append(
            "Whoever has a recording of alice could play it. With digits, that no longer works.\n"
        )
        takes = [f"../digits/{digits}.ogg" for digits in ORDERS]
        session.run("enroll", "bob", *takes, "--digits", ",".join(ORDERS))
        session.run("verify", "bob", takes[0], "--challenge", session.challenge("bob"), expected=1)
    session.transcript.append("The temporary store is gone. Try the same commands on your own recordings.")
    print(json.dumps({"speech": "synthetic", "steps": session.steps}) if as_json else "\n".join(session.transcript))
