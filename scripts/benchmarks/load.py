"""Many clients at once, both kinds of store, and many speakers in one."""

import http.client
import itertools
import json
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from scripts.benchmarks import peers
from scripts.benchmarks.database import running_database
from scripts.benchmarks.inputs import Recordings
from scripts.benchmarks.interfaces import send
from scripts.benchmarks.timing import SPEAKERVER, call_by_turns, milliseconds, run_by_turns, serving
from scripts.suites import CAMPPLUS
from scripts.tables import print_table
from speakerver import UnknownSpeakerError, Verifier
from speakerver.scoring.profiles import Profiles
from speakerver.scoring.voiceprint import Model
from speakerver.util import files
from speakerver.util.arrays import unit_length

CLIENTS, SECONDS, VOICEPRINTS = 32, 15, 100_000

_VERIFY = "speakers/someone/verify"


def two_workers(folder: Path, audio: Recordings) -> None:
    verifier = _with_someone(folder / "load.db", audio)
    expected = verifier.verify("someone", audio.short).score
    with serving(folder / "load.db", "--workers", "2") as (client, _), ThreadPoolExecutor(CLIENTS) as threads:
        request = client.build_request("POST", f"/v1/{_VERIFY}", files=[("audio", audio.short.read_bytes())])
        request.read()
        for seconds in (3, SECONDS):  # the first round waits for the workers to start
            clients = [threads.submit(_keep_claiming, request, expected, seconds) for _ in range(CLIENTS)]
            waits = np.concatenate([one.result() for one in clients])
    with ProcessPoolExecutor(2) as processes:
        bare = sum(processes.map(_bare_rate, [audio.short] * 2))
    rows = [
        [
            "speakerver, two workers",
            f"{len(waits) / SECONDS:.0f}",
            *(f"{ms:.0f}" for ms in np.percentile(waits, [50, 99])),
        ],
        ["Two bare CAM++ scripts, embedding only", f"{bare:.0f}", "", ""],
    ]
    title = f"`verify` of 3 s, {CLIENTS} clients on the same two cores; no error and no differing score"
    print_table(title, ["", "A second", "Median ms", "p99 ms"], rows)


def both_stores(folder: Path, audio: Recordings) -> None:
    with running_database() as database, ExitStack() as servers:
        calls = []
        for store in (str(folder / "both.db"), database.url):
            _with_someone(store, audio).close()
            client, _ = servers.enter_context(serving(store))
            calls.append(partial(send, client, "POST", _VERIFY, audio.short))
        row = [f"{ms:.1f}" for ms in call_by_turns(calls, 101)]
    print_table("A warm `verify` over HTTP, with its audit event on disk, in ms", ["SQLite", "PostgreSQL"], [row])


def many_speakers(folder: Path, audio: Recordings) -> None:
    counts, names = (10, VOICEPRINTS), map("new {}".format, itertools.count())
    paths = [folder / f"{count}.db" for count in counts]
    verifiers = [_with_someone(path, audio) for path in paths]
    for verifier, count in zip(verifiers, counts, strict=True):
        _add_random_voiceprints(verifier, range(1, count))

    def unknown(verifier: Verifier) -> None:
        with suppress(UnknownSpeakerError):
            verifier.verify("nobody", audio.short)

    def enroll_and_identify(verifier: Verifier) -> None:
        verifier.enroll(next(names), audio.enroll)
        verifier.identify(audio.short)

    calls: dict[str, Callable[[Verifier], object]] = {
        "`verify`": lambda verifier: verifier.verify("someone", audio.short),
        "An unknown name": unknown,
        "`identify`": lambda verifier: verifier.identify(audio.short),
        "`enroll`, then `identify`": enroll_and_identify,
    }
    commands = run_by_turns([[*SPEAKERVER, "identify", audio.short, "--store", path] for path in paths], 3)
    rows: list[list[object]] = [
        [name, *(f"{ms:.1f}" for ms in call_by_turns([partial(call, verifier) for verifier in verifiers], 15))]
        for name, call in calls.items()
    ]
    rows.append(["`identify`, command", *commands])
    print_table("Among voiceprints with random embeddings, in warm ms", ["", *(f"{n:,}" for n in counts)], rows)


def _with_someone(store: Path | str, audio: Recordings) -> Verifier:
    verifier = Verifier(store, background=files.BUNDLED_PACK)
    verifier.enroll("someone", audio.enroll)
    return verifier


def _keep_claiming(request: httpx.Request, expected: float | None, seconds: float) -> list[float]:
    """The clients share the server's cores, so they are as light as can be."""
    waits, end = [], time.monotonic() + seconds
    with closing(http.client.HTTPConnection(request.url.host, request.url.port)) as connection:
        while (started := time.monotonic()) < end:
            connection.request("POST", request.url.path, request.content, dict(request.headers))
            if json.load(connection.getresponse())["score"] != expected:
                raise RuntimeError("the server's score differs from the verifier's")
            if time.monotonic() < end:
                waits.append(1000 * (time.monotonic() - started))
    return waits


def _bare_rate(path: Path) -> float:
    return 1000 / milliseconds(partial(peers.onnx_encoder(str(CAMPPLUS)), str(path)), 101)


def _add_random_voiceprints(verifier: Verifier, numbers: range) -> None:
    pack, rng = verifier.pack(), np.random.default_rng(numbers.start)
    with verifier.context.changing() as store:
        record = store.speakers.get("someone")
        stored = record.voiceprints[pack.id]
        model = Model.from_bytes(stored.model, pack.scorer.projection.size)
        for number in numbers:
            rows = model.profile.rows.copy()
            rows["embedding"] = unit_length(rng.standard_normal(rows["embedding"].shape))
            other = stored._replace(model=replace(model, profile=Profiles(rows)).to_bytes())
            store.speakers.put(replace(record, id=0, name=str(number), voiceprints={pack.id: other}))
