from speakerver.lists import folders
from speakerver.util import files


def test_replacing_follows_a_link_and_keeps_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with files.replacing(link) as unfinished:
        unfinished.write_text("new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_link_back_to_its_own_folder_repeats_no_file(tmp_path):
    (tmp_path / "1.wav").touch()
    (tmp_path / "latest").symlink_to(tmp_path)
    assert list(folders.audio_files(tmp_path)) == [tmp_path / "1.wav"]
