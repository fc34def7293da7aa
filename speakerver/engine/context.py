"""What every operation works with: the store, what is held in memory of it, and who is asking."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from speakerver.engine.gallery import Galleries
from speakerver.engine.loaded import LoadedSpeakers
from speakerver.engine.packs import StorePacks
from speakerver.store.interface import Store, Transaction


@dataclass(frozen=True)
class Caller:
    """By default, whoever holds the store itself."""

    key_label: str | None = None
    is_admin: bool = True
    """Only an admin learns other speakers' names."""
    is_served: bool = False
    """Served claims are throttled, and are written to the audit trail."""
    client: str | None = None
    """Whom the backend is asking for, such as an address or a telephone number."""
    reference: str | None = None


@dataclass(frozen=True)
class Context:
    store: Store
    packs: StorePacks
    speakers: LoadedSpeakers
    galleries: Galleries
    caller: Caller = field(default_factory=Caller)

    @classmethod
    def of(cls, store: Store, packs: StorePacks) -> Context:
        return cls(store, packs, LoadedSpeakers(packs), Galleries(packs))

    def reading(self) -> AbstractContextManager[Transaction]:
        return self.store.reading()

    @contextmanager
    def changing(self) -> Iterator[Transaction]:
        """Start a transaction that may change speakers or packs."""
        with self.store.writing() as store:
            store.settings.lock()
            yield store

    def forget(self) -> None:
        """Drop the voiceprints that are held in memory."""
        self.speakers.clear()
        self.galleries.clear()
