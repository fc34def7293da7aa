"""The product on real speech. The bounds sit just above the figures in docs/accuracy.md, to catch a step back."""

import runpy

import numpy as np
import pytest

from scripts.papers.words import load_words, measure
from scripts.reproduce_local_step import published
from scripts.reproduce_read import listed_chapters, trials_among
from speakerver import AudioError, EnrollmentError, Verifier
from speakerver.audio import recording
from speakerver.audio.speech import Speech
from speakerver.engine.intake import take_in
from speakerver.lists import folders
from speakerver.mlp.settings import FAST
from speakerver.packs.front_ends import front_end_for
from speakerver.packs.quantising import with_quantised_encoder


@pytest.mark.parametrize(
    ("suite", "most_eer"), [("read", 0.079), ("rough", 0.115), ("word", 0.026), ("phrase", 0.023), ("tongues", 0.036)]
)
def test_the_default_keeps_its_error_rates_by_the_independent_scorer(cli, shared, tmp_path, suite, most_eer):
    lists = shared / "speech" / "suites" / suite
    arguments = ["--trials", lists / "trials.txt", "--enroll", lists / "enroll.txt", "--scores", tmp_path / "scores"]
    result = cli("evaluate", *arguments, "--json").json
    scorer = runpy.run_path(str(shared / "tools" / "score.py"))
    checked = scorer["report"](*scorer["load"](lists / "trials.txt", tmp_path / "scores"))
    assert {name: result[name] for name in checked} == pytest.approx(checked)
    assert result["eer"] <= most_eer
    assert result["far"] <= 0.015
    assert any("calibrated from" in warning for warning in result["warnings"])
    assert result["refused_models"] <= max(1, 0.02 * result["models"])


def test_every_awkward_input_gives_its_expected_result(shared, tmp_path):
    inputs, verifier = shared / "speech" / "inputs", Verifier(tmp_path / "voices.db")
    verifier.enroll("someone", sorted(inputs.glob("enroll-*.flac")))
    clean = verifier.verify("someone", inputs / "clean.wav").score
    for name, expected in (line.split("\t") for line in (inputs / "expected.tsv").read_text("utf-8").splitlines()[1:]):
        if expected == "error":
            with pytest.raises(AudioError, match=name):
                verifier.verify("someone", inputs / name)
            continue
        result = verifier.verify("someone", inputs / name)
        assert result.decision == expected.replace("same", "accept"), name
        assert expected != "same" or result.score == pytest.approx(clean, abs=1.0, rel=0.15), name
    with pytest.raises(EnrollmentError, match=r"stranger\.wav"):
        verifier.enroll("someone", inputs / "stranger.wav", add=True)
    with pytest.raises(EnrollmentError, match=r"stranger\.wav"):
        verifier.enroll("mixed", [*inputs.glob("enroll-*.flac"), inputs / "stranger.wav"])


def test_no_recorded_noise_is_taken_for_speech(shared, pack):
    noises = list(folders.audio_files(shared / "speech" / "noise"))
    assert noises and not [path.name for path in noises if take_in(pack, recording.load(path)).utterance]


def test_the_papers_verifier_on_single_words_and_our_cheaper_training(shared):
    words = load_words(shared / "speech" / "suites" / "word")
    base, ours = (measure(words, settings, seeds=1) for settings in (published(0.5, 0), FAST))
    assert ours["product_eer"] <= np.minimum(4.5, base["product_eer"] + 0.2)
    assert ours["converted"] <= 0.3 * base["converted"]


def test_a_real_pretrained_encoder_tells_the_owner_from_a_stranger(cli, shared, tmp_path):
    speakers, inputs = tmp_path / "speakers", shared / "speech" / "inputs"
    speakers.mkdir()
    for folder in sorted((shared / "speech" / "train").glob("libri-*"))[:10]:
        (speakers / folder.name).symlink_to(folder)
    encoder = shared / "encoders" / "campplus.onnx"
    built = cli("background", "build", speakers, "-o", tmp_path / "cam.pack", "--front-end", encoder, "--json").json
    assert built["held_out_eer"] < 0.05
    clips = [recording.load(path).channels[0] for path in inputs.glob("enroll-*.flac")]
    plain = front_end_for(str(encoder))
    speech = Speech.find(plain.detector, recording.load(inputs / "stranger.wav").channels[0])
    vectors = [one.segment(speech, speech.frames).vectors[0] for one in (plain, with_quantised_encoder(plain, clips))]
    assert 0.97 < vectors[0] @ vectors[1] < 0.9999
    verifier = Verifier(tmp_path / "cam.db", background=tmp_path / "cam.pack")
    verifier.enroll("someone", sorted(inputs.glob("enroll-*.flac")))
    assert [bool(verifier.verify("someone", inputs / name)) for name in ("clean.wav", "stranger.wav")] == [True, False]


def test_the_public_recipe_for_read_lists_the_suites_own_trials(shared):
    listed = (shared / "speech" / "suites" / "read" / "trials.txt").read_text()
    expected = listed.replace("audio/", "").replace(".opus", ".wav").splitlines(keepends=True)
    assert sorted(trials_among(listed_chapters())) == sorted(expected)
