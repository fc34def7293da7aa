"""Downloads pinned to a checksum. Nothing else in speakerver opens a connection to the internet."""

import logging
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from speakerver.errors import SpeakerverError
from speakerver.util.progress import Progress

_CONNECT_SECONDS, _READ_SECONDS = 5, 60


class _Bar:
    """What pooch expects of a progress bar."""

    def __init__(self, stage: str, progress: Progress) -> None:
        self._stage, self._progress, self._done = stage, progress, 0
        self.total = 0

    def update(self, count: int) -> None:
        self._done += count
        self._progress(self._stage, self._done, self.total)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """The bar belongs to the caller."""


def download(url: str, sha256: str, folder: Path, progress: Progress) -> Path:
    name = urlsplit(url).path.rpartition("/")[2]
    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(
        progressbar=_Bar(f"Downloading {name}", progress), chunk_size=2**18, timeout=(_CONNECT_SECONDS, _READ_SECONDS)
    )
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=name, path=folder, downloader=downloader))
    except OSError as error:  # requests' errors derive from it
        cause = error.strerror or f"no connection ({type(error).__name__})"
        if (response := getattr(error, "response", None)) is not None:
            cause = f"the server answered {response.status_code}"
        raise SpeakerverError(f"cannot download {url}: {cause}; check the address and the network") from error
    except ValueError as error:
        raise SpeakerverError(f"{url} does not have the pinned checksum, and was discarded: try again later") from error
