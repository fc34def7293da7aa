import base64
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from speakerver import Verifier
from speakerver.audio import recording
from speakerver.evaluation import breakdown, runner
from speakerver.evaluation.analysis import Analysis
from speakerver.lists import protocol, trial_lists
from speakerver.scoring import trials as scoring_trials
from speakerver.util.workers import Workers
from tests.sounds import RATE, ROOT, clip, hiss, samples


@pytest.fixture
def folder(tmp_path):
    """The demo's clips with an enrollment list for alice."""
    shutil.copytree(clip("alice", 1).parents[1], tmp_path / "audio")
    (tmp_path / "audio" / "enroll.txt").write_text("alice alice/1.ogg alice/2.ogg alice/3.ogg\n")
    return tmp_path / "audio"


def evaluate(cli, folder, trials, *more):
    (folder / "trials.txt").write_text(trials)
    return cli("evaluate", "--trials", folder / "trials.txt", "--enroll", folder / "enroll.txt", "--json", *more)


def test_what_is_evaluated_is_what_verify_runs_and_no_trial_is_dropped(cli, verifier, folder):
    soundfile.write(folder / "hiss.wav", hiss(1), RATE)
    (folder / "broken.wav").write_text("broken")
    trials = "alice alice/4.ogg target\nalice bob/4.ogg nontarget\nalice hiss.wav target\nalice broken.wav target\n"
    result = evaluate(cli, folder, trials, "--scores", folder / "scores.txt").json

    expected = [repr(verifier.verify("alice", clip(voice, 4)).score) for voice in ("alice", "bob")] + ["-inf"] * 2
    assert [line.split()[2] for line in (folder / "scores.txt").read_text().splitlines()] == expected
    assert [result[key] for key in ("trials", "undecided", "failed", "far", "frr")] == pytest.approx(
        [4, 1, 1, 0, 2 / 3]
    )
    assert {"epochs", "full_patterns", "skipped_patterns", "seconds"} <= result["training"].keys()
    assert "broken.wav" in result["warnings"][0]
    again = cli("metrics", folder / "scores.txt", "--trials", folder / "trials.txt", "--json").json
    assert (again["eer"], again["cllr"]) == (result["eer"], result["cllr"])


def test_the_lists_models_are_one_store_unless_each_is_alone(pack, corpus, tmp_path):
    plan, verifier = protocol.from_folder(corpus), Verifier(tmp_path / "all.db")
    for name, clips in zip(plan.trials.model_names, plan.enrollments, strict=True):
        verifier.enroll(name, [corpus / clip for clip in clips], same_person=True)
    together, alone = (
        runner.run(pack, plan, runner.Settings(alone=alone, workers=Workers(1))) for alone in (False, True)
    )
    for trial, (model, test) in list(enumerate(plan.trials.names()))[::17]:
        result = verifier.verify(model, corpus / test)
        assert (result.score, result.threshold) == pytest.approx(
            (together.scores[trial], together.thresholds[trial]), abs=1e-5
        )
    assert (together.thresholds != alone.thresholds).any()


def test_a_list_without_labels_gets_scores_and_no_metrics(cli, folder):
    result = evaluate(cli, folder, "alice alice/4.ogg\nalice bob/4.ogg\n", "--scores", folder / "scores.txt").json
    assert result["trials"] == 2 and "eer" not in result
    assert len((folder / "scores.txt").read_text().splitlines()) == 2
    assert evaluate(cli, folder, "alice alice/4.ogg\nalice bob/4.ogg\n").fails_with("no labels", "--scores")


def test_a_speechbrain_manifest_counts_samples(cli, folder):
    rows = [f"{v}{n},2.0,$data_root/{v}/{n}.ogg,16000,48000,{v}" for v in ("alice", "bob") for n in (1, 2, 3, 4)]
    (folder / "test.csv").write_text("\n".join(["ID,duration,wav,start,stop,spk_id", *rows]))
    assert protocol.from_folder(folder / "test.csv").clips["bob4"][1:3] == (16000, 48000)
    result = cli("evaluate", folder / "test.csv", "--jobs", 1, "--json").json
    assert (result["models"], result["eer"]) == (2, 0)


def test_all_missing_files_are_named_at_once(cli, folder):
    assert evaluate(cli, folder, "alice x.wav target\nalice y.wav nontarget\nzed bob/4.ogg nontarget\n").fails_with(
        "x.wav", "y.wav", "zed"
    )


def test_a_test_that_copies_an_enrollment_clip_is_refused(cli, folder):
    soundfile.write(folder / "copy.wav", recording.load(clip("alice", 2)).channels[0], RATE, "FLOAT")
    assert evaluate(cli, folder, "alice copy.wav target\nalice bob/4.ogg nontarget\n").fails_with(
        "copy.wav", "alice/2.ogg"
    )


def test_a_model_of_two_people_is_scored_and_counted(cli, folder):
    (folder / "enroll.txt").write_text("mixed alice/1.ogg alice/2.ogg bob/3.ogg\n")
    result = evaluate(cli, folder, "mixed alice/4.ogg target\nmixed carol/4.ogg nontarget\n").json
    assert (result["refused_models"], result["undecided"]) == (1, 0)


def test_a_voxceleb_pair_list_with_an_audio_root(cli, folder, tmp_path):
    (tmp_path / "pairs.txt").write_text("1 alice/1.ogg alice/2.ogg\n0 alice/1.ogg bob/2.ogg\n1 bob/2.ogg bob/3.ogg\n")
    result = cli("evaluate", "--trials", tmp_path / "pairs.txt", "--audio-root", folder, "--json").json
    assert (result["eer"], result["models"]) == (0, 2)


def test_a_kaldi_folder_with_segments_decodes_each_recording_once(cli, tmp_path, monkeypatch):
    for voice in ("alice", "bob"):
        soundfile.write(tmp_path / f"{voice}.wav", np.append(samples(voice, 1), samples(voice, 2)), RATE)
    (tmp_path / "wav.scp").write_text("A alice.wav\nB bob.wav\n")
    (tmp_path / "segments").write_text("a1 A 0 5\na2 A 5 -1\nb1 B 0 5\nb2 B 5 9\n")
    (tmp_path / "utt2spk").write_text("a1 ann\na2 ann\nb1 ben\nb2 ben\n")
    (tmp_path / "trials").write_text("ann a2 target\nann b2 nontarget\nben b2 target\n")
    loaded, load = [], recording.load
    monkeypatch.setattr(recording, "load", lambda path: loaded.append(path) or load(path))
    assert cli("evaluate", "--trials", tmp_path / "trials", "--jobs", 1, "--json").json["eer"] == 0
    assert len(loaded) == 2
    assert cli("evaluate", tmp_path, "--jobs", 1, "--json").json["trials"] == 4

    (tmp_path / "segments").write_text("a1 A 0 5\na2 A 500 600\nb1 B 0 5\nb2 B 5 9\n")
    assert "ends before a segment" in cli("evaluate", "--trials", tmp_path / "trials", "--jobs", 1).out

    (tmp_path / "wav.scp").write_text("A sox alice.wav -t wav - |\n")
    assert cli("evaluate", tmp_path).fails_with("line 1", "shell command")


def test_the_folder_protocol_is_seeded_and_tests_across_sessions(corpus, tmp_path):
    plan = protocol.from_folder(corpus, seed=1)
    sessions = {
        model: {os.path.dirname(name) for name in names}
        for model, names in zip(plan.trials.model_names, plan.enrollments, strict=True)
    }
    assert not [test for model, test in plan.trials.names() if os.path.dirname(test) in sessions[model]]
    assert not plan.warnings
    assert (
        plan.enrollments
        == protocol.from_folder(corpus, seed=1).enrollments
        != protocol.from_folder(corpus, seed=2).enrollments
    )

    plan.write(tmp_path)
    again = protocol.from_lists(tmp_path / "trials.txt", tmp_path / "enroll.txt", corpus)
    assert (again.trials.names(), again.enrollments, again.clips) == (plan.trials.names(), plan.enrollments, plan.clips)


def test_flattering_setups_are_reported_at_the_top(cli, folder, corpus, filterbank_pack):
    assert cli("evaluate", folder).out.startswith("Warning: 3 of 3 speakers have no second session")
    assert cli("evaluate", corpus, "--background", filterbank_pack, "--jobs", 1).out.startswith(
        "Warning: the pack was built from 12"
    )


def test_scores_depend_neither_on_jobs_nor_on_the_cache(pack, corpus, tmp_path, monkeypatch):
    plan = protocol.from_folder(corpus)
    expected = runner.run(pack, plan, runner.Settings(workers=Workers(1))).scores
    monkeypatch.setattr(scoring_trials, "MODELS_PER_BATCH", 5)
    np.testing.assert_array_equal(runner.run(pack, plan, runner.Settings(workers=Workers(2))).scores, expected)

    def interrupt(stage, done, total):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runner.run(pack, plan, runner.Settings(workers=Workers(1), cache_folder=tmp_path, progress=interrupt))
    loaded, load = [], recording.load
    monkeypatch.setattr(recording, "load", lambda path: loaded.append(path) or load(path))
    for _ in range(2):
        np.testing.assert_array_equal(
            runner.run(pack, plan, runner.Settings(workers=Workers(1), cache_folder=tmp_path)).scores, expected
        )
    assert len(loaded) == len(plan.clips) - 20
    assert (tmp_path / "clips.db").stat().st_mode & 0o077 == 0


def test_the_report_is_self_contained_and_keeps_names_as_text(cli, tmp_path):
    rows = [
        "model,test,label,score,device",
        "<b>ann</b>,1,target,2,<script>",
        "<b>ann</b>,2,nontarget,9,phone",
        "ben,2,target,nan,phone",
    ]
    for name in ("one $x^$.csv", "two.csv"):
        (tmp_path / name).write_text("\n".join(rows))
    result = cli(
        "metrics", tmp_path / "one $x^$.csv", tmp_path / "two.csv", "--report", tmp_path / "report.html", "--json"
    ).json
    page = (tmp_path / "report.html").read_text()
    assert len(result["systems"]) == 2
    assert "&lt;b&gt;ann" in page and "Errors by device" in page
    assert "<script" not in page and "http" not in page.replace("http-equiv", "")


def test_the_report_names_who_is_behind_false_accepts_and_marks_the_errors(cli, tmp_path):
    rows = [
        f"{m}-{d} {t}-9 {9 if m == t or t == 'wolf' else -9} {int(m == t)}"
        for m in ("ann", "ben", "wolf")
        for d in "12"
        for t in ("ann", "ben", "wolf")
    ]
    (tmp_path / "scores.txt").write_text("\n".join(rows))
    system = Analysis.of("it", *trial_lists.read_scores(tmp_path / "scores.txt"), 0)
    worst = breakdown.worst_speakers(system)
    assert worst["False accepts, by who spoke"] == [("wolf-9", 4, 4)]
    assert [row.name for row in worst["False accepts, by who was claimed"]] == ["ann-… (2 models)", "ben-… (2 models)"]
    assert [trial.is_error for trial in breakdown.worst_trials(system, targets=False)] == [True] * 4 + [False] * 6


def test_a_report_without_errors_says_so(cli, folder, tmp_path):
    cli("evaluate", folder, "--report", tmp_path / "report.html", "--jobs", 1)
    pictures = re.findall('base64,([^"]*)', (tmp_path / "report.html").read_text())
    assert b"lies off the plot" in base64.b64decode(pictures[0])


def test_the_example_script_runs():
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "evaluate_eer.py"], capture_output=True, text=True, check=True
    )
    assert "EER 0.00%" in done.stdout
