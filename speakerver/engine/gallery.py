"""Every speaker's embedding in memory, to find the few who are worth a whole trial."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import batched

import numpy as np

from speakerver.engine.packs import StorePacks
from speakerver.packs.pack import Pack
from speakerver.scoring.evidence import fisher_z
from speakerver.scoring.voiceprint import profiles_from_bytes
from speakerver.store.interface import Transaction
from speakerver.store.speakers import ModelRow
from speakerver.store.state import Version
from speakerver.util.arrays import Floats

_ROWS_AT_ONCE = 5000
_MOST_CHANGES = 2000
_RECENT = 20


class Gallery:
    """The speakers of one pack, on the watchlist or off it. A change reloads only the speakers that it touched."""

    def __init__(self, pack: Pack, *, watchlist: bool) -> None:
        self._pack_id, self._size, self._watchlist = pack.id, pack.scorer.projection.size, watchlist
        self._lock = threading.Lock()
        self._version: Version | None = None
        self._recent_stamps: list[str] = []
        self._empty()

    def __len__(self) -> int:
        return len(self._speakers)

    def update(self, store: Transaction) -> None:
        with self._lock:
            # Another thread may have brought it past what this transaction sees.
            if self._version and store.state.version.stamp in self._recent_stamps:
                return
            changed = store.settings.changed_since(self._version) if self._version else None
            self._version = None
            if changed is None or len(changed) > _MOST_CHANGES:
                changed = None
                self._empty()
            for speaker in changed or ():
                self._drop(speaker)
            self._add(store.speakers.judging(self._pack_id, watchlist=self._watchlist, among=changed))
            self._version = store.state.version
            self._recent_stamps = [self._version.stamp, *store.settings.recent_stamps(_RECENT)]

    def nearest(self, embedding: Floats, crowding_weight: float, count: int) -> list[str]:
        with self._lock:
            used = len(self._speakers)
            cosines = self._embeddings[:used] @ embedding.astype(np.float32)
            similarities = fisher_z(cosines) - crowding_weight / 2 * self._crowding[:used]
            rows = np.argpartition(-similarities, count)[:count] if used > count else np.arange(used)
            return sorted(self._speakers[row][1] for row in rows)

    def _empty(self) -> None:
        self._speakers: list[tuple[int, str]] = []
        self._row_of: dict[int, int] = {}
        self._embeddings, self._crowding = np.zeros((0, self._size), np.float32), np.zeros(0, np.float32)

    def _add(self, models: Iterable[ModelRow]) -> None:
        for batch in batched(models, _ROWS_AT_ONCE, strict=False):
            first, stop = len(self._speakers), len(self._speakers) + len(batch)
            if stop > len(self._crowding):
                self._embeddings.resize((stop + stop // 4, self._size), refcheck=False)
                self._crowding.resize(len(self._embeddings), refcheck=False)
            rows = profiles_from_bytes([row.model for row in batch], self._size).rows
            self._embeddings[first:stop], self._crowding[first:stop] = rows["embedding"], rows["crowding"]
            self._speakers += [(row.speaker, row.name) for row in batch]
            self._row_of.update((row.speaker, number) for number, row in enumerate(batch, start=first))

    def _drop(self, speaker: int) -> None:
        """Move the last row into the gap."""
        if (row := self._row_of.pop(speaker, None)) is None:
            return
        last, moved = len(self._speakers) - 1, self._speakers.pop()
        if row != last:
            self._embeddings[row], self._crowding[row] = self._embeddings[last], self._crowding[last]
            self._speakers[row], self._row_of[moved[0]] = moved, row
        self._embeddings[last] = 0


@dataclass
class Galleries:
    packs: StorePacks
    _held: dict[tuple[str, bool], Gallery] = field(default_factory=dict)

    def of(self, store: Transaction, *, watchlist: bool) -> list[tuple[Pack, Gallery]]:
        """Return each pack that judges someone, with its speakers."""
        if watchlist and not store.speakers.has_watchlist():
            self._held = {key: gallery for key, gallery in self._held.items() if not key[1]}
            return []
        self._held = held = {key: gallery for key, gallery in self._held.items() if key[0] in store.pack_stamps}
        galleries = [
            (pack, held.setdefault((pack.id, watchlist), Gallery(pack, watchlist=watchlist)))
            for pack in self.packs.in_use(store)
        ]
        for _, gallery in galleries:
            gallery.update(store)
        return [(pack, gallery) for pack, gallery in galleries if len(gallery)]

    def clear(self) -> None:
        self._held = {}
