"""Stores and packs of every released format still open and score the same. Never rewrite the files in released/."""

import json
import shutil

import numpy as np
import pytest

from speakerver import Verifier
from speakerver.audio.augmentation import in_room
from speakerver.packs import archive
from speakerver.store.schema import FORMAT_VERSION
from tests.sounds import RATE, ROOT, VOICES, clip, samples

RELEASED = ROOT / "tests" / "released"
FORMATS = sorted(path for path in RELEASED.iterdir() if path.is_dir())


def results(verifier):
    """What each folder's expected.json holds, for a store in which alice is enrolled from her first three clips."""
    found = {voice: verifier.verify("alice", clip(voice, 4)) for voice in VOICES}
    return {"threshold": found["alice"].threshold} | {voice: result.score for voice, result in found.items()}


def test_the_current_formats_are_kept():
    assert RELEASED / f"store-{FORMAT_VERSION}-pack-{archive.FORMAT_VERSION}" in FORMATS


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", ["filterbank", "compact", "pretrained"])
def test_a_released_store_scores_the_same_and_can_be_extended(folder, kind, tmp_path):
    verifier = Verifier(shutil.copy(folder / f"{kind}.db", tmp_path))
    assert results(verifier) == pytest.approx(json.loads((folder / "expected.json").read_text())[kind], abs=2e-3)
    assert not verifier.enroll("alice", clip("alice", 1), add=True).recordings[0].used
    verifier.enroll("alice", clip("bob", 4), add=True, same_person=True)
    assert [(speaker.name, speaker.recordings) for speaker in verifier.list()] == [("alice", 4)]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_pack_serves_its_store_and_a_new_one(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_text())["filterbank"]
    old = Verifier(shutil.copy(folder / "filterbank.db", tmp_path), background=folder / "filterbank.pack")
    new = Verifier(tmp_path / "new.db", background=folder / "filterbank.pack")
    new.enroll("alice", [clip("alice", number) for number in (1, 2, 3)])
    assert results(old) == pytest.approx(expected, abs=2e-3)
    assert results(new) == pytest.approx(expected, abs=0.5)


def test_a_pack_of_format_1_is_stricter_in_a_room_which_its_calibration_never_met(tmp_path):
    verifier = Verifier(shutil.copy(RELEASED / "store-1-pack-1" / "compact.db", tmp_path))
    *enrollment, test = ((in_room(samples("bob", number), np.random.default_rng(0)), RATE) for number in (1, 2, 3, 4))
    verifier.enroll("bob", enrollment, same_person=True)
    assert verifier.verify("bob", test).threshold > results(verifier)["threshold"] + 1
