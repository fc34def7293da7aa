import pytest

from speakerver import EnrollmentError
from tests.sounds import clip, clips, headerless, samples


@pytest.fixture(autouse=True)
def listed(verifier):
    verifier.enroll("fraud", clips("carol"), watchlist=True)


def test_a_listed_voice_can_never_be_claimed(verifier):
    result = verifier.verify("fraud", clip("carol", 4))
    assert (result.decision, result.code) == ("reject", "watchlist")
    assert verifier.identify(clip("carol", 4)).speaker is None
    verifier.enroll("fraud", clips("carol"), replace=True)
    assert not verifier.verify("fraud", clip("carol", 4))


def test_every_claim_is_screened_and_a_hit_is_written_down(verifier):
    stream = verifier.stream("alice", 16000, "s16le")
    stream.feed(headerless(samples("carol", 4), "s16le"))
    hits = verifier.verify("alice", clip("carol", 4)), verifier.identify(clip("carol", 4)), stream.finish()
    assert {(hit.decision, hit.code, hit.watchlist) for hit in hits} == {("reject", "watchlist", "fraud")}
    assert [event.matched for event in verifier.audit() if event.outcome == "watchlist"] == ["fraud"] * 3
    assert verifier.verify("alice", clip("alice", 4))
    assert verifier.verify("alice", clip("bob", 4)).code == "no_match"


def test_a_hit_blocks_an_enrollment_and_names_the_voice_to_an_admin_alone(verifier, served):
    with pytest.raises(EnrollmentError, match="'fraud'"):
        verifier.enroll("new", clip("carol", 4))
    with pytest.raises(EnrollmentError, match="watchlist") as refusal:
        served(is_admin=False).enroll("new", clip("carol", 4))
    assert "fraud" not in str(refusal.value)
    assert served(is_admin=False).verify("alice", clip("carol", 4)).watchlist is None
    verifier.enroll("twin", clips("carol"), ignore_watchlist=True)
    assert verifier.verify("twin", clip("carol", 4)).code == "watchlist"
