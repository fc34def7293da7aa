"""Two servers on one PostgreSQL under mixed load, while one is killed and then the database crashes."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from scripts.benchmarks.database import running_database
from scripts.benchmarks.timing import serving
from scripts.tables import print_table
from speakerver import Verifier
from speakerver.audio import recording
from speakerver.engine.prompts.takes import ORDERS
from speakerver.util import files

CLIENTS = 32

_DEMO = files.CORPORA / "demo"
_DOWN_SECONDS = 10
_OTHER_ROUTES = (
    *("GET speakers?limit=50", "GET speakers/owner", "GET audit?limit=50", "GET keys", "GET policy", "POST purge"),
    *("POST upgrade", "POST unlock", "POST speakers/owner/unlock", "POST speakers/digits/challenge"),
    *("POST embed", "POST group", "POST diarize", "POST speakers/owner/find"),
)


class _UnansweredError(Exception):
    """The change may or may not have landed."""


@dataclass
class _Client:
    number: int
    servers: list[httpx.Client]
    enrolled: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    replies: list[tuple[float, float, int]] = field(default_factory=list)
    """When each request began and ended, and its status."""
    wrong: int = 0

    def work(self, end: float) -> None:
        rng, turn = np.random.default_rng(self.number), 0
        steps = (self._enroll, self._enroll, self._remove, self._claim, self._claim, self._stream, self._other)
        while time.monotonic() < end:
            try:
                steps[rng.integers(len(steps))](f"{self.number}-{(turn := turn + 1)}", rng)
            except _UnansweredError:
                time.sleep(0.2)

    def _send(self, route: str, rng: np.random.Generator, *clips: str) -> Any:
        (method, path), started = route.split(), time.monotonic()
        uploads = [("audio", (_DEMO / f"{clip}.ogg").read_bytes()) for clip in clips]
        try:
            reply = self.servers[rng.integers(len(self.servers))].request(method, f"/v1/{path}", files=uploads or None)
        except httpx.TransportError:
            raise _UnansweredError from None
        self.replies.append((started, time.monotonic(), reply.status_code))
        if reply.status_code != 200:
            raise _UnansweredError
        return reply.json()

    def _enroll(self, name: str, rng: np.random.Generator) -> None:
        self._send(f"PUT speakers/{name}", rng, "bob/1")
        self.enrolled.add(name)

    def _remove(self, _: str, rng: np.random.Generator) -> None:
        if self.enrolled:
            name = self.enrolled.pop()
            self._send(f"DELETE speakers/{name}" if rng.random() < 0.5 else f"POST speakers/{name}/opt-out", rng)
            self.removed.add(name)

    def _claim(self, client: str, rng: np.random.Generator) -> None:
        voice, route = rng.choice(["alice", "carol"]), rng.choice(["speakers/owner/verify", "identify", "compare"])
        clips = [f"{voice}/4", "alice/1"] if route == "compare" else [f"{voice}/4"]
        # The threshold of `identify` rises as the clients enroll, and at this rate it stays under the owner's score.
        result = self._send(f"POST {route}?client={client}&far={0.5 if route == 'identify' else 0.01}", rng, *clips)
        self.wrong += (result["decision"] == "accept") != (voice == "alice")

    def _stream(self, client: str, rng: np.random.Generator) -> None:
        ticket = self._send(f"POST speakers/owner/streams?rate=16000&encoding=f32le&client={client}", rng)
        with suppress(OSError, WebSocketException), connect(ticket["url"], proxy=None) as socket:
            socket.send(recording.load(_DEMO / "alice" / "4.ogg").channels.tobytes())
            socket.recv(60)
        self.wrong += self._send(f"GET streams/{ticket['id']}", rng)["decision"] == "reject"

    def _other(self, _: str, rng: np.random.Generator) -> None:
        route = str(rng.choice(_OTHER_ROUTES))
        self._send(route, rng, *(["bob/4"] if route in _OTHER_ROUTES[-4:] else []))


def survive(seconds: float) -> None:
    with running_database() as database, Verifier(database.url, background=files.BUNDLED_PACK) as verifier:
        verifier.enroll("owner", [_DEMO / "alice" / f"{number}.ogg" for number in (1, 2, 3)])
        verifier.enroll("digits", [files.CORPORA / "digits" / f"{digits}.ogg" for digits in ORDERS], digits=ORDERS)
        with (
            serving(database.url) as (first, victim),
            serving(database.url) as (second, _),
            ThreadPoolExecutor(CLIENTS) as threads,
        ):
            servers, end = [first, second], time.monotonic() + seconds
            clients = [_Client(number, servers) for number in range(CLIENTS)]
            working = [threads.submit(client.work, end) for client in clients]
            time.sleep(seconds / 3)
            os.kill(victim, signal.SIGKILL)
            servers[0] = second
            time.sleep(seconds / 3)
            database.crash()
            down = time.monotonic()
            time.sleep(_DOWN_SECONDS)
            restarting = time.monotonic()
            database.start()
            up = time.monotonic()
            for one in working:
                one.result()
        names = {speaker.name for speaker in verifier.list()}

    replies = [reply for client in clients for reply in client.replies]
    rows: list[list[object]] = [
        ["Replies, by status", dict(Counter(status for _, _, status in replies))],
        ["Acknowledged changes", sum(len(client.enrolled) + 2 * len(client.removed) for client in clients)],
        ["Of those, lost", sum(len(client.enrolled - names) + len(client.removed & names) for client in clients)],
        ["Wrong decisions", sum(client.wrong for client in clients)],
        [
            "Statuses while the database was down",
            dict(Counter(s for a, b, s in replies if down < a and b < restarting)),
        ],
        ["Seconds from its return to a 200", f"{min(b for _, b, s in replies if s == 200 and b > up) - up:.2f}"],
        ["Statuses of 500 or more after that", sum(s >= 500 for a, _, s in replies if a > up)],
    ]
    print_table(f"{CLIENTS} clients for {seconds:.0f} s", ["", ""], rows)
