"""Running the application under uvicorn, in one process or several."""

import gc
import json
import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI

from speakerver.audio.speech import Speech
from speakerver.errors import InputError, shortened
from speakerver.mlp import trainer
from speakerver.server.app import create_app
from speakerver.server.live import MAX_MESSAGE_BYTES
from speakerver.server.monitoring import SHARED_FOLDER, decision_log
from speakerver.util.arrays import SAMPLE_RATE
from speakerver.util.workers import cores
from speakerver.verifier import Verifier

_WORKER_SETTINGS = "SPEAKERVER_WORKER"
_UVICORN: dict[str, Any] = {
    "log_level": "warning",
    "server_header": False,
    "timeout_graceful_shutdown": 15,
    "ws_max_size": MAX_MESSAGE_BYTES,
    # Audio hardly compresses, and each compressor holds memory.
    "ws_per_message_deflate": False,
}


@dataclass(frozen=True)
class _Settings:
    store: str | None
    background: str | None
    token: str
    learn: bool
    threads: int

    def verifier(self) -> Verifier:
        """Load what the first request would wait for, and find a damaged store now."""
        verifier = Verifier(self.store, background=self.background)
        front_end = verifier.pack().front_end
        hiss = Speech.find(front_end.detector, np.random.default_rng(0).random(SAMPLE_RATE, np.float32))
        front_end.segments(hiss.only(np.arange(len(hiss.power))))
        return verifier

    def app(self) -> FastAPI:
        decision_log.addHandler(logging.StreamHandler())
        decision_log.setLevel(logging.INFO)
        verifier = self.verifier()
        trainer.load_kernel()
        app = create_app(verifier, self.token, learn=self.learn, threads=self.threads)
        gc.freeze()  # or each full collection walks all that was loaded, and holds up every request
        return app


def serve(
    host: str,
    port: int,
    workers: int,
    *,
    store: str | None,
    background: Path | None,
    learn: bool,
    announce: Callable[[str], None],
) -> None:
    given = os.environ.get("SPEAKERVER_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(24)
    settings = _Settings(
        store, str(background) if background else None, token, learn, threads=max(2, cores() // workers)
    )
    with _listening(host, port) as (bound, address):
        # A fragment stays in the browser, so the token in this link reaches no log.
        greeting = f"Serving on {address}/" if given else f"Token: {token}\nServing on {address}/#token={token}"
        if workers == 1:
            app = settings.app()
            announce(greeting)
            uvicorn.Server(uvicorn.Config(app, **_UVICORN)).run([bound])
            return
        settings.verifier().close()
        with tempfile.TemporaryDirectory(prefix="speakerver-") as counts:
            os.environ.update({_WORKER_SETTINGS: json.dumps(asdict(settings)), SHARED_FOLDER: counts})
            announce(greeting)
            uvicorn.run(f"{__name__}:worker_app", factory=True, workers=workers, fd=bound.fileno(), **_UVICORN)


def worker_app() -> FastAPI:
    return _Settings(**json.loads(os.environ[_WORKER_SETTINGS])).app()


@contextmanager
def _listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """Yield the bound socket and its URL. Binding before uvicorn starts makes a taken port a plain error."""
    is_ipv6 = ":" in host
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=2048)
    except OSError as error:
        problem = f"cannot listen on {shortened(host)} port {port}: {shortened(str(error.strerror))}"
        raise InputError(f"{problem}; choose another", "cannot_listen") from error
    with bound:
        # Without this, each reply on a kept connection waits 40 ms for the client's delayed acknowledgement.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield bound, f"http://{f'[{host}]' if is_ipv6 else host}:{bound.getsockname()[1]}"
