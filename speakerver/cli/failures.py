"""How any failure becomes one line and exit status 2. Python's own status for a crash, 1, would read as a reject."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from speakerver.cli.output import ERROR, printable
from speakerver.cli.remedies import with_remedy
from speakerver.errors import SpeakerverError, shortened


def status_of(command: Callable[[], int], *, as_json: bool) -> int:
    try:
        return command()
    except SpeakerverError as error:
        code, message = error.code, with_remedy(str(error), error.code)
    except KeyboardInterrupt:
        code, message = "interrupted", "interrupted before the work was done"
    except SystemExit, BrokenPipeError:  # typer exits when its output is closed
        return ERROR
    except MemoryError:
        code, message = "error", "out of memory: use shorter recordings, or fewer --jobs"
    except OSError as error:
        code, message = "error", f"{shortened(str(error))}: check the path, the permissions and the free space"
    except Exception as error:
        if os.environ.get("SPEAKERVER_DEBUG"):
            raise
        advice = "run again with SPEAKERVER_DEBUG=1, and report the traceback"
        code, message = "error", f"unexpected {shortened(repr(error))}: {advice}"
    print(f"speakerver: error: {printable(message)}", file=sys.stderr)
    if as_json:
        with suppress(OSError):
            print(json.dumps({"error": message, "code": code}), flush=True)
    return ERROR
