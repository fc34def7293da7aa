"""Running a script's `main` as a command."""

import sys
from collections.abc import Callable

import typer

from speakerver import SpeakerverError


def run(main: Callable[..., None], help: str | None) -> None:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(help=help)(main)
    try:
        app()
    except SpeakerverError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
