"""Many telephone streams in real time, on one server."""

import asyncio
import io
import json
import time
from pathlib import Path

import httpx
import numpy as np
import soundfile
import soxr
from websockets.asyncio.client import connect

from scripts.benchmarks.timing import serving
from scripts.measurements.readers import read_readers
from scripts.measurements.stores import recordings
from scripts.tables import print_table
from speakerver import Verifier
from speakerver.util import files
from speakerver.util.arrays import SAMPLE_RATE, Floats

STREAMS = (50, 75, 100, 150)

_CHUNK_BYTES, _CHUNK_SECONDS, _CALL_CHUNKS, _CALLS, _RAMP_SECONDS = 160, 0.02, 500, 3, 10


def many_streams(folder: Path) -> None:
    """Each line carries calls of 10 s, one after another. The clients run on the server's own cores."""
    readers, verifier = read_readers("g711"), Verifier(folder / "live.db", background=files.BUNDLED_PACK)
    for reader in readers:
        verifier.enroll(reader.name, recordings(reader.first.enrollment), same_person=True)
    calls = [_Call(verifier, reader.name, _as_mulaw(reader.later.speech)) for reader in readers]
    rows = []
    with serving(folder / "live.db", "--workers", "2") as (client, _):
        for streams in STREAMS:
            for reader in readers:
                verifier.unlock(reader.name)
            delays = 1000 * np.concatenate(_delays(client, [calls[line % len(calls)] for line in range(streams)]))
            rows.append([streams, len(delays), *(f"{ms:,.0f}" for ms in np.percentile(delays, [50, 99]))])
    header = ["Streams", "Results", "Median ms", "p99 ms"]
    print_table("From the chunk that changes a result to its message", header, rows)


def _delays(client: httpx.Client, lines: list[_Call]) -> list[list[float]]:
    def ticket(call: _Call, line: int) -> str:
        query = {"rate": "8000", "encoding": "mulaw", "client": str(line)}
        return str(client.post(f"/v1/speakers/{call.name}/streams", params=query).raise_for_status().json()["url"])

    async def play(line: int, urls: list[str]) -> list[float]:
        await asyncio.sleep(_RAMP_SECONDS * line / len(lines))
        return [delay for url in urls for delay in await lines[line].play(url)]

    async def play_all(urls: list[list[str]]) -> list[list[float]]:
        return await asyncio.gather(*map(play, range(len(lines)), urls, strict=True))

    return asyncio.run(play_all([[ticket(call, line) for _ in range(_CALLS)] for line, call in enumerate(lines)]))


class _Call:
    def __init__(self, verifier: Verifier, name: str, content: bytes) -> None:
        """A stream in this process tells which chunk brings which code."""
        stream, self.name, self._chunk_of = verifier.stream(name, 8000, "mulaw"), name, dict[str, int]()
        self._chunks = [content[n * _CHUNK_BYTES : (n + 1) * _CHUNK_BYTES] for n in range(_CALL_CHUNKS)]
        for number, chunk in enumerate(self._chunks):
            self._chunk_of.setdefault(stream.feed(chunk).code, number)
            if stream.is_over:
                del self._chunks[number + 1 :]

    async def play(self, url: str) -> list[float]:
        """Each delay counts from when the chunk was due, so a client that falls behind hides nothing."""
        async with connect(url, proxy=None, compression=None) as socket:
            started, first_seen = time.monotonic(), dict[str, float]()

            async def read() -> None:
                async for message in socket:
                    first_seen.setdefault(json.loads(message)["code"], time.monotonic())

            reading = asyncio.create_task(read())
            for number, chunk in enumerate(self._chunks):
                await asyncio.sleep(started + number * _CHUNK_SECONDS - time.monotonic())
                await socket.send(chunk)
            await socket.send('{"event": "stop"}')
            await reading
        await asyncio.sleep(started + _CALL_CHUNKS * _CHUNK_SECONDS - time.monotonic())
        due = {code: started + number * _CHUNK_SECONDS for code, number in self._chunk_of.items() if number}
        return [first_seen[code] - moment for code, moment in due.items()]


def _as_mulaw(samples: Floats) -> bytes:
    content = io.BytesIO()
    soundfile.write(content, soxr.resample(samples, SAMPLE_RATE, 8000), 8000, "ULAW", format="RAW")
    return content.getvalue()
