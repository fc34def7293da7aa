"""The store: one SQLite file with voiceprints and the pack that they were made with. It never holds audio."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from speakerver.errors import StoreError
from speakerver.store.names import name_key, unknown_speaker

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"spkv")
_LOCK_WAIT_SECONDS = 60
_CREATING = threading.Lock()
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    # The stamps change with every write, which tells other processes that what they hold in memory is stale.
    "CREATE TABLE stamps (pack BLOB NOT NULL, speakers BLOB NOT NULL)",
    "INSERT INTO stamps VALUES (x'', randomblob(16))",
    "CREATE TABLE pack (archive BLOB NOT NULL)",
    "CREATE TABLE speakers (key TEXT PRIMARY KEY, name TEXT NOT NULL, enrolled_at TEXT NOT NULL,"
    " recordings INTEGER NOT NULL, model BLOB NOT NULL, frames BLOB NOT NULL)",
)
_DAMAGED = "it is damaged, or is not a speakerver store; restore it from a backup or choose another file"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing; free some space",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only; make both writable",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened; check the path and the permissions",
    sqlite3.SQLITE_BUSY: f"another program has locked it for {_LOCK_WAIT_SECONDS} s; try again",
}


@dataclass(frozen=True)
class Entry:
    """One speaker as stored. The store does not look inside `model` and `frames`."""

    name: str
    enrolled_at: str
    recordings: int
    model: bytes
    frames: bytes = b""


class Transaction:
    """A consistent view of the store, whose changes land together or not at all."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        stamps = connection.execute("SELECT pack, speakers FROM stamps").fetchone()
        if stamps is None:
            raise sqlite3.DatabaseError("no stamps")
        self.pack_stamp: bytes = stamps[0]
        self.speakers_stamp: bytes = stamps[1]

    def is_empty(self) -> bool:
        return self._connection.execute("SELECT 1 FROM speakers LIMIT 1").fetchone() is None

    def pack_archive(self) -> bytes:
        row = self._connection.execute("SELECT archive FROM pack").fetchone()
        if row is None or not isinstance(row[0], bytes):
            raise sqlite3.DatabaseError("no pack")
        return row[0]

    def set_pack(self, archive: bytes) -> bytes:
        """Replace the pack and return its new stamp."""
        self.pack_stamp = os.urandom(16)
        self._connection.execute("DELETE FROM pack")
        self._connection.execute("INSERT INTO pack VALUES (?)", (archive,))
        self._connection.execute("UPDATE stamps SET pack = ?", (self.pack_stamp,))
        return self.pack_stamp

    def find(self, name: str) -> Entry | None:
        query = "SELECT name, enrolled_at, recordings, model, frames FROM speakers WHERE key = ?"
        row = self._connection.execute(query, (name_key(name),)).fetchone()
        if row is None:
            return None
        entry = Entry(row[0], row[1], row[2], _unsealed(row[0], row[3]), _unsealed(row[0], row[4]))
        if name_key(entry.name) != name_key(name):
            raise sqlite3.DatabaseError("the index points at another speaker")
        return entry

    def get(self, name: str) -> Entry:
        entry = self.find(name)
        if entry is None:
            raise unknown_speaker(name, self._names())
        return entry

    def entries(self) -> list[Entry]:
        """Return every speaker by name, without the frames."""
        rows = self._connection.execute("SELECT name, enrolled_at, recordings, model FROM speakers ORDER BY key")
        return [
            Entry(name, enrolled_at, recordings, _unsealed(name, model))
            for name, enrolled_at, recordings, model in rows
        ]

    def put(self, entry: Entry) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO speakers VALUES (?, ?, ?, ?, ?, ?)",
            (
                *(name_key(entry.name), entry.name, entry.enrolled_at, entry.recordings),
                *(_sealed(entry.name, entry.model), _sealed(entry.name, entry.frames)),
            ),
        )
        self._stamp_speakers()

    def delete(self, name: str) -> None:
        if not self._connection.execute("DELETE FROM speakers WHERE key = ?", (name_key(name),)).rowcount:
            raise unknown_speaker(name, self._names())
        self._stamp_speakers()

    def _names(self) -> list[str]:
        return [name for (name,) in self._connection.execute("SELECT name FROM speakers")]

    def _stamp_speakers(self) -> None:
        self._connection.execute("UPDATE stamps SET speakers = randomblob(16)")


@dataclass(frozen=True)
class Store:
    """Each transaction has its own connection, so threads and processes can share a store freely."""

    path: Path

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """A store that does not exist reads as empty, and is not created."""
        with self._explained():
            if self.path.exists():
                with self._connected() as connection:
                    connection.execute("BEGIN")
                    if self._has_schema(connection):
                        yield Transaction(connection)
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                _create_schema(connection)
                yield Transaction(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._explained():
            self._create_file()
            with self._connected() as connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("BEGIN IMMEDIATE")
                if not self._has_schema(connection):
                    self.path.chmod(0o600)
                    _create_schema(connection)
                yield Transaction(connection)
                connection.execute("COMMIT")

    def scrub(self) -> None:
        """Rewrite the file, to drop stale copies of deleted rows that moving them between pages left behind."""
        # The rows themselves are already zeroed, so a disk too full for this does not undo a removal.
        with suppress(sqlite3.OperationalError), self._connected() as connection:
            connection.execute("VACUUM")

    def _create_file(self) -> None:
        # Closing a descriptor drops the locks of every connection in this process, so an existing file is never opened.
        with _CREATING, suppress(FileExistsError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, _LOCK_WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
            # SQLite's default rollback journal is gone after each write. A write-ahead log would keep removed speakers.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA temp_store = MEMORY")
            yield connection

    def _has_schema(self, connection: sqlite3.Connection) -> bool:
        application, version, changes = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        # SQLite takes a file of one byte for an empty database.
        if (application, version, changes) == (0, 0, 0) and self.path.stat().st_size == 0:
            return False
        if application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("not a store")
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} was written by a newer release (store format {version}): upgrade speakerver")
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
            raise StoreError(f"cannot use the store {self.path}: {cause}") from error
        except OSError as error:
            raise StoreError(
                f"cannot use the store {self.path}: {error.strerror}; choose a folder that you can write to"
            ) from error


def _create_schema(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def _sealed(name: str, content: bytes) -> bytes:
    """Add a checksum. SQLite has none, and a damaged voiceprint could accept anyone."""
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4) + content


def _unsealed(name: object, sealed: object) -> bytes:
    if not isinstance(name, str) or not isinstance(sealed, bytes) or _sealed(name, sealed[4:]) != sealed:
        raise sqlite3.DatabaseError("wrong checksum")
    return sealed[4:]
