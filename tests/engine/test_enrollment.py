import shutil
import unicodedata

import pytest

from speakerver import EnrollmentError, InputError, SpeakerExistsError, UnknownSpeakerError, Verifier
from tests.sounds import RATE, VOICES, as_wav, clip, clips, hiss, samples


def test_the_order_of_recordings_does_not_matter(verifier):
    verifier.enroll("again", [clip("alice", number) for number in (3, 1, 2)])
    assert verifier.verify("again", clip("alice", 4)).score == verifier.verify("alice", clip("alice", 4)).score


def test_an_existing_name_needs_add_or_replace(verifier):
    with pytest.raises(SpeakerExistsError):
        verifier.enroll("alice", clip("bob", 1))
    before = verifier.list()[0]
    assert verifier.enroll("alice", clip("alice", 4), add=True).speech_seconds > before.speech_seconds + 2
    assert verifier.list()[0].recordings == 4
    verifier.enroll("alice", [clip("carol", 1), clip("carol", 2)], replace=True)
    assert [verifier.verify("alice", clip(voice, 4)).accepted for voice in ("alice", "carol")] == [False, True]


def test_enrollment_reports_on_each_recording(verifier):
    result = verifier.enroll("bob", [(samples("bob", 1), RATE), (hiss(2), RATE)])
    assert [report.used for report in result.recordings] == [True, False]
    assert "too little speech" in result.recordings[1].problems[0]
    assert result.more_speech_would_help
    assert any("want of company" in advice for advice in result.advice)


def test_setup_is_named_at_the_first_enrollment_alone(tmp_path):
    verifier = Verifier(tmp_path / "new.db")
    named = ["speakerver setup" in " ".join(verifier.enroll(voice, clip(voice, 1)).advice) for voice in VOICES]
    assert named == [True, False, False]


def test_training_that_stops_at_the_limit_is_reported(verifier):
    result = verifier.enroll("bob", clip("bob", 1), objective=0)
    assert not result.training.converged
    assert "did not converge" in result.advice[-1]


@pytest.mark.parametrize(
    "options", [{"rule": "bp", "learning_rate": 50}, {"momentum": 0.99}, {"objective": 0.124}, {"cohort_size": 1}]
)
def test_no_training_option_lets_a_stranger_in(verifier, options):
    for seed in range(3):
        verifier.enroll("alice", clips("alice"), replace=True, seed=seed, **options)
        assert not any(verifier.verify("alice", clip(voice, 4)) for voice in ("bob", "carol"))


@pytest.mark.parametrize(
    ("name", "recordings", "options", "code"),
    [
        ("new", [(hiss(3), RATE)], {}, "too_little_speech"),
        ("new", [], {}, "bad_enrollment"),
        ("new", [clip("alice", 1), clip("bob", 2), clip("alice", 3)], {}, "different_people"),
        ("new", [clip("alice", 1), clip("alice", 2), clip("bob", 1), clip("bob", 2)], {}, "different_people"),
        ("alice", [clip("alice", 4), clip("carol", 2)], {"add": True}, "no_match"),
        ("alice", [(hiss(3), RATE)], {"replace": True}, "too_little_speech"),
    ],
)
def test_a_refused_enrollment_changes_no_voiceprint(verifier, name, recordings, options, code):
    before = verifier.list(), verifier.verify("alice", clip("alice", 4))
    with pytest.raises(EnrollmentError) as refusal:
        verifier.enroll(name, recordings, **options)
    assert refusal.value.code == code and "--" not in str(refusal.value)
    assert (verifier.list(), verifier.verify("alice", clip("alice", 4))) == before


def test_the_stranger_among_the_recordings_is_named(verifier):
    with pytest.raises(EnrollmentError, match=r"voice in \S*bob.2\.ogg is not"):
        verifier.enroll("new", [clip("alice", 1), clip("bob", 2), clip("alice", 3)])


@pytest.mark.parametrize("name", ["Zoë", "李明", "محمد", "x'); DROP TABLE speakers;--", "../a/b?%s", "007", "👩‍🔬"])
def test_names_in_any_script_and_form_work(verifier, name):
    verifier.enroll(unicodedata.normalize("NFD", name), clip("bob", 1))
    assert verifier.verify(name, clip("bob", 4)).speaker == name
    verifier.remove(name)
    assert [speaker.name for speaker in verifier.list()] == ["alice"]


def test_names_that_only_look_alike_are_different_people(verifier):
    verifier.enroll("user2", clip("bob", 1))
    with pytest.raises(UnknownSpeakerError):
        verifier.remove("user²")
    verifier.enroll("user²", clip("carol", 1))
    assert [speaker.name for speaker in verifier.list()] == ["alice", "user2", "user²"]
    assert [speaker.name for speaker in verifier.list(after="alice", limit=1)] == ["user2"]


def test_same_person_vouches_for_recordings_that_sound_different(verifier):
    assert len(verifier.enroll("both", [clip("alice", 1), clip("bob", 2)], same_person=True).recordings) == 2
    verifier.enroll("alice", clip("bob", 2), add=True, same_person=True)
    assert [speaker.recordings for speaker in verifier.list()] == [4, 2]


def test_a_repeated_recording_is_not_more_speech(verifier):
    once = verifier.enroll("once", clip("bob", 1))
    thrice = verifier.enroll("thrice", [clip("bob", 1), clip("bob", 1), clip("bob", 1).read_bytes()])
    assert thrice.speech_seconds == once.speech_seconds
    assert [report.used for report in thrice.recordings] == [True, False, False]


def test_adding_a_recording_again_changes_nothing(verifier):
    verifier.enroll("alice", clip("alice", 4), add=True)
    before = verifier.show("alice")
    for again in (clip("alice", 4), clip("alice", 1), as_wav(samples("alice", 4))):
        assert not verifier.enroll("alice", again, add=True).recordings[0].used
    assert verifier.show("alice") == before


def test_a_broken_upload_is_named_by_its_number(verifier):
    with pytest.raises(InputError, match="recording 2 is not audio"):
        verifier.enroll("bob", [clip("bob", 1).read_bytes(), b"words"])


def test_a_voice_that_has_another_name_is_reported_to_an_admin_alone(verifier, served):
    assert served(is_admin=False).enroll("second", clip("alice", 4)).also_enrolled_as == []
    verifier.remove("second")
    assert verifier.enroll("second", clip("alice", 4)).also_enrolled_as == ["alice"]
    assert verifier.enroll("bob", clips("bob")).also_enrolled_as == []


def test_a_folder_is_enrolled_and_each_failure_is_reported(verifier, tmp_path):
    folder = shutil.copytree(clip("alice", 1).parents[1], tmp_path / "people")
    (folder / "dan").mkdir()
    (folder / "dan" / "1.wav").write_text("broken")
    result = verifier.enroll_folder(folder, jobs=1)
    assert [enrollment.speaker for enrollment in result.enrolled] == ["bob", "carol"]
    assert [(failure.speaker, failure.code) for failure in result.failed] == [
        ("alice", "speaker_exists"),
        ("dan", "unknown_format"),
    ]


def test_workers_enroll_a_folder_as_one_process_does(corpus, tmp_path):
    results = []
    for jobs in (1, 2):
        verifier = Verifier(tmp_path / f"{jobs}.db")
        assert len(verifier.enroll_folder(corpus, jobs=jobs).enrolled) == 12
        results.append(verifier.identify(clip("bob", 4)))
    assert results[0] == results[1]
