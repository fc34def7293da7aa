"""`evaluate` on ever longer lists of VoxCeleb1-E's shape."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from scripts.benchmarks import inputs
from scripts.benchmarks.timing import SPEAKERVER, Cost, run_process
from scripts.tables import print_table
from speakerver.util import files

VOXCELEB_E_CLIPS = 145_000


def long_lists(folder: Path, *, large: bool) -> None:
    rows = []
    for divisor in (100, 10, 1) if large else (100, 10):
        clips = VOXCELEB_E_CLIPS // divisor
        trials = inputs.pair_list(folder / str(clips), clips)
        evaluate = [*SPEAKERVER, "evaluate", "--trials", trials, "--background", files.BUNDLED_PACK]
        rows.append([f"{clips:,}", f"{4 * clips:,}", _cost([*evaluate, "--jobs", 2])])
    title = (
        "`evaluate` on pair lists of one-second clips, on two cores, with the peak memory of all its processes together"
    )
    print_table(title, ["Clips", "Trials", "Cost"], rows)


def _cost(command: list[object]) -> Cost:
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_process, command)
        while wait([running], timeout=0.5).not_done:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
    cost = running.result()
    return Cost(cost.seconds, max(cost.megabytes, peak / 2**20))
