import numpy as np
import pytest

from speakerver import EnrollmentError, InputError
from tests.sounds import RATE, call, clip, clips, samples, stereo


def call_with_bob(caller):
    return call(("bob", 4), (caller, 4), ("bob", 1), (caller, 2))[0], RATE


def test_two_voices_get_no_decision_and_no_voiceprint(verifier):
    for result in (verifier.verify("alice", call_with_bob("alice")), verifier.identify(call_with_bob("alice"))):
        assert (result.decision, result.code, result.score) == ("undecided", "several_voices", None)
    with pytest.raises(EnrollmentError, match=r"one at about 0\.\d-.* another at \d") as refusal:
        verifier.enroll("caller", call_with_bob("carol"))
    assert refusal.value.code == "several_voices"


def test_one_voice_at_length_is_one_voice(verifier):
    assert verifier.verify("alice", (call(*[("alice", number) for number in (4, 1, 2, 3)] * 3)[0], RATE))


def test_an_excluded_agents_turns_carry_nobody(verifier):
    verifier.enroll("agent", clips("bob"))
    assert verifier.verify("alice", call_with_bob("alice"), exclude=["agent"])
    assert verifier.identify(call_with_bob("alice"), exclude=["agent"]).speaker == "alice"
    assert verifier.verify("alice", call_with_bob("carol"), exclude=["agent"]).decision == "reject"
    assert verifier.verify("alice", clip("bob", 2), exclude=["agent"]).code == "too_little_speech"

    verifier.enroll("carol", call_with_bob("carol"), exclude=["agent"])
    assert verifier.verify("carol", clip("carol", 1))
    assert not verifier.verify("carol", clip("bob", 2))
    assert not verifier.verify("carol", call_with_bob("alice"), exclude=["agent"])


def test_excluding_nobody_who_speaks_leaves_two_voices(verifier):
    verifier.enroll("absent", clips("carol"))
    assert not verifier.verify("alice", call_with_bob("alice"), exclude=["absent"])
    with pytest.raises(InputError, match="own recording"):
        verifier.verify("alice", clip("alice", 4), exclude=["alice"])


@pytest.mark.parametrize("crosstalk", [0, 0.1])
@pytest.mark.parametrize("delay", [0, 4 * RATE])
def test_a_call_with_a_person_on_each_channel_is_never_mixed(verifier, crosstalk, delay):
    both = stereo(samples("alice", 4), np.append(np.zeros(delay), samples("bob", 4)))
    both += crosstalk * both[::-1]
    assert verifier.verify("alice", (both, RATE)).code == "several_voices"
    verifier.enroll("agent", clips("bob"))
    if delay or not crosstalk:
        assert verifier.verify("alice", (both, RATE), exclude=["agent"])
    if not crosstalk:
        assert [verifier.verify("alice", (both, RATE), channel=n).decision for n in (1, 2)] == ["accept", "reject"]
