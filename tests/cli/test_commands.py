import json
import os
import subprocess
import sys

import pytest
import soundfile

from speakerver.cli.app import app
from tests.sounds import RATE, clip, hiss


def test_the_exit_status_is_the_decision(cli, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", hiss(2), RATE)
    for command in (["verify", "alice"], ["identify"]):
        outcomes = [cli(*command, path, "--json") for path in (clip("alice", 4), clip("bob", 4), tmp_path / "hiss.wav")]
        assert [(outcome.status, outcome.json["decision"]) for outcome in outcomes] == [
            (0, "accept"),
            (1, "reject"),
            (3, "undecided"),
        ]
        assert {"speaker", "score", "threshold", "speech_seconds", "reason"} <= outcomes[0].json.keys()
        assert outcomes[2].json["score"] is None


def test_enroll_list_export_remove_and_import(cli, tmp_path):
    assert "More speech would help" in cli("enroll", "bob", clip("bob", 1)).out
    assert cli("export", tmp_path / "bob.db", "bob").status == 0
    assert cli("remove", "bob", "--json").json == {"removed": "bob"}
    assert "bob" not in cli("list").out
    assert cli("import", tmp_path / "bob.db").status == 0
    assert [speaker["name"] for speaker in cli("list", "--json").json["speakers"]] == ["alice", "bob"]


def test_store_and_json_may_come_before_the_command(cli, tmp_path):
    assert cli("--store", tmp_path / "other.db", "--json", "list").json == {"speakers": []}


def test_exact_training_without_skipping_learns_every_pattern(cli):
    training = cli("enroll", "bob", clip("bob", 1), "--exact", "--skip-lambda", 0, "--cohort-size", 10, "--json").json[
        "training"
    ]
    assert (training["full_patterns"], training["skipped_patterns"]) == (80 * training["epochs"], 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["verify", "alice", "no\nsuch.wav"], "no\\nsuch.wav"),
        (["verify", "alice"], "AUDIO"),
        (["verify", "alice", clip("alice", 4), "--far", "1%"], "--far"),
        (["verify", "alice", clip("alice", 4), "--channel", 2], "no channel 2"),
        (["enroll", "alice", clip("alice", 4)], "--replace"),
        (["enroll", "bob", clip("bob", 4), "--add"], "nobody is enrolled as 'bob'"),
        (["enroll", "bob", clip("bob", 4), "--background", "no.pack"], "no.pack"),
        (["enroll", clip("bob", 1), clip("bob", 2)], "name first"),
        (["evaluate", ".", "--scores", "out", "--report", "out"], "another output"),
        (["list", "--store", "."], "cannot use the store"),
        (["evaluate"], "--trials"),
        (["sing"], "sing"),
    ],
)
def test_an_error_is_one_line_and_status_two(cli, arguments, cause):
    assert cli(*arguments).fails_with(cause)


def test_a_crash_never_reads_as_a_decision(cli, monkeypatch):
    monkeypatch.setattr("speakerver.engine.decisions.verification", lambda *_: 1 / 0)
    outcome = cli("verify", "alice", clip("alice", 4), "--json")
    assert outcome.fails_with("ZeroDivisionError")
    assert list(outcome.json) == ["error"]


def test_a_closed_output_never_reads_as_a_reject(store):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-u", "-m", "speakerver", "verify", "alice", clip("alice", 4), "--store", store]
    assert subprocess.run(command, stdout=write_end, check=False).returncode == 2
    os.close(write_end)


def test_the_demo_accepts_rejects_and_says_that_its_speech_is_synthetic(cli):
    outcome = cli("demo")
    assert outcome.status == 0
    assert all(
        text in outcome.out for text in ("synthetic", "$ speakerver enroll alice", "accept alice", "reject alice")
    )
    assert len(cli("demo", "--json").json["steps"]) == 3


@pytest.mark.parametrize("command", [*app.commands, "background build"])
def test_every_help_has_an_example(cli, command):
    assert f"Example: speakerver {command}" in cli(*command.split(), "--help").out


def test_verify_reads_standard_input_and_imports_nothing_heavy(store):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "speakerver",
        "verify",
        "alice",
        "-",
        "--store",
        store,
        "--json",
    ]
    done = subprocess.run(command, input=clip("alice", 4).read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout)["decision"] == "accept"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"numba", "scipy", "sklearn", "matplotlib", "rich", "fastapi", "pooch", "loky"}
