import json
import shutil
from dataclasses import dataclass

import pytest
import soundfile
import soxr
from hypothesis import settings

from speakerver import Verifier
from speakerver.cli.app import run
from speakerver.packs.build import build_pack
from speakerver.packs.listeners import listener_for
from speakerver.packs.pack import Pack
from speakerver.util import files
from speakerver.util.workers import Workers
from tests.sounds import RATE, SHARED, VOICES, clip, samples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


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
    return Pack.load(files.BUNDLED_PACK)


@pytest.fixture(scope="session")
def store_with_alice(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "voices.db"
    Verifier(path).enroll("alice", [clip("alice", number) for number in (1, 2, 3)])
    return path


@pytest.fixture
def store(store_with_alice, tmp_path):
    return shutil.copy(store_with_alice, tmp_path / "voices.db")


@pytest.fixture
def verifier(store):
    with Verifier(store) as verifier:
        yield verifier


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Twelve synthetic speakers, the demo's voices at four speeds, with two sessions of two recordings each."""
    folder = tmp_path_factory.mktemp("corpus")
    for voice in VOICES:
        for speed in (80, 92, 106, 122):
            for number in (1, 2, 3, 4):
                path = folder / f"{voice}{speed}" / f"day{number % 2}" / f"{number}.flac"
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, soxr.resample(samples(voice, number)[: 3 * RATE], RATE * speed / 100, RATE), RATE)
    return folder


@pytest.fixture(scope="session")
def filterbank_pack(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("packs") / "filterbank.pack"
    build_pack(listener_for("filterbank"), corpus, workers=Workers(1)).pack.save(path)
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
