"""Keeping what the front end made of each clip, so that an interrupted or repeated run need not redo it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np

from speakerver import __version__
from speakerver.audio.speech import Quality
from speakerver.errors import InputError
from speakerver.lists.clips import Clip, Heard
from speakerver.scoring.voiceprint import Sample
from speakerver.util.arrays import FRAME_SIZE

_CLIPS_PER_COMMIT = 64


class Cache:
    def __init__(self, connection: sqlite3.Connection, pack_id: str) -> None:
        self._connection, self._pack_id, self._pending = connection, pack_id, 0

    def key(self, clip: Clip) -> str:
        """Name a clip so that a changed file, pack or release is a miss."""
        status = os.stat(clip.path)
        return json.dumps([__version__, self._pack_id, *clip, status.st_size, status.st_mtime_ns, status.st_ctime_ns])

    def get(self, key: str) -> Heard | None:
        row = self._connection.execute(
            "SELECT digest, quality, frames, embedding FROM clips WHERE key = ?", (key,)
        ).fetchone()
        if row is None:
            return None
        digest, quality, frames, embedding = row
        if quality is None:
            return Heard(digest=digest)
        arrays = np.frombuffer(frames, np.float32).reshape(-1, FRAME_SIZE), np.frombuffer(embedding, np.float32)
        return Heard(Sample(*arrays, Quality(*json.loads(quality))), digest)

    def put(self, key: str, heard: Heard) -> None:
        if heard.failure:
            return
        sample = heard.sample
        parts = (
            (json.dumps(astuple(sample.quality)), sample.frames.tobytes(), sample.embedding.tobytes())
            if sample
            else [None] * 3
        )
        self._connection.execute("INSERT OR REPLACE INTO clips VALUES (?, ?, ?, ?, ?)", (key, heard.digest, *parts))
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
        folder.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS clips (key TEXT PRIMARY KEY, digest, quality, frames, embedding)"
            )
            try:
                yield Cache(connection, pack_id)
            finally:
                connection.commit()
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"cannot use the cache {path} ({error}): delete it, or choose another folder") from error
