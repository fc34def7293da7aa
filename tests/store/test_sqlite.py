import multiprocessing
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from speakerver import InputError, PackError, StoreError, UnknownSpeakerError, Verifier
from speakerver.store.sqlite import SqliteStore, file_uri
from tests.sounds import RATE, clip, samples

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")
SHORT = (samples("bob", 1)[:RATE], RATE)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(statement)


@needs_posix
def test_only_the_owner_can_read_a_store_or_an_export(tmp_path):
    (tmp_path / "touched.db").touch(0o666)
    for name in ("new/voices.db", "touched.db"):
        Verifier(tmp_path / name).enroll("bob", SHORT)
    Verifier(tmp_path / "touched.db").export(tmp_path / "export.db")
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("new/voices.db", "touched.db", "export.db")} == {
        0o600
    }


def test_reading_or_failing_creates_no_store(tmp_path):
    verifier = Verifier(tmp_path / "none.db")
    assert verifier.list() == []
    for call in (
        lambda: verifier.remove("bob"),
        lambda: verifier.identify(SHORT),
        lambda: verifier.enroll("bob", "missing.wav"),
    ):
        with pytest.raises(InputError):
            call()
    assert not list(tmp_path.iterdir())


def voiceprint_of(store, name):
    with SqliteStore(store).reading() as reading:
        (voiceprint,) = reading.speakers.get(name).voiceprints.values()
    return voiceprint


def test_remove_leaves_no_trace(verifier, store):
    verifier.enroll("Wilhelmina", clip("carol", 1))
    for number in range(5):
        verifier.enroll(f"other {number}", SHORT)
    # A stale copy in a free page, such as SQLite leaves when it moves rows, is what only rewriting the file removes.
    run_sql(
        store, "PRAGMA secure_delete = OFF; CREATE TABLE copy AS SELECT * FROM speakers, voiceprints; DROP TABLE copy"
    )
    voiceprint = voiceprint_of(store, "Wilhelmina")
    verifier.remove("Wilhelmina")
    left = b"".join(path.read_bytes() for path in store.parent.iterdir())
    ends = voiceprint.model[-400:], voiceprint.material[-400:]
    traces = [b"Wilhelmina", *(end[n : n + 16] for end in ends for n in range(0, 400, 50))]
    assert not [trace for trace in traces if trace in left]
    with pytest.raises(UnknownSpeakerError):
        verifier.verify("Wilhelmina", SHORT)


def enroll_until_killed(store, prefix, acknowledged):
    verifier = Verifier(store)
    for number in range(1000):
        verifier.enroll(f"{prefix}-{number}", SHORT)
        os.write(acknowledged, f"{prefix}-{number}\n".encode())


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_enrollments_killed_at_random_lose_nothing_and_leave_nothing_half_written(verifier, store, tmp_path):
    verifier.enroll("reference", SHORT)
    rng, log = random.Random(0), tmp_path / "acknowledged"
    with log.open("ab") as acknowledged:
        for attempt in range(40):
            process = multiprocessing.get_context("fork").Process(
                target=enroll_until_killed, args=(store, attempt, acknowledged.fileno())
            )
            size = log.stat().st_size
            process.start()
            while log.stat().st_size == size and process.is_alive():
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.05))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
    names = {speaker.name for speaker in verifier.list()}
    assert set() < set(log.read_text().split()) <= names
    assert len({voiceprint_of(store, name).material for name in names - {"alice"}}) == 1


def enroll_and_verify(store, number):
    verifier = Verifier(store)
    decisions = set()
    for turn in range(3):
        verifier.enroll(f"{number}-{turn}", SHORT)
        decisions.add(verifier.verify(f"{number}-{turn}", SHORT).decision)
    return decisions


def test_four_processes_share_a_new_store(tmp_path):
    with multiprocessing.get_context("spawn").Pool(4) as pool:
        decisions = pool.starmap(enroll_and_verify, [(tmp_path / "new.db", number) for number in range(4)], chunksize=1)
    assert set().union(*decisions) == {"accept"}
    assert len(Verifier(tmp_path / "new.db").list()) == 12


@needs_posix
def test_a_disk_that_takes_no_more_is_an_error_and_changes_nothing(store):
    before = store.read_bytes()
    script = (
        "import resource, sys; from speakerver.cli.app import run; from speakerver.mlp.trainer import load_kernel;"
        "load_kernel(); resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); sys.exit(run(sys.argv[1:]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "enroll", "bob", clip("bob", 1), "--store", store],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "disk is full" in done.stderr) == (2, True)
    assert [speaker.name for speaker in Verifier(store).list()] == ["alice"]
    assert store.read_bytes() == before


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="permissions do not bind root")
def test_a_read_only_folder_can_verify_but_not_enroll(verifier, store):
    store.parent.chmod(0o500)
    assert verifier.verify("alice", clip("alice", 4))
    with pytest.raises(StoreError, match=r"read-only|permissions"):
        verifier.enroll("bob", SHORT)


def flip_a_byte(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 0x40
    path.write_bytes(content)


def damage_the_voiceprint(path):
    model = voiceprint_of(path, "alice").model
    flip_a_byte(path, path.read_bytes().index(model[:32]) + 7)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("a shopping list"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: flip_a_byte(path, path.stat().st_size // 2), "damaged"),
        (damage_the_voiceprint, "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a speakerver store"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer release"),
    ],
)
def test_a_spoiled_store_is_a_clear_error_and_stays_as_it_is(store, spoil, message):
    spoil(store)
    before = store.read_bytes()
    for call in (
        lambda v: v.verify("alice", clip("alice", 4)),
        lambda v: v.enroll("alice", clip("alice", 4), add=True),
    ):
        with pytest.raises((StoreError, PackError), match=message):
            call(Verifier(store))
    assert store.read_bytes() == before


def test_a_windows_share_stays_part_of_the_path():
    assert file_uri("//server/share/a b.db") == "file:////server/share/a%20b.db?mode=rw"
    assert file_uri("C:/voices?.db") == "file:///C:/voices%3F.db?mode=rw"
