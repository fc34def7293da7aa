"""The keys of the HTTP service, kept as hashes."""

import hashlib
import secrets
from typing import Literal, NamedTuple

from speakerver.errors import InputError
from speakerver.store.names import clean_name
from speakerver.store.schema import Table
from speakerver.util import clock

Scope = Literal["verify", "enroll", "admin"]
SCOPES: tuple[Scope, ...] = ("verify", "enroll", "admin")
"""Each may do all that those before it may."""


class Key(NamedTuple):
    label: str
    scope: Scope
    created_at: float = 0.0


class KeyTable(Table):
    def create(self, label: str, scope: Scope) -> str:
        """Return the new key, which cannot be shown again."""
        label, key = clean_name(label, "label"), f"spkv_{secrets.token_urlsafe(32)}"
        if scope not in SCOPES:
            raise InputError(f"a scope is one of {', '.join(SCOPES)}")
        statement = "INSERT INTO api_keys VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING label"
        if not self.session.run(statement, label, _digest(key.encode()), scope, clock.now()):
            raise InputError(f"a key is already labelled {label!r}: revoke it, or choose another label", "key_exists")
        return key

    def find(self, key: bytes) -> Key | None:
        rows = self.session.run("SELECT label, scope, created_at FROM api_keys WHERE digest = ?", _digest(key))
        return next((Key(*row) for row in rows), None)

    def all(self) -> list[Key]:
        return [Key(*row) for row in self.session.run("SELECT label, scope, created_at FROM api_keys ORDER BY label")]

    def revoke(self, label: str) -> None:
        label = clean_name(label, "label")
        if not self.session.run("DELETE FROM api_keys WHERE label = ? RETURNING label", label):
            raise InputError(f"no key is labelled {label!r}: list the keys to see their labels", "unknown_key")


def _digest(key: bytes) -> str:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key).hexdigest()
