import http.client
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from urllib.parse import quote

import httpx
import pytest

from speakerver import Verifier
from speakerver.server.guard import MAX_UPLOAD_BYTES
from speakerver.server.throttle import FREE_FAILURES, Throttle, ThrottledError
from tests.serving import serving
from tests.sounds import clip


@pytest.fixture(scope="module")
def service(store_with_alice, tmp_path_factory):
    with serving(shutil.copy(store_with_alice, tmp_path_factory.mktemp("served") / "voices.db")) as service:
        yield service


@pytest.fixture
def client(service):
    with httpx.Client(
        base_url=service.url, headers={"Authorization": f"Bearer {service.token}"}, timeout=60, trust_env=False
    ) as client:
        yield client


def upload(voice, *numbers):
    return [("audio", (f"{number}.ogg", clip(voice, number).read_bytes())) for number in numbers]


def test_replies_are_the_verifiers_results_and_are_logged(client, service):
    verifier = Verifier(service.store)
    reply = client.post("/v1/speakers/alice/verify?far=0.02", files=upload("alice", 4)).json()
    assert reply == asdict(verifier.verify("alice", clip("alice", 4), far=0.02))
    logged = json.loads(service.log.read_text().splitlines()[-1])
    assert (logged["speaker"], logged["score"], logged["time"][:2]) == ("alice", reply["score"], "20")
    assert client.post("/v1/identify", files=upload("alice", 4)).json() == asdict(verifier.identify(clip("alice", 4)))
    assert service.url.startswith("http://127.0.0.1:")


def test_a_speakers_whole_life(client):
    name = "Zoë / 李?"
    path = f"/v1/speakers/{quote(name, safe='')}"
    assert client.put(path, files=upload("bob", 1, 2)).json()["speaker"] == name
    assert [
        client.put(path + query, files=upload("bob", 3)).status_code for query in ("", "?add=true", "?replace=true")
    ] == [409, 200, 200]
    assert client.post(f"{path}/verify", files=upload("bob", 4)).json()["decision"] == "accept"
    assert name in [speaker["name"] for speaker in client.get("/v1/speakers").json()["speakers"]]
    assert [client.delete(path).status_code for _ in range(2)] == [200, 404]


def test_it_sees_what_another_process_enrolls_and_removes(client, service):
    def identified():
        return client.post("/v1/identify", files=upload("carol", 4)).json()["speaker"]

    assert identified() is None
    Verifier(service.store).enroll("carol", [clip("carol", 1), clip("carol", 2)])
    assert identified() == "carol"
    Verifier(service.store).remove("carol")
    assert identified() is None


@pytest.mark.parametrize(
    "route", ["GET speakers", "PUT speakers/x", "DELETE speakers/alice", "POST speakers/alice/verify", "POST identify"]
)
def test_every_route_with_data_needs_the_token_and_refuses_other_sites(client, route):
    method, path = route.split()
    cases = [
        {"Authorization": ""},
        {"Authorization": "Bearer wrong"},
        {"Origin": "https://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    replies = [client.request(method, f"/v1/{path}", headers=headers) for headers in cases]
    assert [reply.status_code for reply in replies] == [401, 401, 403, 403]
    assert not any("access-control-allow-origin" in reply.headers for reply in replies)


@pytest.mark.parametrize(
    ("path", "files", "status", "cause"),
    [
        ("alice/verify", [("audio", ("notes.wav", b"words"))], 422, "notes.wav is not audio"),
        ("alice/verify", [("sound", ("a.wav", b"words"))], 422, "field audio"),
        ("alice/verify", upload("alice", 3, 4), 422, "one recording"),
        ("alice/verify?far=2", upload("alice", 4), 422, "far"),
        ("alice/verify?FAR=0.0001", upload("alice", 4), 422, "FAR: this route has no such option"),
        ("alice/verify", [*upload("alice", 4), ("far", (None, "0.0001"))], 422, "options go in the query"),
        ("alic/verify", upload("alice", 4), 404, "did you mean"),
    ],
)
def test_bad_input_gets_its_cause(client, path, files, status, cause):
    reply = client.post(f"/v1/speakers/{path}", files=files)
    assert reply.status_code == status and cause in reply.json()["error"]


def test_an_oversized_upload_is_refused_before_it_is_sent(service):
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=20)
    connection.request(
        "POST",
        "/v1/identify",
        headers={"Authorization": f"Bearer {service.token}", "Content-Length": MAX_UPLOAD_BYTES + 1},
    )
    assert connection.getresponse().status == 413
    connection.close()


def test_an_upload_of_unstated_length_is_cut_off(client):
    start = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
    body = iter([start, *[bytes(2**20)] * (MAX_UPLOAD_BYTES // 2**20 + 1)])
    assert (
        client.post(
            "/v1/identify", content=body, headers={"Content-Type": "multipart/form-data; boundary=x"}
        ).status_code
        == 413
    )


def test_claims_at_once_all_pass_for_the_owner_and_gain_a_stranger_nothing(client):
    client.put("/v1/speakers/target", files=upload("alice", 1, 2))

    def claims(voice):
        with ThreadPoolExecutor(16) as threads:
            return list(
                threads.map(lambda _: client.post("/v1/speakers/target/verify", files=upload(voice, 4)), range(16))
            )

    assert {(reply.status_code, reply.json()["decision"]) for reply in claims("alice")} == {(200, "accept")}
    slowed = [reply for reply in claims("bob") if reply.status_code == 429]
    assert 16 - FREE_FAILURES - 2 <= len(slowed) <= 16 - FREE_FAILURES
    assert int(slowed[0].headers["Retry-After"]) >= 1
    assert client.post("/v1/speakers/alice/verify", files=upload("alice", 4)).status_code == 200
    client.delete("/v1/speakers/target")


def test_the_wait_doubles_and_an_accept_ends_it():
    now = [0.0]
    throttle = Throttle(lambda: now[0])
    for decision in ["reject"] * (FREE_FAILURES - 1) + ["undecided"]:
        throttle.settle("Zoë", decision)
    for wait in (2, 4, 8):
        throttle.settle("Zoë", "reject")
        with pytest.raises(ThrottledError, match=f"in {wait} s"):
            throttle.settle("Zoe\u0308", "accept")
        now[0] += wait
    throttle.settle("Zoë", "accept")
    assert throttle.check("Zoë") == 0


def test_a_taken_port_is_a_plain_error(cli, service):
    assert cli("serve", "--port", service.url.rpartition(":")[2]).fails_with("--port")


def test_schemathesis_finds_no_crash_and_no_reply_outside_the_description(client, service, tmp_path):
    assert client.get("/health", headers={"Authorization": ""}).json() == {"status": "ok"}
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
    )
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{service.url}/openapi.json",
        "--checks",
        checks,
        "--seed",
        "1",
    ]
    command += [
        "--max-examples",
        "15",
        "--phases",
        "coverage,fuzzing",
        "--header",
        f"Authorization: Bearer {service.token}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
