"""One client cannot stop the server."""

import asyncio
import http.client
import io
import socket
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from speakerver.audio import limits
from speakerver.errors import SpeakerverError
from speakerver.server import lanes, uploads
from speakerver.server.uploads import MAX_LARGE_BYTES_IN_FLIGHT, MAX_UPLOAD_BYTES
from tests.serving import serving, upload


def begin_upload(service, size):
    """Send the headers alone, and return once the server waits for the body or has refused it."""
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=60)
    headers = {"Content-Length": size, "Content-Type": "multipart/form-data; boundary=x", "Expect": "100-continue"}
    connection.request("POST", "/v1/identify", headers=headers | {"Authorization": f"Bearer {service.token}"})
    connection.sock.recv(1, socket.MSG_PEEK)
    return closing(connection)


def test_an_oversized_upload_is_refused_before_it_is_sent(service):
    with begin_upload(service, MAX_UPLOAD_BYTES + 1) as connection:
        assert connection.getresponse().status == 413


def test_an_upload_of_unstated_length_is_cut_off(client):
    start = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
    body = iter([start, *[bytes(2**20)] * (MAX_UPLOAD_BYTES // 2**20 + 1)])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert client.post("/v1/identify", content=body, headers=headers).status_code == 413


def test_large_uploads_in_flight_are_bounded_and_leave_room_for_claims(service, client):
    with ExitStack() as stack:
        for _ in range(MAX_LARGE_BYTES_IN_FLIGHT // MAX_UPLOAD_BYTES):
            stack.enter_context(begin_upload(service, MAX_UPLOAD_BYTES))
        refusal = stack.enter_context(begin_upload(service, MAX_UPLOAD_BYTES)).getresponse()
        assert refusal.status == 503 and int(refusal.headers["Retry-After"]) > 0
        assert client.post("/v1/speakers/alice/verify", files=upload("alice", 4)).json()["code"] == "match"


def test_small_files_that_hold_hours_are_refused(client):
    file = io.BytesIO()
    soundfile.write(file, np.zeros(8000 * 60 * 29, np.int16), 8000, format="FLAC")
    reply = client.put("/v1/speakers/new", files=[("audio", file.getvalue())] * 40)
    assert (reply.status_code, reply.json()["code"]) == (413, "too_much_audio")


def test_a_short_job_does_not_wait_for_long_ones():
    async def jobs():
        both, release = lanes.Lanes(1), threading.Event()

        def long_job():
            limits.spend(60 * lanes.SHORT_MINUTES + 10)
            return release.wait(60)

        waiting = [asyncio.create_task(both.run(long_job, [])) for _ in range(2)]
        await asyncio.sleep(0)
        await both.run(release.set, [])
        return await asyncio.gather(*waiting)

    assert asyncio.run(jobs()) == [True, True]


def test_a_stalled_upload_is_cut_off(monkeypatch):
    async def stalling():
        yield b"--x\r\n"
        await asyncio.Event().wait()

    async def read():
        request = SimpleNamespace(
            headers={
                "content-type": "multipart/form-data; boundary=x",
                "Content-Type": "multipart/form-data; boundary=x",
            },
            stream=stalling,
        )
        async with uploads.Uploads().of(request):
            pass

    monkeypatch.setattr(uploads, "STALL_SECONDS", 0.05)
    with pytest.raises(SpeakerverError, match="stalled"):
        asyncio.run(read())


def test_a_stalled_upload_does_not_keep_the_server_from_stopping(store, tmp_path):
    with serving(store, tmp_path / "log") as service, begin_upload(service, 1000):
        service.process.terminate()
        assert service.process.wait(60) in (0, -15)
