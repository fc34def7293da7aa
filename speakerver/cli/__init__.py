"""The command line: parse, call, print."""

import gc
import os
import sys
from collections.abc import Callable


def main() -> None:
    # The matrices here are small: more threads only slow NumPy's start and compete with the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage, and collecting at exit frees nothing that the system would not.
    gc.disable()
    try:
        run = _command()
    except ImportError as error:
        print(f"speakerver: error: {error}: install speakerver again", file=sys.stderr)
        sys.exit(2)  # Python's own status, 1, would read as a reject

    gc.freeze()
    gc.enable()  # only the collector frees PyAV's decoders
    status = run()
    gc.freeze()
    sys.exit(status)


def _command() -> Callable[[], int]:
    if sys.platform != "win32" and {"verify", "enroll"} & set(sys.argv):  # there, typer expands wildcards
        from speakerver.cli.plain import plain_command

        if command := plain_command(sys.argv[1:]):
            # Taking the modules apart would add a twentieth to its time, and it has flushed its output.
            return lambda: os._exit(command())
    from speakerver.cli.app import run

    return run
