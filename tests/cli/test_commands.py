import json
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from speakerver.cli.app import COMMANDS
from speakerver.cli.plain import plain_command
from speakerver.engine.prompts.takes import ORDERS
from tests.sounds import RATE, VOICES, call, clip, clips, digit_take, headerless, hiss, samples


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
    cli("--store", tmp_path / "other.db", "enroll", "bob", clip("bob", 1))
    assert cli("--store", tmp_path / "other.db", "--json", "list").json["speakers"][0]["name"] == "bob"


@pytest.mark.parametrize("is_empty_file", [False, True])
def test_a_mistyped_store_is_an_error_for_every_command_that_reads(cli, tmp_path, is_empty_file):
    if is_empty_file:
        (tmp_path / "typo.db").touch()
    audio = clip("alice", 4)
    commands = [["list"], ["audit"], ["keys", "list"], ["show", "alice"], ["export", tmp_path / "out.db"]]
    commands += [
        ["verify", "alice", audio],
        ["identify", audio],
        ["find", "alice", audio],
        ["evaluate", audio.parents[1]],
    ]
    for command in commands:
        assert cli(*command, "--store", tmp_path / "typo.db").fails_with("no store at", "typo.db"), command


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
        (["verify", "alicia", clip("alice", 4)], "did you mean 'alice'"),
        (["verify", "alice", __file__], "--rate and --encoding"),
    ],
)
def test_an_error_is_one_line_and_status_two(cli, arguments, cause):
    assert cli(*arguments).fails_with(cause)


def test_a_crash_never_reads_as_a_decision(cli, monkeypatch):
    monkeypatch.setattr("speakerver.engine.verdicts.decided", lambda *_, **__: 1 / 0)
    outcome = cli("verify", "alice", clip("alice", 4), "--json")
    assert outcome.fails_with("ZeroDivisionError")
    assert list(outcome.json) == ["error", "code"]


@pytest.mark.parametrize("claim", [["alice"], ["alice", "--json"], ["nobody", "--json"]])
def test_a_closed_output_never_reads_as_a_reject(store, claim):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "speakerver", "verify", *claim, clip("alice", 4), "--store", store]
    assert subprocess.run(command, stdout=write_end, check=False).returncode == 2
    os.close(write_end)


def test_the_demo_accepts_rejects_and_says_that_its_speech_is_synthetic(cli):
    outcome = cli("demo")
    assert outcome.status == 0
    assert all(
        text in outcome.out
        for text in ("synthetic", "$ speakerver enroll alice", "accept alice", "reject alice", "digits are not")
    )
    assert len(cli("demo", "--json").json["steps"]) == 6


@pytest.mark.parametrize("command", [*sum(COMMANDS.values(), ()), "background build", "keys create"])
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
    assert not imported & {"numba", "scipy", "sklearn", "matplotlib", "rich", "fastapi", "librosa", "loky"}


def test_listen_decides_and_enrolls_from_a_pipe(store):
    def listen(name, turns, *options):
        command = [sys.executable, "-m", "speakerver", "listen", name, "--rate", "8000", "--encoding", "mulaw"]
        content = headerless(call(*turns)[0], "mulaw", 8000)
        done = subprocess.run([*command, "--store", store, "--json", *options], input=content, capture_output=True)
        return done.returncode, json.loads(done.stdout)

    assert listen("bob", [("bob", number) for number in (1, 2, 3)], "--enroll")[1]["speaker"] == "bob"
    assert [listen("bob", [(voice, 4)])[0] for voice in ("bob", "alice")] == [0, 1]


def test_compare_embed_and_group(cli, tmp_path):
    assert [cli("compare", clip("carol", 1), clip(voice, 2)).status for voice in ("carol", "alice")] == [0, 1]
    soundfile.write(tmp_path / "hiss.wav", hiss(1), RATE)
    assert cli("embed", *clips("bob"), tmp_path / "hiss.wav", "-o", tmp_path / "out.npz").status == 3
    saved = np.load(tmp_path / "out.npz")
    assert len(saved["embeddings"]) == len(saved["recordings"]) == 3
    assert str(saved["pack"]) == cli("list", "--json").json["speakers"][0]["pack"]
    assert cli("group", clip("bob", 1).parents[1], "--json").json["groups"] == [0] * 4 + [1] * 4 + [2] * 4


def test_diarize_and_find_write_turns_pictures_and_excerpts(cli, tmp_path):
    meeting = tmp_path / "a meeting.flac"
    soundfile.write(meeting, call(*[(voice, number) for number in (4, 1) for voice in VOICES[:2]])[0], RATE)
    assert cli("diarize", meeting, "--rttm", tmp_path / "out.rttm", "--plot", tmp_path / "out.png").status == 0
    rows = [line.split() for line in (tmp_path / "out.rttm").read_text().splitlines()]
    assert {(len(row), row[1], row[7]) for row in rows} == {(10, "a_meeting", "alice"), (10, "a_meeting", "voice-1")}
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")

    found = cli("find", "alice", meeting, clip("bob", 2), "--extract", tmp_path / "cut", "--json").json
    assert [bool(one["turns"]) for one in found["recordings"]] == [True, False]
    assert cli("verify", "alice", found["extracted"][0]).status == 0
    assert cli("find", "alice", clip("bob", 2)).status == 1


def test_a_voiceprints_life_and_its_trail_for_a_spreadsheet(cli, other_pack, tmp_path):
    assert cli("enroll", "=1+1", clip("bob", 1), "--consent", "form 17").status == 0
    assert "form 17" in cli("show", "=1+1").out
    assert cli("policy", "--retention-days", 30, "--json").json["retention_days"] == 30
    assert cli("purge", "--json").json == {"purged": []}
    assert cli("upgrade", "--background", other_pack, "--json").json["waiting"] == ["=1+1", "alice"]
    assert "not yet moved" in cli("list").out
    assert cli("audit", "--csv", tmp_path / "audit.csv").status == 0
    assert '"\'=1+1"' in (tmp_path / "audit.csv").read_text("utf-8-sig")
    assert cli("opt-out", "alice").status == 0
    assert cli("enroll", "alice", clip("alice", 1)).fails_with("opted out", "--lift")


def test_a_key_is_shown_once_and_never_stored(cli, store):
    key = cli("keys", "create", "shop", "--scope", "verify", "--json").json["key"]
    assert key.encode() not in store.read_bytes() and key not in cli("keys", "list").out
    assert cli("keys", "revoke", "shop").status == 0
    assert cli("keys", "list", "--json").json == {"keys": []}


def test_no_output_replaces_a_store_a_recording_or_a_list(cli, store, tmp_path):
    audio, trials, other = tmp_path / "a.wav", tmp_path / "trials.txt", tmp_path / "other.db"
    soundfile.write(audio, samples("bob", 1), RATE)
    trials.write_text(f"a.wav {clip('bob', 2)} target\na.wav {clip('alice', 2)} nontarget\n")
    cli("export", other)
    before = [path.read_bytes() for path in (store, other, audio, trials)]
    for path in (store, other, audio, trials):
        for option in ("--scores", "--report"):
            assert cli("evaluate", "--trials", trials, option, path).fails_with("choose another name")
    for path in (store, other, audio):
        for command in (["embed", audio, "-o"], ["diarize", audio, "--rttm"], ["audit", "--csv"]):
            assert cli(*command, path).fails_with("choose another name")
    assert [path.read_bytes() for path in (store, other, audio, trials)] == before


@pytest.mark.parametrize(
    "arguments",
    [["alice", clip("alice", 4)], ["--json", "alice", clip("bob", 4)], ["alice", "no.wav", "--store", "--json"]],
)
def test_a_plain_verify_answers_as_it_does_through_typer(cli, capsys, arguments):
    status, printed = plain_command(["verify", *map(str, arguments)])(), capsys.readouterr()
    through_typer = cli("verify", *arguments)
    assert (status, printed.err) == (through_typer.status, through_typer.err)
    assert printed.out in through_typer.out
    assert plain_command(["verify", *map(str, arguments), "--far", "0.001"]) is None


def test_digits_may_be_apart_by_spaces(cli):
    assert cli("enroll", "bob", *map(digit_take, ORDERS), "--digits", *ORDERS).status == 0
    assert cli("verify", "bob", clip("bob", 4)).out.startswith("undecided bob: this speaker is enrolled with digits")
