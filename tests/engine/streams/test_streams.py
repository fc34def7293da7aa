import tracemalloc

import numpy as np
import pytest

from speakerver import AudioError, InputError, UnknownSpeakerError
from speakerver.engine.streams import stopping
from speakerver.engine.throttle import FREE_FAILURES
from speakerver.errors import RetryLaterError
from tests.sounds import RATE, call, clip, clips, headerless, hiss, melody, samples


def speech(*turns):
    return headerless(call(*turns)[0], "s16le")


def changes(stream, content, size=640):
    """Return each new code with the second at which it came."""
    found = {}
    for start in range(0, len(content), size):
        found.setdefault(stream.feed(content[start : start + size]).code, start / 2 / RATE)
    return found


def test_the_owner_is_accepted_early_and_never_rejected_on_the_way(verifier):
    found = changes(verifier.stream("alice", RATE, "s16le"), speech(("alice", 4), ("alice", 1), ("alice", 2)))
    assert list(found) == ["listening", "match"] and found["match"] < 4


def test_a_stranger_is_rejected_once_it_is_sure(verifier):
    stream = verifier.stream("alice", RATE, "s16le")
    assert list(changes(stream, speech(*[("bob", number) for number in (1, 2, 3, 4)]))) == ["listening", "no_match"]
    assert stream.is_over and not stream.feed(speech(("alice", 4))) and not stream.finish()


@pytest.mark.parametrize(("rate", "encoding"), [(8000, "mulaw"), (8000, "alaw"), (44_100, "s16le"), (48_000, "f32le")])
def test_the_result_does_not_depend_on_how_the_bytes_were_cut(verifier, rate, encoding):
    content, results = headerless(samples("alice", 4), encoding, rate), set()
    for pieces in (1, 7, 1000):
        stream = verifier.stream("alice", rate, encoding)
        cuts = np.sort(np.random.default_rng(pieces).integers(len(content), size=pieces - 1))
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            stream.feed(content[start:stop])
        results.add(stream.finish())
    assert len(results) == 1 and results.pop().score > 0


def test_it_listens_through_silence_and_music(verifier):
    stream = verifier.stream("alice", RATE, "s16le")
    waiting = np.concatenate([np.zeros(20 * RATE), np.tile(melody(), 8), hiss(5, 0.01)])
    assert stream.feed(headerless(waiting, "s16le")).decision == "undecided"
    assert stream.feed(speech(("alice", 4)))


def test_finish_and_the_limit_decide_on_what_there_is(verifier, monkeypatch):
    assert verifier.stream("alice", RATE, "s16le").finish().code == "too_little_speech"
    stream = verifier.stream("alice", RATE, "s16le")
    assert stream.feed(speech(("bob", 4))[: 2 * RATE * 2]).decision == "undecided"
    assert stream.finish().decision == "reject"
    monkeypatch.setattr(stopping, "MAX_WAIT_MINUTES", 0.1)
    assert verifier.stream("alice", RATE, "s16le").feed(bytes(7 * 2 * RATE)).code == "too_little_speech"


def test_another_person_who_takes_over_is_reported_and_an_agent_is_not(verifier):
    content = speech(("alice", 4), ("alice", 1), ("bob", 4), ("bob", 1), ("bob", 2))
    taken_over_at = len(speech(("alice", 4), ("alice", 1))) / 2 / RATE
    stream = verifier.stream("alice", RATE, "s16le")
    assert taken_over_at < changes(stream, content)["speaker_changed"] < taken_over_at + 8
    assert stream.finish().decision == "reject"
    verifier.enroll("agent", clips("bob"))
    assert verifier.stream("alice", RATE, "s16le", exclude=["agent"]).feed(speech(("bob", 3)) + content)


def test_memory_stays_flat_through_a_long_call(verifier):
    stream, content = verifier.stream("alice", RATE, "s16le"), speech(*[("alice", n) for n in (4, 1, 2, 3)])
    stream.feed(2 * content)
    tracemalloc.start()
    held = []
    for _ in range(5):
        assert stream.feed(content)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[1] + len(content)


def test_a_stream_is_one_attempt_from_its_first_word(served, verifier, wait):
    for _ in range(2 * FREE_FAILURES):
        served().stream("alice", RATE, "s16le").feed(bytes(2 * RATE))
        assert served().stream("alice", RATE, "s16le").feed(speech(("alice", 4)))
    assert verifier.show("alice").failed_claims == 0
    for _ in range(FREE_FAILURES):
        served().stream("alice", RATE, "s16le").feed(speech(("bob", 4))[: 2 * RATE * 2])
    with pytest.raises(RetryLaterError):
        served().stream("alice", RATE, "s16le")


def test_a_speaker_who_was_removed_meanwhile_is_not_accepted(verifier):
    stream = verifier.stream("alice", RATE, "s16le")
    verifier.remove("alice")
    with pytest.raises(UnknownSpeakerError):
        stream.feed(speech(("alice", 4)))
    assert not stream.finish()


def test_bad_input_is_refused(verifier):
    with pytest.raises(InputError, match="encoding must be"):
        verifier.stream("alice", RATE, "mp3")
    with pytest.raises(AudioError, match="takes bytes"):
        verifier.stream("alice", RATE, "s16le").feed("text")
    with pytest.raises(AudioError, match="NaN"):
        verifier.stream("alice", RATE, "f32le").feed(np.full(RATE, np.nan, "<f4").tobytes())


def test_enrolling_reports_progress_until_there_is_enough(verifier):
    stream, content = verifier.enroll_stream("bob", RATE, "s16le"), speech(*[("bob", n) for n in (1, 2, 3, 1, 2)])
    progress = [stream.feed(content[start : start + RATE]) for start in range(0, len(content), RATE)]
    heard = [step.speech_seconds for step in progress if step.code == "listening"]
    assert heard == sorted(heard) and len(set(heard)) > 8
    assert progress[-1].code == "enrolled" and not progress[-1].enrollment.more_speech_would_help
    assert verifier.verify("bob", clip("bob", 4))
