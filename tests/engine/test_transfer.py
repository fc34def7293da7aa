from dataclasses import replace

import pytest

from speakerver import InputError, PackError, SpeakerExistsError, Verifier
from tests.sounds import VOICES, clip, clips


def test_export_and_import_move_speakers_with_identical_results(verifier, tmp_path):
    verifier.enroll("bob", clips("bob"), consent="form 17")
    assert verifier.export(tmp_path / "bob.db", ["bob"]) == ["bob"]
    assert verifier.export(tmp_path / "all.db") == ["alice", "bob"]
    assert b"alice" not in (tmp_path / "bob.db").read_bytes()
    other = Verifier(tmp_path / "other.db")
    assert other.import_(tmp_path / "bob.db") == ["bob"]
    with pytest.raises(SpeakerExistsError):
        other.import_(tmp_path / "all.db")
    assert [speaker.name for speaker in other.list()] == ["bob"]
    other.import_(tmp_path / "all.db", replace=True)
    assert other.list() == verifier.list() and other.show("bob").consent == "form 17"
    for voice in VOICES:
        assert other.identify(clip(voice, 4)) == verifier.identify(clip(voice, 4))
    with pytest.raises(InputError, match="exists"):
        verifier.export(tmp_path / "other.db")


def test_opt_outs_travel_with_a_whole_store(verifier, store, tmp_path):
    verifier.opt_out("bob")
    other = Verifier(tmp_path / "other.db")
    other.import_(store)
    with pytest.raises(InputError, match="opted out"):
        other.enroll("bob", clips("bob"))


def test_import_refuses_what_would_score_differently_even_into_an_emptied_store(verifier, pack, other_pack, tmp_path):
    Verifier(tmp_path / "pack.db", background=other_pack).enroll("bob", clip("bob", 1))
    other = Verifier(tmp_path / "calibration.db")
    other.enroll("bob", clip("bob", 1))
    other.recalibrate(replace(pack, scorer=replace(pack.scorer, calibration=replace(pack.calibration, bias=9.0))))
    verifier.remove("alice")
    with pytest.raises(PackError, match="do not work with"):
        verifier.import_(tmp_path / "pack.db")
    with pytest.raises(PackError, match="calibrated differently"):
        verifier.import_(tmp_path / "calibration.db")
    assert verifier.pack().calibration == pack.calibration
