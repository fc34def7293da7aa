"""A store in one SQLite file."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from speakerver.errors import shortened
from speakerver.store import schema
from speakerver.store.interface import DAMAGED, Store, Transaction
from speakerver.store.schema import FORMAT_VERSION, DamagedError, Row

APPLICATION_ID = int.from_bytes(b"spkv")

_LOCK_WAIT_SECONDS = 60
_CREATING = threading.Lock()
_TYPES = {
    "BIGINT PRIMARY KEY": "INTEGER PRIMARY KEY",
    "SERIAL_KEY": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "BYTEA": "BLOB",
}
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing; free some space",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only; make both writable",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened; check the path and the permissions",
    sqlite3.SQLITE_BUSY: f"another program has locked it for {_LOCK_WAIT_SECONDS} s; try again",
}
_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


@dataclass(frozen=True)
class _Session:
    connection: sqlite3.Connection

    def run(self, statement: str, *values: Any) -> Sequence[Row]:
        # SQLite has one writer at a time, and so no row locks.
        return self.connection.execute(statement.removesuffix(" FOR KEY SHARE"), values).fetchall()

    def run_many(self, statement: str, rows: Iterable[Row]) -> None:
        self.connection.executemany(statement, rows)

    def large_value(self, table: str, column: str, id_: str) -> bytes | None:
        # A query would copy it twice.
        if not (rows := self.run(f"SELECT rowid FROM {table} WHERE id = ?", id_)):
            return None
        with self.connection.blobopen(table, column, rows[0][0], readonly=True) as blob:
            return blob.read()


class SqliteStore(Store):
    """Each transaction has its own connection, so no file stays open between calls."""

    def __init__(self, path: Path, *, leave_as_it_is: bool = False) -> None:
        self.label, self._path, self._leave_as_it_is = shortened(str(path)), path, leave_as_it_is
        # SQLite's own wait sleeps in ever longer steps, so this process's threads queue here.
        self._writer = threading.Lock()
        self._copy_lock = threading.RLock()
        self._copy: tuple[object, sqlite3.Connection] | None = None

    def exists(self) -> bool:
        with self._explained():
            return self._path.exists() and (self._path.is_dir() or self._path.stat().st_size > 0)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._explained():
            while self._path.exists():
                with self._connected() as connection:
                    connection.execute("BEGIN")
                    version = self._format(connection)
                    if version == FORMAT_VERSION:
                        yield Transaction(_Session(connection))
                        return
                if not version or not self._migrated_in_place():
                    break
            with self._copy_lock:
                yield Transaction(_Session(self._copy_in_memory()))

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._explained(), self._write_locked() as connection:
            yield Transaction(_Session(connection))

    def scrub(self) -> None:
        """Rewrite the file, to drop stale copies of deleted rows that moving them between pages left behind."""
        # The rows themselves are already zeroed, so a disk too full for this does not undo a removal.
        with suppress(sqlite3.OperationalError), self._writer, self._connected() as connection:
            _make_durable(connection)
            connection.execute("VACUUM")

    def close(self) -> None:
        with self._copy_lock:
            if self._copy:
                self._copy[1].close()
            self._copy = None

    @contextmanager
    def _write_locked(self) -> Iterator[sqlite3.Connection]:
        self._create_file()
        with self._writer, self._connected() as connection:
            _make_durable(connection)
            connection.execute("BEGIN IMMEDIATE")
            version = self._format(connection)
            if not version:
                self._path.chmod(0o600)
            _bring_up_to_date(connection, version)
            yield connection
            connection.execute("COMMIT")

    def _migrated_in_place(self) -> bool:
        if self._leave_as_it_is or self._copy:
            return False
        try:
            with self._write_locked():
                return True
        except sqlite3.OperationalError as error:
            if _code(error) not in _UNWRITABLE:
                raise
            return False

    def _copy_in_memory(self) -> sqlite3.Connection:
        """Return the store in today's format, for a file that is missing or cannot be migrated."""
        status = self._path.stat() if self._path.exists() else None
        mark = status and (status.st_size, status.st_mtime_ns, status.st_ino)
        if not self._copy or self._copy[0] != mark:
            self.close()
            copy, version = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False), 0
            if status and status.st_size:
                with self._connected() as connection:
                    connection.backup(copy)
                version = self._format(copy)
            _bring_up_to_date(copy, version)
            self._copy = mark, copy
        return self._copy[1]

    def _create_file(self) -> None:
        # Closing a descriptor drops the locks of every connection in this process, so an existing file is never opened.
        with _CREATING, suppress(FileExistsError):
            if not self._path.exists():
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self._path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = file_uri(self._path.as_posix())
        connection = sqlite3.connect(address, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection):
            yield connection

    def _format(self, connection: sqlite3.Connection) -> int:
        """Return 0 for a file that has no tables yet."""
        application, version = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        # SQLite takes a file of one byte for an empty database.
        if (application, version) == (0, 0) and self._path.stat().st_size == 0:
            return 0
        if application != APPLICATION_ID or version < 1:
            raise DamagedError
        self.check_format(version)
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DamagedError) as error:
            is_read_only = _code(error) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
            cause = _CAUSES.get(_code(error), DAMAGED)
            raise self.unusable(cause, "store_read_only" if is_read_only else None) from error
        except OSError as error:
            raise self.unusable(f"{error.strerror}; choose a folder that you can write to") from error


@contextmanager
def new_file(file: BinaryIO) -> Iterator[Transaction]:
    """Give an empty store, which is written to `file` once it has been filled."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute("BEGIN")
        _bring_up_to_date(connection, 0)
        yield Transaction(_Session(connection))
        connection.execute("COMMIT")
        file.write(connection.serialize())


def file_uri(posix_path: str) -> str:
    """SQLite refuses a host in the address, so the server of a Windows share stays part of the path."""
    absolute = posix_path if posix_path.startswith("/") else f"/{posix_path}"
    return f"file://{quote(os.fsencode(absolute), safe='/:')}?mode=rw"


def _make_durable(connection: sqlite3.Connection) -> None:
    # SQLite's default rollback journal is gone after each write. A write-ahead log would keep removed speakers.
    # On macOS, only fullfsync reaches the disk itself.
    for setting in ("secure_delete = ON", "temp_store = MEMORY", "synchronous = EXTRA", "fullfsync = ON"):
        connection.execute(f"PRAGMA {setting}")


def _bring_up_to_date(connection: sqlite3.Connection, version: int) -> None:
    if version == FORMAT_VERSION:
        return
    session = _Session(connection)
    if version:
        from speakerver.store import format_1

        format_1.migrate(session, _TYPES)
    else:
        schema.create_tables(session, _TYPES)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
