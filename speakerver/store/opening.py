"""From what the user names to a store."""

import os
from pathlib import Path

from speakerver.errors import StoreError, needs_extra
from speakerver.store.interface import Store, is_url
from speakerver.store.sqlite import SqliteStore
from speakerver.util import files
from speakerver.util.files import StrPath


def open_store(location: StrPath | None, *, leave_as_it_is: bool = False) -> Store:
    """With `leave_as_it_is`, a file of an earlier format is read without being migrated."""
    location = location or files.named_store() or files.default_store()
    if is_url(location):
        with needs_extra("postgres"):
            from speakerver.store.postgres import PostgresStore
        return PostgresStore(os.fspath(location))
    if "://" in os.fspath(location):
        # Not quoted, since it may hold a password.
        raise StoreError("a store is a file, or a URL that starts with postgresql://")
    return SqliteStore(Path(location).expanduser().absolute(), leave_as_it_is=leave_as_it_is)
