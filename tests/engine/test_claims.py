from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from speakerver import InputError, PackError, UnknownSpeakerError, Verifier
from tests.sounds import RATE, SPEEDS, VOICES, clip, clips, sped


def enroll_company(verifier):
    names = [(f"{voice}{speed}", voice, speed) for voice in ("bob", "carol") for speed in SPEEDS]
    for name, voice, speed in [*names, ("alice80", "alice", 80), ("alice122", "alice", 122)]:
        verifier.enroll(name, [(sped(voice, number, speed), RATE) for number in (1, 2)])


def test_the_owner_is_accepted_and_strangers_are_not(verifier):
    results = [verifier.verify("alice", clip(voice, 4)) for voice in VOICES]
    assert [(result.decision, result.code, bool(result)) for result in results] == [
        ("accept", "match", True),
        ("reject", "no_match", False),
        ("reject", "no_match", False),
    ]


def test_a_path_a_file_and_threads_all_give_one_result(verifier):
    expected = verifier.verify("alice", clip("alice", 4))
    with clip("alice", 4).open("rb") as file:
        assert verifier.verify("alice", file) == verifier.verify("alice", file) == expected
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(verifier.verify, ["alice"] * 12, [clip("alice", 4)] * 12)) == {expected}
    verifier.close()
    assert verifier.verify("alice", clip("alice", 4)) == expected


def test_the_number_of_arithmetic_threads_does_not_move_the_score(verifier):
    scores = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            verifier.enroll("bob", clip("bob", 1), replace=True)
            scores.add(verifier.verify("bob", clip("bob", 4)).score)
    assert len(scores) == 1


def test_a_stricter_far_raises_the_threshold_and_says_when_it_is_a_guess(verifier):
    results = [verifier.verify("alice", clip("alice", 4), far=far) for far in (0.1, 0.01, 1e-4, 1e-6)]
    assert np.all(np.diff([result.threshold for result in results]) > 0)
    assert [result.extrapolated for result in results] == [False, False, True, True]
    assert "extrapolated" in results[-1].reason
    assert results[3].threshold - results[2].threshold >= np.log(100) - 1e-5


@pytest.mark.parametrize("far", [0, 1, -0.1, float("nan"), "0.01"])
def test_an_impossible_far_is_refused(verifier, far):
    with pytest.raises(InputError, match="far must be"):
        verifier.verify("alice", clip("alice", 4), far=far)


def test_company_sets_the_threshold_and_leaves_no_mark_when_it_goes(verifier, store):
    alone = verifier.verify("alice", clip("bob", 4))
    assert "want of company" in alone.reason
    enroll_company(verifier)
    in_company = verifier.verify("alice", clip("bob", 4))
    assert (in_company.score, in_company.decision) == (alone.score, "reject")
    assert in_company.threshold != alone.threshold
    assert verifier.verify("alice", clip("alice", 4))
    with Verifier(store) as fresh:
        assert fresh.verify("alice", clip("bob", 4)) == in_company
    for speaker in verifier.list(after="alice"):
        verifier.remove(speaker.name)
    assert verifier.verify("alice", clip("bob", 4)) == alone


def test_one_voice_under_many_names_is_no_company(verifier):
    alone = verifier.verify("alice", clip("alice", 4))
    for number in range(9):
        verifier.enroll(f"alias {number}", clip("alice", 1 + number % 3))
    assert verifier.verify("alice", clip("alice", 4)) == alone


def test_identify_names_the_speaker_or_nobody_and_grows_stricter(verifier):
    alone = verifier.identify(clip("alice", 4))
    verifier.enroll("bob", clips("bob"))
    found, stranger = verifier.identify(clip("bob", 4)), verifier.identify(clip("carol", 4))
    assert (found.speaker, [other.speaker for other in found.runners_up]) == ("bob", ["alice"])
    assert found.score == verifier.verify("bob", clip("bob", 4)).score
    assert (stranger.speaker, stranger.decision, len(stranger.runners_up)) == (None, "reject", 2)
    assert verifier.identify(clip("alice", 4)).threshold > alone.threshold


def test_identify_sees_what_another_program_changes(verifier, store):
    assert verifier.identify(clip("carol", 4)).speaker is None
    with Verifier(store) as other:
        other.enroll("carol", clips("carol"))
        assert verifier.identify(clip("carol", 4)).speaker == "carol"
        other.enroll("carol", clips("bob"), replace=True)
        assert [verifier.identify(clip(voice, 4)).speaker for voice in VOICES] == ["alice", "carol", None]
        other.remove("alice")
    assert verifier.identify(clip("alice", 4)).speaker is None


def test_an_unknown_name_tells_of_no_other(verifier):
    with pytest.raises(UnknownSpeakerError) as refusal:
        verifier.verify("alicia", clip("alice", 4))
    assert "alice" not in str(refusal.value)


def test_a_store_keeps_its_pack_and_refuses_another(verifier, store, other_pack):
    with pytest.raises(PackError, match="new store"):
        verifier.enroll("bob", clip("bob", 1), background=other_pack)
    with pytest.raises(PackError, match="new store"):
        Verifier(store, background=other_pack).verify("alice", clip("alice", 4))
    verifier.remove("alice")
    verifier.enroll("bob", clip("bob", 1), background=other_pack)
    assert verifier.list()[0].pack == "0123456789abcdef"
