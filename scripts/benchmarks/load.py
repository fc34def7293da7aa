"""Many clients at once, and many speakers in one store."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scripts.benchmarks.inputs import Recordings
from scripts.benchmarks.interfaces import send
from scripts.benchmarks.timing import SPEAKERVER, milliseconds, run_process, serving
from scripts.tables import print_table
from speakerver import Verifier
from speakerver.store.sqlite import Store
from speakerver.util import files

CLIENTS, VOICEPRINTS = 32, 10_000


def many_clients(folder: Path, audio: Recordings, seconds: float) -> None:
    verifier = Verifier(folder / "load.db", background=files.BUNDLED_PACK)
    verifier.enroll("someone", audio.enroll)
    expected = verifier.verify("someone", audio.short).score
    with serving(folder / "load.db") as (client, server), ThreadPoolExecutor(CLIENTS) as threads:
        client.get("/health")
        end = time.monotonic() + seconds

        def keep_claiming() -> list[float]:
            waits = []
            while (started := time.monotonic()) < end:
                if send(client, "POST", "speakers/someone/verify", [audio.short]).json()["score"] != expected:
                    raise RuntimeError("the server's score differs from the verifier's")
                waits.append(1000 * (time.monotonic() - started))
            return waits

        futures, memory = [threads.submit(keep_claiming) for _ in range(CLIENTS)], []
        for _ in range(4):
            time.sleep(seconds / 4)
            memory.append(f"{int(Path(f'/proc/{server}/statm').read_text().split()[1]) / 256:.0f}")
        waits = np.concatenate([future.result() for future in futures])
    row = [f"{len(waits) / seconds:.0f}", *(f"{ms:.0f}" for ms in np.percentile(waits, [50, 99])), ", ".join(memory)]
    title = f"{CLIENTS} clients for {seconds:.0f} s on the server's own cores; no error and no differing score"
    print_table(title, ["Requests a second", "Median ms", "p99 ms", "Server's MB by quarter"], [row])


def many_speakers(folder: Path, audio: Recordings) -> None:
    path, rows = folder / "many.db", []
    verifier = Verifier(path, background=files.BUNDLED_PACK)
    verifier.enroll("0", audio.enroll)
    for count in (1, VOICEPRINTS):
        with Store(path).writing() as store:
            entry = store.get("0")
            for number in range(1, count):
                store.put(replace(entry, name=str(number)))
        warm = milliseconds(partial(verifier.identify, audio.short), 21)
        rows.append(
            [count, f"{warm:.1f}", run_process([*SPEAKERVER, "identify", audio.short, "--store", path], repeats=3)]
        )
    print_table("`identify` of 3 s, among copies of one voiceprint", ["Voiceprints", "Warm ms", "Command line"], rows)
