"""A store in a PostgreSQL database, which any number of servers share."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from speakerver.errors import StoreError
from speakerver.store import schema
from speakerver.store.interface import DAMAGED, Store, Transaction
from speakerver.store.schema import DamagedError, Row

_SCHEMA = "speakerver"
# Byte order, as in SQLite, so that both list names alike and an index survives an upgrade of the system's locales.
_TYPES = {"SERIAL_KEY": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", " TEXT": ' TEXT COLLATE "C"'}
_DEFAULTS = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 30, "application_name": "speakerver"}
_MOST_CONNECTIONS, _CONNECTION_WAIT_SECONDS = 8, 60
_PERSONAL_TABLES = "speakers, voiceprints, audit, streams, challenges, attempts"
_CREATION_LOCK = int.from_bytes(b"spkv")
_READING, _WRITING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "BEGIN ISOLATION LEVEL READ COMMITTED"

Connection = psycopg.Connection[Row]


@dataclass(frozen=True)
class _Session:
    connection: Connection

    def run(self, statement: str, *values: Any) -> Sequence[Row]:
        cursor = self.connection.execute(statement.replace("?", "%s"), values, binary=True)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def run_many(self, statement: str, rows: Iterable[Row]) -> None:
        self.connection.cursor().executemany(statement.replace("?", "%s"), rows)

    def large_value(self, table: str, column: str, id_: str) -> bytes | None:
        rows = self.run(f"SELECT {column} FROM {table} WHERE id = ?", id_)
        return rows[0][0] if rows else None


class PostgresStore(Store):
    """Its tables are in the schema `speakerver`, which it creates."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # libpq's message quotes the URL, with its password.
            raise StoreError("the store's URL is malformed: write postgresql://USER:PASSWORD@HOST/DATABASE") from None
        place = f"{given.get('host', '')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        if "@" in place or not str(given.get("port", "")).replace(",", "0").zfill(1).isdecimal():
            raise StoreError("the store's URL is malformed: percent-encode any @ or / in its password")
        self.label, self._settings = f"postgresql://{place}", _DEFAULTS | given
        self._idle: list[Connection] = []
        self._slots = threading.BoundedSemaphore(_MOST_CONNECTIONS)

    def __del__(self) -> None:
        self.close()

    def exists(self) -> bool:
        with self.reading():
            return True

    def reading(self) -> Any:
        return self._transaction(_READING)

    def writing(self) -> Any:
        return self._transaction(_WRITING)

    def scrub(self) -> None:
        """Free the space of deleted rows for reuse. The write-ahead log and backups still hold them for a time."""
        with suppress(StoreError), self._connection("") as connection:
            connection.execute(f"VACUUM (SKIP_LOCKED) {_PERSONAL_TABLES}")

    def close(self) -> None:
        while getattr(self, "_idle", None):
            with suppress(IndexError):
                self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._connection(begin) as connection:
            try:
                yield Transaction(_Session(connection))
            except BaseException:
                with suppress(psycopg.Error):
                    connection.rollback()
                raise
            connection.commit()

    @contextmanager
    def _connection(self, first_statement: str) -> Iterator[Connection]:
        if not self._slots.acquire(timeout=_CONNECTION_WAIT_SECONDS):
            raise self.unusable("all its connections are busy; try again")
        connection = None
        try:
            connection = self._live_connection(first_statement)
            yield connection
        except DamagedError as error:
            raise self.unusable(DAMAGED) from error
        except psycopg.Error as error:
            is_read_only = isinstance(
                error, psycopg.errors.ReadOnlySqlTransaction | psycopg.errors.InsufficientPrivilege
            )
            cause = str(error).partition("\n")[0].replace(str(self._settings.get("password") or "\0"), "***")
            raise self.unusable(cause, "store_read_only" if is_read_only else None) from None
        finally:
            if connection and connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                self._idle.append(connection)
            elif connection:
                connection.close()
            self._slots.release()

    def _live_connection(self, first_statement: str) -> Connection:
        """psycopg's pool would wait out an outage, and a caller should hear of it at once."""
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                break
            try:
                connection.execute(first_statement)
                return connection
            except psycopg.OperationalError:
                logging.getLogger(__name__).info("Dropping a connection that the database closed")
                connection.close()
        connection = psycopg.connect(autocommit=True, **self._settings)  # type: ignore[arg-type]
        try:
            self._prepare(connection)
            connection.execute(first_statement)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: Connection) -> None:
        session, has_tables = _Session(connection), f"SELECT to_regclass('{_SCHEMA}.state') IS NOT NULL"
        connection.execute(f"SET search_path = {_SCHEMA}; SET lock_timeout = '60s'; SET jit = off")
        if not session.run(has_tables)[0][0]:
            session.run("SELECT pg_advisory_lock(?)", _CREATION_LOCK)
            with connection.transaction():
                if not session.run(has_tables)[0][0]:
                    if not session.run("SELECT 1 FROM pg_namespace WHERE nspname = ?", _SCHEMA):
                        session.run(f"CREATE SCHEMA {_SCHEMA}")
                    schema.create_tables(session, _TYPES)
            session.run("SELECT pg_advisory_unlock(?)", _CREATION_LOCK)
        self.check_format(session.run("SELECT max(format) FROM state")[0][0] or 0)
