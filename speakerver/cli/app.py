"""The commands, and how any failure becomes one line and exit status 2."""

import json
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from speakerver import __version__
from speakerver.cli import options as o
from speakerver.cli.output import ERROR, printable
from speakerver.cli.remedies import with_remedy
from speakerver.errors import SpeakerverError, shortened

# Only the module of the command that runs is imported.
COMMANDS = {
    "speakers": ("enroll", "list", "show", "remove", "export", "import"),
    "claims": ("verify", "identify", "challenge", "listen"),
    "recordings": ("compare", "embed", "group"),
    "timelines": ("diarize", "find"),
    "lifecycle": ("upgrade", "opt-out", "policy", "purge"),
    "service": ("serve", "keys", "unlock", "audit"),
    "evaluation": ("evaluate", "metrics"),
    "packs": ("setup", "background", "calibrate"),
    "demo": ("demo",),
}
_INTERRUPTED = 130


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"speakerver {__version__}")
        raise typer.Exit


def _before_any_command(
    context: typer.Context,
    store: o.Store = None,
    as_json: o.AsJson = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Speaker verification with a false-accept rate that you choose.

    Exit status: 0 accept or done, 1 reject or no match, 2 error, 3 undecided.

    Example: speakerver demo
    """
    # Given before the command's name, these two become its defaults.
    given: dict[str, Any] = {"as_json": as_json, "store": store}
    context.default_map = {
        str(context.invoked_subcommand): given | dict.fromkeys(["build", "create", "list", "revoke"], given)
    }


def _app(arguments: list[str]) -> typer.Typer:
    module_of = {name: module for module, names in COMMANDS.items() for name in names}
    before = ["", *arguments]
    first = next(
        (word for word, last in zip(arguments, before, strict=False) if "-" not in word[:1] and last != "--store"), ""
    )
    app = o.group(_before_any_command.__doc__)
    app.callback()(_before_any_command)
    for name in [first] if first in module_of and "--help" not in arguments[:1] else module_of:
        module = import_module(f"speakerver.cli.{module_of[name]}")
        command = getattr(module, name.replace("-", "_"), None) or getattr(module, f"{name}_")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def run(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit status. Given none, typer reads them, and on Windows expands wildcards."""
    given = sys.argv[1:] if arguments is None else arguments
    try:
        status = _app(given)(arguments, prog_name="speakerver", standalone_mode=False) or 0
        if status != _INTERRUPTED:
            return int(status)
        code, message = "interrupted", "interrupted before the work was done"
    except SpeakerverError as error:
        code, message = error.code, with_remedy(str(error), error.code)
    except SystemExit:  # typer exits with 1, which would read as a reject, when its output is closed
        return ERROR
    except typer.TyperException as error:
        if "Usage:" in error.format_message():
            print(error.format_message(), file=sys.stderr)
            return ERROR
        code, message = "bad_input", f"{shortened(error.format_message().rstrip('.'))}; see --help"
    except MemoryError:
        code, message = "error", "out of memory: use shorter recordings, or fewer --jobs"
    except OSError as error:
        code, message = "error", f"{shortened(str(error))}: check the path, the permissions and the free space"
    except Exception as error:
        # Python's own status for a crash is 1, which here would read as a reject.
        if os.environ.get("SPEAKERVER_DEBUG"):
            raise
        advice = "run again with SPEAKERVER_DEBUG=1, and report the traceback"
        code, message = "error", f"unexpected {shortened(repr(error))}: {advice}"
    print(f"speakerver: error: {printable(message)}", file=sys.stderr)
    if "--json" in given:
        print(json.dumps({"error": message, "code": code}))
    return ERROR
