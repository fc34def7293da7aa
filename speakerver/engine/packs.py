"""Which packs a store uses, each decoded once."""

from dataclasses import dataclass, field

from speakerver.errors import PackError
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.store.interface import Transaction
from speakerver.store.schema import DamagedError
from speakerver.util import files


@dataclass
class StorePacks:
    label: str
    wanted: Pack | None = None
    """The pack for a new or empty store. Any other must already have it."""
    _default: Pack | None = None
    # Replaced whole, each pack beside the stamp that it was read under, so threads need no lock.
    _decoded: dict[str, tuple[str, Pack]] = field(default_factory=dict)

    def get(self, store: Transaction, pack: str) -> Pack:
        stamps = store.pack_stamps
        if pack not in stamps:
            raise DamagedError
        stamp, decoded = self._decoded.get(pack, (None, None))
        if decoded is None or stamp != stamps[pack]:
            decoded = archive.from_bytes(store.packs.archive(pack), f"the pack in {self.label}")
            self._decoded = {id_: held for id_, held in self._decoded.items() if id_ in stamps} | {
                pack: (stamps[pack], decoded)
            }
        return decoded

    def in_use(self, store: Transaction) -> list[Pack]:
        self.check_wanted(store)
        return [self.get(store, pack) for pack in sorted(store.pack_stamps)]

    def current(self, store: Transaction, wanted: Pack | None = None) -> Pack:
        """Return the pack that the next enrollment would use."""
        wanted = wanted or self.wanted
        if store.state.pack is None:
            self._default = pack = wanted or self._default or archive.load(files.default_pack())
            return pack
        if wanted and self._is_new(store, wanted) and store.speakers.is_empty():
            return wanted
        self.check_wanted(store, wanted)
        return self.get(store, store.state.pack)

    def check_wanted(self, store: Transaction, wanted: Pack | None = None) -> None:
        wanted = wanted or self.wanted
        if not wanted or not self._is_new(store, wanted) or store.speakers.is_empty():
            return
        self.check_known(store, wanted)
        problem = f"the given pack has a calibration that {self.label} lacks"
        raise PackError(f"{problem}: leave the pack out, or first apply its calibration", "other_calibration")

    def check_known(self, store: Transaction, pack: Pack) -> None:
        if pack.id not in store.pack_stamps:
            problem = f"the voiceprints in {self.label} were made with pack {store.state.pack}"
            advice = "upgrade the store to it, or use a new store"
            raise PackError(f"{problem} and do not work with pack {pack.id}: {advice}", "other_pack")

    def bind(self, store: Transaction, pack: Pack) -> None:
        """Give an empty store its pack, or check that the store still has this one."""
        if store.speakers.is_empty() and self._is_new(store, pack):
            self.make_current(store, pack)
        self.check_known(store, pack)

    def make_current(self, store: Transaction, pack: Pack) -> None:
        if self._is_new(store, pack):
            self.put(store, pack)
        store.settings.set("pack", pack.id)
        store.packs.drop_unused()
        store.refresh()

    def put(self, store: Transaction, pack: Pack) -> None:
        self._decoded = self._decoded | {pack.id: (store.packs.put(pack.id, archive.to_bytes(pack)), pack)}
        store.refresh()

    def close(self) -> None:
        for pack in (self.wanted, self._default, *(pack for _, pack in self._decoded.values())):
            if pack:
                pack.front_end.close()
        self._default, self._decoded = None, {}

    def _is_new(self, store: Transaction, pack: Pack) -> bool:
        return pack.id not in store.pack_stamps or pack.is_refit_of(self.get(store, pack.id))
