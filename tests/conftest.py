import json
import os
import shutil
from dataclasses import dataclass, replace

import pytest
import soundfile
from hypothesis import settings

from speakerver import Verifier
from speakerver.cli.app import run
from speakerver.packs import archive
from speakerver.packs.build import build_pack
from speakerver.packs.front_ends import front_end_for
from speakerver.util import clock, files
from speakerver.util.workers import Workers
from tests import databases
from tests.sounds import RATE, SHARED, SPEEDS, VOICES, clips, sped

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# The workers inherit this. They fill the cores, where threads that wait for each other take four times as long.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_data(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "data_folder", lambda: home)
        patch.setenv("XDG_DATA_HOME", str(home))
        patch.setenv("SPEAKERVER_STORE", str(home / "unused.db"))
        patch.delenv("SPEAKERVER_TOKEN", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "speech").is_dir():
        pytest.skip("needs the real speech in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def pack():
    return archive.load(files.BUNDLED_PACK)


@pytest.fixture(scope="session")
def store_with_alice(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "voices.db"
    Verifier(path).enroll("alice", clips("alice"))
    return path


@pytest.fixture
def store(store_with_alice, tmp_path):
    return shutil.copy(store_with_alice, tmp_path / "voices.db")


@pytest.fixture
def verifier(store):
    with Verifier(store) as verifier:
        yield verifier


@pytest.fixture
def database():
    """The URL of an empty PostgreSQL database."""
    with databases.new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request, store_with_alice, tmp_path):
    """Each kind of store in turn, with alice in it."""
    if request.param == "sqlite":
        return shutil.copy(store_with_alice, tmp_path / "voices.db")
    url = request.getfixturevalue("database")
    with Verifier(url) as verifier:
        verifier.import_(store_with_alice)
    return url


@pytest.fixture
def wait(monkeypatch):
    """Stop the clock, and move it on by so many seconds with each call."""
    now = [clock.now()]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Twelve synthetic speakers, the demo's voices at four speeds, with two sessions of two recordings each."""
    folder = tmp_path_factory.mktemp("corpus")
    for voice in VOICES:
        for speed in SPEEDS:
            for number in (1, 2, 3, 4):
                path = folder / f"{voice}{speed}" / f"day{number % 2}" / f"{number}.flac"
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, sped(voice, number, speed)[: 3 * RATE], RATE)
    return folder


@pytest.fixture(scope="session")
def filterbank_pack(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("packs") / "filterbank.pack"
    archive.save(build_pack(front_end_for("filterbank"), corpus, workers=Workers(1)).pack, path)
    return path


@pytest.fixture(scope="session")
def other_pack(pack, tmp_path_factory):
    """The bundled pack under another id, which is all that an upgrade can tell of a better one."""
    path = tmp_path_factory.mktemp("packs") / "other.pack"
    archive.save(replace(pack, id="0123456789abcdef"), path)
    return path


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def fails_with(self, *words):
        return self.status == 2 and len(self.err.splitlines()) == 1 and all(str(word) in self.err for word in words)


@pytest.fixture
def cli(capsys, monkeypatch, store):
    """Run a command in this process, on a store that holds alice."""
    monkeypatch.setenv("SPEAKERVER_STORE", str(store))

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
