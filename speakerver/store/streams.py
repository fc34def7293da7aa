"""Tickets for live streams, and each stream's latest result."""

import hashlib
import json
from typing import Any

from speakerver.store.schema import Table

type Json = dict[str, Any]


class StreamTable(Table):
    def add(self, stream: str, ticket: str, name: str, request: Json, result: Json, expires_at: float) -> None:
        row = stream, _digest(ticket), name, json.dumps(request), json.dumps(result), expires_at
        self.session.run("INSERT INTO streams VALUES (?, ?, ?, ?, ?, ?)", *row)

    def waiting(self, now: float) -> int:
        query = "SELECT count(*) FROM streams WHERE ticket IS NOT NULL AND expires_at > ?"
        return int(self.session.run(query, now)[0][0])

    def has_ticket(self, ticket: str) -> bool:
        return bool(self.session.run("SELECT 1 FROM streams WHERE ticket = ?", _digest(ticket)))

    def redeem(self, ticket: str, now: float, keep_until: float) -> tuple[str, str, Json] | None:
        """Return the stream's id, speaker and request to just one caller, and only in time."""
        rows = self.session.run(
            "UPDATE streams SET ticket = NULL, expires_at = ? WHERE ticket = ? AND expires_at > ?"
            " RETURNING id, name, request",
            *(keep_until, _digest(ticket), now),
        )
        return next(((stream, name, json.loads(request)) for stream, name, request in rows), None)

    def result(self, stream: str, now: float) -> Json | None:
        rows = self.session.run("SELECT result FROM streams WHERE id = ? AND expires_at > ?", stream, now)
        return json.loads(rows[0][0]) if rows else None

    def report(self, stream: str, result: Json, keep_until: float) -> None:
        statement = "UPDATE streams SET result = ?, expires_at = ? WHERE id = ?"
        self.session.run(statement, json.dumps(result), keep_until, stream)

    def clear(self, name: str) -> None:
        """Delete the speaker's streams, and those whose request or result names them."""
        mention = json.dumps(name)
        statement = "DELETE FROM streams WHERE name = ? OR replace(request || result, ?, '') <> request || result"
        self.session.run(statement, name, mention)

    def forget(self, now: float) -> None:
        self.session.run("DELETE FROM streams WHERE expires_at < ?", now)


def _digest(ticket: str) -> str:
    return hashlib.sha256(ticket.encode(errors="replace")).hexdigest()
