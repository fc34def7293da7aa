"""From store format 1, and from one pack to another, when the process is killed or the file is read-only."""

import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from speakerver import Verifier
from speakerver.store import sqlite
from tests.sounds import RATE, ROOT, clip, hiss, samples

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


@pytest.fixture
def old_store(tmp_path):
    return shutil.copy(ROOT / "tests" / "released" / "store-1-pack-1" / "compact.db", tmp_path / "old.db")


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def was_killed(work, *, before_change):
    """Run `work` in a process that dies just before that one of its statements that change the store."""

    def doomed():
        run, changes = sqlite._Session.run, count()

        def dying(session, statement, *values):
            if not statement.lstrip().startswith("SELECT") and next(changes) == before_change:
                os.kill(os.getpid(), 9)
            return run(session, statement, *values)

        sqlite._Session.run = dying
        work()

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode in (0, -9)
    return process.exitcode == -9


def test_a_migration_that_is_killed_at_any_statement_changes_nothing(old_store):
    for change in count():
        if not was_killed(lambda: Verifier(old_store).list(), before_change=change):
            break
        assert format_of(old_store) == 1
    assert change > 20 and format_of(old_store) == 2
    assert Verifier(old_store).verify("alice", clip("alice", 4))


def test_a_read_only_store_of_format_1_decides_and_stays_as_it_is(old_store, monkeypatch):
    before, file_uri = old_store.read_bytes(), sqlite.file_uri
    # Permissions do not bind root, and this is how SQLite opens a file that they protect.
    monkeypatch.setattr(sqlite, "file_uri", lambda path: file_uri(path).replace("mode=rw", "mode=ro"))
    with Verifier(old_store) as verifier:
        assert verifier.verify("alice", clip("alice", 4)) and verifier.identify(clip("alice", 4))
    assert old_store.read_bytes() == before


def test_importing_from_a_store_of_format_1_leaves_it_as_it_is(old_store, tmp_path):
    before = old_store.read_bytes()
    assert Verifier(tmp_path / "new.db").import_(old_store) == ["alice"]
    assert old_store.read_bytes() == before


def test_an_upgrade_that_is_killed_at_any_statement_loses_nobody(store, other_pack, tmp_path):
    def upgrade():
        verifier = Verifier(copy)
        verifier.upgrade(other_pack)
        for number in (1, 2):
            verifier.verify("alice", (samples("alice", number) + hiss(9, 1e-4)[: len(samples("alice", number))], RATE))

    for change in count():
        copy = shutil.copy(store, tmp_path / "copy.db")
        is_killed = was_killed(upgrade, before_change=change)
        with Verifier(copy) as verifier:
            (speaker,) = verifier.list()
            assert verifier.verify("alice", clip("alice", 4))
        if not is_killed:
            break
    assert change > 20 and speaker.pack == "0123456789abcdef"
