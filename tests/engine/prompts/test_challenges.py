from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from speakerver import EnrollmentError, InputError, Verifier
from speakerver.engine.prompts import challenges
from speakerver.engine.prompts.takes import ORDERS
from tests.sounds import ANSWER, RATE, answer, clip, digit_take, headerless, hiss, over_the_phone

TAKES = [digit_take(digits) for digits in ORDERS]


@pytest.fixture(autouse=True)
def bob(verifier):
    verifier.enroll("bob", TAKES, digits=ORDERS)


@pytest.fixture
def ask(verifier, monkeypatch):
    """Return the id of a challenge that happens to have these digits."""

    def ask(digits=ANSWER):
        monkeypatch.setattr(challenges, "_fresh_digits", lambda: digits)
        return verifier.challenge("bob").id

    return ask


def code(verifier, speech, challenge):
    return verifier.verify("bob", (speech, RATE), challenge=challenge).code


def test_it_takes_both_the_voice_and_the_digits(verifier, ask):
    assert code(verifier, answer("bob"), ask()) == "match"
    assert code(verifier, over_the_phone(answer("bob")), ask()) == "match"
    assert {code(verifier, answer("bob"), ask(digits)) for digits in ("803529", "617294", "492350")} == {"wrong_digits"}
    assert not verifier.verify("bob", (answer("carol"), RATE), challenge=ask())


def test_free_speech_a_take_and_many_strings_all_fail(verifier, ask):
    everything = np.concatenate([soundfile.read(TAKES[0], dtype="float32")[0], answer("bob")])
    for recording, digits in ((clip("bob", 4), ANSWER), (TAKES[0], ORDERS[0][2:8]), ((everything, RATE), ANSWER)):
        assert not verifier.verify("bob", recording, challenge=ask(digits))


def test_a_speaker_with_digits_needs_a_challenge_and_others_have_none(verifier):
    assert verifier.verify("bob", clip("bob", 4)).code == "challenge_needed"
    assert verifier.stream("bob", RATE, "s16le").result.code == "challenge_needed"
    assert verifier.verify("bob", TAKES[0], without_challenge=True)
    assert verifier.verify("alice", clip("alice", 4))
    with pytest.raises(InputError, match="not enrolled with digits"):
        verifier.challenge("alice")


def test_a_challenge_works_once_across_programs(verifier, store, ask):
    challenge, programs = ask(), [Verifier(store) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        codes = threads.map(lambda program: code(program, answer("bob"), challenge), programs)
        assert sorted(codes) == ["challenge_expired"] * 3 + ["match"]


def test_a_challenge_lasts_two_minutes_and_is_one_speakers(verifier, ask, wait):
    verifier.enroll("other", TAKES, digits=ORDERS)
    challenge = ask()
    assert verifier.verify("other", (answer("bob"), RATE), challenge=challenge).code == "challenge_expired"
    wait(121)
    assert {code(verifier, answer("bob"), given) for given in (challenge, "", "x\0")} == {"challenge_expired"}


def test_asking_on_and_on_brings_no_more_strings(verifier, wait):
    given = []
    for _ in range(30):
        given.append(verifier.challenge("bob"))
        verifier.verify("bob", (hiss(1), RATE), challenge=given[-1].id)
        wait(100)
    assert len({challenge.digits for challenge in given}) == challenges.MOST_UNANSWERED
    assert len({challenge.id for challenge in given}) == 30
    assert all(len(challenge.digits) == 6 and challenge.digits.isdecimal() for challenge in given)


@pytest.mark.parametrize(("digits", "expected"), [(ANSWER, "match"), ("803529", "wrong_digits")])
def test_a_stream_answers_a_challenge(verifier, ask, digits, expected):
    stream = verifier.stream("bob", RATE, "s16le", challenge=ask(digits))
    assert stream.feed(headerless(np.pad(answer("bob"), (RATE, 4 * RATE)), "s16le")).code == expected


@pytest.mark.parametrize(
    ("second_take", "said"),
    [
        (TAKES[1], "6194528735"),
        (TAKES[1], "61940287354"),
        (clip("bob", 1), ORDERS[1]),
    ],
    ids=["misread", "missing", "other words"],
)
def test_a_take_that_is_not_its_digits_is_asked_for_again(verifier, second_take, said):
    with pytest.raises(EnrollmentError, match=f"take 2 .* again, reading {said}"):
        verifier.enroll("new", [TAKES[0], second_take, TAKES[2]], digits=[ORDERS[0], said, ORDERS[2]])


@pytest.mark.parametrize("digits", [ORDERS[:2], ["123", "456", "789"], [*ORDERS[:2], "seven"], [*ORDERS[:2], 7]])
def test_digits_that_cannot_be_learned_are_refused(verifier, digits):
    with pytest.raises(InputError) as refusal:
        verifier.enroll("new", TAKES, digits=digits)
    assert refusal.value.code == "bad_digits"


def test_digits_survive_an_export_and_two_takes_will_do(verifier, ask, tmp_path):
    verifier.enroll("bob", TAKES[:2], digits=["٣٨٠٥١٧٢٩٤٦", "61940 28735"], replace=True)
    verifier.export(tmp_path / "copy.db")
    verifier.import_(tmp_path / "copy.db", replace=True)
    assert code(verifier, answer("bob"), ask()) == "match"
