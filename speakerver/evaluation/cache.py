"""Keeping what the front end made of each clip, so that an interrupted or repeated run need not redo it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakerver import __version__
from speakerver.audio.quality import Quality
from speakerver.errors import InputError
from speakerver.lists.clips import Clip
from speakerver.scoring.utterance import Utterance
from speakerver.util.arrays import FRAME_SIZE, Floats

_CLIPS_PER_COMMIT = 64


class Extracted(NamedTuple):
    utterance: Utterance | None = None
    enrollment_frames: Floats | None = None
    """If the clip is in an enrollment: its frames, with one through another channel."""
    problem: str | None = None
    """The code of the reason that the clip is undecided."""
    failure: str | None = None
    """Why it could not be read."""

    @property
    def for_enrolling(self) -> Utterance | None:
        if self.utterance is None or self.enrollment_frames is None:
            return None
        return replace(self.utterance, frames=self.enrollment_frames)


class Cache:
    def __init__(self, connection: sqlite3.Connection, pack_id: str) -> None:
        self._connection, self._pack_id, self._pending = connection, pack_id, 0

    def key(self, clip: Clip, enrolls: bool) -> str:
        """Name a clip so that a changed file, pack or release is a miss."""
        status = os.stat(clip.path)
        return json.dumps(
            [__version__, self._pack_id, *clip, enrolls, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        )

    def get(self, key: str) -> Extracted | None:
        query = "SELECT fields, embedding, frames, enrollment_frames FROM utterances WHERE key = ?"
        if (row := self._connection.execute(query, (key,)).fetchone()) is None:
            return None
        fields = json.loads(row[0])
        if "problem" in fields:
            return Extracted(problem=fields["problem"])
        embedding, frames, more = (np.frombuffer(content, np.float32) for content in row[1:])
        quality = Quality(**fields["quality"])
        utterance = Utterance(frames.reshape(-1, FRAME_SIZE), embedding, quality, fields["magnitude"], fields["digest"])
        return Extracted(utterance, more.reshape(-1, FRAME_SIZE) if len(more) else None)

    def put(self, key: str, extracted: Extracted) -> None:
        if extracted.failure:
            return
        fields: dict[str, object] = {"problem": extracted.problem}
        arrays: list[Floats | None] = [None] * 3
        if own := extracted.utterance:
            fields = {"quality": asdict(own.quality), "magnitude": own.magnitude, "digest": own.digest}
            arrays = [own.embedding, own.frames, extracted.enrollment_frames]
        contents = (b"" if array is None else array.tobytes() for array in arrays)
        self._connection.execute(
            "INSERT OR REPLACE INTO utterances VALUES (?, ?, ?, ?, ?)", (key, json.dumps(fields), *contents)
        )
        self._pending += 1
        if self._pending % _CLIPS_PER_COMMIT == 0:
            self._connection.commit()


@contextmanager
def opened(folder: Path | None, pack_id: str) -> Iterator[Cache | None]:
    if folder is None:
        yield None
        return
    path = folder / "clips.db"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0]:
                raise InputError(f"{path} is a store, not a cache: choose another folder", "output_taken")
            # It is biometric data. SQLite gives its side files the same mode.
            path.chmod(0o600)
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            columns = "key TEXT PRIMARY KEY, fields, embedding, frames, enrollment_frames"
            connection.execute(f"CREATE TABLE IF NOT EXISTS utterances ({columns})")
            try:
                yield Cache(connection, pack_id)
            finally:
                connection.commit()
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"cannot use the cache {path} ({error}): delete it, or choose another folder") from error
