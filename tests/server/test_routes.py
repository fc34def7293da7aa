import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from urllib.parse import quote

import pytest

from speakerver import Verifier
from speakerver.engine.prompts.takes import ORDERS
from speakerver.engine.throttle import FREE_FAILURES
from tests.serving import upload
from tests.sounds import as_wav, call, clip, digit_take, headerless, samples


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
        ("alice/verify?far=0.001&far=0.5", upload("alice", 4), 422, "given 2 times"),
        ("Ren%E9/verify", upload("alice", 4), 422, "not UTF-8"),
        ("alice/verify", [("audio", bytes(9000))], 422, "in the query: rate and encoding"),
    ],
)
def test_bad_input_gets_its_cause(client, path, files, status, cause):
    reply = client.post(f"/v1/speakers/{path}", files=files)
    assert reply.status_code == status and cause in reply.json()["error"]


def test_an_unknown_name_tells_of_no_other(client):
    reply = client.post("/v1/speakers/alic/verify", files=upload("alice", 4))
    assert reply.status_code == 404 and "alice" not in reply.text


def test_headerless_audio_and_the_questions_about_recordings(client):
    raw = [("audio", headerless(samples("alice", 4), "s16le"))]
    assert client.post("/v1/speakers/alice/verify?rate=16000&encoding=s16le", files=raw).json()["code"] == "match"
    assert client.post("/v1/compare", files=upload("carol", 1, 2)).json()["decision"] == "accept"
    assert len(client.post("/v1/embed", files=upload("bob", 1, 2)).json()["embeddings"]) == 2
    assert client.post("/v1/group", files=upload("bob", 1, 2) + upload("alice", 1)).json()["groups"] == [0, 0, 1]
    meeting = [("audio", as_wav(call(("bob", 1), ("alice", 4), ("bob", 2))[0]))]
    assert {turn["speaker"] for turn in client.post("/v1/diarize", files=meeting).json()["turns"]} == {"alice", None}
    assert client.post("/v1/speakers/alice/find", files=meeting).json()["turns"][0]["start"] > 3


def test_a_replay_fails_a_challenge(client):
    takes = [("audio", digit_take(digits).read_bytes()) for digits in ORDERS]
    assert client.put(f"/v1/speakers/bob?digits={','.join(ORDERS)}", files=takes).status_code == 200
    assert client.post("/v1/speakers/bob/verify", files=takes[:1]).json()["code"] == "challenge_needed"
    path = f"/v1/speakers/bob/verify?challenge={client.post('/v1/speakers/bob/challenge').json()['id']}"
    assert [client.post(path, files=takes[:1]).json()["code"] for _ in range(2)] == [
        "wrong_digits",
        "challenge_expired",
    ]
    client.delete("/v1/speakers/bob")


def test_the_list_comes_in_pages(client):
    client.put("/v1/speakers/zed", files=upload("bob", 1))
    first = client.get("/v1/speakers?limit=1").json()
    second = client.get("/v1/speakers", params={"limit": 1, "after": first["next"]}).json()
    assert [page["speakers"][0]["name"] for page in (first, second)] == ["alice", "zed"] and second["next"] is None
    client.delete("/v1/speakers/zed")


def test_metrics_name_no_speaker_and_the_trail_has_the_reference(client):
    client.post("/v1/speakers/alice/verify?reference=call-7", files=upload("alice", 4))
    metrics = client.get("/metrics").text
    assert 'speakerver_decisions_total{action="verify",code="match"' in metrics and "alice" not in metrics
    assert client.get("/v1/audit?speaker=alice").json()["events"][-1]["reference"] == "call-7"
    assert client.get("/ready", headers={"Authorization": ""}).json() == {"status": "ready"}
    assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("scope", "allowed"), [("verify", 1), ("enroll", 4), ("admin", 9)], ids=["verify", "enroll", "admin"]
)
def test_a_key_does_what_its_scope_allows_until_it_is_revoked(client, scope, allowed):
    client.put("/v1/speakers/kept?replace=true", files=upload("carol", 1))
    headers = {"Authorization": f"Bearer {client.put(f'/v1/keys/shop?scope={scope}').json()['key']}"}
    requests = [
        "POST speakers/kept/verify",
        "GET speakers",
        "GET speakers/kept",
        "PUT speakers/kept?add=true",
        "PUT speakers/kept?add=true&same_person=true",
        "PUT speakers/kept?replace=true",
        "GET audit",
        "GET keys",
        "DELETE speakers/kept",
    ]
    statuses = [
        client.request(method, f"/v1/{path}", headers=headers, files=upload("carol", 2)).status_code
        for method, path in map(str.split, requests)
    ]
    assert statuses == [200] * allowed + [403] * (len(requests) - allowed)
    client.delete("/v1/keys/shop")
    client.delete("/v1/speakers/kept")
    assert client.post("/v1/identify", headers=headers, files=upload("bob", 2)).status_code == 401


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
        "5",
        "--phases",
        "fuzzing",
        "--header",
        f"Authorization: Bearer {service.token}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
