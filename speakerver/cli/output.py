"""Printing results and progress."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from speakerver.cli.remedies import with_remedy
from speakerver.util.progress import Progress, silent

if TYPE_CHECKING:
    from speakerver.results import Enrollment, Verification

ERROR = 2
EXIT_STATUS = {"accept": 0, "reject": 1, "undecided": 3}


def printable(text: str) -> str:
    """Escape control characters, by which a file's name could break a line or command the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def show(result: dict[str, Any], lines: Iterable[str], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result), flush=True)
        return
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def verdict(result: Verification) -> str:
    speaker = f" {result.speaker}" if result.speaker else ""
    if result.score is None:
        return f"{result.decision}{speaker}: {with_remedy(result.reason, result.code)}"
    listed = f" ({result.watchlist})" if result.watchlist else ""
    scored = f"score {result.score:.2f}, threshold {result.threshold:.2f}"
    return f"{result.decision}{speaker} ({scored}): {result.reason}{listed}"


def enrollment_lines(result: Enrollment) -> list[str]:
    lines = [f"Enrolled {result.speaker} from {result.speech_seconds:.1f} s of speech."]
    for report in result.recordings:
        state = f"{report.speech_seconds:.1f} s" if report.used else "left out"
        lines.append(f"  {report.recording}: {'; '.join([state, *report.problems])}")
    if not result.more_speech_would_help:
        lines.append("That is enough speech.")
    if result.also_enrolled_as:
        lines.append(f"This voice seems to be enrolled already, as {', '.join(result.also_enrolled_as)}.")
    return lines + result.advice


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each stage, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    import rich.console
    import rich.markup
    import rich.progress

    tasks: dict[str, rich.progress.TaskID] = {}
    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bars:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(rich.markup.escape(printable(stage)))
            bars.update(tasks[stage], completed=done, total=total or None)

        yield update
