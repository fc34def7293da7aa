"""No command but a download opens a socket or writes outside its own folders, or needs to write to the install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import speakerver
from tests.serving import upload
from tests.sounds import ROOT, clip, clips

# Libraries open sockets from C, which only the system call shows.
STRACE = shutil.which("strace")
DEMO = clip("alice", 1).parents[1]


@pytest.mark.skipif(not STRACE, reason="needs strace")
def test_commands_open_no_socket_and_leave_the_home_empty(tmp_path):
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir()
    work.mkdir()
    commands = [
        ["enroll", "bob", *clips("bob")],
        ["verify", "bob", clip("bob", 4)],
        ["diarize", clip("bob", 4), "--rttm", "out.rttm"],
        ["evaluate", DEMO, "--jobs", 1, "--report", "report.html"],
        ["demo"],
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "SPEAKERVER_STORE": work / "voices.db"}
    trace = [STRACE, "-f", "--seccomp-bpf", "-e", "trace=socket,connect", "-o", tmp_path / "calls"]
    for command in commands:
        arguments = map(str, [*trace, sys.executable, "-m", "speakerver", *command])
        subprocess.run([*arguments], cwd=work, env=environment, check=True, capture_output=True)
        assert "AF_INET" not in (tmp_path / "calls").read_text(), command
    written = [path.relative_to(home) for path in home.rglob("*") if path.is_file()]
    assert [path for path in written if "speakerver" not in path.parts] == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_it_enrolls_and_serves_from_a_read_only_install_with_no_home(tmp_path):
    install = tmp_path / "install"
    shutil.copytree(
        Path(speakerver.__file__).parent, install / "speakerver", ignore=shutil.ignore_patterns("__pycache__")
    )
    (install / "models").symlink_to(ROOT / "models")
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    # Without these capabilities, permissions bind root too.
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*unprivileged, sys.executable, "-m", "speakerver", "--store", tmp_path / "voices.db"]
    options = {"cwd": install, "env": {"PATH": os.environ["PATH"], "HOME": install, "SPEAKERVER_TOKEN": "token"}}
    subprocess.run([*command, "enroll", "bob", *clips("bob")], check=True, **options)
    with subprocess.Popen([*command, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            url, headers = server.stdout.readline().split()[-1], {"Authorization": "Bearer token"}
            reply = httpx.put(
                f"{url}v1/speakers/alice", files=upload("alice", 1), headers=headers, timeout=60, trust_env=False
            )
        finally:
            server.terminate()
    assert reply.json()["speaker"] == "alice"
    assert not list(install.rglob("__pycache__"))
    subprocess.run(["chmod", "-R", "u+w", install], check=True)
