"""Writing a file whole or not at all, and never over something of value."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from speakerver.errors import InputError, shortened
from speakerver.util import files
from speakerver.util.files import StrPath

_SQLITE_MARK = b"SQLite format 3\0"
_PACK_MARK, _PACK_MARK_AT = b"manifest.json", 30


def check_outputs(*outputs: Path | None, inputs: Iterable[StrPath | None] = (), is_pack: bool = False) -> None:
    """Fail before long work, not after it. No output replaces a store, a recording, or what the command reads."""
    taken = {_identity(files.named_store() or files.default_store()): "the store"}
    if any(path and path.exists() for path in outputs):
        taken = dict.fromkeys((_identity(path) for path in inputs if path), "an input") | taken
    for path in filter(None, outputs):
        name = shortened(str(path))
        if path.is_dir():
            raise InputError(f"{name} is a folder: give a file name")
        if not os.access(path if path.exists() and not path.is_file() else path.parent, os.W_OK):
            raise InputError(f"cannot write {name}: its folder is missing or read-only")
        if use := taken.get(_identity(path)) or _value_of(path, is_pack):
            raise InputError(f"{name} is {use}: choose another name for the output", "output_taken")
        taken[_identity(path)] = "another output"


def _identity(path: StrPath) -> object:
    """Links, and letter case on some systems, give one file several names."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return os.path.abspath(path)
    return status.st_dev, status.st_ino


def _value_of(path: Path, is_pack: bool) -> str | None:
    if not path.is_file():
        return None
    if files.has_audio_suffix(path):
        return "a recording"
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(_SQLITE_MARK):
        return "a store"
    return "a pack" if head.startswith(_PACK_MARK, _PACK_MARK_AT) and not is_pack else None


@contextmanager
def writing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block has succeeded. Only its owner reads a private one."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must stay what it is
            with path.open("wb") as file:
                yield file
        else:
            with _replacing(path.resolve(), private) as file:
                yield file
    except OSError as error:
        raise InputError(f"cannot write {shortened(str(path))}: {error.strerror}; choose another place") from error


@contextmanager
def _replacing(target: Path, private: bool) -> Iterator[BinaryIO]:
    """Where the system can, the file has no name until it is whole, so that a killed process leaves nothing."""
    mode, part = 0o600 if private else 0o666, target.with_name(f"{target.name}.speakerver-part")
    part.unlink(missing_ok=True)
    nameless = _nameless_file(target.parent, mode)
    flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(part, flags, mode) if nameless is None else nameless, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                # Only with a folder's descriptor does Python ask the system to follow this link.
                os.link(f"/proc/self/fd/{nameless}", part if target.exists() else target, src_dir_fd=nameless)
        if part.exists():
            if target.exists() and not private:
                part.chmod(stat.S_IMODE(target.stat().st_mode))
            part.replace(target)
    finally:
        part.unlink(missing_ok=True)


def _nameless_file(folder: Path, mode: int) -> int | None:
    with suppress(OSError, AttributeError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None
