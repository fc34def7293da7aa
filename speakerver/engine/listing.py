"""What the store holds about its speakers, and its policy."""

from dataclasses import asdict
from numbers import Integral

from speakerver.engine import trail
from speakerver.engine.context import Context
from speakerver.engine.loaded import expires_at, is_expired, record_of
from speakerver.engine.throttle import ANYONE, Throttle
from speakerver.errors import InputError, quoted
from speakerver.results import KeptRecording, KeptVoiceprint, Policy, Speaker, SpeakerDetails
from speakerver.scoring.calibration import check_far
from speakerver.scoring.voiceprint import Material
from speakerver.store.speakers import SpeakerRecord, StoredVoiceprint
from speakerver.store.state import Setting, State
from speakerver.util import clock

_MOST_DAYS = 36_500


def speakers(context: Context, after: str = "", limit: int | None = None) -> list[Speaker]:
    with context.reading() as store:
        return [_speaker(record, store.state) for record in store.speakers.page(after, limit or 2**62)]


def details(context: Context, name: str) -> SpeakerDetails:
    with context.reading() as store:
        record = record_of(store, name)
        end = expires_at(record, store.state.retention_days)
        return SpeakerDetails(
            **asdict(_speaker(record, store.state)),
            consent=record.consent,
            last_used_at=clock.as_text(record.used_at),
            expires_at=None if end is None else clock.as_text(end),
            voiceprints=[_kept(pack, stored, record) for pack, stored in sorted(record.voiceprints.items())],
            failed_claims=Throttle(store, record.id, None).failures(),
            events=trail.events(store, record.name),
        )


def unlock(context: Context, name: str | None) -> None:
    """Clear the failed claims on a speaker or, with no name, the failed searches."""
    with context.reading() as store:
        record = record_of(store, name) if name is not None else None
    with context.store.writing() as store:
        trail.record(context, store, "unlock", "done", record.name if record else None)
        store.attempts.clear(record.id if record else ANYONE)


def policy(context: Context, retention_days: int | None, audit_days: int | None, watchlist_far: float | None) -> Policy:
    """Change the settings that are given. A retention of 0 days keeps voiceprints for ever."""
    changes: dict[Setting, float | None] = {}
    if retention_days is not None:
        changes["retention_days"] = _days(retention_days, least=0) or None
    if audit_days is not None:
        changes["audit_days"] = _days(audit_days, least=1)
    if watchlist_far is not None:
        check_far(watchlist_far)
        changes["watchlist_far"] = watchlist_far
    with context.changing() if changes else context.reading() as store:
        for setting, value in changes.items():
            store.settings.set(setting, value)
            trail.record(context, store, "policy", f"{setting}={value}")
        return Policy(store.state.retention_days, store.state.audit_days, store.state.watchlist_far)


def _days(days: int, *, least: int) -> int:
    if not isinstance(days, Integral) or not least <= days <= _MOST_DAYS:
        raise InputError(f"a period is a whole number of days from {least} to {_MOST_DAYS}, not {quoted(days)}")
    return int(days)


def _speaker(record: SpeakerRecord, state: State) -> Speaker:
    return Speaker(
        name=record.name,
        enrolled_at=record.enrolled_at,
        recordings=record.recordings,
        speech_seconds=record.speech_seconds,
        pack=record.pack,
        moved=record.pack == state.pack,
        digits=record.digits is not None,
        watchlist=record.watchlist,
        expired=is_expired(record, state.retention_days),
    )


def _kept(pack: str, stored: StoredVoiceprint, record: SpeakerRecord) -> KeptVoiceprint:
    material = Material.from_bytes(stored.material)
    recordings = [KeptRecording(s.digest or None, round(s.quality.seconds, 2), s.is_learned) for s in material.sources]
    size = len(stored.model) + len(stored.material)
    return KeptVoiceprint(pack, pack == record.pack, recordings, len(material.frames), size)
