import shutil

import pytest

from speakerver import EnrollmentError, Verifier
from speakerver.scoring.voiceprint import MAX_LEARNED
from tests.sounds import RATE, VOICES, clip, clips, hiss, samples


def claim(voice, number, seed=0):
    """The same words again, but not the same audio."""
    speech = samples(voice, number)[seed * 700 :]
    return speech + hiss(9, 1e-4, seed)[: len(speech)], RATE


def learned(verifier, name):
    return sum(source.learned for voiceprint in verifier.show(name).voiceprints for source in voiceprint.recordings)


def test_claims_teach_a_voiceprint_only_when_asked_and_within_a_fixed_size(verifier):
    before = verifier.verify("alice", clip("alice", 4))
    verifier.verify("alice", clip("carol", 4), learn=True)
    assert learned(verifier, "alice") == 0
    for _ in range(2):
        verifier.verify("alice", clip("alice", 4), learn=True)
    assert learned(verifier, "alice") == 1
    for seed in range(1, MAX_LEARNED + 4):
        verifier.verify("alice", claim("alice", 4, seed), learn=True)
    assert learned(verifier, "alice") == MAX_LEARNED
    assert verifier.verify("alice", clip("alice", 4)).score > before.score
    assert not verifier.verify("alice", clip("carol", 4))


def test_an_upgrade_moves_each_speaker_as_their_claims_pass(verifier, other_pack):
    old = verifier.pack_id
    verifier.enroll("bob", clips("bob"), consent="form 17")
    started = verifier.upgrade(other_pack)
    assert (started.moved, started.waiting) == ([], ["alice", "bob"])
    verifier.enroll("carol", clips("carol"))
    assert [verifier.identify(clip(voice, 4), far=0.05).speaker for voice in VOICES] == list(VOICES)

    for _ in range(4):
        assert verifier.verify("alice", clip("alice", 4)) and not verifier.verify("bob", clip("carol", 4))
    assert verifier.upgrade().moved == ["carol"]

    for name in ("alice", "bob"):
        assert all(verifier.verify(name, claim(name, number)) for number in (3, 2, 1))
    assert verifier.upgrade(other_pack).waiting == []
    assert [voiceprint.pack for voiceprint in verifier.show("bob").voiceprints] == [started.pack] != [old]
    assert verifier.show("bob").consent == "form 17"
    assert [verifier.verify("bob", clip(voice, 4)).accepted for voice in VOICES] == [False, True, False]


def test_kept_recordings_move_their_speakers_at_once(verifier, other_pack, tmp_path):
    verifier.enroll("bob", clips("bob"))
    for voice in ("bob", "carol"):
        shutil.copytree(clip(voice, 1).parent, tmp_path / "kept" / voice)
    state = verifier.upgrade(other_pack, from_=tmp_path / "kept", jobs=1)
    assert (state.moved, state.waiting, state.failed) == (["bob"], ["alice"], [])
    assert [speaker.moved for speaker in verifier.list()] == [False, True]


def test_the_watchlist_works_across_both_packs(verifier, store, other_pack):
    verifier.enroll("fraud", clips("carol"), watchlist=True)
    verifier.upgrade(other_pack)
    verifier.enroll("bob", clips("bob"))
    assert verifier.verify("bob", clip("carol", 4)).watchlist == "fraud"
    with pytest.raises(EnrollmentError, match="watchlist"):
        Verifier(store).enroll("carol", clip("carol", 4))
