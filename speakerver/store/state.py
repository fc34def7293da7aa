"""The store's settings, its packs, and the revisions by which other processes learn what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from speakerver.store.schema import DamagedError, Table, new_stamp

Setting = Literal["pack", "retention_days", "audit_days", "watchlist_far"]

_REMEMBERED_CHANGES = 20_000


class Version(NamedTuple):
    revision: int
    stamp: str
    """Random, so that a restored backup which reaches the same revision is not taken for the same content."""


@dataclass(frozen=True)
class State:
    version: Version
    pack: str | None
    """The id of the pack for new enrollments."""
    retention_days: int | None
    audit_days: int
    watchlist_far: float
    secret: bytes


class StateTable(Table):
    def read(self) -> State:
        columns = "revision, stamp, pack, retention_days, audit_days, watchlist_far, secret"
        rows = self.session.run(f"SELECT {columns} FROM state")
        if len(rows) != 1:
            raise DamagedError
        return State(Version(*rows[0][:2]), *rows[0][2:])

    def lock(self) -> None:
        """Wait for every other transaction that changes speakers or packs, and keep new ones waiting."""
        self.session.run("UPDATE state SET revision = revision")

    def set(self, setting: Setting, value: str | float | None) -> None:
        self.session.run(f"UPDATE state SET {setting} = ?", value)
        self.advance()

    def advance(self, speaker: int | None = None) -> int:
        """Record a change, and return its revision. The row stays locked, so revisions commit in their order."""
        stamp = new_stamp()
        ((revision,),) = self.session.run(
            "UPDATE state SET revision = revision + 1, stamp = ? RETURNING revision", stamp
        )
        self.session.run("INSERT INTO changes VALUES (?, ?, ?)", revision, stamp, speaker)
        self.session.run("DELETE FROM changes WHERE revision = ?", revision - _REMEMBERED_CHANGES)
        return int(revision)

    def recent_stamps(self, count: int) -> list[str]:
        query = "SELECT stamp FROM changes ORDER BY revision DESC LIMIT ?"
        return [stamp for (stamp,) in self.session.run(query, count)]

    def changed_since(self, version: Version) -> Sequence[int] | None:
        """Return the speakers who were added, changed or removed, or None if that is no longer known."""
        query = "SELECT stamp, speaker FROM changes WHERE revision >= ? ORDER BY revision"
        rows = self.session.run(query, version.revision)
        if not rows or rows[0][0] != version.stamp:
            return None
        return sorted({speaker for _, speaker in rows[1:] if speaker is not None})


class PackTable(Table):
    def stamps(self) -> dict[str, str]:
        """Return a stamp for each pack's id. It changes with the calibration."""
        return {row[0]: row[1] for row in self.session.run("SELECT id, stamp FROM packs")}

    def archive(self, pack: str) -> bytes:
        if (archive := self.session.large_value("packs", "archive", pack)) is None:
            raise DamagedError
        return archive

    def put(self, pack: str, archive: bytes) -> str:
        """Return the new stamp."""
        stamp = new_stamp()
        StateTable(self.session).advance()
        self.session.run("DELETE FROM packs WHERE id = ?", pack)
        self.session.run("INSERT INTO packs VALUES (?, ?, ?)", pack, stamp, archive)
        return stamp

    def drop_unused(self) -> bool:
        """Delete each former pack that judges nobody any more, with its voiceprints. Tell whether there was one."""
        unused = self.session.run(
            "DELETE FROM packs WHERE id <> (SELECT pack FROM state) AND NOT EXISTS"
            " (SELECT 1 FROM speakers WHERE watchlist IN (0, 1) AND speakers.pack = packs.id) RETURNING id"
        )
        for (pack,) in unused:
            self.session.run("DELETE FROM voiceprints WHERE pack = ?", pack)
            StateTable(self.session).advance()
        return bool(unused)
