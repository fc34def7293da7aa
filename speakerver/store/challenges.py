"""The strings of digits that speakers were asked to read."""

from speakerver.store.schema import Table


class ChallengeTable(Table):
    def add(self, challenge: str, speaker: int, digits: str, expires_at: float) -> None:
        self.session.run("INSERT INTO challenges VALUES (?, ?, ?, ?, 0)", challenge, speaker, digits, expires_at)

    def unanswered(self, speaker: int) -> list[str]:
        """Return the different strings that were given out and got no answer, oldest first."""
        query = "SELECT digits FROM challenges WHERE speaker = ? GROUP BY digits ORDER BY min(expires_at)"
        return [digits for (digits,) in self.session.run(query, speaker)]

    def spend(self, challenge: str, speaker: int, now: float) -> str | None:
        """Return the digits to just one caller, and only in time. Other challenges with the same digits end too."""
        spent = self.session.run(
            "UPDATE challenges SET is_spent = 1 WHERE speaker = ? AND is_spent = 0 AND digits ="
            " (SELECT digits FROM challenges WHERE id = ? AND speaker = ? AND is_spent = 0 AND expires_at > ?)"
            " RETURNING id, digits",
            *(speaker, challenge, speaker, now),
        )
        return next((digits for found, digits in spent if found == challenge), None)

    def settle(self, speaker: int, digits: str, now: float) -> None:
        """Forget a string that got its answer, and those that are past being answered."""
        statement = "DELETE FROM challenges WHERE speaker = ? AND (digits = ? OR expires_at < ?)"
        self.session.run(statement, speaker, digits, now)

    def thin(self, speaker: int, digits: str, now: float) -> None:
        """Drop the dead copies of a string that is being given out again."""
        statement = "DELETE FROM challenges WHERE speaker = ? AND digits = ? AND (is_spent = 1 OR expires_at < ?)"
        self.session.run(statement, speaker, digits, now)

    def clear(self, speaker: int) -> None:
        self.session.run("DELETE FROM challenges WHERE speaker = ?", speaker)
