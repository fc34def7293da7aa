"""Measure a pack on the real speech in ../shared, by real decisions. The channels' copies need the ffmpeg program.

python -m scripts.measure_accuracy [PACK] [--only PART]...
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scripts.measurements import calls, digits, error_rates, false_accepts, histories, meetings, streams
from scripts.measurements.stores import remember_network_outputs
from scripts.running import run
from speakerver.util import files

PARTS = {
    "error-rates": error_rates.measure,
    "false-accepts": false_accepts.measure,
    "calls": calls.measure,
    "meetings": meetings.measure,
    "streams": streams.measure,
    "digits": digits.measure,
    "histories": histories.measure,
}
Part = StrEnum("Part", list(PARTS))  # type: ignore[misc]


def main(
    pack: Annotated[Path, Argument()] = files.BUNDLED_PACK,
    only: Annotated[list[Part] | None, Option(help="Run just these parts.")] = None,
) -> None:
    remember_network_outputs()
    for part in only or PARTS:
        PARTS[part](pack)


if __name__ == "__main__":
    run(main, __doc__)
