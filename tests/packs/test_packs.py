import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver import PackError, Verifier
from speakerver.packs import logistic
from speakerver.packs.evidence import Evidence
from speakerver.packs.listeners import load_encoder
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import EVIDENCE_COLUMNS
from speakerver.scoring.cohort import balanced_patterns
from speakerver.util import files
from tests.sounds import clip
from tests.tiny_encoder import write_encoder


def test_the_bundled_pack_is_compact_small_and_free_of_pickles(pack):
    assert pack.listener.front_end.name == "compact"
    assert files.BUNDLED_PACK.stat().st_size < 8e6
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(files.BUNDLED_PACK).namelist()} == {
        "json",
        "onnx",
        "npy",
    }


def test_the_cohort_is_the_most_similar_speakers_and_the_classes_are_balanced(pack):
    cohort = pack.background.cohort(pack.background.centres[7], 100)
    np.testing.assert_array_equal(cohort[0], pack.background.frames[7])
    patterns, desired = balanced_patterns(np.ones((3, 50), np.float32), cohort, np.random.default_rng(0), vary=False)
    assert patterns.shape == (800, 50)
    assert desired.sum() == 400 and (patterns[desired == 1] == 1).all()


@given(st.floats(1e-9, 0.5), st.floats(1e-9, 0.5), st.integers(1, 10**6))
def test_the_threshold_never_falls_as_far_falls_or_speakers_grow(pack, one, other, speakers):
    loose, strict = (pack.calibration.threshold(far).value for far in (max(one, other), min(one, other)))
    assert loose <= strict <= pack.calibration.threshold(min(one, other), speakers=speakers).value


def test_the_threshold_keeps_the_rate_in_the_worst_condition_on_speakers_left_out():
    rng = np.random.default_rng(0)
    claimed, speaking, condition = np.indices((120, 120, 2)).reshape(3, -1)
    rows = np.zeros((len(claimed), EVIDENCE_COLUMNS))
    rows[:, :3] = rng.normal((2 * (claimed == speaking) + 0.7 * condition)[:, None], 1, (len(claimed), 3))
    evidence = Evidence(rows, claimed, speaking, claimed == speaking, condition)
    scores, thresholds = logistic.held_out(evidence, 0.01, logistic.FitOptions())
    easy, hard = ((scores >= thresholds)[~evidence.is_target & (condition == number)].mean() for number in (0, 1))
    assert easy < hard == pytest.approx(0.01, abs=0.004)


def test_any_onnx_encoder_feeds_the_same_pipeline(cli, corpus, tmp_path):
    encoder, pack = write_encoder(tmp_path / "tiny.onnx"), tmp_path / "tiny.pack"
    result = cli("background", "build", corpus, "-o", pack, "--front-end", encoder, "--jobs", 1, "--json").json
    assert result["speakers"] == 12 and 0 <= result["held_out_eer"] < 0.4
    encoder.unlink()
    verifier = Verifier(tmp_path / "tiny.db", background=pack)
    verifier.enroll("bob", clip("bob", 1))
    assert verifier.verify("bob", clip("bob", 1)).score > verifier.verify("bob", clip("alice", 1)).score


def test_the_family_goes_by_the_outputs_name_unless_given(tmp_path):
    wespeaker, other = write_encoder(tmp_path / "w.onnx", output="embs"), write_encoder(tmp_path / "o.onnx")
    assert [load_encoder(*case).recipe for case in ((wespeaker,), (other,), (other, "wespeaker"))] == [
        "wespeaker",
        "3d-speaker",
        "wespeaker",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": (1, 200, 80)}, "fixed length"),
        ({"shape": (1, "frames", 40)}, "inputs are"),
        ({"deaf": True}, "near chance"),
    ],
)
def test_an_unfit_encoder_is_refused_with_the_cause(cli, corpus, tmp_path, options, cause):
    encoder = write_encoder(tmp_path / "unfit.onnx", **options)
    assert cli(
        "background", "build", corpus, "-o", tmp_path / "no.pack", "--front-end", encoder, "--jobs", 1
    ).fails_with(cause)
    assert not (tmp_path / "no.pack").exists()


def test_too_few_speakers_are_refused_with_the_number_needed(cli, tmp_path):
    three = clip("alice", 1).parents[1]
    assert cli("background", "build", three, "-o", tmp_path / "no.pack").fails_with(
        "3 usable speakers", "10 are needed"
    )
    assert cli("calibrate", three).fails_with("3 usable speakers", "10 are needed")


def test_a_build_names_the_files_that_it_leaves_out(cli, corpus, tmp_path):
    folder = shutil.copytree(corpus, tmp_path / "corpus")
    (folder / "bob80" / "broken.wav").write_text("broken")
    outcome = cli("background", "build", folder, "-o", tmp_path / "compact.pack")
    assert outcome.status == 0 and "broken.wav" in outcome.out and "Held-out EER" in outcome.out


def test_calibrate_changes_a_stores_scores_without_enrolling_again(cli, verifier, corpus, pack, tmp_path):
    before, speakers = verifier.verify("alice", clip("alice", 4)), verifier.list()
    result = cli("calibrate", corpus, "--apply", "-o", tmp_path / "refit.pack", "--json").json
    assert result["before"].keys() == result["after"].keys() >= {"eer", "far", "frr", "cllr"}
    after = verifier.verify("alice", clip("alice", 4))
    assert after.accepted and after.score != before.score
    assert verifier.list() == speakers
    assert Pack.load(tmp_path / "refit.pack").id == pack.id

    Verifier(tmp_path / "other.db").enroll("alice", [clip("alice", number) for number in (1, 2, 3)])
    other = Verifier(tmp_path / "other.db", background=tmp_path / "refit.pack")
    with pytest.raises(PackError, match="calibration that"):
        other.verify("alice", clip("alice", 4))
    cli("calibrate", "--background", tmp_path / "refit.pack", "--apply", "--store", tmp_path / "other.db")
    assert other.verify("alice", clip("alice", 4)) == after
    assert Verifier(tmp_path / "other.db", background=files.BUNDLED_PACK).verify("alice", clip("alice", 4)) == after

    evaluated = cli("evaluate", corpus, "--store", tmp_path / "other.db", "--jobs", 1, "--json").json
    assert evaluated["threshold"] == after.threshold
    assert "calibrated from" in evaluated["warnings"][0]


def test_a_store_keeps_its_calibration_when_its_last_speaker_goes(verifier, pack):
    verifier.recalibrate(replace(pack, calibration=replace(pack.calibration, bias=-50.0)))
    verifier.remove("alice")
    verifier.enroll("alice", clip("alice", 1))
    assert not verifier.verify("alice", clip("alice", 2))


def test_no_output_is_written_over_the_store(cli, store, corpus):
    assert cli("calibrate", corpus, "-o", store).fails_with("also an input")
    assert cli("background", "build", corpus, "-o", store).fails_with("also an input")


def test_a_pack_with_an_unknown_front_end_asks_for_an_upgrade(pack):
    front_end = replace(pack.listener.front_end, encoder=replace(pack.listener.front_end.encoder, recipe="future"))
    with pytest.raises(PackError, match="'future': upgrade"):
        Pack.from_bytes(replace(pack, listener=replace(pack.listener, front_end=front_end)).to_bytes(), "it")
