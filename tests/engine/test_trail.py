import pytest

from speakerver import EnrollmentError, InputError, StoreError
from speakerver.store.audit import AuditTable
from speakerver.util import clock
from tests.sounds import clip, clips


def test_changes_refusals_and_served_decisions_are_recorded(verifier, served, tmp_path):
    first = verifier.audit()[-1].id
    shop = served(reference="call 7")
    shop.enroll("bob", clips("bob"))
    result = shop.verify("bob", clip("alice", 4))
    with pytest.raises(EnrollmentError):
        shop.enroll("bob", clip("carol", 4), add=True)
    verifier.verify("bob", clip("bob", 4))
    verifier.export(tmp_path / "bob.db", ["bob"])
    events = verifier.audit(after=first)
    assert [(event.action, event.outcome, event.key, event.reference) for event in events] == [
        ("enroll", "done", "shop", "call 7"),
        ("verify", "no_match", "shop", "call 7"),
        ("add", "no_match", "shop", "call 7"),
        ("export", "done", None, None),
    ]
    assert events == verifier.audit(speaker="bob") and events[1].score == result.score

    verifier.remove("bob")
    left = verifier.audit(after=first)
    assert [event.action for event in left] == ["enroll", "verify", "add", "export", "remove"]
    assert {(event.speaker, event.reference) for event in left} == {(None, None)}


def test_nothing_happens_that_cannot_be_recorded(verifier, served, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(AuditTable, "add", fail)
    for call in (
        lambda: verifier.enroll("bob", clips("bob")),
        lambda: verifier.remove("alice"),
        lambda: served().verify("alice", clip("alice", 4)),
    ):
        with pytest.raises(StoreError):
            call()
    assert [speaker.name for speaker in verifier.list()] == ["alice"]


def test_old_events_go_and_a_date_picks_later_ones(verifier, wait):
    verifier.policy(audit_days=10)
    wait(6 * clock.DAY_SECONDS)
    verifier.enroll("bob", clip("bob", 1))
    assert [event.speaker for event in verifier.audit(since=clock.as_text(clock.now())[:10])] == ["bob"]
    wait(6 * clock.DAY_SECONDS)
    verifier.purge()
    verifier.policy(audit_days=100)
    assert [event.action for event in verifier.audit()] == ["enroll", "policy"]
    with pytest.raises(InputError, match="not a date"):
        verifier.audit(since="yesterday")
