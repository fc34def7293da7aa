"""The names that may not be enrolled, kept only as keyed hashes."""

import hmac
from collections.abc import Iterable, Sequence

from speakerver.store.schema import Row, Table
from speakerver.store.state import StateTable


class OptOutTable(Table):
    """Each hash has its key beside it, because those from another store's export were made with that store's key."""

    def has(self, name: str) -> bool:
        query = "SELECT 1 FROM opt_outs WHERE secret = ? AND digest = ?"
        return any(self.session.run(query, secret, _digest(secret, name)) for secret in self._secrets())

    def add(self, name: str) -> None:
        secret = StateTable(self.session).read().secret
        self.merge([(secret, _digest(secret, name))])

    def lift(self, name: str) -> None:
        for secret in self._secrets():
            self.session.run("DELETE FROM opt_outs WHERE secret = ? AND digest = ?", secret, _digest(secret, name))

    def rows(self) -> Sequence[Row]:
        return self.session.run("SELECT secret, digest FROM opt_outs")

    def merge(self, rows: Iterable[Row]) -> None:
        self.session.run_many("INSERT INTO opt_outs VALUES (?, ?) ON CONFLICT DO NOTHING", rows)

    def _secrets(self) -> list[bytes]:
        # One step through the index for each key, however many hashes there are.
        found = [b""]
        while rows := self.session.run(
            "SELECT secret FROM opt_outs WHERE secret > ? ORDER BY secret LIMIT 1", found[-1]
        ):
            found.append(rows[0][0])
        return found[1:]


def _digest(secret: bytes, name: str) -> bytes:
    return hmac.digest(secret, name.encode(), "sha256")
