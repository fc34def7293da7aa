import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from speakerver import EnrollmentError, InputError, PackError, SpeakerExistsError, UnknownSpeakerError, Verifier
from speakerver.scoring import scorer
from speakerver.scoring.voiceprint import MAX_KEPT_FRAMES, Sample
from speakerver.store.names import name_key
from tests.sounds import RATE, clip, hiss, samples


def test_the_owner_is_accepted_and_strangers_are_not(verifier):
    results = [verifier.verify("alice", clip(voice, 4)) for voice in ("alice", "bob", "carol")]
    assert [(result.decision, bool(result)) for result in results] == [
        ("accept", True),
        ("reject", False),
        ("reject", False),
    ]


def test_a_path_a_file_and_threads_all_give_one_score(verifier):
    expected = verifier.verify("alice", clip("alice", 4))
    with clip("alice", 4).open("rb") as file:
        assert verifier.verify("alice", file) == verifier.verify("alice", file) == expected
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(verifier.verify, ["alice"] * 12, [clip("alice", 4)] * 12)) == {expected}


def test_the_number_of_arithmetic_threads_does_not_move_the_score(verifier):
    scores = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            verifier.enroll("bob", clip("bob", 1), replace=True)
            scores.add(verifier.verify("bob", clip("bob", 4)).score)
    assert len(scores) == 1


def test_the_order_of_recordings_does_not_matter(verifier):
    verifier.enroll("again", [clip("alice", number) for number in (3, 1, 2)])
    assert verifier.verify("again", clip("alice", 4)).score == verifier.verify("alice", clip("alice", 4)).score


def test_a_stricter_far_raises_the_threshold_and_says_when_it_is_a_guess(verifier):
    results = [verifier.verify("alice", clip("alice", 4), far=far) for far in (0.1, 0.01, 1e-4, 1e-6)]
    assert np.all(np.diff([result.threshold for result in results]) > 0)
    assert [result.extrapolated for result in results] == [False, False, True, True]
    assert "extrapolated" in results[-1].reason
    assert results[3].threshold - results[2].threshold >= np.log(100) - 1e-5


@pytest.mark.parametrize("far", [0, 1, -0.1, float("nan")])
def test_an_impossible_far_is_refused(verifier, far):
    with pytest.raises(InputError, match="far must be"):
        verifier.verify("alice", clip("alice", 4), far=far)


def test_identify_names_the_speaker_or_nobody_and_grows_stricter(verifier):
    alone = verifier.identify(clip("carol", 4))
    verifier.enroll("bob", [clip("bob", 1), clip("bob", 2)])
    found, stranger = verifier.identify(clip("bob", 4)), verifier.identify(clip("carol", 4))
    assert (found.speaker, [other.speaker for other in found.runners_up]) == ("bob", ["alice"])
    assert found.score == verifier.verify("bob", clip("bob", 4)).score
    assert (alone.speaker, stranger.speaker, stranger.decision, len(stranger.runners_up)) == (None, None, "reject", 2)
    assert stranger.threshold > alone.threshold


def test_an_existing_name_needs_add_or_replace(verifier):
    with pytest.raises(SpeakerExistsError):
        verifier.enroll("alice", clip("bob", 1))
    before = verifier.list()[0]
    assert verifier.enroll("alice", clip("alice", 4), add=True).speech_seconds > before.speech_seconds + 2
    assert verifier.list()[0].recordings == 4
    verifier.enroll("alice", [clip("bob", 1), clip("bob", 2)], replace=True)
    assert [verifier.verify("alice", clip(voice, 4)).accepted for voice in ("alice", "bob")] == [False, True]


def test_enrollment_reports_on_each_recording(verifier):
    result = verifier.enroll("bob", [(samples("bob", 1), RATE), (hiss(2), RATE)])
    assert [report.used for report in result.recordings] == [True, False]
    assert "too little speech" in result.recordings[1].problems[0]
    assert result.more_speech_would_help


def test_training_that_stops_at_the_limit_is_reported(verifier):
    result = verifier.enroll("bob", clip("bob", 1), objective=0)
    assert not result.training.converged
    assert "did not converge" in result.advice[-1]


@pytest.mark.parametrize(
    ("name", "recordings", "options", "message"),
    [
        ("new", [(hiss(3), RATE)], {}, "too little speech"),
        ("new", [], {}, "1 to"),
        ("new", [clip("alice", 1), clip("bob", 2), clip("alice", 3)], {}, r"voice in \S*bob.2\.ogg is not"),
        ("new", [clip("alice", 1), clip("alice", 2), clip("bob", 1), clip("bob", 2)], {}, "one person at a time"),
        ("alice", [clip("alice", 4), clip("bob", 2)], {"add": True}, r"voice in \S*bob.2\.ogg is not 'alice'"),
        ("alice", [(hiss(3), RATE)], {"replace": True}, "too little speech"),
    ],
)
def test_a_refused_enrollment_changes_nothing(verifier, store, name, recordings, options, message):
    before = store.read_bytes()
    with pytest.raises(EnrollmentError, match=message):
        verifier.enroll(name, recordings, **options)
    assert store.read_bytes() == before


@pytest.mark.parametrize("name", ["Zoë", "李明", "محمد", "x'); DROP TABLE speakers;--", "../a/b", "007", "👩‍🔬"])
def test_names_in_any_script_and_form_work(verifier, name):
    verifier.enroll(unicodedata.normalize("NFD", name), clip("bob", 1))
    assert verifier.verify(name, clip("bob", 4)).speaker == name
    verifier.remove(name)
    assert [speaker.name for speaker in verifier.list()] == ["alice"]


@given(
    st.text(st.characters(categories=["L", "M", "N"]), min_size=1, max_size=8),
    st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
)
def test_every_unicode_form_of_a_name_has_one_key(name, form):
    assert name_key(unicodedata.normalize(form, f"a{name}a")) == name_key(f"a{name}a")


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "\x1b[2J", "a\udc80", "a" * 201, None])
def test_a_name_that_is_not_plain_text_is_refused(verifier, name):
    with pytest.raises(InputError, match="name"):
        verifier.enroll(name, clip("bob", 1))


def test_an_unknown_name_suggests_close_ones(verifier):
    with pytest.raises(UnknownSpeakerError, match="did you mean 'alice'"):
        verifier.verify("Alicia", clip("alice", 4))


def test_a_store_keeps_its_pack_and_refuses_another(verifier, store, filterbank_pack, tmp_path):
    with pytest.raises(PackError, match="new --store"):
        verifier.enroll("bob", clip("bob", 1), background=filterbank_pack)
    with pytest.raises(PackError, match="new --store"):
        Verifier(store, background=filterbank_pack).verify("alice", clip("alice", 4))
    Verifier(tmp_path / "other.db").enroll("bob", clip("bob", 1), background=filterbank_pack)
    assert Verifier(tmp_path / "other.db").pack().listener.front_end.name == "filterbank"


def test_kept_frames_are_capped_and_say_nothing_of_their_order(filterbank_pack, tmp_path):
    pack = Verifier(tmp_path / "unused.db", background=filterbank_pack).pack()
    sample = scorer.sample_of(
        pack, pack.listener.hear((np.concatenate([samples("bob", n) for n in (1, 2, 3, 4)]), RATE))
    )
    kept = Sample.pooled([sample]).frames
    assert len(kept) == MAX_KEPT_FRAMES < len(sample.frames)
    np.testing.assert_array_equal(
        Sample.pooled([Sample(sample.frames[::-1], sample.embedding, sample.quality)]).frames, kept
    )


def test_same_person_vouches_for_recordings_that_sound_different(verifier):
    assert len(verifier.enroll("both", [clip("alice", 1), clip("bob", 2)], same_person=True).recordings) == 2
    verifier.enroll("alice", clip("bob", 2), add=True, same_person=True)
    assert [speaker.recordings for speaker in verifier.list()] == [4, 2]


def test_a_repeated_recording_is_not_more_speech(verifier):
    once = verifier.enroll("once", clip("bob", 1))
    thrice = verifier.enroll("thrice", [clip("bob", 1), clip("bob", 1), clip("bob", 1).read_bytes()])
    assert thrice.speech_seconds == once.speech_seconds
    assert [report.used for report in thrice.recordings] == [True, False, False]
    assert verifier.verify("once", clip("bob", 4)).score == verifier.verify("thrice", clip("bob", 4)).score


def test_a_broken_upload_is_named_by_its_number(verifier):
    with pytest.raises(InputError, match="recording 2 is not audio"):
        verifier.enroll("bob", [clip("bob", 1).read_bytes(), b"words"])
