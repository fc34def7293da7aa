"""Any server of a store answers any request."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from speakerver import Verifier
from speakerver.engine.throttle import FREE_FAILURES
from tests import databases
from tests.server.test_live import BINARY, chunks, speech, talk, ticket
from tests.serving import serving, upload


@pytest.fixture(scope="module")
def servers(store_with_alice, tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    with databases.new_database() as url:
        with Verifier(url) as verifier:
            verifier.import_(store_with_alice)
        with serving(url, logs / "1") as first, serving(url, logs / "2", "--workers", 2) as second:
            yield first, second


@pytest.fixture
def clients(servers):
    with servers[0].client() as first, servers[1].client() as second:
        yield first, second


def test_failed_claims_spread_over_two_servers_earn_no_more_tries(clients):
    path = "/v1/speakers/alice/verify?client=stranger"
    statuses = [clients[number % 2].post(path, files=upload("bob", 4)).status_code for number in range(FREE_FAILURES)]
    assert statuses == [200] * FREE_FAILURES
    assert clients[1].get("/v1/speakers/alice").json()["failed_claims"] == FREE_FAILURES
    assert clients[1].post("/v1/speakers/alice/verify?client=owner", files=upload("alice", 4)).json()["code"] == "match"


def test_keys_and_tickets_from_one_server_work_on_the_other(clients, servers):
    first, second = clients
    headers = {"Authorization": f"Bearer {first.put('/v1/keys/shop?scope=enroll').json()['key']}"}
    assert second.get("/v1/speakers", headers=headers).status_code == 200
    first.delete("/v1/keys/shop")
    assert second.get("/v1/speakers", headers=headers).status_code == 401

    stream = ticket(first, BINARY)
    talk(stream["url"].replace(*(server.url.removeprefix("http") for server in servers)), chunks(speech("alice", 4)))
    assert first.get(f"/v1/streams/{stream['id']}").json()["decision"] == "accept"


def test_workers_add_up_their_metrics(clients, servers):
    for _ in range(10):
        httpx.get(f"{servers[1].url}/health", trust_env=False, timeout=60)
    samples = (
        sample
        for family in text_string_to_metric_families(clients[1].get("/metrics").text)
        for sample in family.samples
    )
    assert [s.value for s in samples if s.name.endswith("_count") and s.labels["route"] == "/health"] == [10]


def test_it_answers_503_while_the_database_is_away_and_recovers_unaided(clients, servers):
    name = servers[0].store.rpartition("/")[2]

    def statuses():
        claim = clients[0].post("/v1/speakers/alice/verify", files=upload("alice", 4))
        return [claim.status_code, clients[0].get("/ready").status_code, clients[0].get("/health").status_code]

    databases.run_sql(databases.SERVER, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    databases.run_sql(
        databases.SERVER, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    assert statuses() == [503, 503, 200]
    databases.run_sql(databases.SERVER, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert statuses() == [200, 200, 200]
