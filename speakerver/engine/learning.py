"""Learning from claims that pass by a wide margin: into the speaker's own voiceprint, or into a new pack's."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from speakerver.engine import trail, voiceprints
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake
from speakerver.engine.loaded import Enrolled
from speakerver.errors import StoreError
from speakerver.packs.pack import Pack
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material, Model, Source
from speakerver.store.speakers import SpeakerRecord

LEARNING_FAR = 0.005
TAKE_OVER_SECONDS = 7.0

_LEAST_SECONDS = 1.0
# The score under which two claims do not seem to be of one person.
_AGREEING_SCORE = 0.0


def learn(context: Context, speaker: Enrolled, intake: Intake) -> None:
    """The claim stands whether or not this can be written."""
    assert intake.utterance
    if intake.quality.seconds < _LEAST_SECONDS or not _passes_widely(speaker, intake.utterance):
        return
    with suppress(StoreError):
        with context.reading() as store:
            pack = context.packs.get(store, store.state.pack or speaker.pack.id)
        stored, utterance = speaker.record.voiceprints.get(pack.id), intake.utterance_by(pack, speaker.pack)
        material = Material.from_bytes(stored.material) if stored else Material.of([], speaker.material.options)
        if not material.holds(utterance):
            _store(context, speaker.record, pack, _taken_over(pack, material.with_learned(utterance), utterance))


def _passes_widely(speaker: Enrolled, utterance: Utterance) -> bool:
    """Judge by what was enrolled, never by what was learned, so that the voiceprint cannot drift step by step."""
    scorer, model = speaker.pack.scorer, speaker.model
    anchor = Model(model.network, scorer.profile(speaker.material.anchor()))
    return bool(scorer.judge(anchor, scorer.tests(utterance), speaker.cohort, LEARNING_FAR).margins[0] >= 0)


def _taken_over(pack: Pack, material: Material, latest: Utterance) -> Material:
    """Make the claims that agree with the latest the enrollment of a new voiceprint, once they hold enough speech."""
    if material.enrolled:
        return material
    claims = [_as_utterance(pack, source) for source in material.learned]
    agreeing = [claim for claim in claims if pack.scorer.compare([claim], [latest]).scores[0] > _AGREEING_SCORE]
    if len(agreeing) < 2 or sum(claim.quality.seconds for claim in agreeing) < TAKE_OVER_SECONDS:
        return material
    return Material.of(agreeing, material.options)


def _as_utterance(pack: Pack, source: Source) -> Utterance:
    frames = pack.scorer.projection.frames(source.embedding[np.newaxis])
    return Utterance(frames, source.embedding, source.quality, source.magnitude, source.digest)


def _store(context: Context, record: SpeakerRecord, pack: Pack, material: Material) -> None:
    with context.reading() as store:
        rivals = voiceprints.rivals_for(store, pack, material, record.id)
    stored = voiceprints.make(pack, material, rivals).stored
    if not material.enrolled:
        stored = stored._replace(band=None)
    moves = bool(material.enrolled) and record.pack != pack.id
    with context.changing() as store:
        # If anything changed meanwhile, this one claim goes unlearned.
        is_unchanged = store.speakers.revision_of(record.name) == record.revision and store.state.pack == pack.id
        if not is_unchanged or not voiceprints.rivals_remain(store, rivals):
            return
        # The former voiceprint stays for as long as its pack does: it is in the cohort of those who have not moved.
        record = store.speakers.get(record.name)
        record = replace(record, voiceprints=record.voiceprints | {pack.id: stored})
        if moves:
            seconds = round(material.pooled().quality.seconds, 2)
            record = replace(record, pack=pack.id, recordings=len(material.enrolled), speech_seconds=seconds)
        store.speakers.put(record)
        trail.record(context, store, "upgrade" if moves else "learn", "done", record.name)
        has_dropped = moves and store.packs.drop_unused()
    if has_dropped:
        context.store.scrub()
