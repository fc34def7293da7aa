"""Files that were joined end to end. FFmpeg reads a joined MP3 whole, but these formats as their first part says."""

import io
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from speakerver.errors import TooLargeError

MAX_PARTS = 2000

# How each format opens: what to look for, and how many bytes of the header come before it.
_SIGNATURES = [
    (re.compile(pattern, re.DOTALL), offset)
    for pattern, offset in (
        (rb"RIFF....WAVE", 0),
        (rb"FORM....AIF[FC]", 0),
        (rb"fLaC[\x00\x80]\x00\x00\x22", 0),
        (rb"OggS\x00\x02\x00{8}", 0),
        (rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86", 0),
        (rb"ftyp(?:M4A |isom|iso\d|mp4\d|qt  |3gp\d)", 4),
    )
]
_SIGNATURE_BYTES = 16
# An Ogg file with several tracks opens each on a page of its own.
_LEAST_PART_BYTES = 512
_SEARCH_BYTES = 2**20


class Part(io.RawIOBase):
    """A stretch of a file, read as a file of its own. It has no name, so only its content decides its format."""

    def __init__(self, file: BinaryIO, start: int, stop: int) -> None:
        self._file, self._start, self._position = file, start, 0
        self.size = stop - start
        self.allowance: int | None = None
        """If set, the file seems to end once this many more bytes have been read."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self.size - self._position)
        if self.allowance is not None:
            wanted = min(wanted, self.allowance)
            self.allowance -= max(wanted, 0)
        if wanted <= 0:
            return 0
        self._file.seek(self._start + self._position)
        content = self._file.read(wanted)
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)

    def first_bytes(self) -> bytes:
        self.seek(0)
        return self.read(2 * _SIGNATURE_BYTES) or b""


def parts(file: BinaryIO, name: str) -> Iterator[Part]:
    size, start, count = file.seek(0, os.SEEK_END), 0, 0
    while start < size:
        if (count := count + 1) > MAX_PARTS:
            raise TooLargeError(f"{name} joins over {MAX_PARTS} files: save it as one")
        stop = _next_start(file, start, size)
        yield Part(file, start, stop)
        start = stop


def _next_start(file: BinaryIO, start: int, size: int) -> int:
    head = Part(file, start, size).first_bytes()
    for signature, offset in _SIGNATURES:
        if signature.match(head, offset):
            for position in range(start + _LEAST_PART_BYTES, size, _SEARCH_BYTES):
                file.seek(position)
                if found := signature.search(file.read(_SEARCH_BYTES + _SIGNATURE_BYTES)):
                    return position + found.start() - offset
    return size
