"""Making and revoking the keys of the HTTP service."""

from speakerver.engine import trail
from speakerver.engine.context import Context
from speakerver.store.keys import Key, Scope
from speakerver.store.names import clean_name


def create(context: Context, label: str, scope: Scope) -> str:
    label = clean_name(label, "label")
    with context.store.writing() as store:
        key = store.keys.create(label, scope)
        trail.record(context, store, "create_key", f"{label} ({scope})")
    return key


def revoke(context: Context, label: str) -> None:
    with context.store.writing() as store:
        store.keys.revoke(label)
        trail.record(context, store, "revoke_key", clean_name(label))


def all_keys(context: Context) -> list[Key]:
    with context.reading() as store:
        return store.keys.all()
