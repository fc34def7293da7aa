"""A real `speakerver serve` process on a free loopback port, and what its clients send."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.sounds import clip


@dataclass
class Service:
    url: str
    token: str
    store: Path | str
    log: Path
    process: subprocess.Popen

    def client(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)


@contextmanager
def serving(store, log, *options):
    command = [sys.executable, "-m", "speakerver", "serve", "--port", "0", "--store", store, *map(str, options)]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            token, link = (process.stdout.readline().split()[-1] for _ in range(2))
            yield Service(link.partition("/#")[0], token, store, log, process)
        finally:
            process.terminate()


def upload(voice, *numbers):
    return [("audio", (f"{number}.ogg", clip(voice, number).read_bytes())) for number in numbers]
