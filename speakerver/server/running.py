"""Running the application under uvicorn."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import uvicorn

from speakerver.errors import InputError
from speakerver.mlp import trainer
from speakerver.server.app import create_app
from speakerver.server.routes import decision_log
from speakerver.util.arrays import SAMPLE_RATE
from speakerver.verifier import Verifier


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """Yield the bound socket and its URL. Binding before uvicorn starts makes a taken port a plain error."""
    is_ipv6 = ":" in host
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host} port {port}: {error.strerror}; choose another --port or --host"
        ) from error
    with bound:
        # Without this, each reply on a kept connection waits 40 ms for the client's delayed acknowledgement.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield bound, f"http://{f'[{host}]' if is_ipv6 else host}:{bound.getsockname()[1]}"


def warm_up(verifier: Verifier) -> None:
    """Load what the first request would wait for, and find a damaged store now."""
    verifier.pack().listener.hear((np.zeros(SAMPLE_RATE), SAMPLE_RATE))
    trainer.load_kernel()


def run(verifier: Verifier, token: str, bound: socket.socket) -> None:
    decision_log.addHandler(logging.StreamHandler())
    decision_log.setLevel(logging.INFO)
    uvicorn.Server(uvicorn.Config(create_app(verifier, token), log_level="warning", server_header=False)).run([bound])
