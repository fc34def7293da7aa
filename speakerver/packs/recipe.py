"""A recipe: where a public corpus is, its checksum, and its folder of speakers."""

import tarfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from speakerver.errors import InputError, shortened
from speakerver.packs import downloads
from speakerver.util.progress import Progress


@dataclass(frozen=True)
class Recipe:
    path: Path
    url: str
    sha256: str
    speakers: str

    @classmethod
    def read(cls, path: Path) -> Recipe:
        try:
            fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            return cls(path, str(fields["url"]), str(fields["sha256"]), str(fields["speakers"]))
        except (OSError, ValueError, KeyError) as error:
            form = "it is a TOML file with url, sha256 and speakers"
            raise InputError(f"cannot read the recipe {path} ({shortened(str(error))}): {form}") from error

    def unpack(self, folder: Path, progress: Progress) -> Path:
        """Download the corpus into `folder`, and return its folder of speakers."""
        try:
            with tarfile.open(downloads.download(self.url, self.sha256, progress)) as corpus:
                corpus.extractall(folder, filter="data")
        except tarfile.TarError as error:
            raise InputError(f"{self.url} is not a tar archive of plain files: check the recipe {self.path}") from error
        return folder / self.speakers
