"""The tables of store format 2, in the SQL that SQLite and PostgreSQL share. Times are seconds since 1970."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

FORMAT_VERSION = 2

type Row = tuple[Any, ...]


class Session(Protocol):
    """One open transaction of a database."""

    def run(self, statement: str, *values: Any) -> Sequence[Row]:
        """Return the rows, if any. `?` marks a value."""

    def run_many(self, statement: str, rows: Iterable[Row]) -> None: ...

    def large_value(self, table: str, column: str, id_: str) -> bytes | None:
        """Return a value of megabytes by its row's `id`, in the database's fastest way."""


class Table:
    """The statements on one table, within one transaction."""

    def __init__(self, session: Session) -> None:
        self.session = session


class DamagedError(Exception):
    """What the database returned cannot be what was written."""


_TABLES = """
CREATE TABLE state (
    format INTEGER NOT NULL, revision BIGINT NOT NULL, stamp TEXT NOT NULL, pack TEXT,
    retention_days INTEGER, audit_days INTEGER NOT NULL, watchlist_far DOUBLE PRECISION NOT NULL,
    secret BYTEA NOT NULL);
CREATE TABLE changes (revision BIGINT PRIMARY KEY, stamp TEXT NOT NULL, speaker BIGINT);
CREATE TABLE packs (id TEXT PRIMARY KEY, stamp TEXT NOT NULL, archive BYTEA NOT NULL);
CREATE TABLE speakers (
    id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, revision BIGINT NOT NULL, pack TEXT NOT NULL,
    enrolled_at TEXT NOT NULL, used_at DOUBLE PRECISION NOT NULL, recordings INTEGER NOT NULL,
    speech_seconds DOUBLE PRECISION NOT NULL, consent TEXT, watchlist INTEGER NOT NULL, digits BYTEA);
CREATE INDEX speakers_by_pack ON speakers (watchlist, pack);
CREATE TABLE voiceprints (
    speaker BIGINT NOT NULL, pack TEXT NOT NULL, band INTEGER, model BYTEA NOT NULL, rivals TEXT NOT NULL,
    material BYTEA NOT NULL, PRIMARY KEY (speaker, pack));
CREATE INDEX cohorts ON voiceprints (pack, band, speaker);
CREATE TABLE opt_outs (secret BYTEA NOT NULL, digest BYTEA NOT NULL, PRIMARY KEY (secret, digest));
CREATE TABLE attempts (
    speaker BIGINT NOT NULL, client TEXT NOT NULL, failures DOUBLE PRECISION NOT NULL,
    failed_at DOUBLE PRECISION NOT NULL, passed_at DOUBLE PRECISION NOT NULL, PRIMARY KEY (speaker, client));
CREATE TABLE challenges (
    id TEXT PRIMARY KEY, speaker BIGINT NOT NULL, digits TEXT NOT NULL, expires_at DOUBLE PRECISION NOT NULL,
    is_spent INTEGER NOT NULL);
CREATE INDEX challenges_by_speaker ON challenges (speaker, expires_at);
CREATE TABLE streams (
    id TEXT PRIMARY KEY, ticket TEXT UNIQUE, name TEXT NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL);
CREATE TABLE api_keys (
    label TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, scope TEXT NOT NULL, created_at DOUBLE PRECISION NOT NULL);
CREATE TABLE audit (
    id SERIAL_KEY, at DOUBLE PRECISION NOT NULL, action TEXT NOT NULL, outcome TEXT NOT NULL, speaker TEXT,
    key_label TEXT, reference TEXT, score DOUBLE PRECISION, threshold DOUBLE PRECISION, matched TEXT);
CREATE INDEX audit_by_speaker ON audit (speaker);
CREATE INDEX audit_by_match ON audit (matched) WHERE matched IS NOT NULL;
CREATE INDEX audit_by_time ON audit (at)
"""
DEFAULT_AUDIT_DAYS, DEFAULT_WATCHLIST_FAR = 365, 0.01


def create_tables(session: Session, types: dict[str, str]) -> None:
    """`types` spells the column types in which the database differs from the text above."""
    tables = _TABLES
    for ours, theirs in types.items():
        tables = tables.replace(ours, theirs)
    for statement in tables.split(";"):
        session.run(statement)
    values = FORMAT_VERSION, new_stamp(), DEFAULT_AUDIT_DAYS, DEFAULT_WATCHLIST_FAR, secrets.token_bytes(32)
    session.run("INSERT INTO state VALUES (?, 0, ?, NULL, NULL, ?, ?, ?)", *values)


def new_stamp() -> str:
    return secrets.token_hex(8)
