"""`speakerver setup`: from nothing to a default pack with a pretrained encoder."""

import tarfile
import tempfile
import tomllib
from pathlib import Path

from speakerver.errors import InputError, shortened
from speakerver.packs import archive, downloads
from speakerver.packs.build import Built, build_pack
from speakerver.packs.front_ends import Family, front_end_for
from speakerver.util import files
from speakerver.util.progress import Progress, silent
from speakerver.util.workers import ALL_CORES, Workers

DEFAULT_RECIPE = files.CORPORA / "librispeech-dev-clean.toml"


def set_up(
    front_end: str,
    recipe: Path = DEFAULT_RECIPE,
    *,
    family: Family | None = None,
    workers: Workers = ALL_CORES,
    progress: Progress = silent,
) -> Built:
    """The pack appears only when it is whole. Until then, the downloads are kept for another try."""
    url, sha256, speakers = _read_recipe(recipe)
    chosen = front_end_for(front_end, family=family, progress=progress)
    with tempfile.TemporaryDirectory() as folder:
        try:
            with tarfile.open(downloads.download(url, sha256, progress)) as corpus:
                corpus.extractall(folder, filter="data")
        except tarfile.TarError as error:
            raise InputError(f"{url} is not a tar archive of plain files: check the recipe {recipe}") from error
        built = build_pack(chosen, Path(folder, speakers), workers=workers, progress=progress)
    files.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    archive.save(built.pack, files.setup_pack())
    downloads.discard()
    return built


def _read_recipe(path: Path) -> tuple[str, str, str]:
    try:
        recipe = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return str(recipe["url"]), str(recipe["sha256"]), str(recipe["speakers"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"cannot read the recipe {path} ({shortened(str(error))}): it is a TOML file with url, sha256 and speakers"
        ) from error
