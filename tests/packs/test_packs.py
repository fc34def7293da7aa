import shutil
import zipfile
from dataclasses import replace

import pytest

from speakerver import PackError, Verifier
from speakerver.encoders import features
from speakerver.packs import archive, calibrating
from speakerver.packs.front_ends import load_encoder
from speakerver.util import files
from tests.sounds import clip
from tests.tiny_encoder import write_encoder


def test_the_bundled_pack_is_compact_small_and_free_of_pickles(pack):
    assert pack.front_end.encoder.name == "compact"
    assert files.BUNDLED_PACK.stat().st_size < 8e6
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(files.BUNDLED_PACK).namelist()} == {
        "json",
        "onnx",
        "npy",
    }


def test_any_onnx_encoder_feeds_the_same_pipeline(cli, corpus, tmp_path):
    encoder, pack = write_encoder(tmp_path / "tiny.onnx"), tmp_path / "tiny.pack"
    result = cli("background", "build", corpus, "-o", pack, "--front-end", encoder, "--jobs", 1, "--json").json
    assert result["speakers"] == 12 and 0 <= result["held_out_eer"] < 0.4
    assert pack.stat().st_mode & 0o077 == 0
    encoder.unlink()
    verifier = Verifier(tmp_path / "tiny.db", background=pack)
    verifier.enroll("bob", clip("bob", 1))
    assert verifier.verify("bob", clip("bob", 1)).score > verifier.verify("bob", clip("alice", 1)).score


def test_the_family_goes_by_the_outputs_name_unless_given(tmp_path):
    wespeaker, other = write_encoder(tmp_path / "w.onnx", output="embs"), write_encoder(tmp_path / "o.onnx")
    narrow = write_encoder(tmp_path / "n.onnx", shape=(1, "frames", 64))
    cases = (wespeaker,), (other,), (other, "wespeaker"), (narrow, "wespeaker")
    expected = [features.WESPEAKER, features.THREE_D_SPEAKER, features.WESPEAKER, features.WESPEAKER_8K]
    assert [load_encoder(*case).features for case in cases] == expected
    with pytest.raises(PackError, match="name its family"):
        load_encoder(narrow)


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
    assert archive.load(tmp_path / "refit.pack").id == pack.id

    Verifier(tmp_path / "other.db").enroll("alice", [clip("alice", number) for number in (1, 2, 3)])
    other = Verifier(tmp_path / "other.db", background=tmp_path / "refit.pack")
    with pytest.raises(PackError, match="calibration that"):
        other.verify("alice", clip("alice", 4))
    cli("calibrate", "--background", tmp_path / "refit.pack", "--apply", "--store", tmp_path / "other.db")
    assert other.verify("alice", clip("alice", 4)) == after
    assert Verifier(tmp_path / "other.db", background=files.BUNDLED_PACK).verify("alice", clip("alice", 4)) == after

    evaluated = cli("evaluate", corpus, "--store", tmp_path / "other.db", "--jobs", 1, "--json").json
    assert "calibrated from" in evaluated["warnings"][0]


def test_a_refit_that_misses_the_rate_is_not_applied(cli, verifier, corpus, pack, monkeypatch):
    held_out = calibrating.held_out
    monkeypatch.setattr(calibrating, "held_out", lambda *given: held_out(*given)._replace(thresholds=-99.0))
    assert cli("calibrate", corpus, "--apply").fails_with("nothing was changed", "strangers pass")
    assert verifier.pack().calibration == pack.calibration


def test_a_store_keeps_its_calibration_when_its_last_speaker_goes(verifier, pack):
    verifier.recalibrate(pack.calibrated(replace(pack.calibration, bias=-50.0), set()))
    verifier.remove("alice")
    verifier.enroll("alice", clip("alice", 1))
    assert not verifier.verify("alice", clip("alice", 2))


def test_no_output_is_written_over_the_store(cli, store, corpus):
    assert cli("calibrate", corpus, "-o", store).fails_with("is the store")
    assert cli("background", "build", corpus, "-o", store).fails_with("is the store")


def test_a_damaged_or_newer_pack_is_a_clear_error(pack, monkeypatch):
    content = bytearray(archive.to_bytes(pack))
    content[len(content) // 2] ^= 0x40
    with pytest.raises(PackError, match="damaged"):
        archive.from_bytes(bytes(content), "it")
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT_VERSION", 99)
        newer = archive.to_bytes(pack)
    with pytest.raises(PackError, match="newer release"):
        archive.from_bytes(newer, "it")
