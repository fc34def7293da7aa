from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from speakerver import EnrollmentError
from speakerver.engine.throttle import FREE_FAILURES, SEARCH_ALLOWANCE, SPEAKER_ALLOWANCE
from speakerver.errors import RetryLaterError
from tests.sounds import RATE, clips, hiss, samples

OWNER, STRANGER = ((samples(voice, 4), RATE) for voice in ("alice", "bob"))

pytestmark = pytest.mark.usefixtures("wait")


def outcome(call, *arguments):
    try:
        return call(*arguments).decision
    except RetryLaterError as error:
        return error.seconds


def fail(client, times):
    assert [outcome(client.verify, "alice", STRANGER) for _ in range(times)] == ["reject"] * times


def test_the_wait_doubles_and_an_accept_ends_it(served, wait):
    client = served()
    fail(client, FREE_FAILURES - 1)
    assert outcome(client.verify, "alice", (hiss(1), RATE)) == "undecided"
    for seconds in (2, 4, 8):
        fail(client, 1)
        assert outcome(client.verify, "alice", OWNER) == seconds
        wait(seconds)
    assert client.verify("alice", OWNER)
    fail(client, FREE_FAILURES)


def test_claims_sent_at_once_gain_nothing(served):
    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(lambda _: outcome(served().verify, "alice", STRANGER), range(16)))
    assert outcomes.count("reject") == FREE_FAILURES


def test_a_stranger_who_retries_locks_out_only_themselves(served, wait):
    for _ in range(18):
        for _ in range(5):
            outcome(served("stranger").verify, "alice", STRANGER)
            wait(2)
        assert served(f"owner {_}").verify("alice", OWNER)


def test_many_clients_share_one_allowance_which_spares_a_known_one(served, verifier):
    assert served("home").verify("alice", OWNER)
    outcomes = [outcome(served(str(number)).verify, "alice", STRANGER) for number in range(25)]
    assert outcomes.count("reject") == SPEAKER_ALLOWANCE.failures == verifier.show("alice").failed_claims
    assert served("home").verify("alice", OWNER)
    assert verifier.verify("alice", OWNER)


@pytest.mark.parametrize(
    "clear", [lambda v: v.unlock("alice"), lambda v: v.enroll("alice", clips("alice"), replace=True)]
)
def test_an_admin_or_a_new_voiceprint_clears_the_count(served, verifier, clear):
    fail(served(), FREE_FAILURES)
    clear(verifier)
    assert served().verify("alice", OWNER)


def test_a_refused_addition_is_a_failed_claim(served):
    for _ in range(FREE_FAILURES):
        with suppress(EnrollmentError):
            served().enroll("alice", STRANGER, add=True)
    assert outcome(served().verify, "alice", OWNER) == 2


def test_failed_searches_are_slowed_too(served, verifier):
    outcomes = [outcome(served("caller").identify, STRANGER) for _ in range(SEARCH_ALLOWANCE.failures + 2)]
    assert outcomes.count("reject") == SEARCH_ALLOWANCE.failures
    assert served("another").identify(OWNER)
    verifier.unlock()
    assert served("caller").identify(OWNER)
