"""From store format 1 to format 2, inside the caller's transaction. Nobody enrolls again."""

from contextlib import suppress

import numpy as np

from speakerver.audio.quality import Quality
from speakerver.mlp.network import HIDDEN_NODES, Network
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.scoring.voiceprint import Material, Model, Source
from speakerver.store import schema
from speakerver.store.interface import Transaction
from speakerver.store.schema import DamagedError, Session
from speakerver.store.speakers import SpeakerRecord, StoredVoiceprint, unsealed
from speakerver.util import clock
from speakerver.util.arrays import FRAME_SIZE

_MODEL_FIELDS = [
    ("hidden", "<f4", (HIDDEN_NODES, FRAME_SIZE + 1)),
    ("output", "<f4", (HIDDEN_NODES + 1,)),
    ("crowding", "<f4", (2,)),
    ("quality_terms", "<f4", (4,)),
    ("quality", "<f4", (4,)),
    ("magnitude", "<f4"),
]


def migrate(session: Session, types: dict[str, str]) -> None:
    session.run("ALTER TABLE speakers RENAME TO former_speakers")
    schema.create_tables(session, types)
    store = Transaction(session)
    for (content,) in session.run("SELECT archive FROM pack"):
        pack = archive.from_bytes(content, "the store's pack")
        store.packs.put(pack.id, archive.to_bytes(pack))
        store.settings.set("pack", pack.id)
        for (row,) in session.run("SELECT rowid FROM former_speakers ORDER BY enrolled_at, rowid"):
            _move_speaker(session, row, pack)
    if store.speakers.is_empty() and session.run("SELECT 1 FROM former_speakers"):
        raise DamagedError
    for table in ("former_speakers", "pack", "stamps"):
        session.run(f"DROP TABLE {table}")


def _move_speaker(session: Session, row: int, pack: Pack) -> None:
    query = "SELECT name, enrolled_at, recordings, model, frames FROM former_speakers WHERE rowid = ?"
    ((name, enrolled_at, recordings, model, frames),) = session.run(query, row)
    # A damaged voiceprint stays an error for its own speaker, and stops nobody else.
    seconds, voiceprints = 0.0, {}
    with suppress(DamagedError):
        seconds, voiceprints[pack.id] = _voiceprint(unsealed(name, model), unsealed(name, frames), pack)
    record = SpeakerRecord(str(name), pack.id, enrolled_at, clock.now(), recordings, seconds, voiceprints=voiceprints)
    Transaction(session).speakers.put(record)


def _voiceprint(model: bytes, frames: bytes, pack: Pack) -> tuple[float, StoredVoiceprint]:
    (fields,) = np.frombuffer(model, [*_MODEL_FIELDS, ("embedding", "<f4", (pack.scorer.projection.size,))])
    source = Source("", fields["embedding"], Quality(*fields["quality"].tolist()), float(fields["magnitude"]))
    material = Material((source,), np.frombuffer(frames, "<f4").reshape(-1, FRAME_SIZE))
    migrated = Model(Network(fields["hidden"], fields["output"]), pack.scorer.profile(material))
    stored = StoredVoiceprint(int(migrated.profile.bands[0]), migrated.to_bytes(), material.to_bytes())
    return round(source.quality.seconds, 2), stored
