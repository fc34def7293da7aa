"""The audit trail."""

from typing import NamedTuple

from speakerver.store.schema import Table

_COLUMNS = "at, action, outcome, speaker, key_label, reference, score, threshold, matched"


class Event(NamedTuple):
    at: float
    action: str
    outcome: str
    speaker: str | None = None
    key_label: str | None = None
    reference: str | None = None
    score: float | None = None
    threshold: float | None = None
    matched: str | None = None
    """Another speaker whom the voice resembled, such as one on the watchlist."""


class AuditTable(Table):
    def add(self, event: Event) -> None:
        self.session.run(f"INSERT INTO audit ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *event)

    def events(self, speaker: str | None, since: float, after: int, limit: int) -> list[tuple[int, Event]]:
        """Return events with their numbers, oldest first."""
        of_speaker, names = ("AND (speaker = ? OR matched = ?)", [speaker] * 2) if speaker else ("", [])
        query = f"SELECT id, {_COLUMNS} FROM audit WHERE at >= ? AND id > ? {of_speaker} ORDER BY id LIMIT ?"
        return [(row[0], Event(*row[1:])) for row in self.session.run(query, since, after, *names, limit)]

    def erase_name(self, name: str) -> None:
        """The caller's reference goes too, since it leads back to the person."""
        self.session.run("UPDATE audit SET speaker = NULL, reference = NULL WHERE speaker = ?", name)
        self.session.run("UPDATE audit SET matched = NULL WHERE matched = ?", name)

    def forget(self, before: float) -> None:
        self.session.run("DELETE FROM audit WHERE at < ?", before)
