"""Downloads that are pinned to a checksum, and go on where they broke off. Nothing else reaches the internet."""

import hashlib
import shutil
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests

from speakerver.errors import SpeakerverError, shortened
from speakerver.util import files
from speakerver.util.progress import Progress

_CONNECT_SECONDS, _READ_SECONDS = 5, 60
_CHUNK_BYTES = 2**16


def folder() -> Path:
    return files.data_folder() / "downloads"


def discard() -> None:
    """Delete the downloads, once what they were for is done."""
    shutil.rmtree(folder(), ignore_errors=True)


def download(url: str, sha256: str, progress: Progress) -> Path:
    path = folder() / hashlib.sha256(sha256.encode()).hexdigest()[:16]
    if path.exists() and _digest(path) == sha256.lower():
        return path
    while True:
        try:
            _fetch_the_rest(url, path, progress)
            break
        except _BrokeOffError:
            continue
        except OSError as error:  # requests' errors derive from it
            cause = error.strerror or f"no connection ({type(error).__name__})"
            if (response := getattr(error, "response", None)) is not None:
                cause = f"the server answered {response.status_code}"
            advice = "check the address and the network, and run it again to go on"
            raise SpeakerverError(f"cannot download {shortened(url)}: {cause}; {advice}", "download_failed") from error
    if _digest(path) != sha256.lower():
        path.unlink()
        problem = f"{shortened(url)} does not have the pinned checksum, and was discarded"
        raise SpeakerverError(f"{problem}: try again later", "download_failed")
    return path


class _BrokeOffError(Exception):
    """The connection broke after it had brought more of the file."""


def _fetch_the_rest(url: str, path: Path, progress: Progress) -> None:
    had = path.stat().st_size if path.exists() else 0
    headers = {"Accept-Encoding": "identity", "Range": f"bytes={had}-"}
    with requests.get(url, headers=headers, stream=True, timeout=(_CONNECT_SECONDS, _READ_SECONDS)) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and had:
            return
        response.raise_for_status()
        done = had if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        total = done + int(response.headers.get("Content-Length", 0))
        stage = f"Downloading {urlsplit(url).path.rpartition('/')[2]}"
        files.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().mkdir(exist_ok=True)
        with path.open("ab" if done else "wb") as file:
            try:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    done += file.write(chunk)
                    progress(stage, done, total)
            except requests.RequestException as error:
                if done > had:
                    raise _BrokeOffError from error
                raise


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
