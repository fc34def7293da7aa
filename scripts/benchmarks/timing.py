"""Timing calls and whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

SPEAKERVER = [sys.executable, "-m", "speakerver"]
# Every contender gets one thread for its arithmetic, and may keep compiled bytecode as an installed package does.
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run_process(command: Sequence[object], **environment: str) -> Cost:
    """Return the cost from start to exit, with the largest process's memory. A reject is a result too."""
    measured = [sys.executable, "-c", _MEASURER, *map(str, command)]
    done = subprocess.run(measured, capture_output=True, text=True, check=True, env=ENVIRONMENT | environment)
    status, seconds, megabytes = map(float, done.stdout.split())
    if status not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return Cost(seconds, megabytes)


def run_by_turns(commands: Sequence[Sequence[object]], repeats: int) -> list[Cost]:
    """Return each one's median cost. They take turns, because a shared machine's speed drifts."""
    costs = np.median([[run_process(command) for command in commands] for _ in range(repeats)], axis=0)
    return [Cost(*cost) for cost in costs]


def call_by_turns(calls: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """Return each one's median warm time, in milliseconds."""
    rounds = [[milliseconds(call, 1) for call in calls] for _ in range(repeats)]
    return list(np.median(rounds, axis=0))


def milliseconds(call: Callable[[], object], repeats: int) -> float:
    """Return the median time of a warm call or, with no repeats, the time of the first."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[1:] or times)


@contextmanager
def serving(store: Path | str, *options: str) -> Iterator[tuple[httpx.Client, int]]:
    """Yield a client of a real server on loopback, and the server's process id."""
    token = os.urandom(16).hex()
    command = [*SPEAKERVER, "serve", "--port", "0", "--store", str(store), *options]
    environment = ENVIRONMENT | {"SPEAKERVER_TOKEN": token}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment
    ) as server:
        try:
            assert server.stdout
            url, limits = server.stdout.readline().split()[-1], httpx.Limits(max_keepalive_connections=64)
            with httpx.Client(
                base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, limits=limits, trust_env=False
            ) as client:
                yield client, server.pid
        finally:
            server.terminate()
