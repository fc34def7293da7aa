"""Counts of failed claims, by speaker and client."""

from typing import NamedTuple

from speakerver.store.schema import Table


class Attempts(NamedTuple):
    failures: float = 0.0
    failed_at: float = 0.0
    passed_at: float = 0.0


class AttemptTable(Table):
    def read(self, speaker: int, client: str) -> Attempts:
        query = "SELECT failures, failed_at, passed_at FROM attempts WHERE speaker = ? AND client = ?"
        return next((Attempts(*row) for row in self.session.run(query, speaker, client)), Attempts())

    def lock(self, speaker: int, client: str) -> Attempts:
        """Read a count, and keep others from it until the transaction ends."""
        (row,) = self.session.run(
            "INSERT INTO attempts VALUES (?, ?, 0, 0, 0) ON CONFLICT (speaker, client)"
            " DO UPDATE SET failures = attempts.failures RETURNING failures, failed_at, passed_at",
            speaker,
            client,
        )
        return Attempts(*row)

    def write(self, speaker: int, client: str, attempts: Attempts) -> None:
        statement = "UPDATE attempts SET failures = ?, failed_at = ?, passed_at = ? WHERE speaker = ? AND client = ?"
        self.session.run(statement, *attempts, speaker, client)

    def clear(self, speaker: int) -> None:
        self.session.run("DELETE FROM attempts WHERE speaker = ?", speaker)

    def forget(self, *, failed_before: float, passed_before: float) -> None:
        self.session.run("DELETE FROM attempts WHERE failed_at < ? AND passed_at < ?", failed_before, passed_before)
