"""Erasing speakers: on request, by opting out, and when their retention period is over."""

from speakerver.engine import throttle, trail, voiceprints
from speakerver.engine.context import Context
from speakerver.engine.loaded import record_of
from speakerver.store.interface import Transaction
from speakerver.store.names import clean_name, unknown_speaker
from speakerver.util import clock


def remove(context: Context, name: str) -> None:
    name = clean_name(name)
    with trail.refusals(context, "remove"):
        with context.reading() as store:
            if store.speakers.id_of(name) is None:
                record_of(store, name)
        with context.changing() as store:
            if not erase(context, store, [name]):
                raise unknown_speaker(name)
            trail.record(context, store, "remove", "done")
    _scrub(context)


def opt_out(context: Context, name: str, *, lift: bool) -> None:
    name = clean_name(name)
    with context.changing() as store:
        if lift:
            store.opt_outs.lift(name)
        else:
            erase(context, store, [name])
            store.opt_outs.add(name)
        trail.record(context, store, "lift_opt_out" if lift else "opt_out", "done")
    _scrub(context)


def purge(context: Context) -> list[str]:
    """Erase the expired speakers, and drop old events, counts and streams. Return the speakers' names."""
    if not context.store.exists():
        return []
    with context.changing() as store:
        now, days = clock.now(), store.state.retention_days
        expired = erase(context, store, store.speakers.unused_since(now - days * clock.DAY_SECONDS) if days else [])
        for _ in expired:
            trail.record(context, store, "remove", "expired")
    with context.store.writing() as store:
        store.audit.forget(now - store.state.audit_days * clock.DAY_SECONDS)
        store.streams.forget(now)
        throttle.forget_old(store)
    if expired:
        _scrub(context)
    return expired


def erase(context: Context, store: Transaction, names: list[str]) -> list[str]:
    """Delete all that names or was learned from these speakers. Return those who were there."""
    erased = [name for name in names if delete_voiceprint(store, name)]
    for name in erased:
        store.audit.erase_name(name)
    if erased:
        voiceprints.unlearn(context, store, erased)
        store.packs.drop_unused()
    return erased


def delete_voiceprint(store: Transaction, name: str) -> bool:
    if (speaker := store.speakers.id_of(name)) is None:
        return False
    store.speakers.delete(speaker)
    store.attempts.clear(speaker)
    store.challenges.clear(speaker)
    store.streams.clear(name)
    return True


def _scrub(context: Context) -> None:
    context.forget()
    context.store.scrub()
