"""Speakers and their voiceprints. The store does not look inside a voiceprint."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from speakerver.store.names import clean_name, unknown_speaker
from speakerver.store.schema import DamagedError, Row, Table
from speakerver.store.state import StateTable

_COLUMNS = "name, pack, enrolled_at, used_at, recordings, speech_seconds, consent, watchlist, digits, id, revision"
_MODELS = "SELECT speaker, name, model FROM voiceprints JOIN speakers ON id = speaker WHERE voiceprints.pack = ?"
_ROWS_AT_ONCE = 5000


class StoredVoiceprint(NamedTuple):
    band: int | None
    """Voiceprints of one pack and one band are each other's cohort. None keeps this one out of it."""
    model: bytes
    """All that scoring needs."""
    material: bytes
    """What training again needs."""
    rivals: Sequence[str] = ()
    """The speakers whom its MLP learned against."""


@dataclass(frozen=True)
class SpeakerRecord:
    name: str
    pack: str
    """The id of the pack whose voiceprint judges this speaker's claims."""
    enrolled_at: str
    used_at: float
    recordings: int
    speech_seconds: float
    consent: str | None = None
    watchlist: bool = False
    digits: bytes | None = None
    id: int = 0
    """Rises in the order of enrollment, and is never used again. 0 until the record is stored."""
    revision: int = 0
    voiceprints: dict[str, StoredVoiceprint] = field(default_factory=dict)
    """By pack."""


class ModelRow(NamedTuple):
    speaker: int
    name: str
    model: bytes


class SpeakerTable(Table):
    def is_empty(self) -> bool:
        return not self.session.run("SELECT 1 FROM speakers LIMIT 1")

    def without_voiceprints(self, name: str) -> SpeakerRecord | None:
        return next(map(_record, self.session.run(f"SELECT {_COLUMNS} FROM speakers WHERE name = ?", name)), None)

    def get(self, name: str) -> SpeakerRecord:
        name = clean_name(name)
        if (record := self.without_voiceprints(name)) is None:
            raise unknown_speaker(name)
        query = "SELECT pack, band, model, material, rivals FROM voiceprints WHERE speaker = ?"
        voiceprints = {
            pack: StoredVoiceprint(band, unsealed(name, model), unsealed(name, material), json.loads(rivals))
            for pack, band, model, material, rivals in self.session.run(query, record.id)
        }
        if record.name != name or record.pack not in voiceprints:
            raise DamagedError
        return replace(record, voiceprints=voiceprints)

    def id_of(self, name: str) -> int | None:
        """Unlike `get`, this works on a damaged voiceprint, so that one can be removed or replaced."""
        return next((row[0] for row in self.session.run("SELECT id FROM speakers WHERE name = ?", name)), None)

    def hold(self, name: str) -> bool:
        """Keep the speaker from being removed until the transaction ends. Tell whether they are still there."""
        return bool(self.session.run("SELECT 1 FROM speakers WHERE name = ? FOR KEY SHARE", name))

    def page(self, after: str = "", limit: int = 2**62) -> list[SpeakerRecord]:
        """Return speakers by name, without their voiceprints."""
        query = f"SELECT {_COLUMNS} FROM speakers WHERE name > ? ORDER BY name LIMIT ?"
        return [_record(row) for row in self.session.run(query, after, limit)]

    def names_in_order_of_enrollment(self) -> list[str]:
        return [name for (name,) in self.session.run("SELECT name FROM speakers ORDER BY id")]

    def count_by_pack(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self.session.run("SELECT pack, count(*) FROM speakers GROUP BY pack")}

    def has_watchlist(self) -> bool:
        return bool(self.session.run("SELECT 1 FROM speakers WHERE watchlist = 1 LIMIT 1"))

    def unused_since(self, time: float) -> list[str]:
        query = "SELECT name FROM speakers WHERE used_at < ? AND watchlist = 0"
        return [name for (name,) in self.session.run(query, time)]

    def put(self, record: SpeakerRecord) -> SpeakerRecord:
        """Store a new speaker, or a later revision of one, with just these voiceprints."""
        state = StateTable(self.session)
        state.lock()
        speaker = record.id or state.read().version.revision + 1
        record = replace(record, id=speaker, revision=state.advance(speaker))
        digits = record.digits and sealed(record.name, record.digits)
        values = {name: getattr(record, name) for name in _COLUMNS.split(", ")}
        values |= {"digits": digits, "watchlist": int(record.watchlist)}
        updates = ", ".join(f"{name} = excluded.{name}" for name in values if name not in ("id", "name"))
        marks = ", ".join("?" * len(values))
        self.session.run(
            f"INSERT INTO speakers ({_COLUMNS}) VALUES ({marks}) ON CONFLICT (id) DO UPDATE SET {updates}",
            *values.values(),
        )
        self.session.run("DELETE FROM voiceprints WHERE speaker = ?", speaker)
        for pack, (band, model, material, rivals) in record.voiceprints.items():
            row = speaker, pack, band, sealed(record.name, model), _as_json(rivals), sealed(record.name, material)
            self.session.run("INSERT INTO voiceprints VALUES (?, ?, ?, ?, ?, ?)", *row)
        return record

    def revision_of(self, name: str) -> int | None:
        return next((row[0] for row in self.session.run("SELECT revision FROM speakers WHERE name = ?", name)), None)

    def mark_used(self, speaker: int, time: float) -> None:
        self.session.run("UPDATE speakers SET used_at = ? WHERE id = ? AND used_at < ?", time, speaker, time)

    def delete(self, speaker: int) -> None:
        StateTable(self.session).advance(speaker)
        self.session.run("DELETE FROM speakers WHERE id = ?", speaker)
        self.session.run("DELETE FROM voiceprints WHERE speaker = ?", speaker)

    def trained_against(self, names: Sequence[str]) -> list[str]:
        """Return the speakers who have any of those among their rivals."""
        query = "SELECT name, rivals FROM voiceprints JOIN speakers ON id = speaker WHERE "
        if len(names) == 1:
            rows = self.session.run(f"{query} replace(rivals, ?, '') <> rivals", _as_json(names[0]))
        else:
            rows = self.session.run(f"{query} rivals <> '[]'")
        wanted = set(names)
        return sorted({name for name, rivals in rows if wanted.intersection(json.loads(rivals))})

    def before(self, speaker: int, pack: str, band: int, count: int) -> list[ModelRow]:
        """Return the voiceprints of that band that were enrolled just before the speaker, in their order."""
        query = f"{_MODELS} AND band = ? AND speaker < ? ORDER BY speaker DESC LIMIT ?"
        return _intact(self.session.run(query, pack, band, speaker or 2**62, count))[::-1]

    def after(self, speaker: int, pack: str, band: int, count: int) -> list[ModelRow]:
        query = f"{_MODELS} AND band = ? AND speaker > ? ORDER BY speaker LIMIT ?"
        return _intact(self.session.run(query, pack, band, speaker or 2**62, count))

    def judging(self, pack: str, *, watchlist: bool, among: Sequence[int] | None = None) -> Iterator[ModelRow]:
        """Yield the voiceprint of each speaker whom that pack judges."""
        query = f"{_MODELS} AND speakers.pack = voiceprints.pack AND watchlist = ?"
        if among is not None:
            for speaker in among:
                yield from _intact(self.session.run(f"{query} AND id = ?", pack, int(watchlist), speaker))
            return
        last = 0
        page = f"{query} AND id > ? ORDER BY id LIMIT {_ROWS_AT_ONCE}"
        while rows := self.session.run(page, pack, int(watchlist), last):
            yield from _intact(rows)
            last = rows[-1][0]


def _as_json(names: str | Sequence[str]) -> str:
    return json.dumps(names, ensure_ascii=False)


def _record(row: Row) -> SpeakerRecord:
    record = SpeakerRecord(*row)
    digits = None if record.digits is None else unsealed(record.name, record.digits)
    return replace(record, watchlist=bool(record.watchlist), digits=digits)


def _intact(rows: Sequence[Row]) -> list[ModelRow]:
    """Leave damaged voiceprints out, so that one cannot stop everyone else's claims."""
    return [ModelRow(speaker, name, model[4:]) for speaker, name, model in rows if _is_intact(name, model)]


def sealed(name: str, content: bytes) -> bytes:
    """Add a checksum. SQLite has none, and a damaged voiceprint could accept anyone."""
    return _checksum(name, content) + content


def unsealed(name: object, content: bytes) -> bytes:
    if not _is_intact(name, content):
        raise DamagedError
    return content[4:]


def _is_intact(name: object, content: object) -> bool:
    return isinstance(name, str) and isinstance(content, bytes) and _checksum(name, content[4:]) == content[:4]


def _checksum(name: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(4)
