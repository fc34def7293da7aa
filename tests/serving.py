"""A real `speakerver serve` process on a free loopback port."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Service:
    url: str
    token: str
    store: Path
    log: Path


@contextmanager
def serving(store):
    log = store.with_suffix(".log")
    command = [sys.executable, "-m", "speakerver", "serve", "--port", "0", "--store", store]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            token, link = (process.stdout.readline().split()[-1] for _ in range(2))
            yield Service(link.partition("/#")[0], token, store, log)
        finally:
            process.terminate()
