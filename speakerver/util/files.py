"""Where speakerver keeps its files, and writing them whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from speakerver.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries models/ and corpora/ inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent
BUNDLED_PACK = _SHIPPED / "models" / "compact.pack"
CORPORA = _SHIPPED / "corpora"

StrPath = str | os.PathLike[str]


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("speakerver", appauthor=False)


def default_store() -> Path:
    return Path(os.environ.get("SPEAKERVER_STORE") or data_folder() / "voices.db")


def setup_pack() -> Path:
    return data_folder() / "default.pack"


def default_pack() -> Path:
    """Return the pack for new stores: the one that `speakerver setup` built, or else the bundled one."""
    return setup_pack() if setup_pack().exists() else BUNDLED_PACK


def check_outputs(*outputs: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Fail before long work, not after it, and never write over a file that the same command needs."""
    taken = {path.resolve(): "an input" for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder: give a file name")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
        if use := taken.get(path.resolve()):
            raise InputError(f"{path} is also {use}: choose another name for the output")
        taken[path.resolve()] = "another output"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write to, which takes the place of `path` once the block has succeeded."""
    if path.exists() and not path.is_file():  # a device or a pipe must stay what it is
        yield path
        return
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        yield unfinished
        if target.exists():
            unfinished.chmod(target.stat().st_mode)
        unfinished.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error
    finally:
        unfinished.unlink(missing_ok=True)
