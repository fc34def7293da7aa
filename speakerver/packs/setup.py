"""`speakerver setup`: from nothing to a default pack with a pretrained encoder."""

import tempfile
from pathlib import Path

from speakerver.packs import archive, downloads
from speakerver.packs.build import Built, build_pack
from speakerver.packs.front_ends import Family, front_end_for
from speakerver.packs.recipe import Recipe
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
    corpus = Recipe.read(recipe)
    chosen = front_end_for(front_end, family=family, progress=progress)
    with tempfile.TemporaryDirectory() as folder:
        built = build_pack(chosen, corpus.unpack(Path(folder), progress), workers=workers, progress=progress)
    files.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    archive.save(built.pack, files.setup_pack())
    downloads.discard()
    return built
