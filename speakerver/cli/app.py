"""The commands."""

import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from speakerver import __version__
from speakerver.cli import options as o
from speakerver.cli.failures import status_of
from speakerver.cli.output import ERROR
from speakerver.errors import InputError, shortened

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
    return status_of(lambda: _parse_and_call(given, arguments), as_json="--json" in given)


def _parse_and_call(given: list[str], arguments: list[str] | None) -> int:
    try:
        status = _app(given)(arguments, prog_name="speakerver", standalone_mode=False) or 0
    except typer.TyperException as error:
        if "Usage:" not in error.format_message():
            raise InputError(f"{shortened(error.format_message().rstrip('.'))}; see --help") from None
        print(error.format_message(), file=sys.stderr)
        return ERROR
    if status == _INTERRUPTED:
        raise KeyboardInterrupt
    return int(status)
