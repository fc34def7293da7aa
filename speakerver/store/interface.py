"""What every store offers."""

import os
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from functools import cached_property

from speakerver.errors import StoreError
from speakerver.store.attempts import AttemptTable
from speakerver.store.audit import AuditTable
from speakerver.store.challenges import ChallengeTable
from speakerver.store.keys import KeyTable
from speakerver.store.opt_outs import OptOutTable
from speakerver.store.schema import FORMAT_VERSION, Session
from speakerver.store.speakers import SpeakerTable
from speakerver.store.state import PackTable, State, StateTable
from speakerver.store.streams import StreamTable

DAMAGED = "it is damaged, or is not a speakerver store; restore it from a backup or choose another"


class Transaction:
    """Its changes land together or not at all."""

    def __init__(self, session: Session) -> None:
        self.settings, self.packs, self.speakers = StateTable(session), PackTable(session), SpeakerTable(session)
        self.opt_outs, self.attempts = OptOutTable(session), AttemptTable(session)
        self.challenges, self.streams = ChallengeTable(session), StreamTable(session)
        self.keys, self.audit = KeyTable(session), AuditTable(session)

    @cached_property
    def state(self) -> State:
        return self.settings.read()

    @cached_property
    def pack_stamps(self) -> dict[str, str]:
        return self.packs.stamps()

    def refresh(self) -> None:
        """Read `state` and `pack_stamps` again, after changing them."""
        for name in ("state", "pack_stamps"):
            vars(self).pop(name, None)


class Store(ABC):
    """Threads may share one, and any number of processes the data behind it."""

    label: str
    """What to call it in a message. It holds no password."""

    @abstractmethod
    def exists(self) -> bool:
        """Tell whether anything was ever written."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Transaction]:
        """Give one consistent view. A store that does not exist reads as empty, and is not created."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Transaction]:
        """Writers may overlap. One that changes speakers or packs starts with `settings.lock()`."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove what deleted rows have left behind."""

    @abstractmethod
    def close(self) -> None:
        """Free what is held between transactions. The store can still be used."""

    def unusable(self, cause: str, code: str | None = None) -> StoreError:
        return StoreError(f"cannot use the store {self.label}: {cause}", code)

    def check_format(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.label} was written by a newer release (store format {version}): upgrade speakerver"
            )


def is_url(location: str | os.PathLike[str]) -> bool:
    # A path drops one of the two slashes.
    return os.fspath(location).lower().startswith(("postgresql:/", "postgres:/"))
