import hashlib
import shutil
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from speakerver import Verifier
from speakerver.packs import downloads, front_ends
from speakerver.util import files
from tests.tiny_encoder import write_encoder


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class BreakingHandler(QuietHandler):
    """Sends a part of what is asked for, and hangs up."""

    content = bytes(range(256)) * 2000
    sent = 0

    def do_GET(self):
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206)
        self.send_header("Content-Length", str(len(self.content) - start))
        self.end_headers()
        BreakingHandler.sent += self.wfile.write(self.content[start : start + 2**17])


@pytest.fixture
def recipe(corpus, tmp_path, monkeypatch):
    """Serve a tiny encoder and a corpus on loopback, in place of the hub and the corpus's host."""
    served = tmp_path / "served"
    served.mkdir()
    encoder = write_encoder(served / "encoder.onnx")
    shutil.make_archive(served / "corpus", "tar", corpus.parent, corpus.name)
    pinned = front_ends.HubFile("encoder.onnx", hashlib.sha256(encoder.read_bytes()).hexdigest(), "wespeaker")
    monkeypatch.setitem(front_ends.NAMED_ENCODERS, "wespeaker-resnet34", pinned)
    monkeypatch.setattr(files, "data_folder", lambda: tmp_path / "data")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        digest = hashlib.sha256((served / "corpus.tar").read_bytes()).hexdigest()
        (tmp_path / "recipe.toml").write_text(
            f'url = "{address}/corpus.tar"\nsha256 = "{digest}"\nspeakers = "{corpus.name}"\n'
        )
        yield tmp_path / "recipe.toml"
        server.shutdown()


def test_setup_gives_new_stores_the_new_pack_and_leaves_old_ones(cli, recipe, verifier, tmp_path):
    assert cli("setup", "--recipe", recipe, "--jobs", 1).status == 0
    assert Verifier(tmp_path / "new.db").pack().front_end.encoder.name == "wespeaker-resnet34"
    assert verifier.pack().front_end.encoder.name == "compact"


@pytest.mark.parametrize("name", ["encoder.onnx", "corpus.tar"])
def test_a_download_with_the_wrong_checksum_changes_nothing(cli, recipe, tmp_path, name):
    (tmp_path / "served" / name).write_bytes(b"something else")
    assert cli("setup", "--recipe", recipe).fails_with(name, "checksum")
    assert not files.setup_pack().exists()


def test_offline_it_names_the_cause_and_changes_nothing(cli, recipe, tmp_path, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        assert cli("setup", "--recipe", recipe).fails_with("cannot download", "no connection")
    assert not files.setup_pack().exists()


def test_a_download_goes_on_where_it_broke_off(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "data_folder", lambda: tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    content = BreakingHandler.content
    with ThreadingHTTPServer(("127.0.0.1", 0), BreakingHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/file"
        path = downloads.download(url, hashlib.sha256(content).hexdigest(), lambda *_: None)
        server.shutdown()
    assert (path.read_bytes(), BreakingHandler.sent) == (content, len(content))
