"""A speaker as claims meet them: their voiceprint, with its pack and its cohort."""

from dataclasses import dataclass, field

from speakerver.engine.packs import StorePacks
from speakerver.errors import UnknownSpeakerError
from speakerver.packs.pack import Pack
from speakerver.scoring import cohort as cohorts
from speakerver.scoring.cohort import Cohort
from speakerver.scoring.evidence import Tests
from speakerver.scoring.scorer import Judgement
from speakerver.scoring.voiceprint import Material, Model, profiles_from_bytes
from speakerver.store.interface import Transaction
from speakerver.store.names import clean_name
from speakerver.store.speakers import SpeakerRecord
from speakerver.store.state import Version
from speakerver.util import clock

_MOST_HELD = 1000


@dataclass(frozen=True)
class Enrolled:
    record: SpeakerRecord
    pack: Pack
    model: Model
    cohort: Cohort
    is_expired: bool

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def material(self) -> Material:
        return Material.from_bytes(self.record.voiceprints[self.pack.id].material)

    def judge(self, tests: Tests, far: float) -> Judgement:
        return self.pack.scorer.judge(self.model, tests, self.cohort, far)


@dataclass
class LoadedSpeakers:
    packs: StorePacks
    _held: tuple[Version | None, dict[int, tuple[Model, Cohort]]] = field(default_factory=lambda: (None, {}))

    def get(self, store: Transaction, name: str) -> Enrolled:
        self.packs.check_wanted(store)
        record = record_of(store, name)
        pack = self.packs.get(store, record.pack)
        version, held = self._held
        if version != store.state.version or len(held) > _MOST_HELD:
            _, held = self._held = store.state.version, {}
        if record.id not in held:
            model = Model.from_bytes(record.voiceprints[pack.id].model, pack.scorer.projection.size)
            held[record.id] = model, cohort_of(store, pack, record.id, model)
        return Enrolled(record, pack, *held[record.id], is_expired(record, store.state.retention_days))

    def clear(self) -> None:
        self._held = None, {}


def record_of(store: Transaction, name: str) -> SpeakerRecord:
    try:
        return store.speakers.get(name)
    except UnknownSpeakerError:
        if store.opt_outs.has(name := clean_name(name)):
            raise UnknownSpeakerError(f"{name!r} has opted out, and has no voiceprint", "opted_out") from None
        raise


def cohort_of(store: Transaction, pack: Pack, speaker: int, model: Model) -> Cohort:
    """`speaker` is 0 for one who is yet to be stored."""
    place = speaker, pack.id, int(model.profile.bands[0])
    after = store.speakers.after(*place, cohorts.SIZE // 2)
    before = store.speakers.before(*place, cohorts.SIZE - len(after))
    if len(before) + len(after) < cohorts.SIZE and len(after) == cohorts.SIZE // 2:
        after = store.speakers.after(*place, cohorts.SIZE - len(before))
    return pack.scorer.cohort(
        model, profiles_from_bytes([row.model for row in before + after], pack.scorer.projection.size)
    )


def expires_at(record: SpeakerRecord, retention_days: int | None) -> float | None:
    """A voice on the watchlist is never claimed, and stays until it is removed."""
    return None if retention_days is None or record.watchlist else record.used_at + retention_days * clock.DAY_SECONDS


def is_expired(record: SpeakerRecord, retention_days: int | None) -> bool:
    end = expires_at(record, retention_days)
    return end is not None and end < clock.now()
