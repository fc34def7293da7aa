import pytest

from speakerver import EnrollmentError, InputError, UnknownSpeakerError
from speakerver.util.clock import DAY_SECONDS
from tests.sounds import clip, clips


def test_removing_a_speaker_takes_their_part_out_of_other_voiceprints(verifier):
    verifier.enroll("carol", clips("carol"))
    without_bob = verifier.verify("carol", clip("bob", 4))
    verifier.enroll("bob", clips("bob"))
    verifier.enroll("carol", clips("carol"), replace=True)
    assert verifier.verify("carol", clip("bob", 4)).score != without_bob.score
    verifier.remove("bob")
    assert verifier.verify("carol", clip("bob", 4)) == without_bob


def test_opting_out_erases_and_bars_the_name_until_it_is_lifted(verifier, store_with_alice):
    verifier.opt_out("alice")
    assert verifier.list() == []
    for call in (
        lambda: verifier.verify("alice", clip("alice", 4)),
        lambda: verifier.enroll("alice", clips("alice"), replace=True),
        lambda: verifier.import_(store_with_alice),
    ):
        with pytest.raises(InputError) as refusal:
            call()
        assert refusal.value.code == "opted_out"
    assert "alice" not in str(verifier.audit())
    verifier.opt_out("alice", lift=True)
    assert verifier.enroll("alice", clips("alice")).speaker == "alice"


def test_an_unused_voiceprint_expires_and_is_purged(verifier, wait):
    verifier.enroll("bob", clips("bob"))
    assert verifier.policy(retention_days=30).retention_days == 30
    wait(20 * DAY_SECONDS)
    assert verifier.verify("bob", clip("bob", 4)) and not verifier.verify("alice", clip("bob", 4))
    wait(20 * DAY_SECONDS)
    expired = verifier.verify("alice", clip("alice", 4))
    assert (expired.decision, expired.code) == ("undecided", "expired")
    assert verifier.identify(clip("alice", 4)).speaker is None
    with pytest.raises(EnrollmentError, match="expired"):
        verifier.enroll("alice", clip("alice", 4), add=True)
    assert verifier.purge() == ["alice"]
    with pytest.raises(UnknownSpeakerError):
        verifier.show("alice")
    assert verifier.verify("bob", clip("bob", 4))


def test_show_gives_the_consent_the_recordings_and_the_events(verifier):
    verifier.enroll("bob", [clip("bob", 1), clip("bob", 2)], consent="form 17")
    verifier.enroll("bob", clip("bob", 3), add=True)
    kept = verifier.show("bob")
    assert (kept.consent, [event.action for event in kept.events]) == ("form 17", ["enroll", "add"])
    assert len({recording.digest for recording in kept.voiceprints[0].recordings}) == 3
