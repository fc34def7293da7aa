import subprocess
import sys

import pytest

from speakerver.lists import folders
from speakerver.util import outputs


def test_replacing_follows_a_link_and_keeps_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with outputs.writing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_link_back_to_its_own_folder_repeats_no_file(tmp_path):
    (tmp_path / "1.wav").touch()
    (tmp_path / "latest").symlink_to(tmp_path)
    assert list(folders.audio_files(tmp_path)) == [tmp_path / "1.wav"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_writer_that_is_killed_leaves_nothing(tmp_path):
    script = (
        "import os, pathlib; from speakerver.util import outputs\n"
        "with outputs.writing(pathlib.Path('export.db'), private=True) as file:\n"
        "    file.write(bytes(10**6)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert not list(tmp_path.iterdir())
