"""Training a voiceprint among the store's speakers, and training again those who learned against one who left."""

from dataclasses import replace
from typing import NamedTuple

from speakerver.engine.context import Context
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack
from speakerver.scoring import cohort
from speakerver.scoring.voiceprint import Material, Model, profiles_from_bytes
from speakerver.store.interface import Transaction
from speakerver.store.schema import DamagedError
from speakerver.store.speakers import ModelRow, StoredVoiceprint


class Made(NamedTuple):
    stored: StoredVoiceprint
    model: Model
    training: Training


def rivals_for(store: Transaction, pack: Pack, material: Material, speaker: int) -> list[ModelRow]:
    """`speaker` is 0 for one who is yet to be stored."""
    if not pack.scorer.has_encoder:
        return []
    return store.speakers.before(speaker, pack.id, int(pack.scorer.profile(material).bands[0]), cohort.RIVALS)


def make(pack: Pack, material: Material, rivals: list[ModelRow]) -> Made:
    profiles = profiles_from_bytes([rival.model for rival in rivals], pack.scorer.projection.size)
    model, trained = pack.scorer.train(material, profiles)
    names = [rival.name for rival in rivals]
    stored = StoredVoiceprint(int(model.profile.bands[0]), model.to_bytes(), material.to_bytes(), names)
    return Made(stored, model, trained.training)


def rivals_remain(store: Transaction, rivals: list[ModelRow]) -> bool:
    return all(store.speakers.id_of(rival.name) == rival.speaker for rival in rivals)


def unlearn(context: Context, store: Transaction, names: list[str]) -> None:
    """Take the part of speakers who were just deleted out of every MLP that learned against them."""
    for learner in store.speakers.trained_against(names):
        try:
            record = store.speakers.get(learner)
        except DamagedError:
            continue  # it gives no decision anyway
        voiceprints = dict(record.voiceprints)
        for pack_id, stored in record.voiceprints.items():
            if set(names).intersection(stored.rivals):
                pack, material = context.packs.get(store, pack_id), Material.from_bytes(stored.material)
                made = make(pack, material, rivals_for(store, pack, material, record.id))
                voiceprints[pack_id] = made.stored._replace(band=stored.band)
        store.speakers.put(replace(record, voiceprints=voiceprints))
