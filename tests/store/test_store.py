import multiprocessing
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

from speakerver import InputError, PackError, SpeakerExistsError, StoreError, UnknownSpeakerError, Verifier
from speakerver.packs.pack import Pack
from speakerver.store.sqlite import Store
from tests.sounds import RATE, clip, samples

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")
SHORT = (samples("bob", 1)[:RATE], RATE)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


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


def test_remove_leaves_no_trace(verifier, store):
    verifier.enroll("Wilhelmina", clip("carol", 1))
    for number in range(20):
        verifier.enroll(f"other {number}", SHORT)
    with Store(store).reading() as reading:
        entry = reading.get("Wilhelmina")
    verifier.remove("Wilhelmina")
    left = b"".join(path.read_bytes() for path in store.parent.iterdir())
    traces = [
        b"Wilhelmina",
        *(blob[n : n + 16] for blob in (entry.model, entry.frames) for n in range(0, len(blob) - 16, 100)),
    ]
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
        for attempt in range(200):
            process = multiprocessing.get_context("fork").Process(
                target=enroll_until_killed, args=(store, attempt, acknowledged.fileno())
            )
            process.start()
            time.sleep(rng.uniform(0.02, 0.1))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
    names = {speaker.name for speaker in verifier.list()}
    assert set() < set(log.read_text().split()) <= names
    with Store(store).reading() as reading:
        assert len({(entry.model, entry.frames) for entry in map(reading.get, names - {"alice"})}) == 1


def enroll_and_verify(store, number):
    verifier = Verifier(store)
    scores = set()
    for turn in range(3):
        verifier.enroll(f"{number}-{turn}", SHORT)
        scores.add(verifier.verify(f"{number}-{turn}", clip("bob", 4)).score)
    return scores


def test_eight_processes_share_a_new_store(tmp_path):
    with multiprocessing.get_context("spawn").Pool(8) as pool:
        scores = pool.starmap(enroll_and_verify, [(tmp_path / "new.db", number) for number in range(8)], chunksize=1)
    assert len(set().union(*scores)) == 1
    assert len(Verifier(tmp_path / "new.db").list()) == 24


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
    with Store(path).reading() as reading:
        model = reading.get("alice").model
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


def test_a_damaged_or_newer_pack_is_a_clear_error(filterbank_pack, tmp_path, monkeypatch):
    (tmp_path / "damaged.pack").write_bytes(filterbank_pack.read_bytes())
    flip_a_byte(tmp_path / "damaged.pack", filterbank_pack.stat().st_size // 2)
    with pytest.raises(PackError, match="damaged"):
        Pack.load(tmp_path / "damaged.pack")
    pack = Pack.load(filterbank_pack)
    with monkeypatch.context() as patch:
        patch.setattr("speakerver.packs.pack.FORMAT_VERSION", 99)
        pack.save(tmp_path / "newer.pack")
    with pytest.raises(PackError, match="newer release"):
        Pack.load(tmp_path / "newer.pack")


def test_export_and_import_move_speakers_with_identical_scores(verifier, tmp_path):
    verifier.enroll("bob", clip("bob", 1))
    assert verifier.export(tmp_path / "bob.db", ["bob"]) == ["bob"]
    assert verifier.export(tmp_path / "all.db") == ["alice", "bob"]
    other = Verifier(tmp_path / "other.db")
    assert other.import_(tmp_path / "bob.db") == ["bob"]
    with pytest.raises(SpeakerExistsError):
        other.import_(tmp_path / "all.db")
    assert [speaker.name for speaker in other.list()] == ["bob"]
    other.import_(tmp_path / "all.db", replace=True)
    assert other.identify(clip("alice", 4)) == verifier.identify(clip("alice", 4))
    with pytest.raises(InputError, match="exists"):
        verifier.export(tmp_path / "other.db")


def test_import_refuses_what_would_score_differently(verifier, pack, filterbank_pack, tmp_path):
    Verifier(tmp_path / "filterbank.db", background=filterbank_pack).enroll("bob", SHORT)
    with pytest.raises(PackError, match="do not work with"):
        verifier.import_(tmp_path / "filterbank.db")
    other = Verifier(tmp_path / "other.db")
    other.enroll("bob", SHORT)
    other.recalibrate(replace(pack, calibration=replace(pack.calibration, bias=9.0)))
    with pytest.raises(PackError, match="calibrated differently"):
        verifier.import_(tmp_path / "other.db")
