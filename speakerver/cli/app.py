"""The commands, and how any failure becomes one line and exit status 2."""

import json
import os
import sys
from pathlib import Path

import click

from speakerver import __version__
from speakerver.cli import demo, evaluation, options, packs, serve, speakers
from speakerver.cli.output import ERROR, printable
from speakerver.errors import SpeakerverError

_COMMANDS = [
    *(speakers.enroll, speakers.verify, speakers.identify, speakers.list_, speakers.remove),
    *(speakers.export, speakers.import_, evaluation.evaluate, evaluation.metrics),
    *(packs.background_group, packs.calibrate, packs.setup, serve.serve, demo.demo),
]


@click.group(commands=_COMMANDS, context_settings={"max_content_width": 110})
@click.version_option(__version__, message="speakerver %(version)s")
@options.together(options.store, options.as_json)
@click.pass_context
def app(context: click.Context, store: Path | None, as_json: bool) -> None:
    """Speaker verification with a false-accept rate that you choose.

    Exit status: 0 accept or done, 1 reject or no match, 2 error, 3 undecided.

    Example: speakerver demo
    """
    # Given before the command's name, these two become its defaults.
    given = {"as_json": as_json, "store": store}
    context.default_map = {str(context.invoked_subcommand): {**given, "build": given}}


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    try:
        return int(app(arguments, prog_name="speakerver", standalone_mode=False) or 0)
    except SpeakerverError as error:
        message = str(error)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return ERROR
    except SystemExit:  # click exits with 1, which would read as a reject, when its output is closed
        return ERROR
    except click.Abort:
        message = "interrupted before the work was done"
    except click.ClickException as error:
        message = f"{error.format_message().rstrip('.')}; see --help"
    except MemoryError:
        message = "out of memory: use shorter recordings, or fewer --jobs"
    except OSError as error:
        message = f"{error}: check the path, the permissions and the free space"
    except Exception as error:
        # Python's own status for a crash is 1, which here would read as a reject.
        if os.environ.get("SPEAKERVER_DEBUG"):
            raise
        message = f"unexpected {error!r}: run again with SPEAKERVER_DEBUG=1, and report the traceback"
    print(f"speakerver: error: {printable(message)}", file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    return ERROR
