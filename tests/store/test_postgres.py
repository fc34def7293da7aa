"""What is particular to PostgreSQL. The engine's tests run on it too."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from speakerver import SpeakerExistsError, StoreError, Verifier
from tests.databases import run_sql
from tests.sounds import clip


def test_programs_that_start_at_once_make_one_set_of_tables_and_one_speaker(database):
    def enroll(_):
        with Verifier(database) as verifier:
            try:
                return verifier.enroll("bob", clip("bob", 1)).speaker
            except SpeakerExistsError:
                return "taken"

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(enroll, range(4))) == ["bob", "taken", "taken", "taken"]


def test_it_reconnects(database):
    with Verifier(database) as verifier:
        verifier.enroll("carol", [clip("carol", 1), clip("carol", 2)])
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        assert run_sql(database, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert verifier.verify("carol", clip("carol", 4))


def test_a_newer_format_is_refused(database):
    with Verifier(database) as verifier:
        verifier.list()
    run_sql(database, "UPDATE speakerver.state SET format = 99")
    with pytest.raises(StoreError, match="newer release"):
        Verifier(database).list()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://user:hunter2@127.0.0.1:{port}/voices",
        "postgresql://127.0.0.1:{port}/voices?password=hunter2",
        "postgresql://user:x@hunter2@127.0.0.1:{port}/voices",
        "postgresql://user:hunter2/x@127.0.0.1:{port}/voices",
        "postgresql://user:hunter2%zz@127.0.0.1:{port}/voices",
        "mysql://user:hunter2@127.0.0.1:{port}/voices",
    ],
)
def test_no_message_shows_the_password(cli, url):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = url.format(port=not_listening.getsockname()[1])
        for outcome in (cli("list", "--store", url, "--json"), cli("import", url), cli("export", url)):
            assert outcome.status == 2 and "hunter2" not in outcome.out + outcome.err
